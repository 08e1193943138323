"""Bayesian linear regression with a prior variance for each group of columns."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg

EVIDENCE_ITERATIONS = 10
INITIAL_GROUP_VARIANCE = 0.003
# Each prior counts as one observation, for a target of unit variance and normalized groups.
PRIOR_GROUP_VARIANCE = 1e-4
PRIOR_NOISE_VARIANCE = 0.03


class CompressedRows(NamedTuple):
    """Rows with the same XᵀX, Xᵀy and yᵀy as `row_count` rows, and so the same posterior.

    There are at most as many as `design` and `y` together have columns, and at most `row_count`.
    """

    design: np.ndarray
    y: np.ndarray
    row_count: int

    @classmethod
    def from_chunks(cls, chunks: Iterable[tuple[np.ndarray, np.ndarray]]) -> CompressedRows:
        """Accumulate pairs of a design matrix and its targets, holding one pair at a time."""
        moments, row_count = np.zeros((1, 1)), 0
        for design, y in chunks:
            augmented = np.column_stack([design, y])
            moments, row_count = moments + augmented.T @ augmented, row_count + len(y)
        # A pivoted Cholesky factorization stops at the rank.
        factor, pivots, rank, _ = linalg.lapack.dpstrf(moments.T, overwrite_a=True)
        rows = np.triu(factor[:rank])[:, np.argsort(pivots)]
        return cls(rows[:, :-1], rows[:, -1], row_count)


def compute_posterior(
    rows: CompressedRows, prior_variances: np.ndarray, noise_variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of the coefficients, and F: their covariance is the prior one less FᵀF."""
    scaled = rows.design * np.sqrt(prior_variances)
    covariance = scaled @ scaled.T
    covariance[np.diag_indices_from(covariance)] += noise_variance
    cholesky = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    factor = linalg.solve_triangular(cholesky, rows.design, lower=True, check_finite=False)
    factor *= prior_variances
    return linalg.solve_triangular(cholesky, rows.y, lower=True) @ factor, factor


def maximize_evidence(
    rows: CompressedRows, group_indices: np.ndarray, iteration_count: int = EVIDENCE_ITERATIONS
) -> tuple[np.ndarray, float]:
    """Return each column's prior variance and the noise variance, by MacKay's fixed-point updates.

    Columns with the same value in `group_indices` share a variance.
    """
    variances = np.full(len(group_indices), INITIAL_GROUP_VARIANCE)
    noise_variance = PRIOR_NOISE_VARIANCE
    for _ in range(iteration_count):
        mean, factor = compute_posterior(rows, variances, noise_variance)
        # From 0 for a coefficient that the prior determines, to 1 for one that the data determine.
        degrees_of_freedom = np.einsum("ij,ij->j", factor, factor) / variances
        group_squares = np.bincount(group_indices, mean**2) + PRIOR_GROUP_VARIANCE
        group_degrees = np.bincount(group_indices, degrees_of_freedom) + 1
        variances = (group_squares / group_degrees)[group_indices]
        residual_squares = np.sum((rows.y - rows.design @ mean) ** 2) + PRIOR_NOISE_VARIANCE
        noise_variance = residual_squares / (rows.row_count - degrees_of_freedom.sum() + 1)
    return variances, float(noise_variance)
