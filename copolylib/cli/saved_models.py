"""What `predict` and `screen` share: a saved model, its extra columns, and its predictions."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from copolylib.cli.arguments import collect_assignments
from copolylib.cli.formatting import format_list, format_number
from copolylib.errors import InputError
from copolylib.io import RowErrors, parse_numbers
from copolylib.models import MultiTargetPredictor, Predictor, load_model
from copolylib.models.extra_columns import normalize_label
from copolylib.polymers.measurements import find_named_column

SIGNIFICANT_DIGITS = 7

logger = logging.getLogger(__name__)


def load_predictor(path: Path) -> Predictor | MultiTargetPredictor:
    """Load a model that has intervals."""
    model = load_model(path)
    if not isinstance(model, Predictor | MultiTargetPredictor):
        raise InputError(
            f"{path} holds a model without intervals. Make it with `copolylib fit`, "
            "or save Predictor(model).fit(X, y)."
        )
    return model


def find_name(name: str, choices: Sequence[str], noun: str) -> str:
    """Return the member of `choices` that `name` matches, as it would match a column's header."""
    try:
        return str(find_named_column(pd.DataFrame(columns=list(choices)), name))
    except InputError:
        raise InputError(
            f"The model has no {noun} {name!r}. Its {noun}s are: {', '.join(choices) or 'none'}."
        ) from None


def parse_extra_values(predictor: Predictor, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Validate the values of `--extra`, and return them under the model's own column names."""
    values = collect_assignments(
        ((find_name(name, predictor.extra, "extra column"), text) for name, text in pairs),
        "--extra",
    )
    for name, text in values.items():
        if (categories := predictor.extra_encoder_.frequencies.get(name)) is not None:
            if normalize_label(text) not in (*categories, None):
                logger.warning(
                    "No training row has %s=%s. Its categories are: %s.",
                    name,
                    text,
                    format_list(list(categories)),
                )
            continue
        errors = RowErrors(pd.RangeIndex(1))
        parse_numbers(pd.Series([text], name=name), errors)
        if errors.mask.any():
            raise InputError(f"--extra {name} must be one unambiguous number; got {text!r}.")
    return values


def round_floats(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with its floats at `SIGNIFICANT_DIGITS`."""
    rounded = table.copy()
    for name in table.select_dtypes(float):
        rounded[name] = [float(f"{value:.{SIGNIFICANT_DIGITS}g}") for value in table[name]]
    return rounded


def format_prediction(value: float, predictor: Predictor) -> str:
    """Format a value of the target with no more digits than the model's error warrants."""
    if predictor.is_log_scale_:
        return f"{value:.3g}"
    return format_number(value, predictor.typical_error_, digit_count=2)
