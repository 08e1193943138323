"""Text or a worksheet with one or more spectra in columns, beside their wavenumbers."""

import math
import re
from dataclasses import replace
from itertools import filterfalse, pairwise, zip_longest

import numpy as np

from copolylib.errors import InputError
from copolylib.io.cell_values import NUMBER_PATTERN, parse_number
from copolylib.io.csv_format import read_csv_rows
from copolylib.io.excel import read_workbook_rows
from copolylib.spectra.calibration_set import check_scan_count
from copolylib.spectra.intensity_units import parse_column_header
from copolylib.spectra.readers.delimited import parse_delimited
from copolylib.spectra.readers.raw_spectrum import RawSpectrum
from copolylib.spectra.readers.spectrum_checks import X_COLUMN_LABEL

# The cells of one column, from the top.
type Column = tuple[str, ...]

# With fewer rows, a column of ordered numbers is no evidence of wavenumbers.
MIN_DATA_ROWS = 10

_NUMBER = re.compile(rf"{NUMBER_PATTERN}\s*%?")


def convert_workbook_to_text(content: bytes) -> str:
    """Return the largest sheet as tab-delimited text, in which line numbers are row numbers."""
    rows = read_workbook_rows(content, None)
    margin = min((next(i for i, cell in enumerate(row.texts) if cell) for row in rows), default=0)
    lines = [""] * (rows[-1].number if rows else 0)
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row.texts[margin:]]
        lines[row.number - 1] = "\t".join(cells).rstrip("\t")
    return "\n".join(lines)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.replace(",", ".").replace("−", "-")) is not None


def _split_columns(text: str) -> tuple[list[Column], list[Column]]:
    """Return the header cells and the data cells of each column of numbers."""
    cells_by_line = {row.number: row.texts for row in read_csv_rows(text, None)[0]}
    if len(cells_by_line) < MIN_DATA_ROWS:
        return [], []
    examples = list(cells_by_line.values())[len(cells_by_line) // 2 :][:MIN_DATA_ROWS]
    # Empty lines are kept, so that an error gives the file's own line number.
    rows = [cells_by_line.get(number, []) for number in range(1, max(cells_by_line) + 1)]
    if len(examples[0]) == 1:
        rows, examples = ([" ".join(cells).split() for cells in part] for part in (rows, examples))
    numeric_indices = sorted(
        {i for row in examples for i, cell in enumerate(row) if _is_number(cell)}
    )
    if len(numeric_indices) < 2:
        return [], []
    all_columns = list(zip_longest(*rows, fillvalue=""))
    columns = [all_columns[index] for index in numeric_indices]
    data_rows = [
        index
        for index, cells in enumerate(zip(*columns, strict=True))
        if _is_number(cells[0]) and any(map(_is_number, cells[1:]))
    ]
    if len(data_rows) < MIN_DATA_ROWS:
        return [], []
    start, end = data_rows[0], data_rows[-1] + 1
    return [column[:start] for column in columns], [column[start:end] for column in columns]


def _is_x_column(column: Column) -> bool:
    """Return whether the column's numbers are strictly ascending or strictly descending."""
    values = (parse_number(cell.replace(",", ".")) for cell in column)
    signs = (np.sign(b - a) for a, b in pairwise(filterfalse(math.isnan, values)))
    first_sign = next(signs, 0)
    return first_sign != 0 and all(sign == first_sign for sign in signs)


def _pair_columns(headers: list[Column], columns: list[Column]) -> list[tuple[int, int]]:
    """Return the x and y index of each spectrum, for the layouts X Y Y and X Y X Y."""
    if len(columns) % 2 == 0 and all(map(_is_x_column, columns[::2])):
        return [(index, index + 1) for index in range(0, len(columns), 2)]
    labeled_indices = [
        index for index, cells in enumerate(headers) if any(map(X_COLUMN_LABEL.search, cells))
    ]
    x_index = next((i for i in [*labeled_indices, 0] if _is_x_column(columns[i])), None)
    if x_index is None:
        return []
    # No spectrum is strictly ordered, but row numbers are.
    return [(x_index, i) for i, column in enumerate(columns) if not _is_x_column(column)]


def _find_names(headers: list[Column], pairs: list[tuple[int, int]]) -> list[str] | None:
    """Return the first header row that has a different cell for each spectrum, if there is one."""
    for cells in zip(*headers, strict=True):
        names = [cells[y_index] or cells[x_index] for x_index, y_index in pairs]
        is_note = not all(cells[y_index] for _, y_index in pairs) and pairs[-1][0] == pairs[0][0]
        if not is_note and all(names) and len(set(names)) == len(names):
            return names
    return None


def _find_unit_labels(headers: list[Column], pairs: list[tuple[int, int]]) -> list[str]:
    """Return the last header row that names each spectrum's unit, or else empty labels."""
    for cells in reversed(list(zip(*headers, strict=True))):
        labels = [cells[y_index] for _, y_index in pairs]
        if all(map(parse_column_header, labels)):
            return labels
    return [""] * len(pairs)


def _parse_several_spectra(text: str) -> list[RawSpectrum]:
    """Return the spectra in the columns of `text`, or none if it has no such layout."""
    headers, columns = _split_columns(text)
    pairs = _pair_columns(headers, columns)
    check_scan_count(len(pairs))
    # Titles and notes don't reach the last column.
    label_rows = [row for row, cell in enumerate(headers[-1] if headers else ()) if cell]
    # Without a header for each column, 400,0,02 may be one point with a decimal comma.
    has_decimal_marks = any(re.search("[.,]", "".join(column)) for column in columns[1:])
    if not (pairs and (label_rows or has_decimal_marks)):
        return []
    names = _find_names(headers, pairs) or [str(index + 1) for index in range(len(pairs))]
    spectra = []
    for (x_index, y_index), name, y_label in zip(
        pairs, names, _find_unit_labels(headers, pairs), strict=True
    ):
        points = "\n".join(map("\t".join, zip(columns[x_index], columns[y_index], strict=True)))
        try:
            raw = parse_delimited("\n" * len(headers[0]) + points)
        except InputError as error:
            raise InputError(f"in the column {name[:40]!r}, {error}") from None
        x_label = " ".join(headers[x_index][row] for row in label_rows)
        spectra.append(replace(raw, x_label=x_label, y_label=y_label, name=name))
    return spectra


def parse_columns(text: str) -> list[RawSpectrum]:
    """Parse the two columns of `text` or, if it has more, one spectrum per column."""
    try:
        return [parse_delimited(text)]
    except InputError:
        spectra = _parse_several_spectra(text)
        # One spectrum that `parse_delimited` rejects for its header, as a truncated one, stays so.
        if len(spectra) < 2:
            raise
        return spectra
