"""Numbers and missing-value markers in table cells, in the notations that people type."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from copolylib.io.row_errors import RowErrors

# Compared after stripping and case folding.
MISSING_VALUE_MARKERS = frozenset(
    {"", "-", "--", "–", "—", "~"}
    | {"na", "n/a", "n.a.", "#n/a", "nan", "none", "null", "nd", "n.d.", "n/d"}
)
# A number in plain notation. It has no capturing group, so it can be part of a larger pattern.
NUMBER_PATTERN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"

_PLAIN_NUMBER = re.compile(NUMBER_PATTERN, re.ASCII)
# Digits in groups of three, with an optional decimal part after a different separator.
_GROUPED_NUMBER = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<separator>[ '’,.])\d{3}(?:(?P=separator)\d{3})*"
    r"(?:(?!(?P=separator))[.,]\d+)?"
)
# 1,234 is either 1.234 or 1234.
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Matches a line that is a number only if the key is the decimal mark.
_EVIDENCE_BY_DECIMAL_MARK = {
    decimal_mark: re.compile(
        r"^[+−–-]?+(?![1-9]\d{0,2}[.,]\d{3}$)"
        rf"(\d*|\d{{1,3}}([ '{separator}]\d{{3}})+)[{decimal_mark}]\d+([eE][+-]?\d+)? ?%?$",
        re.MULTILINE,
    )
    for decimal_mark, separator in [(".", ","), (",", ".")]
}
_ASCII_BY_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")
_NUMBER_START = re.compile(r"[\d'+−–.,-]")
_UNCERTAINTY = re.compile(r" ?\(?(?:±|\+/-) ?\d+(?:[.,]\d+)?\)?(?= ?%?$)")
_DECIMAL_COMMA_LINES = re.compile(r"(?:-?\d++(?:,\d++)?(?:[eE][+-]?\d++)?(?:\n|$))++")


class AmbiguousNumber(str):
    """Text such as ``1.050`` whose table leaves open whether it means 1050 or 1.05."""

    __slots__ = ()


def is_missing(text: str) -> bool:
    """Test whether a cell is empty or holds a missing-value marker such as ``n/a``.

    Parameters
    ----------
    text : str
        The cell. Case and surrounding whitespace are ignored.

    Returns
    -------
    bool
    """
    return text.strip().casefold() in MISSING_VALUE_MARKERS


def encode_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each cell's index into a list of stripped texts, in which missing values are ""."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = [str(value).strip() for value in np.where(pd.isna(values), "", values.astype(object))]
    return codes, ["" if is_missing(text) else text for text in texts]


def find_missing_cells(column: pd.Series) -> np.ndarray:
    """Return a mask of the cells that are null, empty or a missing-value marker."""
    if pd.api.types.is_any_real_numeric_dtype(column):
        return column.isna().to_numpy()
    codes, texts = encode_texts(column)
    return np.array([not text for text in texts], dtype=bool)[codes]


def detect_decimal_mark(texts: Sequence[str]) -> str | None:
    """Return "." or "," if `texts` hold unambiguous evidence for exactly one, otherwise None."""
    lines = "\n".join(texts)
    decimal_marks = [
        decimal_mark
        for decimal_mark, evidence in _EVIDENCE_BY_DECIMAL_MARK.items()
        if decimal_mark in lines and evidence.search(lines)
    ]
    return decimal_marks[0] if len(decimal_marks) == 1 else None


def find_ambiguous_numbers(texts: Sequence[str], separator: str) -> set[str]:
    """Return the texts in which `separator` is either a decimal mark or a thousands separator."""
    return {
        text
        for text in texts
        if text[-4:-3] == separator and _AMBIGUOUS_NUMBER.fullmatch(text.lstrip("'−–"))
    }


def has_thousands_separator(texts: Sequence[str], separator: str) -> bool:
    """Return whether a text uses `separator` unambiguously for thousands, as 1.234.567 does."""
    return any(
        grouped["separator"] == separator and not _AMBIGUOUS_NUMBER.fullmatch(text)
        for text in texts
        if separator in text and (grouped := _GROUPED_NUMBER.fullmatch(text))
    )


def _normalize_number(text: str, decimal_mark: str | None) -> str:
    """Rewrite `text` with an ASCII minus sign, a decimal point and no thousands separators."""
    if text[-4:-3] != "." and _PLAIN_NUMBER.fullmatch(text):
        return text
    text = text.removeprefix("'").translate(_ASCII_BY_FULL_WIDTH)
    text = re.sub(r"^[−–]", "-", text)
    text = re.sub(r"\s", " ", text)
    if _AMBIGUOUS_NUMBER.fullmatch(text):
        if decimal_mark is None:
            return text
        if decimal_mark not in text:
            return re.sub("[.,]", "", text)
    elif grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped["separator"], "")
    return text.replace(",", ".")


def parse_number(text: str, decimal_mark: str | None = None) -> float:
    """Parse a number, which may have a decimal comma, thousands separators or a Unicode minus.

    Parameters
    ----------
    text : str
        The stripped cell.
    decimal_mark : {".", ","}, optional
        Without it, the ambiguous ``1,234`` gives NaN, and ``1.234`` is read as Python reads it.

    Returns
    -------
    float
        NaN if `text` isn't a single number.
    """
    text = _normalize_number(text, decimal_mark)
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else np.nan


def normalize_numbers(texts: Sequence[str], decimal_mark: str | None) -> list[str]:
    """Rewrite a column's numbers in plain notation. A column of mostly labels is unchanged."""
    lines = "\n".join(texts)
    # The two common cases need no work per cell, of which a table can have millions.
    if decimal_mark != "," and not re.search(r"[^\d.eE+\n-]", lines):
        return list(texts)
    if decimal_mark == "," and _DECIMAL_COMMA_LINES.fullmatch(lines):
        return [text.replace(",", ".") for text in texts]
    distinct_texts = set(texts)
    candidates = list(filter(_NUMBER_START.match, distinct_texts))
    if not candidates:
        return list(texts)
    numbers = {}
    for text in candidates:
        normalized = _normalize_number(text, decimal_mark)
        if _PLAIN_NUMBER.fullmatch(normalized):
            numbers[text] = normalized
    if 2 * len(numbers) <= len(distinct_texts) - sum(map(is_missing, distinct_texts)):
        return list(texts)
    return [numbers.get(text, text) for text in texts]


