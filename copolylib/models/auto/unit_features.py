"""The features of a set of distinct repeat units, and the similarities between two such sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from copolylib.models.auto.descriptors import RADIUS_GROUPS, describe_unit

# One Tanimoto similarity per radius group, and a Gaussian and a linear kernel of descriptors.
SIMILARITY_COUNT = len(RADIUS_GROUPS) + 2
# A descriptor that is constant in training can vary in a new unit, so its scale needs a floor.
MIN_DESCRIPTOR_SCALE = 0.3


class SubstructureMatrices(NamedTuple):
    """The substructures of one radius group. Rows follow `hashes`, and columns are units."""

    hashes: np.ndarray
    counts: sparse.csr_array
    # The square roots of the relative counts, so that each column has a norm of 1.
    normalized: sparse.csr_array


@dataclass(frozen=True)
class UnitFeatures:
    """Molar masses, descriptors and substructure counts of distinct repeat units.

    The last four arrays are parallel, with one entry for each substructure of each unit.
    """

    molar_masses: np.ndarray
    descriptors: np.ndarray
    unit_indices: np.ndarray
    radius_groups: np.ndarray
    hashes: np.ndarray
    counts: np.ndarray

    @classmethod
    def from_smiles(cls, units: Sequence[str]) -> UnitFeatures:
        """Compute the features of each of `units`."""
        masses, descriptors, substructures = zip(*map(describe_unit, units), strict=True)
        radius_groups, hashes, counts = np.concatenate(substructures).T.copy()
        return cls(
            molar_masses=np.array(masses),
            descriptors=np.array(descriptors),
            unit_indices=np.repeat(np.arange(len(units)), [len(rows) for rows in substructures]),
            radius_groups=radius_groups,
            hashes=hashes,
            counts=counts,
        )

    def __len__(self) -> int:
        return len(self.molar_masses)

    def select_units(self, indices: np.ndarray) -> UnitFeatures:
        """Return the units at `indices`, which must be ascending."""
        is_selected = np.isin(self.unit_indices, indices, kind="table")
        return UnitFeatures(
            molar_masses=self.molar_masses[indices],
            descriptors=self.descriptors[indices],
            unit_indices=np.searchsorted(indices, self.unit_indices[is_selected]),
            radius_groups=self.radius_groups[is_selected],
            hashes=self.hashes[is_selected],
            counts=self.counts[is_selected],
        )

    @cached_property
    def substructure_matrices(self) -> list[SubstructureMatrices]:
        """The substructure matrices of each radius group."""
        matrices = []
        for group in range(len(RADIUS_GROUPS)):
            in_group = self.radius_groups == group
            columns, counts = self.unit_indices[in_group], self.counts[in_group].astype(float)
            hashes, rows = np.unique(self.hashes[in_group], return_inverse=True)
            normalized = np.sqrt(counts / np.bincount(columns, weights=counts)[columns])
            matrices.append(
                SubstructureMatrices(
                    hashes,
                    counts=sparse.csr_array((counts, (rows, columns))),
                    normalized=sparse.csr_array((normalized, (rows, columns))),
                )
            )
        return matrices

    def compute_dot_products(
        self, other: UnitFeatures, group: int, *, normalize: bool = False
    ) -> np.ndarray:
        """Compute dot products of substructure counts or, with `normalize`, their cosines."""
        left, right = self.substructure_matrices[group], other.substructure_matrices[group]
        _, left_rows, right_rows = np.intersect1d(
            left.hashes, right.hashes, assume_unique=True, return_indices=True
        )
        left_matrix = left.normalized if normalize else left.counts
        right_matrix = right.normalized if normalize else right.counts
        return (left_matrix[left_rows].T @ right_matrix[right_rows]).toarray(order="C")

    def find_equal_units(self, other: UnitFeatures) -> np.ndarray:
        """Return a mask of these units × `other` units that form the same homopolymer."""
        cosines = self.compute_dot_products(other, len(RADIUS_GROUPS) - 1, normalize=True)
        # Only the descriptors distinguish cis from trans.
        return (cosines > 1 - 1e-9) & (cdist(self.descriptors, other.descriptors) < 0.1)

    def compute_descriptor_scaling(self) -> np.ndarray:
        """Return the mean (row 0) and the scale (row 1) of each descriptor."""
        scales = np.hypot(self.descriptors.std(axis=0), MIN_DESCRIPTOR_SCALE)
        return np.array([self.descriptors.mean(axis=0), scales])

    def standardize_descriptors(self, scaling: np.ndarray) -> np.ndarray:
        """Return the descriptors, standardized by a result of `compute_descriptor_scaling`."""
        means, scales = scaling
        return (self.descriptors - means) / scales

    def compute_similarities(self, other: UnitFeatures, scaling: np.ndarray) -> np.ndarray:
        """Return an array of shape (SIMILARITY_COUNT, len(self), len(other))."""
        tanimoto = []
        for group in range(len(RADIUS_GROUPS)):
            cosines = self.compute_dot_products(other, group, normalize=True)
            tanimoto.append(cosines / (2 - cosines))
        left, right = self.standardize_descriptors(scaling), other.standardize_descriptors(scaling)
        descriptor_count = left.shape[1]
        gaussian = np.exp(-cdist(left, right, "sqeuclidean") / (2 * descriptor_count))
        linear = left @ right.T / descriptor_count
        return np.array([*tanimoto, gaussian, linear])
