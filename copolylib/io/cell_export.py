"""A user's cells, converted for writing so that they keep their value and type."""

import re
from collections.abc import Sequence

import numpy as np

from copolylib.io.cell_values import NUMBER_PATTERN, AmbiguousNumber, is_missing
from copolylib.io.excel import FormattedNumber, format_cell
from copolylib.io.table_cells import TableCells

# Not 007, +49, 12E3, or more digits than a spreadsheet keeps: those are identifiers.
_QUANTITY = re.compile(rf"(?!\+|0\d|\d{{16}}|\d+[eE]\d){NUMBER_PATTERN}", re.ASCII)
_TRAILING_ZERO = re.compile(r"-?\d*\.(\d*0)")
_IDENTIFIER_HEADER = re.compile(
    r"(?<![a-z])(id|name|sample|code|label|batch|lot|no)(?![a-z])", re.I
)


def export_text_cells(cells: TableCells) -> dict[str, Sequence[object]]:
    """Return the cells to write to delimited text, by column header."""
    if cells.values is not None:
        return {
            header: [value if isinstance(value, str) else format_cell(value) for value in values]
            for header, values in cells.values.items()
        }
    # Other delimiters may come with decimal commas, which must match the new columns' points.
    return dict(cells.texts if cells.delimiter == "," else cells.normalize_texts())


def export_workbook_cells(cells: TableCells) -> dict[str, Sequence[object]]:
    """Return the cells to write to a workbook, by column header."""
    if cells.values is not None:
        return cells.values
    return {
        header: _convert_quantities(header, texts) or cells.texts[header]
        for header, texts in cells.normalize_texts().items()
    }


def _convert_quantities(header: str, texts: Sequence[str]) -> list[object] | None:
    """Convert a column of delimited text to numbers, or return None if it holds labels."""
    numbers: dict[str, object] = {}
    for text in set(texts):
        if is_missing(text):
            continue
        number = text.removesuffix("%").strip()
        if (
            isinstance(text, AmbiguousNumber)
            or not _QUANTITY.fullmatch(number)
            or np.isinf(float(number))
        ):
            return None
        if text.endswith("%"):
            decimals = "." + "0" * len(number.partition(".")[2]) if "." in number else ""
            numbers[text] = FormattedNumber(float(number) / 100, f"0{decimals}%")
        elif padded := _TRAILING_ZERO.fullmatch(text):
            # As a number, the identifier 1.10 would equal 1.1.
            if _IDENTIFIER_HEADER.search(header):
                return None
            numbers[text] = FormattedNumber(float(text), "0." + "0" * len(padded[1]))
        else:
            numbers[text] = float(text)
    return [numbers.get(text, text) for text in texts]
