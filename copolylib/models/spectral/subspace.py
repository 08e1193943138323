"""The principal subspace of training spectra, and the distances of new spectra from it."""

from dataclasses import dataclass

import numpy as np

from copolylib.models.spectral.decomposition import Decomposition

# A subspace has one component per this many samples. With fewer, curvature along the calibrated
# range counts as residual; with more, the last components describe single samples.
SAMPLES_PER_COMPONENT = 2
MAX_COMPONENTS = 15
MAX_FOLDS = 20
# Each fold's components are computed within this many leading components of all the scans.
MAX_BASIS_SIZE = 40
# Variances below this fraction of the features' mean squared norm are treated as equal.
VARIANCE_FLOOR = 1e-8


@dataclass(frozen=True)
class Subspace:
    """A principal component model of one feature matrix.

    Attributes
    ----------
    mean : ndarray of shape (n_features,)
        The training mean.
    components : ndarray of shape (n_components, n_features)
        The orthonormal loadings.
    variances : ndarray of shape (n_components,)
        The training variance of each component's scores.
    """

    mean: np.ndarray
    components: np.ndarray
    variances: np.ndarray

    def compute_distances(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's squared residual (Q) and its Hotelling's T² within the subspace."""
        centered = features - self.mean
        squared_scores = (centered @ self.components.T) ** 2
        q = (centered**2).sum(axis=1) - squared_scores.sum(axis=1)
        return q.clip(min=0), squared_scores @ (1 / self.variances)


def _fit_components(features: np.ndarray, component_count: int, min_variance: float) -> Subspace:
    mean = features.mean(axis=0)
    centered = features - mean
    variances, eigenvectors = np.linalg.eigh(centered.T @ centered / len(features))
    leading = slice(-component_count, None)
    return Subspace(mean, eigenvectors.T[leading], variances[leading] + min_variance)


def fit_subspace(
    decomposition: Decomposition, samples: np.ndarray
) -> tuple[Subspace, np.ndarray, np.ndarray]:
    """Return the subspace, and each scan's Q and T² when its sample is held out."""
    mean, centered, sums_of_squares, scores = decomposition
    scores = scores[:, -MAX_BASIS_SIZE:]
    min_variance = VARIANCE_FLOOR * max(mean @ mean + sums_of_squares.sum() / len(scores), 1)
    component_count = np.clip((samples.max() + 1) // SAMPLES_PER_COMPONENT, 1, MAX_COMPONENTS)

    q, t2 = np.empty((2, len(scores)))
    folds = samples % MAX_FOLDS
    for fold in np.unique(folds):
        test = folds == fold
        fold_subspace = _fit_components(scores[~test], component_count, min_variance)
        q[test], t2[test] = fold_subspace.compute_distances(scores[test])
    outside_basis = (centered**2).sum(axis=1) - (scores**2).sum(axis=1)
    q += outside_basis.clip(min=0) + min_variance

    variances = (scores[:, -component_count:] ** 2).mean(axis=0)
    # Below the floor, a component's direction is rounding error.
    is_defined = variances > min_variance
    components = scores[:, -component_count:][:, is_defined].T @ centered
    components /= np.linalg.norm(components, axis=1, keepdims=True)
    return Subspace(mean, components, variances[is_defined] + min_variance), q, t2
