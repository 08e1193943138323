"""The networks' input for a repeat unit: kernel principal components and descriptors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from copolylib.models.auto.polymer_features import PolymerFeatures
from copolylib.models.auto.unit_features import UnitFeatures

MAX_LANDMARKS = 1000
# The weight of each similarity of `UnitFeatures.compute_similarities` in the kernel.
SIMILARITY_WEIGHTS = np.array([1, 0.5, 0.1, 1, 0])
DESCRIPTOR_WEIGHT = 0.15
MIN_EIGENVALUE = 1e-3
# The variance of a standardized prediction for units that occur in one training row each.
SINGLE_ROW_VARIANCE = 0.1


def _select_landmarks(polymers: PolymerFeatures) -> np.ndarray:
    return np.sort(np.argsort(-polymers.unit_frequencies, kind="stable")[:MAX_LANDMARKS])


def _compute_kernel(left: UnitFeatures, right: UnitFeatures, scaling: np.ndarray) -> np.ndarray:
    return np.tensordot(SIMILARITY_WEIGHTS, left.compute_similarities(right, scaling), axes=1)


@dataclass(frozen=True)
class LandmarkEncoder:
    """Kernel PCA on the landmarks, which are the most frequent units of the training table."""

    landmarks: UnitFeatures
    descriptor_scaling: np.ndarray
    kernel_means: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, polymers: PolymerFeatures) -> LandmarkEncoder:
        """Select the landmarks among the units of `polymers`, and compute their projection."""
        landmarks = polymers.units.select_units(_select_landmarks(polymers))
        scaling = landmarks.compute_descriptor_scaling()
        kernel = _compute_kernel(landmarks, landmarks, scaling)
        means = kernel.mean(axis=0)
        eigenvalues, eigenvectors = linalg.eigh(kernel - means - means[:, None] + means.mean())
        is_retained = eigenvalues > MIN_EIGENVALUE
        projection = eigenvectors[:, is_retained] / np.sqrt(eigenvalues[is_retained])
        return cls(landmarks, scaling, means, projection.astype(np.float32))

    def encode_units(self, units: UnitFeatures) -> np.ndarray:
        """Return the network inputs, as units × features."""
        encoded_chunks = []
        for chunk, kernel in self._iter_kernel_chunks(units):
            components = (kernel - self.kernel_means) @ self.projection
            log_masses = 4 * np.log(chunk.molar_masses / np.median(self.landmarks.molar_masses))
            descriptors = np.c_[chunk.standardize_descriptors(self.descriptor_scaling), log_masses]
            encoded = np.c_[components, DESCRIPTOR_WEIGHT * descriptors]
            encoded_chunks.append(encoded.astype(np.float32))
        return np.vstack(encoded_chunks)

    def compute_squared_distances(
        self, polymers: PolymerFeatures, frequencies: np.ndarray
    ) -> np.ndarray:
        """Return each row's squared distance from training rows with these landmark `frequencies`.

        It is 1 if all its units are unlike every landmark, and serves as the variance that this
        adds to a standardized prediction.
        """
        similarities: list[float] = []
        nearest: list[int] = []
        for _, kernel in self._iter_kernel_chunks(polymers.units):
            kernel[:, frequencies == 0] = 0
            similarities.extend(kernel.max(axis=1) / SIMILARITY_WEIGHTS.sum())
            nearest.extend(kernel.argmax(axis=1))
        unit_distances = np.sqrt(np.clip(1 - np.array(similarities), 0, 1))
        fractions, units = polymers.mole_fractions, polymers.unit_indices
        mean_distances = (fractions * unit_distances[units]).sum(axis=1)
        # The networks learn a rare unit mostly from its pairs with frequent ones, and are less
        # accurate for a polymer that consists only of rare units.
        mean_frequencies = (fractions * frequencies[nearest][units]).sum(axis=1)
        return mean_distances**2 + SINGLE_ROW_VARIANCE / np.maximum(mean_frequencies, 1)

    def _iter_kernel_chunks(self, units: UnitFeatures) -> Iterator[tuple[UnitFeatures, np.ndarray]]:
        for indices in np.array_split(np.arange(len(units)), len(units) // MAX_LANDMARKS + 1):
            chunk = units.select_units(indices)
            yield chunk, _compute_kernel(chunk, self.landmarks, self.descriptor_scaling)


def count_landmark_rows(polymers: PolymerFeatures, rows: np.ndarray) -> np.ndarray:
    """Return how many of `rows` contain each landmark of the training table `polymers`."""
    units = polymers.unit_indices[rows][polymers.mole_fractions[rows] > 0]
    return np.bincount(units, minlength=len(polymers.units))[_select_landmarks(polymers)]
