"""The kernels that correspond to ridge regression and to a forest of random trees."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from copolylib.models.auto.kernel_inputs import KernelInput, KernelInputPair
from copolylib.models.auto.kernels import KernelParameters, Parameter

# Substructure counts aren't centered, so the intercept needs a nearly flat prior.
INTERCEPT_VARIANCE = 1000


def _get_condition_columns(rows: KernelInput) -> np.ndarray:
    return np.hstack([rows.polymers.order, rows.polymers.extra])


class LinearKernel:
    """A linear function of the mean substructure counts, the order and the extra columns."""

    def __init__(self, inputs: KernelInputPair):
        self.inputs = inputs
        self.count_scale = inputs.left.scaling.count_variances.sum()
        self.count_products = sum(inputs.count_products) / self.count_scale
        self.left, self.right = map(_get_condition_columns, (inputs.left, inputs.right))

    def get_prior_parameters(self) -> KernelParameters:
        return {Parameter.LINEAR: np.r_[1, np.full(self.left.shape[1], 0.01)]}

    def compute_covariance(self, parameters: KernelParameters) -> np.ndarray:
        variances = parameters[Parameter.LINEAR]
        covariance = self.left * variances[1:] @ self.right.T
        covariance += variances[0] * self.count_products
        return covariance + INTERCEPT_VARIANCE

    def compute_variances(self, parameters: KernelParameters) -> np.ndarray:
        squared_norms = sum(self.inputs.left.squared_count_norms) / self.count_scale
        squares = np.column_stack([squared_norms, self.left**2])
        return squares @ parameters[Parameter.LINEAR] + INTERCEPT_VARIANCE

    def compute_gradient(
        self, parameters: KernelParameters, covariance_gradient: np.ndarray
    ) -> KernelParameters:
        gradient = np.r_[
            np.vdot(covariance_gradient, self.count_products),
            (covariance_gradient @ self.left * self.left).sum(axis=0),
        ]
        return {Parameter.LINEAR: parameters[Parameter.LINEAR] * gradient}


class LaplaceKernel:
    """A constant plus the exponential of a weighted L1 distance.

    This is the probability that two rows share a leaf of a tree with random axis-aligned splits, so
    it can follow a step in one column. The columns are the row features and the root fractions.
    """

    def __init__(self, inputs: KernelInputPair):
        self.left, self.right = (
            np.hstack([rows.row_features, rows.root_fractions])
            for rows in (inputs.left, inputs.right)
        )
        polymers = inputs.left.polymers
        self.structure_column_count = polymers.units.descriptors.shape[1] + polymers.order.shape[1]

    @cached_property
    def _column_distances(self) -> np.ndarray:
        """The absolute differences in each column, for each unordered pair of left rows."""
        return np.array([pdist(column[:, None], "cityblock") for column in self.left.T])

    def get_prior_parameters(self) -> KernelParameters:
        # The descriptors are many and correlated, so each has a lower relevance.
        is_structure = np.arange(self.left.shape[1]) < self.structure_column_count
        return {Parameter.LAPLACE: np.r_[1, np.where(is_structure, 0.01, 0.03)]}

    def compute_covariance(self, parameters: KernelParameters) -> np.ndarray:
        variance, relevances = parameters[Parameter.LAPLACE][0], parameters[Parameter.LAPLACE][1:]
        distances = cdist(self.left * relevances, self.right * relevances, "cityblock")
        self._values = variance * np.exp(-distances)
        return self._values + 1

    def compute_variances(self, parameters: KernelParameters) -> np.ndarray:
        return np.full(len(self.left), parameters[Parameter.LAPLACE][0] + 1)

    def compute_gradient(
        self, parameters: KernelParameters, covariance_gradient: np.ndarray
    ) -> KernelParameters:
        products = covariance_gradient * self._values
        relevance_gradients = -2 * (self._column_distances @ squareform(products, checks=False))
        relevances = parameters[Parameter.LAPLACE][1:]
        return {Parameter.LAPLACE: np.r_[products.sum(), relevances * relevance_gradients]}
