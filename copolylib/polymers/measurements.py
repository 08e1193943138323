"""Columns of measured properties: finding them by name, and parsing their values."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import encode_texts, find_missing_cells, parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.schema import tokenize_header

# A temperature difference, or the logarithm of a rate constant k, can be negative.
_SIGNED_TOKENS = {"delta", "δ", "δt", "δtg", "dt", "dtg", "shift", "difference"}
_SIGNED_TOKENS |= {"log", "ln", "residual"}
_TRAILING_UNIT = re.compile(r" ?[(\[/].*")
# Also <20, 12-15 and 25 kDa, which are refused as numbers rather than taken for categories.
_QUANTITY = re.compile(r"[\W_]*\d(?:[^a-zA-Z:]|[eE](?=[+\d-]))*(?: ?k| [a-zA-Z/]+|(?<=°)C|k?Da)?")


def find_column(frame: pd.DataFrame, name: str) -> Hashable:
    """Find a column by name, ignoring case and punctuation unless it matches exactly.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table.
    name : str
        For example, ``tg_c`` finds ``Tg (°C)``.

    Returns
    -------
    str
        The table's own header.

    Raises
    ------
    InputError
        If no header matches, or several do.
    """
    if name in frame.columns:
        return name
    tokens = tokenize_header(name)
    matches = [header for header in frame.columns if tokenize_header(header) == tokens]
    if len(matches) != 1:
        headers = ", ".join(map(str, frame.columns[:30]))
        raise InputError(f"The table has no column {name!r}. Its columns are: {headers}.")
    return matches[0]


def find_named_column(frame: pd.DataFrame, name: str) -> Hashable:
    """Return `find_column(frame, name)`, or else the only column that adds a unit to `name`."""
    try:
        return find_column(frame, name)
    except InputError:
        matches = [
            header
            for header in frame.columns
            if tokenize_header(_TRAILING_UNIT.sub("", str(header))) == tokenize_header(name)
        ]
        if len(matches) != 1:
            raise
        return matches[0]


def is_categorical(column: pd.Series) -> bool:
    """Return whether most of the filled cells of `column` are words rather than numbers."""
    if pd.api.types.is_any_real_numeric_dtype(column):
        return False
    codes, texts = encode_texts(column)
    is_filled = np.array([bool(text) for text in texts], dtype=bool)[codes]
    is_quantity = np.array([bool(_QUANTITY.fullmatch(text)) for text in texts], dtype=bool)[codes]
    return bool(2 * is_quantity.sum() < is_filled.sum())


def parse_categories(column: pd.Series) -> pd.Series:
    """Return the labels of `column` as text, with NaN for missing values. "none" is a label."""
    texts = column.astype("str").str.strip()
    return texts.mask(find_missing_cells(column) & (texts.str.casefold() != "none"))


def is_in_kelvin(header: Hashable) -> bool:
    """Return whether `header` names an absolute temperature, as `tg_k` and `Tg (K)` do."""
    tokens = tokenize_header(header)
    return len(tokens) > 1 and tokens[-1] == "k" and not _SIGNED_TOKENS & set(tokens)


def check_kelvin_values(values: np.ndarray, header: Hashable, errors: RowErrors) -> None:
    """Add the rows in which `values` is negative to `errors`."""
    errors.add_rows(
        values < 0,
        lambda row: (
            f"{header} is {values[row]:g}, but kelvin can't be negative. "
            "If the column is in °C, end its name in _c."
        ),
    )


def parse_measurements(column: pd.Series, errors: RowErrors) -> np.ndarray:
    """Return a property's values in the column's own unit, with NaN for missing values."""
    values, _ = parse_numbers(column, errors)
    if is_in_kelvin(column.name):
        check_kelvin_values(values, column.name, errors)
    return values
