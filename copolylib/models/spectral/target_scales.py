"""The monotonic transforms of the target on which the members of `auto-ir` are fitted."""

from enum import StrEnum

import numpy as np

type TargetRange = tuple[float, float]


class TargetScale(StrEnum):
    """A transform of the target. The values are stored in model files."""

    LINEAR = "plain"
    CONCAVE = "levelling"
    CONVEX = "steepening"
    LOG = "log"


# Normalization makes Beer's law nonlinear: a band that grows as u has an area fraction that grows
# as u / (1 + curvature × u). These let the total area double or halve over the target's range.
CURVATURES = {TargetScale.LINEAR: 0.0, TargetScale.CONCAVE: 1.0, TargetScale.CONVEX: -0.5}


def list_scales(y: np.ndarray) -> list[TargetScale]:
    """Return the scales that apply to `y`."""
    # A quantity that spans decades, such as Mw, often acts through its logarithm.
    if 0 < 10 * y.min() < y.max():
        return [*CURVATURES, TargetScale.LOG]
    return list(CURVATURES)


def transform_target(y: np.ndarray, scale: TargetScale, target_range: TargetRange) -> np.ndarray:
    """Return `y` on `scale`."""
    if scale == TargetScale.LOG:
        return np.log(y)
    position = (y - target_range[0]) / np.ptp(target_range)
    return position / (1 + CURVATURES[scale] * position)


def invert_target(values: np.ndarray, scale: TargetScale, target_range: TargetRange) -> np.ndarray:
    """Invert `transform_target`, with clipping that keeps an out-of-domain prediction finite."""
    if scale == TargetScale.LOG:
        return np.exp(values.clip(max=np.log(10 * target_range[1])))
    position = values / (1 - CURVATURES[scale] * values).clip(min=0.25)
    return target_range[0] + np.ptp(target_range) * position


def compute_inverse_slope(
    y: np.ndarray, scale: TargetScale, target_range: TargetRange
) -> np.ndarray:
    """Return the derivative of `invert_target` where it gives `y`, clipped to `target_range`."""
    y = y.clip(*target_range)
    if scale == TargetScale.LOG:
        return y
    position = (y - target_range[0]) / np.ptp(target_range)
    return np.ptp(target_range) * (1 + CURVATURES[scale] * position) ** 2
