"""Recognizing an earlier output of `predict` or `screen`, which a new one may replace."""

import csv
import re
import zipfile
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path

from copolylib.errors import InputError
from copolylib.io import TableCells, read_table_cells
from copolylib.polymers import read_input_cells
from copolylib.polymers.schema import normalize_header

# The last headers, joined by line feeds. Version 0.1.0 ended at in_domain.
_PREDICTION_HEADERS = re.compile(
    r"^(?:(.+)_pred\n\1_low\n\1_high\n(?:\1_in_domain\n)?)+"
    r"in_domain(?:\nnovelty\nnearest_training)?\Z",
    re.MULTILINE,
)
_SCREEN_HEADERS = {"rank", "monomers", "mol%", "wt%", "chance"}
# The parts of an xlsx archive with one sheet, and no chart, comment, image or pivot table.
_PLAIN_WORKBOOK_PARTS = re.compile(
    r"\[Content_Types]\.xml|_rels/.*|docProps/.*|xl/(_rels|theme)/.*"
    r"|xl/(workbook|styles|sharedStrings|worksheets/sheet1)\.xml"
)
_FORMULA_ELEMENT = re.compile(rb"<f[ >]")
# A writer may stamp the modification time a little after the creation time.
_MAX_WRITE_DURATION = timedelta(seconds=2)


def _list_input_headers(earlier: TableCells) -> list[str] | None:
    """Return the headers before the predictions, or None unless the table ends in predictions."""
    headers = "\n".join(earlier.texts)
    match = _PREDICTION_HEADERS.search(headers)
    return headers[: match.start()].splitlines() if match else None


def _is_unedited_workbook(path: Path) -> bool:
    """Return whether a workbook holds one sheet of values, and was never saved a second time."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        if not all(_PLAIN_WORKBOOK_PARTS.fullmatch(name) for name in archive.namelist()):
            return False
        if _FORMULA_ELEMENT.search(archive.read("xl/worksheets/sheet1.xml")):
            return False
    with path.open("rb") as file:
        properties = load_workbook(file, read_only=True).properties
    return properties.modified - properties.created <= _MAX_WRITE_DURATION


def _count_csv_rows(path: Path, delimiter: str) -> int:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return sum(1 for _ in csv.reader(file, delimiter=delimiter))


def _is_unedited(path: Path, earlier: TableCells) -> bool:
    # An added row has no value here, and a spreadsheet program writes TRUE in a CSV file.
    if not set(earlier.texts["in_domain"]) <= {"True", "False"}:
        return False
    if earlier.delimiter is None:
        return _is_unedited_workbook(path)
    # The reader skips titles, comments and empty rows, which the commands never write.
    return _count_csv_rows(path, earlier.delimiter) == len(earlier.index) + 1


def _has_added_data(earlier: TableCells, user_headers: list[str], table: TableCells) -> bool:
    """Return whether `earlier` is `table` with values in a column where `table` has none."""
    earlier_frame, frame = earlier.to_frame(as_text=True), table.to_frame(as_text=True)
    filled_headers = [header for header in table.texts if any(table.texts[header])]
    is_same_table = all(
        header in earlier_frame and earlier_frame[header].tolist() == frame[header].tolist()
        for header in filled_headers
    )
    other_headers = [header for header in user_headers if header not in filled_headers]
    return is_same_table and any(any(earlier.texts[header]) for header in other_headers)


def is_prediction_file(path: Path, table: TableCells) -> bool:
    """Return whether `predict` wrote `path`, and it shows no sign of a user's later work.

    Parameters
    ----------
    path : pathlib.Path
        An existing file.
    table : TableCells
        The table that is now being predicted.

    Returns
    -------
    bool
        False if the file has added rows, columns, notes, sheets or formulas, or if a spreadsheet
        program has saved it. A value that was changed with a text editor can't be detected.
    """
    try:
        earlier = read_input_cells(path)
    except InputError:
        return False
    if (user_headers := _list_input_headers(earlier)) is None:
        return False
    return _is_unedited(path, earlier) and not _has_added_data(earlier, user_headers, table)


def is_screen_file(path: Path, extra: Collection[str]) -> bool:
    """Return whether `screen` wrote `path` with the columns `extra`, and no user has edited it."""
    try:
        earlier = read_table_cells(path)
    except InputError:
        return False
    other_headers = {
        header for header in _list_input_headers(earlier) or () if not normalize_header(header)
    }
    has_own_headers = _SCREEN_HEADERS <= other_headers <= {*_SCREEN_HEADERS, *extra}
    return has_own_headers and _is_unedited(path, earlier)
