"""The boundary between a user's file and the models: reading it, and parsing its polymers."""

import logging
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from copolylib.io.cell_values import parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.io.table_cells import TableCells
from copolylib.io.tables import read_table_cells
from copolylib.polymers.composition import normalize_rows
from copolylib.polymers.copolymers import FRACTION_DECIMALS, Copolymers
from copolylib.polymers.header_search import find_header
from copolylib.polymers.interpretation import Interpretation
from copolylib.polymers.measurements import (
    check_kelvin_values,
    find_column,
    is_in_kelvin,
    parse_categories,
    parse_measurements,
)
from copolylib.polymers.monomer_table import MonomerTable, load_monomer_table
from copolylib.polymers.omitted_monomers import is_copolymer_header
from copolylib.polymers.parsing import ParsedRows, check_row_count, parse_rows
from copolylib.polymers.schema import (
    find_polymer_columns,
    find_standard_columns,
    is_bead_table,
    normalize_header,
)
from copolylib.polymers.standardization import Standardizer
from copolylib.polymers.table import CopolymerTable

logger = logging.getLogger(__name__)


def read_input_cells(
    path: str | Path,
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
    sheet: str | None = None,
) -> TableCells:
    """Read a table of copolymers or spectra with its cells as the file stores them.

    Parameters
    ----------
    path : str or pathlib.Path
        A CSV or xlsx file.
    columns : mapping of str to str, optional
        As in `read_copolymers`. Here it only helps to find the header.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `read_copolymers`. Here it only helps to find the header.
    sheet : str, optional
        As in `read_copolymers`.

    Returns
    -------
    TableCells
    """
    monomers = load_monomer_table(monomer_table)
    finder = partial(find_header, monomers=monomers, known_headers=list((columns or {}).values()))
    return read_table_cells(path, finder, sheet)