def parse_numbers(column: pd.Series, errors: RowErrors) -> tuple[np.ndarray, np.ndarray]:
    """Parse a column of numbers.

    Parameters
    ----------
    column : pandas.Series
        Numbers or text. Its name appears in the error messages.
    errors : RowErrors
        Receives each cell that is neither missing nor a finite number.

    Returns
    -------
    values : ndarray of float
        NaN for missing and invalid cells. ``25%`` and ``25 ± 2`` give 25.
    has_percent_sign : ndarray of bool
        True for each cell that ends in ``%``.
    """
    if pd.api.types.is_any_real_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        has_percent_sign = np.zeros(len(values), dtype=bool)
        is_present = ~np.isnan(values)
    else:
        codes, texts = encode_texts(column)
        texts = [_UNCERTAINTY.sub("", text) or text for text in texts]
        decimal_mark = detect_decimal_mark(texts)
        numbers = [parse_number(text.removesuffix("%").strip(), decimal_mark) for text in texts]
        values = np.array(numbers)[codes]
        has_percent_sign = np.array([text.endswith("%") for text in texts], dtype=bool)[codes]
        is_present = np.array([bool(text) for text in texts], dtype=bool)[codes]
        if column.dtype == object:
            values[[isinstance(cell, AmbiguousNumber) for cell in column.tolist()]] = np.nan

    def format_error(position: int) -> str:
        text = str(column.iloc[position]).strip()
        if _AMBIGUOUS_NUMBER.fullmatch(text.lstrip("'−–")):
            integer = re.sub("[.,]", "", text)
            return (
                f"{column.name} is {text!r}, which is ambiguous: it could be {integer} or "
                f"{text.replace(',', '.')}. Write {integer} or {text}0."
            )
        return f"{column.name} is {text[:40]!r}, which isn't a single number."

    is_invalid = is_present & ~np.isfinite(values)
    errors.add_rows(is_invalid, format_error)
    values[is_invalid] = np.nan
    return values, has_percent_sign
