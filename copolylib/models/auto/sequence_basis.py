"""The basis functions of the regression on sequences: motifs, interactions and Matérn kernels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from copolylib.models.auto.chain_encoder import Chains, compute_nystrom_projection
from copolylib.models.auto.kernels import evaluate_matern
from copolylib.models.auto.linear_posterior import (
    CompressedRows,
    compute_posterior,
    maximize_evidence,
)
from copolylib.models.auto.motifs import SUMMARY_GROUP_COUNT, compute_feature_groups
from copolylib.models.features import compute_scaling

# The scales, relevances and landmarks come from at most this many rows.
MAX_TUNING_ROWS = 8000
# This floor gives a scale to a group that is constant in training but not in a new chain.
MIN_GROUP_SCALE = 0.02
# Each of the first covariates is multiplied by the features whose effects depend most on it.
MAX_INTERACTING_FEATURES = 64
MAX_INTERACTING_COVARIATES = 8
INTERACTION_ITERATIONS = 3


class KernelSettings(NamedTuple):
    """A kernel's number of landmarks, and the total variance of its scaled inputs."""

    landmark_count: int
    input_variance: float


COMPOSITION_KERNEL = KernelSettings(landmark_count=100, input_variance=1)
SEQUENCE_KERNEL = KernelSettings(landmark_count=300, input_variance=0.3)


def _evaluate_kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    squared_norms = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1)
    values, _ = evaluate_matern((squared_norms - 2 * left @ right.T).clip(0))
    return values


@dataclass(frozen=True)
class LandmarkKernel:
    """The Nyström features of a Matérn 3/2 kernel on `columns`, each multiplied by its scale."""

    columns: np.ndarray
    scales: np.ndarray
    landmarks: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(
        cls, features: np.ndarray, relevances: np.ndarray, settings: KernelSettings
    ) -> LandmarkKernel:
        """Take the landmarks from the first rows of `features`, which must be in random order."""
        columns = np.flatnonzero(relevances)
        total_variance = max((features.var(axis=0) * relevances).sum(), relevances.max())
        scales = np.sqrt(relevances[columns] * settings.input_variance / total_variance)
        landmarks = features[: settings.landmark_count, columns] * scales
        projection = compute_nystrom_projection(_evaluate_kernel(landmarks, landmarks))
        return cls(columns, scales, landmarks, projection)

    def transform_features(self, features: np.ndarray) -> np.ndarray:
        """Return features with a squared norm of 1 at a landmark, and 0 far from all landmarks."""
        inputs = features[:, self.columns] * self.scales
        return _evaluate_kernel(inputs, self.landmarks) @ self.projection


