"""Delimited text: reading it as rows, and writing it so that spreadsheets run no formula."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import islice
from typing import TextIO

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import is_missing, parse_number
from copolylib.io.rows import HEADER_SEARCH_ROWS, MAX_ROWS, HeaderFinder, Row, select_tables

# In order of preference: a table delimited by the first two may hold decimal commas.
_DELIMITERS = "\t;,|"
_MAX_SAMPLE_CHARACTERS = 20_000


def _split_lines(lines: Iterable[str], delimiter: str) -> list[Row]:
    # Without skipinitialspace, a space after the delimiter disables the quote that follows it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    for number, cells in enumerate(reader, 1):
        texts = list(map(str.strip, cells))
        if any(texts):
            rows.append(Row(number, texts))
    return rows


def _select_consistent_delimiter(lines: list[str], delimiters: list[str]) -> str:
    """Return the delimiter with the highest CleverCSV consistency score on `lines`."""
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    # The last lines are the least likely to be titles.
    sample = "".join(lines)[-_MAX_SAMPLE_CHARACTERS:]
    dialects = [SimpleDialect(delimiter, '"', "") for delimiter in delimiters]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter or ","


def detect_delimiter(text: str, find_header: HeaderFinder | None) -> str:
    """Return the delimiter of `text`, preferring those that give a recognized header."""
    lines = list(islice(io.StringIO(text, newline=""), HEADER_SEARCH_ROWS))
    rows_by_delimiter = {delimiter: _split_lines(lines, delimiter) for delimiter in _DELIMITERS}
    candidates = select_tables(rows_by_delimiter, find_header) or list(_DELIMITERS)
    splitting = [
        delimiter
        for delimiter in candidates
        if 2 * sum(len(row.texts) > 1 for row in rows_by_delimiter[delimiter])
        > len(rows_by_delimiter[delimiter])
    ]
    if len(splitting) > 1:
        return _select_consistent_delimiter(lines, splitting)
    return (splitting or candidates)[0]


def _is_well_formed(lines: list[str], delimiter: str) -> bool:
    """Return whether each quoted cell in `lines` is closed, and ends where it is closed."""
    stripped = (re.sub(r'" +(?=[\t;,|\r\n]|$)', '"', line) for line in lines)
    try:
        list(csv.reader(stripped, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _has_separate_rows(lines: list[str], delimiter: str) -> bool:
    """Return whether the lines of one record have equally many cells and a column of numbers."""
    rows = [line.split(delimiter) for line in lines if line.strip()]
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return False
    return any(
        not np.isnan([parse_number(cell.strip()) for cell in column]).any()
        for column in zip(*rows, strict=True)
    )


def _check_quotes(text: str, delimiter: str, width: int) -> None:
    """Reject stray quotation marks, such as ditto marks, that merge rows or cells into one cell."""
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    boundaries = (delimiter, "\n", "\r")
    end = 0
    for number, cells in enumerate(reader, 1):
        start, end = end, reader.line_num
        is_multiline = end - start > 1
        if not is_multiline and len(cells) >= width and end < len(lines):
            continue
        # Two ditto marks enclose a cell that starts and ends where a cell should.
        has_ditto_marks = (is_multiline or len(cells) < width) and any(
            cell.lstrip(" ").startswith(boundaries)
            and cell.rstrip(" ").endswith(boundaries)
            and (delimiter in cell or width == 1)
            for cell in cells
        )
        # An unclosed mark makes a cell that includes the line's end, or the rest of the file.
        is_open_ended = is_multiline or lines[start].count('"') % 2 == 1
        if (
            has_ditto_marks
            or (is_open_ended and not _is_well_formed(lines[start:end], delimiter))
            or (is_multiline and _has_separate_rows(lines[start:end], delimiter))
        ):
            raise InputError(
                f"row {number} has a quotation mark that is never closed, or is closed only in "
                "another cell, so that it hides the cells in between. Delete it; if it is a "
                "ditto mark, repeat the value."
            )


def read_csv_rows(text: str, find_header: HeaderFinder | None) -> tuple[list[Row], str]:
    """Return the non-empty rows of `text`, and its delimiter."""
    if "\0" in text:
        raise InputError("it is neither xlsx nor text. Save it as xlsx or as CSV UTF-8.")
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + HEADER_SEARCH_ROWS:
        raise InputError(f"it has more than {MAX_ROWS:,} rows, which is the limit.")
    try:
        delimiter = detect_delimiter(text, find_header)
        rows = _split_lines(io.StringIO(text, newline=""), delimiter)
        if '"' in text and rows:
            _check_quotes(text, delimiter, max(len(row.texts) for row in rows[:HEADER_SEARCH_ROWS]))
    except csv.Error as error:
        raise InputError(f"{error}. Look for a quotation mark that is never closed.") from None
    return rows, delimiter


def _escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell
    is_number = not np.isnan(parse_number(cell.removesuffix("%")))
    return cell if is_number or is_missing(cell) else f"'{cell}"


def write_csv(frame: pd.DataFrame, file: TextIO, delimiter: str = ",") -> None:
    """Write `frame`, without its index, to an open text file."""
    cells = np.frompyfunc(_escape_formula, 1, 1)(frame.to_numpy(object))
    cells[pd.isna(cells)] = ""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_escape_formula, frame.columns))
    writer.writerows(cells.tolist())
