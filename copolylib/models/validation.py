"""Validation of estimators' settings, targets and groups. Each failure is an `InputError`."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from copolylib.errors import InputError

MAX_SEED = 2**32 - 1


def validate_integer(name: str, value: object, minimum: int = 1, maximum: int | None = None) -> int:
    """Return the setting `name` as a Python int. NumPy integers pass, and booleans don't."""
    bounds = f">= {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
    error = InputError(f"{name} must be an integer {bounds}; got {value!r}.")
    if isinstance(value, bool):
        raise error
    try:
        return int(check_scalar(value, name, Integral, min_val=minimum, max_val=maximum))
    except TypeError, ValueError:
        raise error from None


def validate_seed(value: object) -> int:
    """Return the setting `seed` as a Python int that every random generator accepts."""
    return validate_integer("seed", value, minimum=0, maximum=MAX_SEED)


def validate_number(
    name: str,
    value: object,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    closed: Literal["left", "right", "both", "neither"] = "both",
) -> float:
    """Return the setting `name` as a finite float. `closed` names the bounds that are included."""
    left = "[" if closed in ("left", "both") and math.isfinite(minimum) else "("
    right = "]" if closed in ("right", "both") and math.isfinite(maximum) else ")"
    error = InputError(
        f"{name} must be a number in {left}{minimum:g}, {maximum:g}{right}; got {value!r}."
    )
    try:
        number = check_scalar(
            value, name, Real, min_val=minimum, max_val=maximum, include_boundaries=closed
        )
    except TypeError, ValueError:
        raise error from None
    if isinstance(value, bool) or not math.isfinite(number):
        raise error
    return float(number)


def validate_boolean(name: str, value: object) -> bool:
    """Return the setting `name` as a Python bool. The text "false" is an error, not true."""
    if not isinstance(value, bool | np.bool):
        raise InputError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def validate_choice[Choice](name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    """Return the setting `name` if it is one of `choices`."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def validate_target(y: ArrayLike, row_count: int) -> np.ndarray:
    """Return `y` as a vector of `row_count` finite floats."""
    values = np.asarray(pd.to_numeric(np.ravel(y), errors="coerce"), float)
    if len(values) != row_count or not np.isfinite(values).all():
        raise InputError(
            f"y must hold one finite number for each of the {row_count} rows; got {len(values)} "
            f"values, of which {np.isfinite(values).sum()} are finite numbers."
        )
    return values


def validate_groups(groups: ArrayLike, row_count: int) -> np.ndarray:
    """Return `groups` as `row_count` integer codes, in order of first appearance."""
    codes = pd.factorize(np.asarray(groups, object).ravel())[0]
    if len(codes) != row_count or (codes < 0).any():
        raise InputError(
            f"groups must hold one label for each of the {row_count} rows; got {len(codes)} "
            f"values, of which {(codes < 0).sum()} are missing."
        )
    return codes
