"""Parsing of composition columns, which hold fractions or percentages and may omit one unit."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from copolylib.io.cell_values import parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.schema import is_in_percent

# The error in a row's sum from rounding one fraction to a whole percent.
ROUNDING_TOLERANCE = 0.005 + 1e-9
# Rows on one scale differ by less than this factor, and fractions among percentages by about 100.
_MAX_SCALE_RATIO = 20


def _compute_tolerance(has_unit: np.ndarray) -> np.ndarray:
    return ROUNDING_TOLERANCE * np.maximum(has_unit.sum(axis=1), 2)


def _infer_percent_rows(
    values: np.ndarray,
    signed_sums: np.ndarray,
    has_unit: np.ndarray,
    is_omitted: np.ndarray,
    has_percent_header: bool,
    errors: RowErrors,
) -> np.ndarray:
    """Return a mask of the rows whose `values` are percentages, and report ambiguous rows.

    A complete row sums to 1 or 100. A row that omits a fraction and sums to 1 or less could be on
    either scale, so it takes the scale of the rest of the table. `signed_sums` has each row's sum
    of the values written with a % sign, in percent; these are 0 in `values`.
    """
    sums = values.sum(axis=1)
    tolerance = _compute_tolerance(has_unit)
    # A row of totals has no unit, and is no evidence of the scale.
    is_percent = (sums > 1 + tolerance) & has_unit.any(axis=1)
    is_undetermined = is_omitted.any(axis=1) & ~is_percent & (sums > 0)
    if not is_undetermined.any():
        return is_percent

    def is_on_scale_of(percent_sums: np.ndarray) -> bool:
        return bool(
            is_undetermined.sum() <= len(percent_sums)
            and np.median(percent_sums) <= _MAX_SCALE_RATIO * np.median(sums[is_undetermined])
        )

    has_percent_scale = has_percent_header or is_percent.any()
    if not (has_percent_scale or is_on_scale_of(signed_sums[signed_sums > 0])):
        return is_percent
    is_copolymer = (values > 0).sum(axis=1) > 1
    has_fraction_rows = (is_copolymer & ~is_undetermined & (np.abs(sums - 1) <= tolerance)).any()
    if not has_percent_scale:
        reason = "other rows hold small percentages"
    elif not is_percent.any():
        reason = "the header says percent, but no value exceeds 1"
    elif has_fraction_rows:
        reason = "the table has both fractions and percentages"
    elif has_percent_header or is_on_scale_of(sums[is_percent]):
        return is_percent | is_undetermined
    else:
        reason = "other rows hold percentages"
    errors.add_rows(
        is_undetermined,
        lambda row: (
            f"{values[row].max():g} could be a fraction or a percentage, which is ambiguous: "
            f"{reason}. Write it with a % sign, or give every unit's fraction."
        ),
    )
    return is_percent


def parse_fractions(
    frame: pd.DataFrame, headers: list[Hashable | None], has_unit: np.ndarray, errors: RowErrors
) -> np.ndarray:
    """Return fractions that sum to 1 in each row that gives any, and NaN in the other rows.

    `headers` has each slot's column or None, and `has_unit` marks the slots that have a SMILES.
    """
    values = np.full(has_unit.shape, np.nan)
    has_percent_sign = np.zeros(has_unit.shape, dtype=bool)
    for slot, header in enumerate(headers):
        if header is not None:
            values[:, slot], has_percent_sign[:, slot] = parse_numbers(frame[header], errors)
    has_percent_header = any(header is not None and is_in_percent(header) for header in headers)
    return complete_fractions(
        values, has_percent_sign, has_percent_header, headers, has_unit, errors
    )


def complete_fractions(
    values: np.ndarray,
    has_percent_sign: np.ndarray,
    has_percent_header: bool,
    headers: Sequence[Hashable | None],
    has_unit: np.ndarray,
    errors: RowErrors,
) -> np.ndarray:
    """Scale the numbers that `parse_fractions` read, and fill in one omitted value per row."""
    values = np.where(has_percent_sign, values / 100, values)
    # Values without a percent sign, whose scale has to be inferred.
    unscaled = np.where(has_percent_sign, 0, np.nan_to_num(values))
    unscaled_sum = unscaled.sum(axis=1)
    scaled_sum = np.nansum(values, axis=1, where=has_percent_sign)
    is_omitted = has_unit & np.isnan(values)
    has_values = ~np.isnan(values).all(axis=1)
    tolerance = _compute_tolerance(has_unit)
    is_percent = _infer_percent_rows(
        unscaled, 100 * scaled_sum, has_unit, is_omitted, has_percent_header, errors
    )
    needs_scaling = is_percent[:, None] & ~has_percent_sign
    fractions = np.where(needs_scaling, unscaled / 100, np.nan_to_num(values))
    total = fractions.sum(axis=1)
    remainder = np.where(is_omitted.sum(axis=1) == 1, np.maximum(1 - total, 0), 0)
    fractions += np.where(is_omitted, remainder[:, None], 0)
    total += remainder

    def format_sum_error(row: int) -> str:
        written_sum = unscaled_sum[row] + 100 * scaled_sum[row]
        advice = " Only one may be left out." if is_omitted[row].sum() > 1 else ""
        return f"the fractions sum to {written_sum:g}, not to 1 or 100.{advice}"

    errors.add_rows((values < 0).any(axis=1), "a fraction is negative.")
    for slot, header in enumerate(headers):
        lacks_unit = (fractions[:, slot] > 0) & ~has_unit[:, slot] & has_unit.any(axis=1)
        errors.add_rows(lacks_unit, f"{header} is given, but its SMILES is empty.")
    errors.add_rows(has_values & ~errors.mask & (np.abs(total - 1) > tolerance), format_sum_error)
    return normalize_rows(np.where(has_values[:, None], fractions, np.nan))


def normalize_rows(amounts: np.ndarray) -> np.ndarray:
    """Divide each row by its sum. A row whose sum isn't positive becomes NaN."""
    total = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(total > 0, total, np.nan)


def is_whole_composition(amounts: np.ndarray) -> np.ndarray:
    """Return whether the last axis of `amounts` sums to 1 or 100 within rounding. NaN is zero."""
    total = np.nansum(amounts, axis=-1)
    tolerance = ROUNDING_TOLERANCE * np.maximum((amounts > 0).sum(axis=-1), 2)
    return np.minimum(np.abs(total - 1), np.abs(total / 100 - 1)) <= tolerance
