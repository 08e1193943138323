"""A few principal components of a group of features, bounded by their training range."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

MAX_COMPONENT_COUNT = 4
# A component is dropped if its variance is below this fraction of the largest.
MIN_VARIANCE_RATIO = 0.01
# Each component is scaled to this range, which is about that of a standardized uniform variable.
COMPONENT_RANGE = 3
# A feature is extrapolated up to this fraction of its training range beyond that range.
EXTRAPOLATION_MARGIN = 0.25
# Features are of order 1. The distance outside a narrower range is measured against this width.
MIN_RANGE_WIDTH = 0.25


@dataclass(frozen=True)
class BoundedProjection:
    """Clips features to `low` and `high`, and projects them onto the columns of `matrix`."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def fit(
        cls, features: np.ndarray, max_component_count: int = MAX_COMPONENT_COUNT
    ) -> BoundedProjection:
        """Find the range and the principal components of the training rows `features`."""
        mean = features.mean(axis=0)
        centered = features - mean
        variances, axes = linalg.eigh(centered.T @ centered / len(features))
        is_retained = variances > max(MIN_VARIANCE_RATIO * variances[-1], 1e-12)
        axes = axes[:, is_retained][:, ::-1][:, :max_component_count]
        matrix = axes * COMPONENT_RANGE / np.ptp(centered @ axes, axis=0)
        margins = EXTRAPOLATION_MARGIN * np.ptp(features, axis=0)
        return cls(features.min(axis=0) - margins, features.max(axis=0) + margins, mean, matrix)

    def project_features(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the components, and each row's novelty: 0 within the range, 1 far outside."""
        clipped = features.clip(self.low, self.high)
        distances = np.abs(features - clipped) / np.maximum(self.high - self.low, MIN_RANGE_WIDTH)
        return (clipped - self.mean) @ self.matrix, distances.max(axis=1).clip(max=1)
