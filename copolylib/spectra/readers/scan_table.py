"""A user's table of spectra, in either layout, as absorbances on one wavenumber grid."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.spectra.calibration_set import (
    check_consistent_units,
    check_scan_count,
    check_scan_ranges,
    compute_typical_range,
)
from copolylib.spectra.grid import check_grid_coverage, interpolate_spectra
from copolylib.spectra.intensity_units import Unit, validate_unit
from copolylib.spectra.readers.dispatch import Scan
from copolylib.spectra.readers.file_table import find_file_column, list_spectra, read_file_column
from copolylib.spectra.readers.wide_table import is_wide_table, read_wide_table

# An even grid has at most this many times the points of the uneven one that it replaces.
MAX_UPSAMPLING = 10


@dataclass(frozen=True)
class Scans:
    """The spectra of a table, with a record of how they were interpreted.

    Attributes
    ----------
    absorbances : pandas.DataFrame
        The table's index, and one column per wavenumber in ascending order.
    unit_counts : dict
        The number of scans that were converted from each unit.
    has_x_unit : bool
        True if every scan states that its x values are wavenumbers.
    typical_range : (float, float)
        The range that at least half of the scans reach at each end, in 1/cm.
    """

    absorbances: pd.DataFrame
    unit_counts: dict[Unit, int]
    has_x_unit: bool
    typical_range: tuple[float, float]

    def describe(self) -> str:
        """Return a summary of the range and the units that were read, for the user to verify."""
        wavenumbers = self.absorbances.columns.to_numpy()
        scan_count = len(self.absorbances)
        summary = (
            f"Read {scan_count:,} {'scan' if scan_count == 1 else 'scans'} from "
            f"{wavenumbers[0]:g} to {wavenumbers[-1]:g} 1/cm"
        )
        if not self.has_x_unit:
            summary += " (assumed: the x unit isn't stated)"
        units = [
            f"{unit} ({count:,})" if count < scan_count else unit
            for unit, count in self.unit_counts.items()
        ]
        summary += f", as {' and '.join(units)}."

        start, end = self.typical_range
        step = (wavenumbers[-1] - wavenumbers[0]) / (len(wavenumbers) - 1)
        if max(wavenumbers[0] - start, end - wavenumbers[-1]) > 2 * step:
            summary += f" Some scans cover {start:g} to {end:g}; only the common range is used."
        if incomplete_count := int(self.absorbances.isna().any().sum()):
            summary += (
                f" {incomplete_count:,} of {len(wavenumbers):,} wavenumbers are missing or "
                "saturated in some scans, and aren't used."
            )
        return summary


def is_spectra_table(table: pd.DataFrame) -> bool:
    """Determine whether a table holds spectra rather than copolymers.

    Parameters
    ----------
    table : pandas.DataFrame
        Only its headers are inspected.

    Returns
    -------
    bool
        True if it has no SMILES column, and either a ``file`` column or wavenumber columns.
    """
    if any(str(header).strip().lower().startswith("smiles") for header in table.columns):
        return False
    return find_file_column(table) is not None or is_wide_table(table)


def _resample_evenly(scan: Scan) -> Scan:
    """Put a scan that was recorded by wavelength on an even grid, which smoothing assumes."""
    if not scan.is_from_wavelengths:
        return scan
    x = scan.wavenumbers
    point_count = min(round(np.ptp(x) / np.diff(x).min()) + 1, MAX_UPSAMPLING * len(x))
    grid = np.linspace(x[0], x[-1], point_count)
    return replace(scan, wavenumbers=grid, absorbances=np.interp(grid, x, scan.absorbances))


def _trim_missing_ends(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """Return the wavenumbers and absorbances from the first valid point to the last."""
    valid_indices = np.flatnonzero(~np.isnan(scan.absorbances))
    if len(valid_indices) < 2:
        return scan.wavenumbers, scan.absorbances
    valid_range = slice(valid_indices[0], valid_indices[-1] + 1)
    return scan.wavenumbers[valid_range], scan.absorbances[valid_range]


def _choose_common_grid(grids: list[np.ndarray], start: float, end: float) -> np.ndarray:
    """Return the grid with the median number of points from `start` to `end`, cropped to them."""
    cropped_grids = [grid[(grid >= start) & (grid <= end)] for grid in grids]
    cropped_grids.sort(key=lambda grid: (len(grid), grid.sum()))
    return cropped_grids[len(cropped_grids) // 2]


def _stack_spectra(spectra: list[tuple[np.ndarray, np.ndarray]], grid: np.ndarray) -> np.ndarray:
    """Return one row of absorbances at `grid` for each pair of wavenumbers and absorbances."""
    stacked = np.empty((len(spectra), len(grid)))
    for index, (wavenumbers, absorbances) in enumerate(spectra):
        if np.array_equal(wavenumbers, grid):
            stacked[index] = absorbances
        else:
            stacked[index] = interpolate_spectra(wavenumbers, absorbances, grid)
    return stacked


def read_scans(
    table: pd.DataFrame,
    directory: str | Path,
    unit: str | None = None,
    grid: np.ndarray | None = None,
) -> Scans:
    """Read the spectra of a table, and report their range and units.

    Parameters
    ----------
    table : pandas.DataFrame
        One row per scan, with either a ``file`` column or one column per wavenumber. Where a
        file holds several spectra, the column ``spectrum``, or else ``sample``, names one.
    directory : str or pathlib.Path
        The directory that relative paths in ``file`` start from.
    unit : {"absorbance", "transmittance", "reflectance", "%T", "%R"}, optional
        The unit of a wide table, and of the files that don't state theirs.
    grid : ndarray of shape (n_wavenumbers,), optional
        The wavenumbers to interpolate to, such as a fitted model's ``wavenumbers_``. Every scan
        must cover them. Without `grid`, the table is a calibration set: it may have at most
        `MAX_SCANS` rows, and is cropped to the range that all scans cover.

    Returns
    -------
    Scans
        The absorbances, and how they were read.

    Raises
    ------
    InputError
        Listing each row that is unreadable, too short or in another unit than the others.
    """
    user_unit = validate_unit(unit)
    if table.empty:
        raise InputError("The table has no rows.")
    if grid is None:
        check_scan_count(len(table))
    if is_wide_table(table):
        scans = read_wide_table(table, user_unit)
        row_labels = table.index
    elif (file_column := find_file_column(table)) is not None:
        scans = read_file_column(table, file_column, directory, user_unit)
        row_labels = pd.Index([f"{row} ({name})" for row, name in file_column.items()])
    else:
        raise InputError("A table of spectra needs a column `file`, or one column per wavenumber.")

    spectra = [_trim_missing_ends(_resample_evenly(scan)) for scan in scans]
    grids = [wavenumbers for wavenumbers, _ in spectra]
    starts, ends = np.array([(wavenumbers[0], wavenumbers[-1]) for wavenumbers in grids]).T
    if grid is None:
        check_scan_ranges(starts, ends, row_labels)
        wavenumbers = _choose_common_grid(grids, starts.max(), ends.min())
        if len(wavenumbers) < 2:
            raise InputError("The spectra have fewer than 2 wavenumbers in common.")
    else:
        wavenumbers = np.asarray(grid, dtype=float)
    absorbances = _stack_spectra(spectra, wavenumbers)
    has_unit_conflict = np.array([scan.has_unit_conflict for scan in scans])
    check_consistent_units(absorbances, has_unit_conflict, row_labels)
    if grid is not None:
        check_grid_coverage(absorbances, wavenumbers, row_labels)
    return Scans(
        absorbances=pd.DataFrame(absorbances, table.index, wavenumbers),
        unit_counts=Counter(scan.source_unit for scan in scans),
        has_x_unit=all(scan.has_x_unit for scan in scans),
        typical_range=compute_typical_range(starts, ends),
    )


def read_absorbances(
    table: pd.DataFrame,
    directory: str | Path,
    unit: str | None = None,
    grid: np.ndarray | None = None,
) -> pd.DataFrame:
    """Read the spectra of a table into the DataFrame that the spectral models take.

    Parameters
    ----------
    table : pandas.DataFrame
        One row per scan, with either a ``file`` column or one column per wavenumber. Where a
        file holds several spectra, the column ``spectrum``, or else ``sample``, names one.
    directory : str or pathlib.Path
        The directory that relative paths in ``file`` start from.
    unit : {"absorbance", "transmittance", "reflectance", "%T", "%R"}, optional
        The unit of a wide table, and of the files that don't state theirs.
    grid : ndarray of shape (n_wavenumbers,), optional
        The wavenumbers to interpolate to. By default, the range that all scans cover is kept.

    Returns
    -------
    pandas.DataFrame
        The index of `table`, and one column of absorbances per wavenumber in ascending order.

    See Also
    --------
    read_scans : Also reports the range and the units that were read.
    """
    return read_scans(table, directory, unit, grid).absorbances


def read_spectra(path: str | Path, unit: str | None = None) -> pd.DataFrame:
    """Read all the spectra in a file, such as one with a sample per column, or in a directory.

    Parameters
    ----------
    path : str or pathlib.Path
        A file or a directory, as in `list_spectra`.
    unit : {"absorbance", "transmittance", "reflectance", "%T", "%R"}, optional
        The unit of the files that don't state theirs.

    Returns
    -------
    pandas.DataFrame
        One row of absorbances per spectrum, and one column per wavenumber that all of them cover.
        The index holds each spectrum's name or, in a directory, its file's name before that.
    """
    path = Path(path).expanduser()
    table = list_spectra(path)
    absorbances = read_absorbances(table, path if path.is_dir() else path.parent, unit)
    names = table["spectrum"]
    if path.is_dir() or len(table) == 1:
        names = table["file"] + (": " + names).where(names != "", "")
    return absorbances.set_axis(pd.Index(names, name="spectrum"))
