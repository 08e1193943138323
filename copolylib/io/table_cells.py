"""A table's cells by column: locating them among a file's rows, and inferring their types."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import (
    AmbiguousNumber,
    detect_decimal_mark,
    find_ambiguous_numbers,
    has_thousands_separator,
    is_missing,
    normalize_numbers,
    parse_number,
    parse_numbers,
)
from copolylib.io.row_errors import RowErrors
from copolylib.io.rows import (
    HEADER_SEARCH_ROWS,
    HeaderFinder,
    Row,
    find_first_wide_row,
    locate_header,
)

# Text that NumPy converts to a number, but that is a label: 007, or 16 digits or more.
_NUMERIC_LABEL = re.compile(r"\n(?:0\d|\d{16})")
# A footnote's mark, such as "a)", "[a]", "*" or "Note:", followed by at least two words.
_FOOTNOTE = re.compile(r"(?:[ᵃᵇᶜᵈᵉᶠᵍʰ†‡] ?|(?:[(\[]?[a-h][)\]]?|\*+|Notes?:) )[A-Z]\w+ \w")
_MAX_LISTED_ROWS = 20


@dataclass(frozen=True, eq=False)
class TableCells:
    """The cells of a table as its file stores them, before any number is parsed.

    Attributes
    ----------
    index : pandas.Index
        The row numbers that a spreadsheet shows.
    texts : dict of str to sequence of str
        The stripped text of each cell, by column header.
    values : dict of str to sequence, or None
        The typed cells of a workbook, by column header. None for delimited text.
    delimiter : str or None
        None for a workbook.
    captions : tuple of str
        The titles above the header and the footnotes below the last row.
    """

    index: pd.Index
    texts: dict[str, Sequence[str]]
    values: dict[str, Sequence[object]] | None
    delimiter: str | None
    captions: tuple[str, ...] = ()

    @classmethod
    def from_rows(
        cls, rows: list[Row], delimiter: str | None, find_header: HeaderFinder | None
    ) -> TableCells:
        """Locate the table in `rows`, skipping titles, footnotes, comments and repeated headers."""
        if not rows:
            raise InputError("it is empty.")
        if located := locate_header(rows, find_header):
            start, header, _ = located
        else:
            start = find_first_wide_row([row.texts for row in rows[:HEADER_SEARCH_ROWS]])
            header = rows[start].texts
        repeated = rows[start].texts
        body = [row for row in rows[start + 1 :] if row.texts != repeated and not _is_comment(row)]
        caption_rows = [row for row in rows[:start] if _count_filled_cells(row) <= 2]
        while len(header) > 1 and body and _is_footnote(body[-1]):
            caption_rows.append(body.pop())
        if not body:
            raise InputError("it has no rows below its header.")
        if delimiter:
            _check_row_lengths(body, len(header))
        columns = list(zip_longest(header, *(row.texts for row in body), fillvalue=""))
        names = {
            position: " ".join(column[0].split()) or f"column_{position + 1}"
            for position, column in enumerate(columns)
            if any(column)
        }
        name, count = Counter(names.values()).most_common(1)[0]
        if count > 1:
            raise InputError(f"more than one column is called {name!r}. Rename all but one.")
        texts: dict[str, Sequence[str]] = {
            name: columns[position][1:] for position, name in names.items()
        }
        values: dict[str, Sequence[object]] | None = None
        if not delimiter:
            typed = list(zip_longest(header, *(row.values or () for row in body), fillvalue=""))
            values = {name: typed[position][1:] for position, name in names.items()}
        index = pd.Index([row.number for row in body], name="row")
        captions = tuple(" ".join(row.texts).strip() for row in caption_rows)
        return cls(index, texts, values, delimiter, captions)

    def to_frame(self, as_text: bool = False) -> pd.DataFrame:
        """Return the table as a DataFrame that is indexed by row number.

        Parameters
        ----------
        as_text : bool, default=False
            If true, every cell is a string, with numbers in plain notation. Otherwise a column
            that holds only numbers and missing values is numeric.

        Returns
        -------
        pandas.DataFrame
            ``attrs["captions"]`` is `captions`, if there are any.
        """
        errors = RowErrors(self.index)
        columns: dict[str, object] = {}
        for name, texts in self.normalize_texts().items():
            if AmbiguousNumber not in set(map(type, texts)):
                columns[name] = texts if as_text else _infer_column_type(texts)
                continue
            # The object dtype keeps the marker, so that parsing fails if the column is ever used.
            column = columns[name] = pd.Series(texts, self.index, dtype=object, name=name)
            other_texts = [text for text in texts if not isinstance(text, AmbiguousNumber)]
            if not as_text and _parse_distinct_numbers(other_texts) is not None:
                parse_numbers(column, errors)
        errors.raise_row_errors()
        frame = pd.DataFrame(columns, index=self.index)
        if self.captions:
            frame.attrs["captions"] = self.captions
        return frame

    def normalize_texts(self) -> dict[str, list[str]]:
        """Return `texts` with numbers in plain notation, or as an `AmbiguousNumber`."""
        decimal_marks = {name: detect_decimal_mark(texts) for name, texts in self.texts.items()}
        detected = set(decimal_marks.values()) - {None}
        table_decimal_mark = next(iter(detected)) if len(detected) == 1 else None

        @cache
        def is_thousands_separator(separator: str) -> bool:
            return any(has_thousands_separator(texts, separator) for texts in self.texts.values())

        columns = {}
        for name, texts in self.texts.items():
            decimal_mark = decimal_marks[name] or table_decimal_mark
            columns[name] = normalize_numbers(texts, decimal_mark)
            # Decimal commas and semicolons suggest a locale in which 1.050 is 1050 and 1,050 is
            # 1.05, but people paste numbers from other locales.
            if decimal_mark == "," or (self.delimiter == ";" and not detected):
                separator = "."
            elif decimal_mark == "." and self.delimiter == ";":
                separator = ","
            else:
                continue
            ambiguous = find_ambiguous_numbers(texts, separator)
            if ambiguous and is_thousands_separator(separator):
                columns[name] = normalize_numbers(texts, "," if separator == "." else ".")
            elif ambiguous:
                columns[name] = [
                    AmbiguousNumber(text) if text in ambiguous else normalized
                    for text, normalized in zip(texts, columns[name], strict=True)
                ]
        return columns


def _count_filled_cells(row: Row) -> int:
    return sum(map(bool, row.texts))


def _is_footnote(row: Row) -> bool:
    return _count_filled_cells(row) == 1 and _FOOTNOTE.match(row.texts[0]) is not None


def _is_comment(row: Row) -> bool:
    return row.texts[0].startswith("#") and not any(row.texts[1:])


def _check_row_lengths(rows: list[Row], header_length: int) -> None:
    numbers = [str(row.number) for row in rows if any(row.texts[header_length:])]
    if numbers:
        raise InputError(
            f"row {', '.join(numbers[:_MAX_LISTED_ROWS])} has more cells than the header has "
            "names. If a cell holds a comma, such as a decimal comma, put it in quotation marks."
        )


def _parse_distinct_numbers(texts: Sequence[str]) -> dict[str, float] | None:
    """Return the number in each distinct text, or None if one is neither a number nor missing."""
    numbers = {}
    for text in set(texts):
        numbers[text] = parse_number(text)
        if np.isnan(numbers[text]) and not is_missing(text):
            return None
    return numbers


def _infer_column_type(texts: Sequence[str]) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Return numbers if every text is a number or missing, and otherwise strings."""
    lines = "\n" + "\n".join(texts)
    # NumPy also accepts 1_2 and inf.
    if "_" not in lines and "inf" not in lines.lower() and not _NUMERIC_LABEL.search(lines):
        for dtype in (np.int64, np.float64):
            try:
                return np.array(texts, dtype=dtype)
            except ValueError, OverflowError:
                continue
        if numbers := _parse_distinct_numbers(texts):
            return np.array([numbers[text] for text in texts])
    return pd.array([text or None for text in texts], dtype="str")
