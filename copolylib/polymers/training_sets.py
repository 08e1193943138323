"""The rows of a user's table that a fit can use, for each of its targets."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import find_missing_cells
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.interpretation import Interpretation
from copolylib.polymers.measurements import find_named_column, is_categorical, parse_measurements
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.reading import interpret_table, parse_extra_column
from copolylib.polymers.schema import normalize_header
from copolylib.polymers.table import CopolymerTable


@dataclass(frozen=True)
class TrainingRows:
    """The rows of a table that have a value of the target, under the table's own index.

    Attributes
    ----------
    inputs : pandas.DataFrame
        Every column but the targets. Extra columns are floats or strings, with NaN in gaps.
    measured : pandas.Series
        The target, named by its header.
    extra : tuple of str
        The headers of the extra columns.
    groups : pandas.Series or None
        Each row's group label.
    left_out : list
        The index labels of the rows without a target.
    table : CopolymerTable or None
        `inputs` with its parsed polymers. None for spectra.
    categorical : tuple of str
        The members of `extra` that hold categories.
    interpretation : Interpretation or None
        What was taken for what. None for spectra.
    """

    inputs: pd.DataFrame
    measured: pd.Series
    extra: tuple[str, ...]
    groups: pd.Series | None
    left_out: list[Hashable]
    table: CopolymerTable | None = None
    categorical: tuple[str, ...] = ()
    interpretation: Interpretation | None = None


def _parse_groups(column: pd.Series, errors: RowErrors) -> pd.Series:
    # NA or none can be a real label, so only an empty cell is an error.
    is_empty = column.fillna("").eq("").to_numpy()
    errors.add_rows(is_empty, f"{column.name} is empty, so the row has no group.")
    # An accent can be a character of its own, which must not split a group.
    return column.str.normalize("NFC") if column.dtype == "str" else column


def parse_training_sets(
    sheet: pd.DataFrame,
    targets: Sequence[str],
    extra: Sequence[str] = (),
    group: str | None = None,
    of_polymers: bool = True,
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
) -> list[TrainingRows]:
    """Parse and validate the columns that a fit reads. A row with no target isn't read at all.

    Parameters
    ----------
    sheet : pandas.DataFrame
        A table from `read_input_table`.
    targets : sequence of str
        The columns to predict. In these and the other names, case and punctuation are ignored,
        and a unit may be omitted: ``tg`` finds ``Tg (°C)``.
    extra : sequence of str, default=()
        Columns of numbers or categories that the model reads besides the polymer.
    group : str, optional
        The column whose labels group the rows in cross-validation.
    of_polymers : bool, default=True
        False for a table of spectra, of which only `targets` and `group` are parsed.
    columns : mapping of str to str, optional
        As in `read_copolymers`.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `read_copolymers`.

    Returns
    -------
    list of TrainingRows
        One per distinct target. `inputs` has the ``attrs`` of `sheet`, so data of unknown kind
        stay unknown.

    Raises
    ------
    InputError
        Lists every invalid row by its index label.
    """
    headers = list(dict.fromkeys(find_named_column(sheet, name) for name in targets))
    extra_headers = tuple(dict.fromkeys(str(find_named_column(sheet, name)) for name in extra))
    for header in (*headers, *extra_headers):
        if header in headers and header in extra_headers:
            raise InputError(f"{header} is the target, so it can't be an extra column as well.")
        if of_polymers and normalize_header(header):
            raise InputError(f"{header} describes the polymer: it can't be the target or an extra.")
    has_value = {header: ~find_missing_cells(sheet[header]) for header in headers}
    for header, mask in has_value.items():
        if not mask.any():
            raise InputError(f"{header} is empty in every row.")
    has_target = np.any(list(has_value.values()), axis=0)
    rows = sheet[has_target]

    errors = RowErrors(rows.index)
    table, inputs = None, rows
    categorical = tuple(header for header in extra_headers if is_categorical(rows[header]))
    if of_polymers:
        table = interpret_table(rows, errors, columns, monomer_table, headers, extra_headers)
        inputs = table.frame
        for header in extra_headers:
            inputs[header] = parse_extra_column(rows[header], header in categorical, errors)
    values = {header: parse_measurements(rows[header], errors) for header in headers}
    groups = _parse_groups(rows[find_named_column(rows, group)], errors) if group else None
    errors.raise_row_errors()

    training_sets = []
    for header in headers:
        mask = has_value[header][has_target]
        frame = inputs.drop(columns=headers, errors="ignore")[mask]
        frame.attrs = sheet.attrs.copy()
        training_sets.append(
            TrainingRows(
                inputs=frame,
                measured=pd.Series(values[header], rows.index, name=header)[mask],
                extra=extra_headers,
                groups=None if groups is None else groups[mask],
                left_out=sheet.index[~has_value[header]].tolist(),
                table=None if table is None else replace(table.select_rows(mask), frame=frame),
                categorical=categorical,
                interpretation=None if table is None else table.interpretation,
            )
        )
    return training_sets


def parse_training_rows(
    sheet: pd.DataFrame,
    target: str,
    extra: Sequence[str] = (),
    group: str | None = None,
    of_polymers: bool = True,
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
) -> TrainingRows:
    """Parse and validate the columns that a fit of one target reads.

    Parameters
    ----------
    sheet : pandas.DataFrame
        A table from `read_input_table`.
    target : str
        The column to predict.
    extra : sequence of str, default=()
        As in `parse_training_sets`.
    group : str, optional
        As in `parse_training_sets`.
    of_polymers : bool, default=True
        As in `parse_training_sets`.
    columns : mapping of str to str, optional
        As in `parse_training_sets`.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `parse_training_sets`.

    Returns
    -------
    TrainingRows
    """
    return parse_training_sets(sheet, [target], extra, group, of_polymers, columns, monomer_table)[
        0
    ]
