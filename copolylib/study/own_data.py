"""A user's table as the replacement of a notebook's data set."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import find_missing_cells
from copolylib.io.row_errors import RowErrors
from copolylib.polymers import read_input_table
from copolylib.polymers.measurements import find_named_column, parse_measurements
from copolylib.polymers.reading import interpret_table
from copolylib.polymers.schema import tokenize_header

KELVIN_AT_ZERO_CELSIUS = 273.15
MIN_ROWS = 20


def _find_property(table: pd.DataFrame, name: str) -> tuple[Hashable, float]:
    """Return the header of the column `name`, and the offset that converts its values."""
    headers = [tokenize_header(header) for header in table]
    if name == "tg_k" and ["tg", "k"] not in headers and ["tg", "c"] in headers:
        return find_named_column(table, "tg_c"), KELVIN_AT_ZERO_CELSIUS
    return find_named_column(table, name), 0.0


def parse_property(table: pd.DataFrame, name: str, row_errors: RowErrors) -> pd.Series:
    """Parse a numeric column of a user's table. A column `tg_c` is converted to serve as `tg_k`.

    Parameters
    ----------
    table : pandas.DataFrame
        The table.
    name : str
        The column, whose heading may differ in case and punctuation.
    row_errors : RowErrors
        Collects the rows that don't hold a number.

    Returns
    -------
    pandas.Series
        The values, NaN where the cell is empty.
    """
    header, offset = _find_property(table, name)
    return pd.Series(parse_measurements(table[header], row_errors) + offset, table.index)


def read_own_table(path: str, columns: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Return the rows that have a number in each of `columns`, and the count of the others.

    ``attrs["headers"]`` has the table's own header for each of `columns` that wasn't converted.
    """
    raw_table = read_input_table(path)
    properties = {name: _find_property(raw_table, name) for name in columns}
    headers = [header for header, _ in properties.values()]
    is_complete = np.ones(len(raw_table), dtype=bool)
    for header in headers:
        is_complete &= ~find_missing_cells(raw_table[header])
    rows = raw_table[is_complete]
    row_errors = RowErrors(rows.index)
    values = {name: parse_property(rows, name, row_errors) for name in columns}
    polymer_errors = RowErrors(rows.index)
    table = interpret_table(rows, polymer_errors, targets=headers) if len(rows) else None
    row_errors.merge_errors(polymer_errors)
    row_errors.raise_row_errors()
    if table is None or len(rows) < MIN_ROWS:
        raise InputError(
            f"{path} has {len(rows)} complete rows; the notebook needs at least {MIN_ROWS}."
        )
    if table.written.has_beads:
        raise InputError(
            f"{path} holds bead sequences, but this notebook needs repeat units. "
            "`copolylib fit` takes such a table."
        )
    for line in table.interpretation.describe():
        print(line)
    complete = table.frame.assign(**values).reset_index(drop=True)
    if "smiles_b" not in complete:
        complete = complete.assign(smiles_b=pd.Series(dtype="str"), fraction_b=0.0)
    complete.attrs["data"] = "own"
    complete.attrs["headers"] = {
        name: name if offset else header for name, (header, offset) in properties.items()
    }
    return complete, len(raw_table) - len(rows)
