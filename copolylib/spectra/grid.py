"""DataFrames with one column per wavenumber, and interpolation between wavenumber grids."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import parse_number
from copolylib.io.row_errors import RowErrors

MIN_WAVENUMBER, MAX_WAVENUMBER = 50, 16_000
# Instruments round their ranges, so an end may be extrapolated by one step, up to this in 1/cm.
MAX_EXTRAPOLATION = 10
# A grid point further than this many steps from any measured point lies in a gap.
MAX_GAP_STEPS = 3
# The lowest and highest wavenumber, in 1/cm. None selects the whole spectrum.
Window = Sequence[float] | None

_WAVENUMBER_HEADER = re.compile(
    r"\s*[XA]?(?P<number>\d[\d.,'’ ]*?(?:E[-+.]?\d+)?)"
    r"[\s_]*[(\[]?(?:1/cm|cm\^?[-−]1)?[)\]]?\s*",
    re.IGNORECASE,
)


def parse_wavenumber_header(header: Hashable) -> float:
    """Return the wavenumber that a column header denotes, or NaN for any other header."""
    if isinstance(header, float):
        number = header
    elif match := _WAVENUMBER_HEADER.fullmatch(unicodedata.normalize("NFKC", str(header))):
        # R writes the header 1.7e+03 as X1.7e.03.
        text = match["number"].lower().replace("e.", "e+")
        number = parse_number(text, decimal_mark="," if "," in text else ".")
    else:
        return np.nan
    return number if MIN_WAVENUMBER <= number <= MAX_WAVENUMBER else np.nan


def find_wavenumber_columns(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the wavenumbers of `frame` in ascending order, and the indices of their columns."""
    parsed_headers = np.array([parse_wavenumber_header(header) for header in frame.columns], float)
    column_indices = np.flatnonzero(np.isfinite(parsed_headers))
    column_indices = column_indices[np.argsort(parsed_headers[column_indices])]
    wavenumbers = parsed_headers[column_indices]
    duplicates = wavenumbers[1:][np.diff(wavenumbers) == 0]
    if duplicates.size:
        raise InputError(f"The table has two columns for {duplicates[0]:g} 1/cm.")
    return wavenumbers, column_indices


def _validate_window(window: Window) -> tuple[float, float]:
    if window is None:
        return 0, np.inf
    if np.shape(window) != (2,) or np.array(window).dtype.kind not in "if":
        raise InputError(f"window must be two wavenumbers, such as (800, 1800); got {window!r}.")
    low, high = sorted(window)
    return low, high


def extract_spectra(frame: pd.DataFrame, window: Window = None) -> tuple[np.ndarray, np.ndarray]:
    """Extract the wavenumber columns of a DataFrame as arrays.

    Parameters
    ----------
    frame : pandas.DataFrame
        One row per scan. Columns whose headers aren't wavenumbers are ignored.
    window : (float, float), optional
        The inclusive range of wavenumbers to extract, in 1/cm. By default, all are extracted.

    Returns
    -------
    wavenumbers : ndarray of shape (n_wavenumbers,)
        In ascending order, in 1/cm.
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        NaN where a value is missing or infinite.
    """
    type_error = InputError("Spectra must be a DataFrame whose columns are wavenumbers in 1/cm.")
    if not isinstance(frame, pd.DataFrame):
        raise type_error
    wavenumbers, column_indices = find_wavenumber_columns(frame)
    if len(wavenumbers) < 2:
        raise type_error
    low, high = _validate_window(window)
    in_window = (wavenumbers >= low) & (wavenumbers <= high)
    if in_window.sum() < 2:
        raise InputError(
            f"The spectra run from {wavenumbers[0]:g} to {wavenumbers[-1]:g} 1/cm, which leaves "
            f"nothing in the window {low:g}–{high:g}. Change window."
        )
    try:
        values = frame.iloc[:, column_indices[in_window]].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"A wavenumber column holds text: {error}.") from None
    return wavenumbers[in_window], np.where(np.isfinite(values), values, np.nan)


def build_spectra_frame(
    wavenumbers: np.ndarray, absorbances: np.ndarray, metadata: pd.DataFrame
) -> pd.DataFrame:
    """Build the DataFrame of spectra that the spectral models take.

    Parameters
    ----------
    wavenumbers : ndarray of shape (n_wavenumbers,)
        In 1/cm.
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        One row per scan.
    metadata : pandas.DataFrame
        The other columns, such as the sample and the target, with one row per scan.

    Returns
    -------
    pandas.DataFrame
        The index and columns of `metadata`, followed by one column per wavenumber.
    """
    spectra = pd.DataFrame(absorbances, metadata.index, np.asarray(wavenumbers, float))
    if metadata.columns.empty:
        return spectra
    return pd.concat([metadata, spectra], axis=1)


def interpolate_spectra(
    wavenumbers: np.ndarray, values: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """Interpolate `values` along the last axis to `grid`. Points that aren't covered are NaN."""
    right_index = np.clip(np.searchsorted(wavenumbers, grid), 1, len(wavenumbers) - 1)
    left_index = right_index - 1
    left, right = wavenumbers[left_index], wavenumbers[right_index]
    weight = np.clip((grid - left) / (right - left), 0, 1)
    # A grid point that coincides with a measured point must not inherit its neighbor's NaN.
    left_values = values[..., np.where(weight == 1, right_index, left_index)]
    right_values = values[..., np.where(weight == 0, left_index, right_index)]

    step = np.median(np.diff(wavenumbers))
    distance = np.minimum(np.abs(grid - left), np.abs(grid - right))
    is_outside = (grid < wavenumbers[0]) | (grid > wavenumbers[-1])
    max_distance = np.where(is_outside, min(step, MAX_EXTRAPOLATION), MAX_GAP_STEPS * step)
    interpolated = left_values + weight * (right_values - left_values)
    return np.where(distance <= max_distance, interpolated, np.nan)


def check_grid_coverage(absorbances: np.ndarray, grid: np.ndarray, row_labels: pd.Index) -> None:
    """Raise an `InputError` that lists each row of `absorbances` with a NaN on `grid`."""
    is_missing = np.isnan(absorbances)

    def format_error(row: int) -> str:
        missing = grid[is_missing[row]]
        return (
            f"the spectrum doesn't cover the model's range, {grid[0]:g}–{grid[-1]:g} 1/cm: it is "
            f"missing or saturated at {len(missing)} points from {missing[0]:g} to {missing[-1]:g}."
        )

    errors = RowErrors(row_labels)
    errors.add_rows(is_missing.any(axis=1), format_error)
    errors.raise_row_errors()


def resample_to_grid(frame: pd.DataFrame, grid: np.ndarray) -> np.ndarray:
    """Interpolate the spectra of a DataFrame linearly to other wavenumbers.

    Parameters
    ----------
    frame : pandas.DataFrame
        One row per scan, and one column of absorbances per wavenumber.
    grid : ndarray of shape (n_wavenumbers,)
        Ascending wavenumbers in 1/cm, such as a fitted model's ``wavenumbers_``.

    Returns
    -------
    ndarray of shape (n_scans, n_wavenumbers)
        The absorbances at `grid`.

    Raises
    ------
    InputError
        If a spectrum is missing or saturated at any point of `grid`.
    """
    wavenumbers, absorbances = extract_spectra(frame)
    resampled = interpolate_spectra(wavenumbers, absorbances, grid)
    check_grid_coverage(resampled, grid, frame.index)
    return resampled
