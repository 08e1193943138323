"""Detection of gross outliers, such as a value in the wrong unit, from held-out residuals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

MIN_GROUP_COUNT = 8
MAX_OUTLIER_FRACTION = 0.1
MAX_PASS_COUNT = 5

type HeldOutFunction = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | None]]


class _Limit(NamedTuple):
    """A residual is too large if it exceeds both multiples."""

    quantile: float
    quantile_multiple: float
    target_std_multiple: float


# Ten standard deviations, for normal errors.
GROSS_LIMIT = _Limit(quantile=0.9, quantile_multiple=6, target_std_multiple=1)
# Outliers inflate the residuals of other rows until they are excluded, so candidates need less.
CANDIDATE_LIMIT = _Limit(quantile=0.75, quantile_multiple=3.5, target_std_multiple=0.6)


class Outliers(NamedTuple):
    """The positions of the gross outliers, and the values that the other rows predict for them."""

    positions: np.ndarray
    expected: np.ndarray


def _compute_severity(
    measured: np.ndarray,
    expected: np.ndarray,
    scale: np.ndarray | None,
    groups: np.ndarray,
    target_std: float,
    limit: _Limit,
) -> np.ndarray:
    """Return each residual as a multiple of the largest one within `limit`."""
    residuals = np.nan_to_num(np.abs(measured - expected))
    scaled = residuals if scale is None else np.nan_to_num(residuals / scale)
    is_predicted = np.isfinite(expected)
    by_group = pd.Series(scaled[is_predicted]).groupby(groups[is_predicted]).max()
    reference = max(np.quantile(by_group, limit.quantile, method="lower"), np.finfo(float).eps)
    return np.minimum(
        scaled / (limit.quantile_multiple * reference),
        residuals / (limit.target_std_multiple * target_std),
    )


def find_gross_outliers(
    measured: np.ndarray,
    predict_held_out: HeldOutFunction,
    groups: np.ndarray | None = None,
    is_supported: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Outliers:
    """Find the rows whose measurements the other rows contradict by a wide margin.

    All candidates are excluded from training together, and those that the remaining rows then
    predict acceptably are restored. That clears the neighbors of an outlier, whose residuals
    were large only because of it.

    Parameters
    ----------
    measured : numpy.ndarray of shape (row_count,)
        The target.
    predict_held_out : callable
        Takes a boolean mask of rows to exclude from all training. Returns a held-out prediction
        for every row, excluded ones too (NaN if there is none), and either each prediction's
        expected error, in any unit, or None. The first call has an all-false mask, and on clean
        data is usually the only one.
    groups : numpy.ndarray of shape (row_count,), optional
        Integer codes of the rows that are held out together, such as the scans of one sample.
    is_supported : callable, optional
        Takes a boolean mask. Returns, for each masked row, whether it is in the applicability
        domain of the unmasked rows. A row that isn't may be novel and correct, and is kept.

    Returns
    -------
    Outliers
        Empty if there are fewer than `MIN_GROUP_COUNT` groups.
    """
    groups = np.arange(len(measured)) if groups is None else np.asarray(groups)
    group_count = len(np.unique(groups))
    max_outlier_groups = max(1, int(MAX_OUTLIER_FRACTION * group_count))
    excluded = np.zeros(len(measured), bool)
    for pass_index in range(MAX_PASS_COUNT if group_count >= MIN_GROUP_COUNT else 0):
        target_std = float(measured[~excluded].std())
        # If only the candidates differ from a constant, they are all that there is to learn.
        if target_std == 0:
            break
        expected, scale = predict_held_out(excluded)
        limit = GROSS_LIMIT if pass_index else CANDIDATE_LIMIT
        severity = _compute_severity(measured, expected, scale, groups, target_std, limit)
        worst_groups = pd.Series(severity).groupby(groups).max().nlargest(max_outlier_groups).index
        flagged = (severity > 1) & np.isin(groups, worst_groups)
        if pass_index and flagged.any() and is_supported is not None:
            flagged[flagged] = is_supported(flagged.copy())
        if not flagged.any():
            break
        if (flagged == excluded).all() or pass_index == MAX_PASS_COUNT - 1:
            confirmed = flagged & excluded
            return Outliers(np.flatnonzero(confirmed), expected[confirmed])
        excluded = flagged
    return Outliers(np.empty(0, int), np.empty(0))
