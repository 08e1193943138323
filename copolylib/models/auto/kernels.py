"""Covariance functions of polymers, with gradients in the logarithms of their hyperparameters."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from copolylib.models.auto.kernel_inputs import (
    KernelInputPair,
    compute_bilinear_form,
    compute_quadratic_form,
)
from copolylib.models.auto.pair_kernel import PairKernel, PairParameters
from copolylib.models.auto.polymer_features import PAIR_TERM_COUNT
from copolylib.models.auto.unit_features import SIMILARITY_COUNT


class Parameter(StrEnum):
    """The groups of hyperparameters. Model files store the values, which must never change."""

    MATERN = "smooth"
    EXPONENTIAL = "rough"
    MIXING_SIMILARITIES = "mixing"
    PAIR_SIMILARITIES = "pair_units"
    PAIR_FORMS = "pair_forms"
    PAIR_TERMS = "pair_terms"
    FEATURE_RELEVANCES = "relevance"
    FEATURE_VARIANCES = "whole"
    UNIT_RELEVANCES = "unit_relevances"
    LAPLACE = "laplace"
    LINEAR = "linear"


# An array of positive values for each `Parameter` of a kernel.
type KernelParameters = dict[str, np.ndarray]


class Kernel(Protocol):
    """A covariance function, bound to a `KernelInputPair`."""

    def get_prior_parameters(self) -> KernelParameters:
        """Return the prior medians of the hyperparameters, for a target of unit variance."""

    def compute_covariance(self, parameters: KernelParameters) -> np.ndarray:
        """Return the covariance matrix of the left rows with the right rows."""

    def compute_variances(self, parameters: KernelParameters) -> np.ndarray:
        """Return the prior variances of the left rows."""

    def compute_gradient(
        self, parameters: KernelParameters, covariance_gradient: np.ndarray
    ) -> KernelParameters:
        """Backpropagate a symmetric `covariance_gradient` to the logarithms of `parameters`.

        The left and right rows must be the same, and the last call of `compute_covariance` must
        have had the same `parameters`.
        """


def evaluate_matern(squared_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the Matérn 3/2 kernel and its derivative with respect to `squared_distances`."""
    # In place, because these matrices are large and allocation would dominate.
    values = np.sqrt(squared_distances)
    values *= -np.sqrt(3)
    decay = np.exp(values)
    np.subtract(1, values, out=values)
    values *= decay
    decay *= -1.5
    return values, decay