def _find_rotation(chains: Chains, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return orthonormal axes for the units. Long motifs use only the first: the trend of `y`."""
    compositions = np.zeros((len(rows), chains.unit_coordinates.shape[1]))
    polymers = chains.polymers
    for members, fractions in zip(
        polymers.members[rows].T, polymers.fractions[rows].T, strict=True
    ):
        compositions += chains.unit_coordinates[members] * fractions[:, None]
    compositions -= compositions.mean(axis=0)
    identity = np.eye(compositions.shape[1])
    trend = np.linalg.solve(compositions.T @ compositions + identity, y[rows] @ compositions)
    rotation, _ = linalg.qr(np.column_stack([trend, identity]))
    return rotation


def _select_interactions(
    features: np.ndarray, group_indices: np.ndarray, products: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the features that best explain `products`, and their relative prior scales.

    `products` are a linear fit's residuals times a covariate. Their expectation is the derivative
    of the target with respect to that covariate.
    """
    mean, scale = compute_scaling(products)
    rows = CompressedRows.from_chunks([(features, (products - mean) / scale)])
    relevances, _ = maximize_evidence(rows, group_indices, INTERACTION_ITERATIONS)
    contributions = relevances * features.var(axis=0)
    selected = np.argsort(-contributions, kind="stable")[:MAX_INTERACTING_FEATURES]
    total_contribution = contributions[selected].sum() + relevances.min()
    return selected, np.sqrt(relevances[selected] / total_contribution)


@dataclass(frozen=True)
class SequenceBasis:
    """Maps chains to the columns of a design matrix, in groups that share a prior variance.

    Attributes
    ----------
    rotation : ndarray of shape (axes, axes)
        Applied to the unit coordinates.
    feature_scaling : ndarray of shape (2, features)
        The mean of each motif feature and covariate, and the scale of its group.
    feature_groups : ndarray of int, shape (features,)
        The group of each feature.
    interactions : list of (ndarray, ndarray)
        For each of the first covariates, the features that it multiplies and their scales.
    kernels : list of LandmarkKernel
        Nonlinear functions of the features. They give the last columns of the design matrix.
    """

    rotation: np.ndarray
    feature_scaling: np.ndarray
    feature_groups: np.ndarray
    interactions: list[tuple[np.ndarray, np.ndarray]]
    kernels: list[LandmarkKernel]

    @classmethod
    def fit(cls, chains: Chains, y: np.ndarray, rng: np.random.Generator) -> SequenceBasis:
        """Scale the features, and find their relevances by a linear fit to the standardized `y`."""
        rows = rng.permutation(len(y))[:MAX_TUNING_ROWS]
        rotation = _find_rotation(chains, rows, y)
        chunks = chains.split_into_chunks(rows)
        chunk_groups = (compute_feature_groups(chains, chunk, rotation) for chunk in chunks)
        groups = [np.vstack(parts) for parts in zip(*chunk_groups, strict=True)]
        group_indices = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups])
        shuffled = rng.permutation(len(rows))
        features, rows = np.hstack(groups)[shuffled], np.concatenate(chunks)[shuffled]
        scales = np.sqrt(np.bincount(group_indices, features.var(axis=0)) + MIN_GROUP_SCALE**2)
        scaling = np.array([features.mean(axis=0), scales[group_indices]])
        features = (features - scaling[0]) / scaling[1]

        compressed = CompressedRows.from_chunks([(features, y[rows])])
        relevances, noise_variance = maximize_evidence(compressed, group_indices)
        coefficients, _ = compute_posterior(compressed, relevances, noise_variance)
        residuals = y[rows] - features @ coefficients
        interactions = [
            _select_interactions(features, group_indices, residuals * covariate)
            for covariate in chains.covariates[rows, :MAX_INTERACTING_COVARIATES].T
        ]

        is_covariate = group_indices == len(groups) - 1
        is_composition = group_indices == 0
        is_summary = group_indices < SUMMARY_GROUP_COUNT
        kernels = [
            LandmarkKernel.fit(features, 1.0 * (is_composition | is_covariate), COMPOSITION_KERNEL),
            LandmarkKernel.fit(features, 1.0 * (is_summary | is_covariate), SEQUENCE_KERNEL),
            LandmarkKernel.fit(features, relevances, SEQUENCE_KERNEL),
        ]
        return cls(rotation, scaling, group_indices, interactions, kernels)

    def compute_design(self, chains: Chains, chunk: np.ndarray) -> np.ndarray:
        """Return the design matrix of a chunk from `chains.split_into_chunks`."""
        means, scales = self.feature_scaling
        groups = compute_feature_groups(chains, chunk, self.rotation)
        features = (np.hstack(groups) - means) / scales
        products = [
            features[:, columns] * column_scales * chains.covariates[chunk, index, None]
            for index, (columns, column_scales) in enumerate(self.interactions)
        ]
        return np.hstack(
            [
                features,
                np.ones((len(chunk), 1)),
                *products,
                *(kernel.transform_features(features) for kernel in self.kernels),
            ]
        )

    def get_column_groups(self) -> np.ndarray:
        """Return the index of the group of each column of `compute_design`."""
        sizes = [
            *np.bincount(self.feature_groups),
            1,
            *(len(columns) for columns, _ in self.interactions),
            *(kernel.projection.shape[1] for kernel in self.kernels),
        ]
        return np.repeat(np.arange(len(sizes)), sizes)

    def compute_omitted_variance(
        self, design: np.ndarray, prior_variances: np.ndarray
    ) -> np.ndarray:
        """Return the prior variance of the kernels that their landmarks don't represent."""
        variance, stop = np.zeros(len(design)), design.shape[1]
        for kernel in reversed(self.kernels):
            start = stop - kernel.projection.shape[1]
            represented = (design[:, start:stop] ** 2).sum(axis=1)
            variance += prior_variances[start] * (1 - represented).clip(0)
            stop = start
        return variance
