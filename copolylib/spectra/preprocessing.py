"""Preprocessing of spectra (one per row) that is invariant to the sample's thickness."""

from enum import StrEnum

import numpy as np

# The Gaussian filter's standard deviation, as a fraction of the wavenumber: 3 1/cm at 1300 and 18
# at 7000, which is below the width of a solid polymer's bands in either region.
RELATIVE_SMOOTHING_WIDTH = 0.0025
# Added before a logarithm, as a fraction of the root mean square, so that noise isn't amplified.
LOG_OFFSET = 0.2


class Representation(StrEnum):
    """The outputs of `compute_representations`. The values are stored in model files."""

    SNV = "snv"
    BANDS = "bands"
    SQRT_BANDS = "root of bands"
    LOG_BANDS = "log of bands"
    DERIVATIVE = "derivative"


def _normalize_rows(values: np.ndarray) -> np.ndarray:
    root_mean_square = np.sqrt(np.mean(values**2, axis=1, keepdims=True))
    return values / np.where(root_mean_square > 0, root_mean_square, 1)


def _center_rows(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=1, keepdims=True)


def apply_snv(absorbances: np.ndarray) -> np.ndarray:
    """Apply the standard normal variate (SNV) transform.

    Parameters
    ----------
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        The spectra.

    Returns
    -------
    ndarray of shape (n_scans, n_wavenumbers)
        Each spectrum minus its mean, divided by its standard deviation.
    """
    return _normalize_rows(_center_rows(absorbances))


def compute_centered_logs(absorbances: np.ndarray) -> np.ndarray:
    """Compute the centered log-ratio transform.

    Parameters
    ----------
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        The spectra. Values below 0.001 of a spectrum's root mean square are raised to that.

    Returns
    -------
    ndarray of shape (n_scans, n_wavenumbers)
        log A minus its mean. The logarithm of any ratio is the difference of two columns.
    """
    return _center_rows(np.log(_normalize_rows(absorbances).clip(min=1e-3)))


def smooth_spectra(
    wavenumbers: np.ndarray, absorbances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Apply a Gaussian filter that is narrower than a polymer's bands, and downsample.

    Parameters
    ----------
    wavenumbers : ndarray of shape (n_wavenumbers,)
        The ascending grid, in 1/cm.
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        The spectra.

    Returns
    -------
    wavenumbers : ndarray of shape (n_points,)
        The downsampled grid.
    absorbances : ndarray of shape (n_scans, n_points)
        The smoothed spectra.
    """
    # Imported here, because every command loads this module and few need the library.
    from scipy.ndimage import gaussian_filter1d

    grid_step = np.median(np.diff(wavenumbers))
    sigma = min(RELATIVE_SMOOTHING_WIDTH * wavenumbers.mean() / grid_step, len(wavenumbers) / 20)
    # Subtracting the line through the end points keeps a sloping baseline straight at the edges.
    position = (wavenumbers - wavenumbers[0]) / np.ptp(wavenumbers)
    line = absorbances[:, :1] + (absorbances[:, -1:] - absorbances[:, :1]) * position
    smoothed = gaussian_filter1d(absorbances - line, sigma, axis=1) + line
    stride = max(1, int(sigma))
    return wavenumbers[::stride], smoothed[:, ::stride]


def remove_baseline(wavenumbers: np.ndarray, absorbances: np.ndarray) -> np.ndarray:
    """Subtract the rubber-band baseline (the lower convex hull), and normalize.

    Parameters
    ----------
    wavenumbers : ndarray of shape (n_wavenumbers,)
        The ascending grid, in 1/cm.
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        The spectra.

    Returns
    -------
    ndarray of shape (n_scans, n_wavenumbers - 1)
        The heights above the baseline at ``wavenumbers[1:]``, with a root mean square of 1.
    """
    from scipy.optimize import isotonic_regression

    steps = np.diff(wavenumbers)
    slopes = np.diff(absorbances) / steps
    # The slopes of the lower convex hull are the isotonic regression of the spectrum's slopes.
    hull_slopes = np.array([isotonic_regression(row, weights=steps).x for row in slopes])
    return _normalize_rows(np.cumsum((slopes - hull_slopes) * steps, axis=1).clip(min=0))


def compute_representations(
    wavenumbers: np.ndarray, absorbances: np.ndarray
) -> dict[Representation, np.ndarray]:
    """Compute five representations that are invariant to thickness and to a constant offset.

    All but SNV are also invariant to a linear baseline. Square roots and logarithms increase the
    weight of weak bands relative to strong ones, which saturate first.

    Parameters
    ----------
    wavenumbers : ndarray of shape (n_wavenumbers,)
        The ascending grid, in 1/cm.
    absorbances : ndarray of shape (n_scans, n_wavenumbers)
        The spectra.

    Returns
    -------
    dict of Representation to ndarray
        One feature matrix per representation, with a row per scan.
    """
    wavenumbers, smoothed = smooth_spectra(wavenumbers, absorbances)
    heights = remove_baseline(wavenumbers, smoothed)
    # The total area is the sum of the components' areas, so these fractions obey Beer's law.
    area_fractions = heights / heights.mean(axis=1, keepdims=True).clip(min=1e-12)
    return {
        Representation.SNV: apply_snv(smoothed),
        Representation.BANDS: area_fractions,
        Representation.SQRT_BANDS: np.sqrt(area_fractions),
        Representation.LOG_BANDS: _center_rows(np.log(heights + LOG_OFFSET)),
        Representation.DERIVATIVE: apply_snv(np.diff(smoothed) / np.diff(wavenumbers)),
    }
