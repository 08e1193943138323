"""Read a table from CSV or xlsx as people save it, and write one in the format of its extension."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.files import write_atomically
from copolylib.io.cell_export import export_text_cells, export_workbook_cells
from copolylib.io.csv_format import read_csv_rows, write_csv
from copolylib.io.excel import read_workbook_rows
from copolylib.io.excel_output import write_workbook
from copolylib.io.rows import MAX_BYTES, HeaderFinder
from copolylib.io.table_cells import TableCells
from copolylib.io.text import decode_text

_DELIMITER_BY_EXTENSION = {"": ",", ".csv": ",", ".tsv": "\t", ".txt": ","}
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_table_cells(
    path: str | Path, find_header: HeaderFinder | None = None, sheet: str | None = None
) -> TableCells:
    """Read the cells of the table in a CSV or xlsx file, without parsing numbers.

    Parameters
    ----------
    path : str or pathlib.Path
        The format is detected from the file's content.
    find_header : callable, optional
        As in `read_table`.
    sheet : str, optional
        The sheet of a workbook to read.

    Returns
    -------
    TableCells
    """
    path = Path(path).expanduser()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
        content = path.read_bytes()
        if not content:
            raise InputError("it is empty.")
        if content.startswith(_OLE_SIGNATURE):
            raise InputError("it is an old xls workbook, or has a password. Save it as plain xlsx.")
        if content.startswith(_ZIP_SIGNATURE):
            rows, delimiter = read_workbook_rows(content, find_header, sheet), None
        elif sheet is not None:
            raise InputError(f"it isn't a workbook, so it has no sheet {sheet!r}.")
        else:
            rows, delimiter = read_csv_rows(decode_text(content), find_header)
        return TableCells.from_rows(rows, delimiter, find_header)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} can't be read: {error}") from None


def read_table(
    path: str | Path, as_text: bool = False, find_header: HeaderFinder | None = None
) -> pd.DataFrame:
    """Read the table in a CSV or xlsx file. Titles, empty rows and empty columns are skipped.

    Parameters
    ----------
    path : str or pathlib.Path
        The format is detected from the file's content.
    as_text : bool, default=False
        If true, every cell is a string, with numbers in plain notation. Otherwise a column that
        holds only numbers and missing values is numeric.
    find_header : callable, optional
        Receives the cells of the first 100 non-empty rows, and returns the position of the header
        or None. It also selects the delimiter and the sheet. By default, and if it returns None,
        the header is the first row with over half as many filled cells as the widest.

    Returns
    -------
    pandas.DataFrame
        Indexed by the row numbers that a spreadsheet shows.
    """
    return read_table_cells(path, find_header).to_frame(as_text)


def check_table_path(path: str | Path) -> None:
    """Check, without any I/O, that `write_table` supports the extension of a path.

    Parameters
    ----------
    path : str or pathlib.Path
        The output file.

    Raises
    ------
    InputError
        If the extension isn't .csv, .tsv, .txt or .xlsx. A name without one means CSV.
    """
    extension = Path(path).suffix.lower()
    if extension not in (*_DELIMITER_BY_EXTENSION, ".xlsx"):
        raise InputError(
            f"{path} can't be written: a table's extension must be .csv, .tsv, .txt or .xlsx; "
            f"got {extension}."
        )


def _is_workbook_path(path: str | Path | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".xlsx"


def write_table(frame: pd.DataFrame, path: str | Path | None) -> None:
    """Write a table atomically, without its index. Text stays text, and is never a formula.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table.
    path : str, pathlib.Path or None
        Ends in .xlsx, .tsv (tab-delimited), or .csv or .txt (CSV). None writes CSV to standard
        output. Text is encoded as UTF-8.
    """
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Windows encodes redirected output in a code page that lacks most of Unicode.
            sys.stdout.reconfigure(encoding="utf-8")
        write_csv(frame, sys.stdout)
        return
    check_table_path(path)
    with write_atomically(path) as temporary_path:
        if _is_workbook_path(path):
            write_workbook(frame, temporary_path)
        else:
            with temporary_path.open("w", encoding="utf-8", newline="") as file:
                write_csv(frame, file, _DELIMITER_BY_EXTENSION[Path(path).suffix.lower()])


def write_extended_table(
    cells: TableCells, new_columns: pd.DataFrame, path: str | Path | None
) -> list[str]:
    """Write a user's table followed by new columns. Its cells keep their value and type.

    Parameters
    ----------
    cells : TableCells
        The table as it was read.
    new_columns : pandas.DataFrame
        One row for each row of `cells`, in the same order.
    path : str, pathlib.Path or None
        As in `write_table`.

    Returns
    -------
    list of str
        The headers of the table's columns that new columns replaced.
    """
    columns = export_workbook_cells(cells) if _is_workbook_path(path) else export_text_cells(cells)
    kept = {
        header: np.fromiter(values, dtype=object, count=len(values))
        for header, values in columns.items()
        if header not in new_columns
    }
    frame = pd.DataFrame(kept, index=cells.index, dtype=object)
    write_table(pd.concat([frame, new_columns.set_axis(cells.index)], axis=1), path)
    return [header for header in columns if header not in kept]
