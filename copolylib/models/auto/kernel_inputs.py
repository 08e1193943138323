"""The parts of a kernel's computation that don't depend on its hyperparameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from copolylib.models.auto.polymer_features import PolymerFeatures
from copolylib.models.auto.unit_features import UnitFeatures

# The radius groups whose mean substructure counts give a distance between polymers.
DISTANCE_RADIUS_GROUPS = (0, 1)
# These floors give a scale to a feature that is constant in training but not in a new polymer.
MIN_ROW_FEATURE_SCALE = 0.15
MIN_COUNT_VARIANCE = 4
# The units in the most training rows, and in at least this many, each have a column of their own.
MAX_COMMON_UNITS = 12
MIN_COMMON_UNIT_ROWS = 10
# The typical standard deviation of the square root of a mole fraction.
ROOT_FRACTION_SCALE = 0.25


def compute_bilinear_form(
    left: sparse.sparray, matrix: np.ndarray, right: sparse.sparray
) -> np.ndarray:
    """Return `left @ matrix @ right.T`."""
    return left @ (right @ matrix.T).T


def compute_quadratic_form(vectors: sparse.csr_array, matrix: np.ndarray) -> np.ndarray:
    """Return the diagonal of `vectors @ matrix @ vectors.T`."""
    return (vectors * (vectors @ matrix)).sum(axis=1)


def _compute_row_features(polymers: PolymerFeatures) -> np.ndarray:
    mean_descriptors = polymers.compute_compositions().weight_fractions @ polymers.units.descriptors
    return np.hstack([mean_descriptors, polymers.order, polymers.extra])


@dataclass(frozen=True)
class KernelScaling:
    """Statistics of the training table.

    Attributes
    ----------
    descriptors, row_features : ndarray of shape (2, columns)
        The mean and the scale of each unit descriptor, and of each row feature.
    count_variances : ndarray
        The total variance of the substructure counts, for each of `DISTANCE_RADIUS_GROUPS`.
    common_units : UnitFeatures or None
        The units of `KernelInput.root_fractions`. None if there are none, or in a file of format 1
        or 2.
    """

    descriptors: np.ndarray
    row_features: np.ndarray
    count_variances: np.ndarray
    common_units: UnitFeatures | None = None

    @classmethod
    def from_polymers(cls, polymers: PolymerFeatures) -> KernelScaling:
        """Compute the statistics of the training rows `polymers`."""
        units, row_features = polymers.units, _compute_row_features(polymers)
        row_scales = np.hypot(row_features.std(axis=0), MIN_ROW_FEATURE_SCALE)
        count_variances = []
        for group in DISTANCE_RADIUS_GROUPS:
            products = units.compute_dot_products(units, group)
            count_variances.append(products.diagonal().mean() - products.mean())
        frequencies = polymers.unit_frequencies
        common = np.argsort(-frequencies, kind="stable")[:MAX_COMMON_UNITS]
        common = np.sort(common[frequencies[common] >= MIN_COMMON_UNIT_ROWS])
        return cls(
            descriptors=units.compute_descriptor_scaling(),
            row_features=np.array([row_features.mean(axis=0), row_scales]),
            count_variances=np.array(count_variances) + MIN_COUNT_VARIANCE,
            common_units=units.select_units(common) if len(common) else None,
        )


class KernelInput:
    """One argument of a kernel: a set of rows, scaled by the statistics of the training table."""

    def __init__(self, polymers: PolymerFeatures, scaling: KernelScaling):
        self.polymers = polymers
        self.scaling = scaling
        self.units = units = polymers.units
        self.compositions = polymers.compute_compositions()
        self.mole_fractions, weight_fractions = self.compositions
        means, scales = scaling.row_features
        self.row_features = (_compute_row_features(polymers) - means) / scales
        _, descriptor_scales = scaling.descriptors
        self.mean_descriptors = weight_fractions @ (units.descriptors / descriptor_scales)
        self.squared_count_norms = [
            compute_quadratic_form(self.mole_fractions, units.compute_dot_products(units, group))
            for group in DISTANCE_RADIUS_GROUPS
        ]
        self.pairs = pairs = polymers.compute_pair_terms()
        coordinates = pairs.row_indices, pairs.pair_indices
        shape = len(polymers), len(pairs.first_units)
        self.term_matrices = [
            sparse.csr_array((values, coordinates), shape=shape) for values in pairs.values
        ]
        self.is_term_used = pairs.values.any(axis=1)

    @cached_property
    def root_fractions(self) -> np.ndarray:
        """The scaled square root of each common unit's mole fraction, as rows × common units.

        The first few percent of a monomer often have the largest effect.
        """
        if self.scaling.common_units is None:
            return np.empty((len(self.polymers), 0))
        is_equal = self.units.find_equal_units(self.scaling.common_units)
        return np.sqrt(self.mole_fractions @ is_equal.astype(float)) / ROOT_FRACTION_SCALE

    def list_feature_groups(self) -> list[np.ndarray]:
        """Return the mean descriptors, the order parameters and each extra column, as matrices."""
        extra_columns = [column[:, None] for column in self.polymers.extra.T]
        return [self.mean_descriptors, self.polymers.order, *extra_columns]


@dataclass
class KernelInputPair:
    """Both arguments of a kernel, with the similarities and distances between them."""

    left: KernelInput
    right: KernelInput

    @cached_property
    def unit_similarities(self) -> np.ndarray:
        """The similarities of the left units to the right units."""
        return self.left.units.compute_similarities(self.right.units, self.left.scaling.descriptors)

    @cached_property
    def count_products(self) -> list[np.ndarray]:
        """The dot products of the mean substructure counts, by `DISTANCE_RADIUS_GROUPS`."""
        return [
            compute_bilinear_form(
                self.left.mole_fractions,
                self.left.units.compute_dot_products(self.right.units, group),
                self.right.mole_fractions,
            )
            for group in DISTANCE_RADIUS_GROUPS
        ]

    @cached_property
    def squared_distances(self) -> np.ndarray:
        """One matrix for each of `DISTANCE_RADIUS_GROUPS`, then one for each feature group."""
        left, right = self.left, self.right
        groups = list(zip(left.list_feature_groups(), right.list_feature_groups(), strict=True))
        matrix_count = len(DISTANCE_RADIUS_GROUPS) + len(groups)
        distances = np.empty((matrix_count, len(left.polymers), len(right.polymers)))
        for group, products in zip(DISTANCE_RADIUS_GROUPS, self.count_products, strict=True):
            norms = left.squared_count_norms[group][:, None] + right.squared_count_norms[group]
            squares = np.multiply(products, -2, out=distances[group])
            squares += norms
            # The square root of a distance would amplify its rounding error near zero.
            squares *= squares > 1e-12 * norms
            squares /= left.scaling.count_variances[group]
        for squares, pair in zip(distances[len(DISTANCE_RADIUS_GROUPS) :], groups, strict=True):
            left_group, right_group = (side / np.sqrt(side.shape[1]) for side in pair)
            cdist(left_group, right_group, "sqeuclidean", out=squares)
        return distances
