"""Replacement by NaN of the values that instruments write where they have no measurement."""

import numpy as np

# The absorbances that instruments write for saturated points. PerkinElmer's is 8.
KNOWN_CEILINGS = (6.0, 8.0)
# The range in which a repeated maximum is another instrument's ceiling.
MIN_CEILING, MAX_CEILING = 3, 10
# The number of measured points next to a run of zeros that show whether the run continues them.
EDGE_POINT_COUNT = 6


def mask_saturation(absorbances: np.ndarray, detect_plateau: bool = True) -> np.ndarray:
    """Return one spectrum with NaN at and above the instrument's ceiling, if it reaches one."""
    maximum = np.fmax.reduce(absorbances)
    if not MIN_CEILING <= maximum <= MAX_CEILING:
        return absorbances
    ceilings = [ceiling for ceiling in KNOWN_CEILINGS if (absorbances == ceiling).any()]
    # The two points beside a band's center can be equal by symmetry.
    min_plateau_length = 2 if maximum == round(maximum) else 3
    if detect_plateau and (absorbances == maximum).sum() >= min_plateau_length:
        ceilings.append(maximum)
    return np.where(absorbances >= min(ceilings, default=np.inf), np.nan, absorbances)


def _count_leading_padding(values: np.ndarray) -> int:
    """Return the number of leading zeros, or 0 if they are measured values."""
    nonzero_indices = np.flatnonzero(values)
    if not nonzero_indices.size or nonzero_indices[0] == 0:
        return 0
    zero_count = int(nonzero_indices[0])
    edge = np.abs(values[zero_count : zero_count + EDGE_POINT_COUNT])
    edge_steps = np.diff(edge)
    jump = edge[0] / np.abs(values).max()
    if zero_count < 3:
        # Baseline correction also puts zeros at the ends, but without a discontinuity.
        is_padding = len(edge) == EDGE_POINT_COUNT and edge[0] > 10 * np.abs(edge_steps).max()
        return zero_count if is_padding else 0
    # Rounding turns the tail of a band, or a baseline at zero, into exact zeros.
    is_band_tail = jump < 0.001 and (edge_steps >= 0).all() and edge[-1] > edge[0]
    longest_interior_run = np.diff(nonzero_indices).max(initial=1) - 1
    is_zero_baseline = jump < 0.01 and longest_interior_run >= min(zero_count, 10)
    return 0 if is_band_tail or is_zero_baseline else zero_count


def mask_zero_padding(absorbances: np.ndarray) -> np.ndarray:
    """Return one spectrum with NaN in place of a run of exact zeros that pads either end."""
    if absorbances.all():
        return absorbances
    valid_indices = np.flatnonzero(np.isfinite(absorbances))
    masked = absorbances.copy()
    for indices in (valid_indices, valid_indices[::-1]):
        masked[indices[: _count_leading_padding(absorbances[indices])]] = np.nan
    return masked