def evaluate_exponential(squared_distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the exponential kernel and its derivative with respect to `squared_distances`."""
    distances = np.sqrt(squared_distances + 1e-16)
    decay = np.exp(-distances)
    return decay, -0.5 * decay / distances


RADIAL_FUNCTIONS = {Parameter.MATERN: evaluate_matern, Parameter.EXPONENTIAL: evaluate_exponential}


class RadialPrior(NamedTuple):
    """The prior variance of a radial function, and the prior relevance of each distance."""

    variance: float
    small_substructures: float = 0.1
    large_substructures: float = 0.1
    descriptors: float = 0.1
    order: float = 0.1
    extra_column: float = 0.1


class StationaryKernel:
    """A constant plus radial functions of a weighted sum of squared distances.

    The parameters of each radial function are its variance and one relevance per distance. With
    `unit_relevance`, a prior median, the root fraction of each common unit adds a distance.
    """

    def __init__(
        self,
        inputs: KernelInputPair,
        priors: Mapping[Parameter, RadialPrior],
        unit_relevance: float | None = None,
    ):
        self.inputs = inputs
        self.unit_relevance = unit_relevance
        self.squared_distances = inputs.squared_distances
        self.extra_count = inputs.left.polymers.extra.shape[1]
        self.priors = priors

    def get_prior_parameters(self) -> KernelParameters:
        parameters: KernelParameters = {
            name: np.array([*fixed, *[extra_column] * self.extra_count], float)
            for name, (*fixed, extra_column) in self.priors.items()
        }
        if self.unit_relevance is not None:
            unit_count = self.inputs.left.root_fractions.shape[1]
            parameters[Parameter.UNIT_RELEVANCES] = np.full(unit_count, self.unit_relevance)
        return parameters

    def _compute_unit_distances(self, parameters: KernelParameters) -> np.ndarray:
        scales = np.sqrt(parameters[Parameter.UNIT_RELEVANCES])
        left, right = self.inputs.left.root_fractions, self.inputs.right.root_fractions
        return cdist(left * scales, right * scales, "sqeuclidean")

    def compute_covariance(self, parameters: KernelParameters) -> np.ndarray:
        self._evaluations = {}
        covariance = np.ones(1)
        for name in self.priors:
            variance, relevances = parameters[name][0], parameters[name][1:]
            squared_distances = np.tensordot(relevances, self.squared_distances, axes=1)
            if self.unit_relevance is not None:
                squared_distances += self._compute_unit_distances(parameters)
            values, derivatives = RADIAL_FUNCTIONS[name](squared_distances)
            self._evaluations[name] = values, derivatives
            covariance = covariance + variance * values
        return covariance

    def compute_variances(self, parameters: KernelParameters) -> np.ndarray:
        variance = sum(parameters[name][0] for name in self.priors) + 1
        return np.full(self.squared_distances.shape[1], variance)

    def compute_gradient(
        self, parameters: KernelParameters, covariance_gradient: np.ndarray
    ) -> KernelParameters:
        gradients: KernelParameters = {}
        for name, (values, derivatives) in self._evaluations.items():
            variance_gradient = np.vdot(covariance_gradient, values)
            relevance_gradients = parameters[name][0] * np.tensordot(
                self.squared_distances, covariance_gradient * derivatives
            )
            gradients[name] = parameters[name] * np.r_[variance_gradient, relevance_gradients]
        if self.unit_relevance is not None:
            distance_gradient = covariance_gradient * sum(
                parameters[name][0] * derivatives
                for name, (_, derivatives) in self._evaluations.items()
            )
            roots = self.inputs.left.root_fractions
            halves = distance_gradient.sum(axis=1) @ roots**2
            halves -= (distance_gradient @ roots * roots).sum(axis=0)
            relevances = parameters[Parameter.UNIT_RELEVANCES]
            gradients[Parameter.UNIT_RELEVANCES] = 2 * halves * relevances
        return gradients


class MixingRuleKernel:
    """The covariance of a sum of three functions.

    - Ideal mixing: each unit contributes in proportion to its mole or weight fraction.
    - An excess for each pair of units, which vanishes in homopolymers and depends on the order.
    - A smooth function of the row features: mean descriptors, order and extra columns.
    """

    def __init__(self, inputs: KernelInputPair):
        self.left, self.right = inputs.left, inputs.right
        self.similarities = inputs.unit_similarities
        self.pair_kernel = PairKernel(self.left, self.right)

    def get_prior_parameters(self) -> KernelParameters:
        feature_count = self.left.row_features.shape[1]
        return {
            Parameter.MIXING_SIMILARITIES: np.full((2, SIMILARITY_COUNT), 0.05),
            Parameter.PAIR_SIMILARITIES: np.full(SIMILARITY_COUNT, 0.2),
            Parameter.PAIR_FORMS: np.full(4, 0.2),
            Parameter.PAIR_TERMS: np.full(PAIR_TERM_COUNT, 0.01),
            Parameter.FEATURE_RELEVANCES: np.full(feature_count, 0.3 / feature_count),
            Parameter.FEATURE_VARIANCES: np.array([0.2, 0.2]),
        }

    def compute_covariance(self, parameters: KernelParameters) -> np.ndarray:
        covariance = self._compute_feature_covariance(parameters)
        for basis, weights in enumerate(parameters[Parameter.MIXING_SIMILARITIES]):
            covariance += compute_bilinear_form(
                self.left.compositions[basis],
                np.tensordot(weights, self.similarities, axes=1),
                self.right.compositions[basis],
            )
        return covariance + self.pair_kernel.compute_covariance(
            self._get_pair_parameters(parameters)
        )

    def compute_variances(self, parameters: KernelParameters) -> np.ndarray:
        rows = self.left
        kernel = MixingRuleKernel(KernelInputPair(rows, rows))
        matern_variance, linear_variance = parameters[Parameter.FEATURE_VARIANCES]
        relevances = parameters[Parameter.FEATURE_RELEVANCES]
        variances = matern_variance + linear_variance * rows.row_features**2 @ relevances + 1
        for basis, weights in enumerate(parameters[Parameter.MIXING_SIMILARITIES]):
            unit_covariance = np.tensordot(weights, kernel.similarities, axes=1)
            variances += compute_quadratic_form(rows.compositions[basis], unit_covariance)
        return variances + kernel.pair_kernel.compute_variances(
            kernel._get_pair_parameters(parameters)
        )

    def _compute_feature_covariance(self, parameters: KernelParameters) -> np.ndarray:
        """Return the sum of a Matérn 3/2, a linear and a constant kernel of the row features."""
        scales = np.sqrt(parameters[Parameter.FEATURE_RELEVANCES])
        left, right = self.left.row_features * scales, self.right.row_features * scales
        self._linear = left @ right.T
        squared_norms = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1)
        squared_distances = (squared_norms - 2 * self._linear).clip(0)
        self._matern, self._matern_derivatives = evaluate_matern(squared_distances)
        matern_variance, linear_variance = parameters[Parameter.FEATURE_VARIANCES]
        return matern_variance * self._matern + linear_variance * self._linear + 1

    def _get_pair_parameters(self, parameters: KernelParameters) -> PairParameters:
        weights = parameters[Parameter.PAIR_SIMILARITIES]
        return PairParameters(
            unit_covariance=np.tensordot(weights, self.similarities, axes=1),
            form_variances=parameters[Parameter.PAIR_FORMS],
            term_variances=parameters[Parameter.PAIR_TERMS],
        )

    def compute_gradient(
        self, parameters: KernelParameters, covariance_gradient: np.ndarray
    ) -> KernelParameters:
        gradients = {name: np.zeros_like(values) for name, values in parameters.items()}
        for basis, fractions in enumerate(self.left.compositions):
            unit_gradient = compute_bilinear_form(fractions.T, covariance_gradient, fractions.T)
            weight_gradients = np.tensordot(self.similarities, unit_gradient)
            gradients[Parameter.MIXING_SIMILARITIES][basis] = weight_gradients
        gradients |= self._compute_feature_gradients(parameters, covariance_gradient)
        unit_gradient, form_gradients, term_gradients = self.pair_kernel.compute_gradient(
            self._get_pair_parameters(parameters), covariance_gradient
        )
        gradients[Parameter.PAIR_SIMILARITIES] = np.tensordot(self.similarities, unit_gradient)
        gradients[Parameter.PAIR_FORMS] = form_gradients
        gradients[Parameter.PAIR_TERMS] = term_gradients
        return {name: gradients[name] * values for name, values in parameters.items()}

    def _compute_feature_gradients(
        self, parameters: KernelParameters, covariance_gradient: np.ndarray
    ) -> KernelParameters:
        matern_variance, linear_variance = parameters[Parameter.FEATURE_VARIANCES]
        features = self.left.row_features
        distance_gradient = matern_variance * covariance_gradient * self._matern_derivatives
        product_gradient = linear_variance * covariance_gradient - 2 * distance_gradient
        relevance_gradients = 2 * distance_gradient.sum(axis=1) @ features**2
        relevance_gradients += (product_gradient @ features * features).sum(axis=0)
        variance_gradients = [
            np.vdot(covariance_gradient, values) for values in (self._matern, self._linear)
        ]
        return {
            Parameter.FEATURE_RELEVANCES: relevance_gradients,
            Parameter.FEATURE_VARIANCES: np.array(variance_gradients),
        }