def read_input_table(
    path: str | Path,
    as_text: bool = False,
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a table of copolymers or spectra under its own headers, without validating its rows.

    Parameters
    ----------
    path : str or pathlib.Path
        A CSV or xlsx file. Titles above the header, empty rows and empty columns are skipped.
    as_text : bool, default=False
        If true, every cell is a string, with numbers in plain notation. Otherwise a column that
        holds only numbers and missing values is numeric.
    columns : mapping of str to str, optional
        As in `read_copolymers`. Here it only helps to find the header.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `read_copolymers`. Here it only helps to find the header.
    sheet : str, optional
        As in `read_copolymers`.

    Returns
    -------
    pandas.DataFrame
        Indexed by the row numbers that a spreadsheet shows. ``attrs["data"]`` is "own".
    """
    frame = read_input_cells(path, columns, monomer_table, sheet).to_frame(as_text)
    frame.attrs["data"] = "own"
    return frame


@dataclass(frozen=True, eq=False)
class InterpretedTable(CopolymerTable):
    """A `CopolymerTable` that was read from a user's table.

    Attributes
    ----------
    frame, written, has_unit
        As in `CopolymerTable`.
    interpretation : Interpretation
        What was taken for what.
    """

    interpretation: Interpretation = field(kw_only=True)


def _normalize_table(
    frame: pd.DataFrame, rows: ParsedRows, interpretation: Interpretation
) -> InterpretedTable:
    """Return the table with standard headers, plain `*` and a mole fraction for every unit."""
    headers = find_polymer_columns(frame.columns)
    smiles = np.array([*rows.units, None], dtype=object)[np.where(rows.has_unit, rows.members, -1)]
    fractions = rows.fractions.round(FRACTION_DECIMALS)
    letters = {
        slot: letter for slot, letter in enumerate(ascii_lowercase) if f"smiles_{letter}" in headers
    }
    columns: dict[str, object] = {}
    for slot, letter in letters.items():
        columns[f"smiles_{letter}"] = pd.array(smiles[:, slot], dtype="str")
    for slot, letter in letters.items():
        columns[f"fraction_{letter}"] = fractions[:, slot]
    columns["architecture"] = rows.architecture
    if "sequence" in headers:
        columns["sequence"] = pd.array([sequence or None for sequence in rows.sequence], "str")
    if "steepness" in headers:
        columns["steepness"] = rows.steepness
    other_columns = frame.drop(columns=list(headers.values()))
    normalized = pd.concat([pd.DataFrame(columns, frame.index), other_columns], axis=1)
    # The polymers must equal, bit for bit, those parsed from the rounded fractions in the frame.
    fractions = np.where((rows.sequence != "")[:, None], rows.fractions, normalize_rows(fractions))
    polymers = Copolymers.from_parsed_rows(rows._replace(fractions=fractions))
    return InterpretedTable(normalized, polymers, rows.has_unit, interpretation=interpretation)


def interpret_table(
    sheet: pd.DataFrame,
    errors: RowErrors,
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
    targets: Collection[Hashable] = (),
    extra: Collection[Hashable] = (),
) -> InterpretedTable:
    """Parse the polymers of a table in any layout.

    No column in `targets` describes them, and none in `extra` counts as an omitted monomer.
    """
    check_row_count(sheet)
    monomers = load_monomer_table(monomer_table)
    if not columns and (standard := find_standard_columns(sheet.columns)):
        standard_errors = RowErrors(sheet.index)
        rows = parse_rows(sheet, standard_errors)
        # A bead table is one only if no other column holds monomers.
        if not standard_errors.mask.any() and not is_bead_table(standard):
            ignored = {*standard.values(), *targets, *extra}
            is_single_unit = standard.keys().isdisjoint({"smiles_b", "fraction_a"})
            candidates = [
                header
                for header in sheet
                if is_single_unit
                and header not in ignored
                and is_copolymer_header(header, monomers)
            ]
            if not candidates:
                interpretation = Interpretation(
                    {name: (header,) for name, header in standard.items()}
                )
                return _normalize_table(sheet, rows, interpretation)
            targets = {*targets, *extra}
    layout_errors, row_errors = RowErrors(sheet.index), RowErrors(sheet.index)
    standardizer = Standardizer(sheet, columns or {}, monomers, targets, extra, layout_errors)
    frame, interpretation = standardizer.standardize_table()
    rows = parse_rows(frame, row_errors)
    layout_errors.merge_errors(row_errors)
    errors.merge_errors(layout_errors)
    return _normalize_table(frame, rows, interpretation)


def read_copolymers(
    path: str | Path,
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read and validate a table of copolymers, and log what was taken for what.

    Parameters
    ----------
    path : str or pathlib.Path
        A CSV or xlsx file with one polymer per row.
    columns : mapping of str to str, optional
        The header for a standard name, such as ``{"smiles_a": "PSMILES"}``, where the columns
        aren't found by what they hold.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        A lab's own monomers, as in `load_monomer_table`.
    sheet : str, optional
        The sheet of a workbook that holds several tables.

    Returns
    -------
    pandas.DataFrame
        The columns ``smiles_a``, ..., ``fraction_a``, ... (mole fractions) and ``architecture``,
        followed by the file's other columns under their own headers. ``attrs["data"]`` is "own".

    Raises
    ------
    InputError
        Lists every invalid row by the number that a spreadsheet shows.
    """
    monomers = load_monomer_table(monomer_table)
    raw_table = read_input_table(path, columns=columns, monomer_table=monomers, sheet=sheet)
    errors = RowErrors(raw_table.index)
    table = interpret_table(raw_table, errors, columns, monomers)
    frame = table.frame
    for header in frame:
        if is_in_kelvin(header) and not normalize_header(header):
            # Text is an error only in a column that a model uses.
            values, _ = parse_numbers(frame[header], RowErrors(frame.index))
            check_kelvin_values(values, header, errors)
    errors.raise_row_errors()
    if lines := table.interpretation.describe():
        # Python shows warnings by default, and an assumption must not go unseen.
        logger.warning("\n".join(lines))
    frame = frame.reset_index(drop=True)
    frame.attrs["data"] = "own"
    return frame


def parse_extra_column(column: pd.Series, as_category: bool, errors: RowErrors) -> pd.Series:
    """Return an extra column as labels or as numbers, with NaN in its gaps."""
    if as_category:
        return parse_categories(column)
    return pd.Series(parse_measurements(column, errors), column.index)


def parse_model_inputs(
    sheet: pd.DataFrame,
    extra: Sequence[str] = (),
    categorical: Collection[str] = (),
    columns: Mapping[str, str] | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
    targets: Collection[str] = (),
) -> InterpretedTable:
    """Parse and validate the columns that a fitted copolymer model reads.

    Parameters
    ----------
    sheet : pandas.DataFrame
        A table from `read_input_table`.
    extra : sequence of str, default=()
        The model's extra columns, which may have gaps. Case and punctuation may differ in `sheet`.
    categorical : collection of str, default=()
        The members of `extra` that hold categories rather than numbers.
    columns : mapping of str to str, optional
        As in `read_copolymers`.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `read_copolymers`.
    targets : collection of str, default=()
        The model's targets, which are never taken for the composition.

    Returns
    -------
    InterpretedTable
        Its frame has standard headers, and the extra columns under the names in `extra`.

    Raises
    ------
    InputError
        Lists every invalid row by its index label.
    """
    name_by_header = {find_column(sheet, name): name for name in extra}
    errors = RowErrors(sheet.index)
    table = interpret_table(sheet, errors, columns, monomer_table, targets, name_by_header)
    for header, name in name_by_header.items():
        table.frame[header] = parse_extra_column(sheet[header], name in categorical, errors)
    errors.raise_row_errors()
    return replace(table, frame=table.frame.rename(columns=name_by_header))
