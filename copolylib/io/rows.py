"""The rows of a file before its header is located, and the limits on their size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

MAX_ROWS = 1_000_000
MAX_BYTES = 500_000_000
HEADER_SEARCH_ROWS = 100
HEADER_SEARCH_COLUMNS = 200


class Row(NamedTuple):
    """A non-empty row of a file."""

    number: int  # as a spreadsheet shows it
    texts: list[str]  # stripped
    values: Sequence[object] | None = None  # a workbook's typed cells


class Header(NamedTuple):
    """A table's header among the non-empty rows of a file."""

    position: int  # of its last row
    names: list[str]
    is_inferred: bool = False  # from the cells below it, which is weaker evidence than its names


type HeaderFinder = Callable[[list[list[str]]], int | Header | None]
"""Receives the cells of the first rows, and returns the header, its position or None."""


def find_first_wide_row(rows: list[list[str]]) -> int:
    """Return the position of the first row with over half as many filled cells as the widest.

    Titles and notes above a table fill fewer cells than its header.
    """
    widths = [sum(map(bool, cells)) for cells in rows]
    return next(position for position, width in enumerate(widths) if 2 * width > max(widths))


def locate_header(rows: list[Row], find_header: HeaderFinder | None) -> Header | None:
    """Return the header that `find_header` recognizes, or None."""
    if find_header is None or not rows:
        return None
    header = find_header([row.texts for row in rows[:HEADER_SEARCH_ROWS]])
    return Header(header, rows[header].texts) if isinstance(header, int) else header


def select_tables(candidates: dict[str, list[Row]], find_header: HeaderFinder | None) -> list[str]:
    """Return the keys of the sheets, or delimiters, whose rows have the best-recognized header."""
    headers = {key: locate_header(rows, find_header) for key, rows in candidates.items()}
    recognized = {key: header for key, header in headers.items() if header is not None}
    return [key for key, header in recognized.items() if not header.is_inferred] or list(recognized)
