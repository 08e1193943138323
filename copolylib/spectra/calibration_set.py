"""Checks on a set of scans as a whole: its size, its common range and its units."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.row_errors import RowErrors

MAX_SCANS = 3000
# The fraction of the typical range that a minority of short scans may remove from a calibration.
# An ATR scan from 650 1/cm, among scans from 400 to 4000, removes 7%.
MAX_RANGE_LOSS = 0.1
# The fraction of the wavenumbers at which a scan may be missing or saturated.
MAX_MISSING_FRACTION = 0.5
# The approximate number of wavenumbers at which the orientation of bands is compared.
ORIENTATION_POINT_COUNT = 400

type RowLabels = pd.Index | Sequence[Hashable]


def check_scan_count(scan_count: int) -> None:
    """Raise an `InputError` if a calibration set has more than `MAX_SCANS` scans.

    Parameters
    ----------
    scan_count : int
        The number of scans.
    """
    if scan_count > MAX_SCANS:
        raise InputError(
            f"The limit is {MAX_SCANS:,} scans for a calibration; got {scan_count:,}. "
            "Average the replicates."
        )


def compute_typical_range(starts: np.ndarray, ends: np.ndarray) -> tuple[float, float]:
    """Return the lowest start and the highest end that at least half of the scans reach."""
    start = np.quantile(starts, 0.5, method="lower")
    end = np.quantile(ends, 0.5, method="higher")
    return float(start), float(end)


def check_scan_ranges(starts: np.ndarray, ends: np.ndarray, row_labels: RowLabels) -> None:
    """Raise an `InputError` for the scans that shorten the common range by `MAX_RANGE_LOSS`."""
    typical_start, typical_end = compute_typical_range(starts, ends)
    losses = np.maximum(starts - typical_start, 0) + np.maximum(typical_end - ends, 0)
    errors = RowErrors(pd.Index(row_labels))
    errors.add_rows(
        losses > MAX_RANGE_LOSS * (typical_end - typical_start),
        lambda row: (
            f"the spectrum covers only {starts[row]:g}–{ends[row]:g} 1/cm, where others cover "
            f"{typical_start:g}–{typical_end:g}, and would narrow the calibration. "
            "Remove the row, or crop all spectra to one range."
        ),
    )
    errors.raise_row_errors()


def find_scan_ranges(wavenumbers: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last wavenumber at which each row of `values` is not NaN."""
    is_valid = ~np.isnan(values)
    starts = wavenumbers[is_valid.argmax(axis=1)]
    ends = wavenumbers[::-1][is_valid[:, ::-1].argmax(axis=1)]
    return starts, ends


def check_calibration_range(
    wavenumbers: np.ndarray, absorbances: np.ndarray, row_labels: RowLabels
) -> None:
    """Reject the scans that would remove much of a calibration's range.

    A calibration uses only the wavenumbers at which every scan has a value.

    Parameters
    ----------
    wavenumbers : ndarray of shape (n_wavenumbers,)
        In ascending order, in 1/cm.
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        NaN where a scan is missing or saturated.
    row_labels : pandas.Index or sequence
        The label of each scan in the error message.

    Raises
    ------
    InputError
        If a scan lacks over 10% of the typical range at its ends, or over half of all values.
    """
    check_scan_ranges(*find_scan_ranges(wavenumbers, absorbances), row_labels)
    is_missing = np.isnan(absorbances)
    missing_fractions = (is_missing & ~is_missing.all(axis=0)).mean(axis=1)
    errors = RowErrors(pd.Index(row_labels))
    errors.add_rows(
        missing_fractions > MAX_MISSING_FRACTION,
        lambda row: (
            f"the spectrum is missing or saturated at {missing_fractions[row]:.0%} of the "
            "wavenumbers. Remove the row."
        ),
    )
    errors.raise_row_errors()


def check_consistent_units(
    absorbances: np.ndarray, has_unit_conflict: np.ndarray, row_labels: RowLabels
) -> None:
    """Raise an `InputError` for the scans that were converted from another unit than their own.

    Their bands point the other way than those of the other scans. `has_unit_conflict` marks the
    scans whose baseline already contradicts the unit; each must resemble the others to pass.
    """
    if has_unit_conflict.all():
        return
    stride = max(1, absorbances.shape[1] // ORIENTATION_POINT_COUNT)
    # Differences along the spectrum are independent of the baseline's offset.
    slopes = np.nan_to_num(np.diff(absorbances[:, ::stride], axis=1))
    slopes -= slopes.mean(axis=1, keepdims=True)
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + np.finfo(float).tiny
    reference = np.median(slopes[~has_unit_conflict], axis=0)
    correlations = slopes @ reference / (np.linalg.norm(reference) + np.finfo(float).tiny)
    errors = RowErrors(pd.Index(row_labels))
    errors.add_rows(
        correlations < np.where(has_unit_conflict, 0.5, -0.5),
        "its unit differs from that of the other rows: the table mixes absorbance and "
        "transmittance. Convert all spectra to one unit.",
    )
    errors.raise_row_errors()
