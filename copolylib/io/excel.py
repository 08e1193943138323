"""Reading the sheets of an xlsx workbook as rows."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from copolylib.errors import InputError
from copolylib.io.excel_markup import MAX_EMPTY_CELLS, SheetMarkup, read_sheet_markup
from copolylib.io.rows import (
    HEADER_SEARCH_COLUMNS,
    MAX_BYTES,
    HeaderFinder,
    Row,
    locate_header,
    select_tables,
)

_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True, slots=True)
class FormattedNumber:
    """A numeric cell with an Excel number format."""

    value: float
    number_format: str


class Percentage(FormattedNumber):
    """A numeric cell that is displayed multiplied by 100."""

    __slots__ = ()


def format_cell(value: object) -> str:
    """Return the text of a workbook's cell, with numbers to Excel's 15 significant digits."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, Percentage):
        return f"{100 * value.value:.15g}%"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, CellError):
        return value.value
    return str(value)


def _format_for_parsing(value: object) -> str:
    text = format_cell(value)
    # A fourth decimal keeps the point of 1.234 from being read as a thousands separator.
    if text[-4:-3] == "." and isinstance(value, float) and _THREE_DECIMALS.fullmatch(text):
        return f"{text}0"
    return text


def _read_sheet_rows(sheet: CalamineSheet, markup: SheetMarkup) -> list[Row]:
    grid: list[list[object]] = [
        list(values) for values in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A formula without a stored result is kept as text, so that it isn't read as a missing value.
    for (row, column), formula in markup.uncomputed_formulas.items():
        grid.extend([] for _ in range(row + 1 - len(grid)))
        grid[row].extend([""] * (column + 1 - len(grid[row])))
        grid[row][column] = formula
    for (row, column), number_format in markup.percent_formats.items():
        if row < len(grid) and column < len(grid[row]):
            value = grid[row][column]
            if isinstance(value, int | float) and not isinstance(value, bool):
                grid[row][column] = Percentage(value, number_format)
    # A vertically merged cell applies to each non-empty row that it spans.
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges or []:
        spanned_rows = grid[first_row : last_row + 1]
        for values in spanned_rows[1:]:
            if column < min(len(values), len(spanned_rows[0])) and any(map(format_cell, values)):
                values[column] = spanned_rows[0][column]
    rows = []
    for number, values in enumerate(grid, 1):
        if values.count("") < len(values) and any(texts := list(map(_format_for_parsing, values))):
            rows.append(Row(number, texts, values))
    return rows


def _read_visible_sheets(content: bytes) -> dict[str, list[Row]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"it unpacks to over {MAX_BYTES // 10**6} MB. Save it as CSV.")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        markup_by_name = read_sheet_markup(archive, names)
    rows_by_name = {}
    for name, markup in markup_by_name.items():
        if markup.row_count * markup.column_count - markup.filled_count > MAX_EMPTY_CELLS:
            raise InputError(
                f"the sheet {name!r} extends to row {markup.row_count:,} and column "
                f"{markup.column_count:,} but is mostly empty. Delete the cells outside the table."
            )
        if rows := _read_sheet_rows(
            workbook.get_sheet_by_name(name, load_merged_cells=True), markup
        ):
            rows_by_name[name] = rows
    return rows_by_name


def read_workbook_rows(
    content: bytes, find_header: HeaderFinder | None, sheet: str | None = None
) -> list[Row]:
    """Return the rows of `sheet`, or of the sheet with a recognized header, or of the largest."""
    try:
        sheets = _read_visible_sheets(content)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, ElementTree and calamine share no base class
        raise InputError("it is damaged, or isn't xlsx. Save it again as xlsx or CSV.") from error
    if sheet is not None:
        if sheet not in sheets:
            names = ", ".join(map(repr, sheets))
            raise InputError(f"it has no visible sheet {sheet!r} with cells. It has: {names}.")
        return sheets[sheet]
    largest = max(sheets.values(), key=_count_filled_cells, default=[])
    candidates = select_tables(sheets, find_header)
    if not candidates:
        return largest
    # A list of samples beside a sheet of spectra isn't the workbook's table.
    header = locate_header(sheets[candidates[0]], find_header)
    if header and header.is_inferred and len(largest[-1].texts) > HEADER_SEARCH_COLUMNS:
        return largest
    if len(candidates) > 1:
        raise InputError(
            f"the sheets {', '.join(map(repr, candidates))} each hold a table. "
            "Name the one that you mean with --sheet, or hide the others."
        )
    return sheets[candidates[0]]


def _count_filled_cells(rows: list[Row]) -> int:
    return sum(len(row.texts) - row.texts.count("") for row in rows)
