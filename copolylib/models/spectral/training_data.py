"""Validation of the spectra and sample labels from which a calibration is fitted."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from copolylib.errors import InputError
from copolylib.models.validation import validate_groups
from copolylib.spectra import Window, check_calibration_range, check_scan_count, extract_spectra

MIN_SAMPLES = 3
MIN_WAVENUMBERS = 10


def extract_training_spectra(X: pd.DataFrame, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return the wavenumbers in `window` at which every scan is finite, and the absorbances."""
    wavenumbers, absorbances = extract_spectra(X, window)
    check_calibration_range(wavenumbers, absorbances, X.index)
    is_usable = ~np.isnan(absorbances).any(axis=0)
    if is_usable.sum() < MIN_WAVENUMBERS:
        raise InputError(
            f"At least {MIN_WAVENUMBERS} wavenumbers must be finite in every scan; got "
            f"{is_usable.sum()}. Widen the window, or remove saturated or truncated scans."
        )
    return wavenumbers[is_usable], absorbances[:, is_usable]


def validate_samples(y: np.ndarray, groups: ArrayLike | None) -> np.ndarray:
    """Return each scan's sample index. Without `groups`, scans with equal `y` are one sample."""
    check_scan_count(len(y))
    samples = validate_groups(y if groups is None else groups, len(y))
    sample_count, value_count = len(np.unique(samples)), len(np.unique(y))
    if sample_count < MIN_SAMPLES or value_count < 2:
        raise InputError(
            f"A calibration needs at least {MIN_SAMPLES} samples and 2 distinct values of y; got "
            f"{sample_count} and {value_count}."
        )
    return samples
