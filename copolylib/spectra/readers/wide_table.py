"""The scans in a wide table, which has one row per scan and one column per wavenumber."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import is_missing, parse_number
from copolylib.io.row_errors import RowErrors
from copolylib.spectra.grid import find_wavenumber_columns
from copolylib.spectra.intensity_units import (
    UNKNOWN_UNIT_MESSAGE,
    Baseline,
    Unit,
    convert_to_absorbance,
)
from copolylib.spectra.readers.dispatch import Scan
from copolylib.spectra.readers.spectrum_checks import is_peak_list

# Fewer numeric headers than this are more likely years or temperatures.
MIN_WAVENUMBER_COLUMNS = 10

# 1,724 is either a wavenumber with a thousands separator or a wavelength in µm.
_AMBIGUOUS_HEADER = re.compile(r"[1-9]\d?[.,]\d{3}")


def is_wide_table(table: pd.DataFrame) -> bool:
    """Return whether enough headers of `table` are wavenumbers for it to hold spectra."""
    wavenumbers, _ = find_wavenumber_columns(table)
    return len(wavenumbers) >= MIN_WAVENUMBER_COLUMNS


def _parse_cell(cell: object) -> float:
    text = str(cell)
    try:
        return float(text)
    except ValueError:
        if cell is pd.NA or is_missing(text):
            return np.nan
        # No intensity is in the thousands, so 1,234 has a decimal comma.
        number = parse_number(text.strip().removesuffix("%").rstrip(), "," if "," in text else ".")
        if np.isnan(number):
            raise
        return number


def _parse_cells(cells: pd.DataFrame) -> np.ndarray:
    values = np.full(cells.shape, np.nan)
    errors = RowErrors(cells.index)
    for index, row in enumerate(cells.to_numpy()):
        try:
            values[index] = row
        except TypeError, ValueError:
            try:
                values[index] = [_parse_cell(cell) for cell in row]
            except ValueError as error:
                errors.add_row(index, f"a wavenumber column holds text ({error}).")
                continue
        if np.isfinite(values[index]).sum() < 2:
            errors.add_row(index, "it has no spectrum.")
    # A spreadsheet's totals row has a target too, and would be fitted as a scan.
    if len(values) > 3 and np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3):
        errors.add_row(len(values) - 1, "it is the sum of the rows above. Remove the row.")
    errors.raise_row_errors()
    return values


def _infer_table_unit(baselines: list[Baseline]) -> Unit:
    """Return the unit of most rows. It is absorbance unless they could be transmittance."""
    counts = Counter(baseline.inferred_unit for baseline in baselines)
    transmittance_count = counts[Unit.FRACTION] + counts[Unit.PERCENT]
    if 2 * counts[Unit.ABSORBANCE] >= len(baselines):
        return Unit.ABSORBANCE
    if 2 * transmittance_count >= len(baselines):
        return Unit.FRACTION
    doubtful_count = sum(
        baseline.median_level > 0.6
        or baseline.has_conflict_with(Unit.ABSORBANCE)
        or baseline.is_possible_thick_film()
        for baseline in baselines
    )
    if 2 * doubtful_count >= len(baselines):
        raise InputError(f"The table can't be read: {UNKNOWN_UNIT_MESSAGE}")
    return Unit.ABSORBANCE


def read_wide_table(table: pd.DataFrame, unit: Unit | None) -> list[Scan]:
    """Return one scan per row of `table`. All share one array of wavenumbers."""
    wavenumbers, column_indices = find_wavenumber_columns(table)
    headers = [header for header in table.columns if isinstance(header, str)]
    if ambiguous_header := next(filter(_AMBIGUOUS_HEADER.fullmatch, headers), None):
        raise InputError(
            f"The column header {ambiguous_header!r} is ambiguous. "
            "Write wavenumbers without thousands separators."
        )
    if is_peak_list(wavenumbers):
        raise InputError(
            f"The table holds a peak list, not spectra: its {len(wavenumbers)} wavenumbers are "
            "sparse or irregularly spaced. Give whole spectra."
        )
    values = _parse_cells(table.iloc[:, column_indices])
    baselines = [Baseline(wavenumbers, row) for row in values]
    unit = unit or _infer_table_unit(baselines)
    has_x_unit = "cm" in str(table.columns[column_indices[0]]).lower()
    scans = []
    for row, baseline in zip(values, baselines, strict=True):
        absorbances, source_unit = convert_to_absorbance(row, unit, baseline)
        has_unit_conflict = baseline.has_conflict_with(unit)
        scans.append(Scan(wavenumbers, absorbances, source_unit, has_unit_conflict, has_x_unit))
    return scans
