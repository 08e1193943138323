"""Ridge regression for a range of penalties, with exact leave-one-sample-out residuals."""

import numpy as np

from copolylib.models.spectral.decomposition import Decomposition

# Relative to the total variance of the features.
PENALTIES = np.logspace(-5, 1, 13)


def fit_ridge_path(
    decomposition: Decomposition, targets: np.ndarray, samples: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a ridge regression for each of `PENALTIES` and each column of `targets`.

    Return the coefficients (penalty × feature × target, with the intercept as the last feature)
    and each scan's residual when its whole sample is held out (penalty × scan × target). That
    needs no refit: it is (I − H)⁻¹r, where r is the training residuals of the sample's scans and
    H is their block of the hat matrix.
    """
    feature_mean, centered, eigenvalues, scores = decomposition
    centered_targets = targets - targets.mean(axis=0)
    penalties = PENALTIES * max((centered**2).sum(axis=1).mean(), 1e-20)
    shrinkage = 1 / (eigenvalues + penalties[:, None])
    residuals = centered_targets - scores @ (shrinkage[..., None] * (scores.T @ centered_targets))
    held_out_residuals, scan_counts = np.empty_like(residuals), np.bincount(samples)
    order = np.argsort(samples, kind="stable")
    # Samples with equal numbers of scans are solved in one batch.
    for scan_count in np.unique(scan_counts):
        rows = order[scan_counts[samples[order]] == scan_count].reshape(-1, scan_count)
        sample_scores = scores[rows]
        for index, factors in enumerate(shrinkage):
            hat = (sample_scores * factors) @ sample_scores.transpose(0, 2, 1) + 1 / len(scores)
            held_out_residuals[index, rows] = np.linalg.solve(
                np.eye(scan_count) - hat, residuals[index, rows]
            )
    coefficients = centered.T @ residuals / penalties[:, None, None]
    intercepts = targets.mean(axis=0) - feature_mean @ coefficients
    return np.concatenate([coefficients, intercepts[:, None]], axis=1), held_out_residuals
