"""Writing a table as an xlsx workbook."""

import math
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CellError

from copolylib.errors import InputError
from copolylib.io.excel import FormattedNumber

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
# datetime comes first, because it is a subclass of date.
_FORMAT_BY_TEMPORAL_TYPE = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame`, without its index, to one sheet. Strings are never formulas."""
    from xlsxwriter import Workbook

    # XlsxWriter silently drops whatever exceeds Excel's limits.
    if len(frame) >= _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
        raise InputError(
            f"The table has {len(frame):,} rows and {frame.shape[1]:,} columns, which is more "
            "than xlsx holds. Write it as .csv."
        )
    with Workbook(path, {"constant_memory": True, "remove_timezone": True}) as workbook:
        sheet = workbook.add_worksheet()

        @cache
        def get_format(number_format: str) -> object:
            return workbook.add_format({"num_format": number_format})

        def write_text(row: int, column: int, text: str) -> None:
            if len(text) > _MAX_CHARACTERS:
                raise InputError(
                    f"A cell of {frame.columns[column]!r} has {len(text):,} characters, which is "
                    "more than xlsx holds. Write the table as .csv."
                )
            if text.startswith("<r>"):
                # XlsxWriter would copy the whole string into the file as rich-text markup.
                sheet.write_rich_string(row, column, text[0], get_format("General"), text[1:])
            elif text:
                sheet.write_string(row, column, text)

        def write_cell(row: int, column: int, value: object) -> None:
            if isinstance(value, str):
                write_text(row, column, value)
            elif isinstance(value, bool | np.bool):
                sheet.write_boolean(row, column, bool(value))
            elif isinstance(value, float | int | np.number) and math.isfinite(value):
                sheet.write_number(row, column, value)
            elif isinstance(value, FormattedNumber):
                sheet.write_number(row, column, value.value, get_format(value.number_format))
            elif isinstance(value, CellError):
                write_text(row, column, value.value)
            elif pd.isna(value) is True:  # type: ignore[call-overload]
                return
            elif isinstance(value, date | time | timedelta):
                kind = next(kind for kind in _FORMAT_BY_TEMPORAL_TYPE if isinstance(value, kind))
                sheet.write_datetime(row, column, value, get_format(_FORMAT_BY_TEMPORAL_TYPE[kind]))
            else:
                write_text(row, column, str(value))

        for row, values in enumerate([frame.columns.tolist(), *frame.to_numpy(object).tolist()]):
            for column, value in enumerate(values):
                write_cell(row, column, value)
