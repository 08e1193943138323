"""How far a row lies beyond the training rows, in the terms that every polymer domain shares."""

from collections.abc import Mapping

import numpy as np

# How far a value may exceed its training range, as a fraction of that range.
RANGE_MARGIN = 0.1
# The smallest `extrapolation` of a row that no held-out error can vouch for.
MIN_EXTRAPOLATION = 0.5


def compute_range(values: np.ndarray) -> np.ndarray:
    """Return the minimum and maximum of each column, of shape (2, n_columns)."""
    return np.array([values.min(axis=0), values.max(axis=0)])


def compute_range_excess(values: np.ndarray, training_range: np.ndarray) -> np.ndarray:
    """Return each row's largest excess over `training_range`, as a fraction of that range."""
    low, high = training_range
    excess = np.maximum(low - values, values - high) / np.maximum(high - low, 1e-12)
    return excess.max(axis=1, initial=0)


def clip_extrapolation(amount: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """Return `amount` within its bounds in `mask` (by default, where it is positive), or 0."""
    return np.where(amount > 0 if mask is None else mask, amount.clip(MIN_EXTRAPOLATION, 1), 0)


def combine_reasons(
    novelty: np.ndarray, extrapolation_by_reason: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's first reason with an amount above 0, or its `novelty`, and its maximum."""
    labels = novelty.copy()
    for reason, amount in reversed([*extrapolation_by_reason.items()]):
        labels[amount > 0] = reason
    return labels, np.max([*extrapolation_by_reason.values()], axis=0)
