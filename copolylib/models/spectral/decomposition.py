"""The principal component decomposition that the regressions and the domain share."""

from typing import NamedTuple

import numpy as np


class Decomposition(NamedTuple):
    """A feature matrix and its principal components, in order of ascending variance."""

    mean: np.ndarray
    centered: np.ndarray
    sums_of_squares: np.ndarray
    scores: np.ndarray


def decompose_features(features: np.ndarray) -> Decomposition:
    """Compute all principal components from the smaller of the two Gram matrices."""
    mean = features.mean(axis=0)
    centered = features - mean
    row_count, column_count = centered.shape
    if row_count > column_count:
        eigenvalues, eigenvectors = np.linalg.eigh(centered.T @ centered)
        return Decomposition(mean, centered, eigenvalues.clip(min=0), centered @ eigenvectors)
    eigenvalues, eigenvectors = np.linalg.eigh(centered @ centered.T)
    eigenvalues = eigenvalues.clip(min=0)
    return Decomposition(mean, centered, eigenvalues, eigenvectors * np.sqrt(eigenvalues))
