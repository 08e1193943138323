"""The method for small tables: Gaussian processes, each tuned by its marginal likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, special

from copolylib.models.auto.baseline_kernels import LaplaceKernel, LinearKernel
from copolylib.models.auto.kernel_inputs import KernelInput, KernelInputPair, KernelScaling
from copolylib.models.auto.kernels import (
    Kernel,
    KernelParameters,
    MixingRuleKernel,
    Parameter,
    RadialPrior,
    StationaryKernel,
)
from copolylib.models.auto.polymer_features import HeldOutSet, PolymerFeatures

MAX_LOSS_EVALUATIONS = 25
# The standard deviations of the priors on each log hyperparameter and on the warp's power.
LOG_PARAMETER_PRIOR_STD = 1.5
POWER_PRIOR_STD = 0.3
# The optimizer sees the power times this factor, so that all its variables have similar scales.
POWER_SCALE = 10
PRIOR_NOISE_VARIANCE = 0.03
MIN_NOISE_VARIANCE = 1e-5
STUDENT_T_DEGREES_OF_FREEDOM = 4
STUDENT_T_ITERATIONS = 2
MIN_MEMBER_WEIGHT = 0.01
# A chunk of rows to predict has at most this many rows, and covariances with the training rows.
PREDICTION_CHUNK_SIZE = 1000
MAX_CHUNK_COVARIANCES = 750_000


class KernelName(StrEnum):
    """The members of the ensemble. Model files store the values, which must never change."""

    MIXING_RULE = "mixing rules"
    MATERN = "matern"
    MATERN_PLUS_EXPONENTIAL = "trend and detail"
    LAPLACE = "laplace"
    LINEAR = "linear"


class MemberSettings(NamedTuple):
    """The kernel of one member of the ensemble, and how that member is fitted."""

    make_kernel: Callable[[KernelInputPair], Kernel]
    max_tuning_rows: int = 300
    max_tuning_pairs: int | None = None
    # The member's count in the Dirichlet prior on the weights.
    prior_count: float = 4
    has_warp: bool = False
    has_student_t_noise: bool = False


MEMBER_SETTINGS: dict[str, MemberSettings] = {
    # This kernel has many hyperparameters, so it needs more rows, and its leave-one-out error is
    # optimistic. Its cost is quadratic in the number of distinct pairs of units.
    KernelName.MIXING_RULE: MemberSettings(
        MixingRuleKernel, max_tuning_rows=600, max_tuning_pairs=1500, prior_count=0.8, has_warp=True
    ),
    KernelName.MATERN: MemberSettings(
        partial(
            StationaryKernel,
            priors={Parameter.MATERN: RadialPrior(1, 0.05, 0.05, 0.05, 0.05, extra_column=0.01)},
            unit_relevance=0.01,
        ),
        has_student_t_noise=True,
    ),
    KernelName.MATERN_PLUS_EXPONENTIAL: MemberSettings(
        partial(
            StationaryKernel,
            priors={
                Parameter.MATERN: RadialPrior(variance=0.1, extra_column=0.003),
                Parameter.EXPONENTIAL: RadialPrior(variance=1, descriptors=0.01),
            },
        ),
        has_warp=True,
    ),
    KernelName.LAPLACE: MemberSettings(LaplaceKernel),
    KernelName.LINEAR: MemberSettings(LinearKernel),
}


class Hyperparameters(NamedTuple):
    """The kernel's parameters, the noise variance and the power of the target's warp."""

    kernel_parameters: KernelParameters
    noise_variance: float
    warp_power: float


def apply_warp(values: np.ndarray, power: float, *, inverse: bool = False) -> np.ndarray:
    """Apply the Yeo–Johnson transformation or its inverse. A `power` of 1 is the identity."""
    transform = special.inv_boxcox1p if inverse else special.boxcox1p
    return np.sign(values) * transform(np.abs(values), np.where(values >= 0, power, 2 - power))


def invert_warp(
    mean: np.ndarray, variance: np.ndarray, power: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the median and the half-width at one standard deviation, on the original scale."""
    std = np.sqrt(variance)
    low, median, high = (
        apply_warp(quantile, power, inverse=True) for quantile in (mean - std, mean, mean + std)
    )
    return median, (high - low) / 2


def invert_covariance(covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the inverse and the log determinant of `covariance`, which is overwritten."""
    # The transpose has LAPACK's memory order, which avoids a copy.
    factor = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    triangle, _ = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)
    triangle[np.diag_indices_from(triangle)] /= 2
    return np.add(triangle, triangle.T, order="C"), log_determinant


def tune_hyperparameters(kernel: Kernel, y: np.ndarray, has_warp: bool) -> Hyperparameters:
    """Return the maximum a posteriori hyperparameters for the standardized target `y`."""
    prior = kernel.get_prior_parameters()
    prior_values = [values.ravel() for values in prior.values()]
    log_prior = np.log(np.concatenate([*prior_values, [PRIOR_NOISE_VARIANCE]]))
    prior_stds = np.r_[
        np.full(len(log_prior), LOG_PARAMETER_PRIOR_STD), POWER_PRIOR_STD * POWER_SCALE
    ]
    split_indices = np.cumsum([values.size for values in prior_values])
    # The log Jacobian of the warp is (power - 1) times this.
    log_jacobian_slope = np.sum(np.sign(y) * np.log1p(np.abs(y)))

    def unpack_offsets(offsets: np.ndarray) -> Hyperparameters:
        """Convert offsets from the prior: of the log parameters, the log noise and the power."""
        *groups, noise_variance = np.split(np.exp(log_prior + offsets[:-1]), split_indices)
        parameters = {
            name: values.reshape(prior[name].shape)
            for name, values in zip(prior, groups, strict=True)
        }
        power = 1 + offsets[-1].item() / POWER_SCALE
        return Hyperparameters(parameters, noise_variance.item() + MIN_NOISE_VARIANCE, power)

    def compute_loss(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log posterior and its gradient."""
        parameters, noise_variance, power = unpack_offsets(offsets)
        covariance = kernel.compute_covariance(parameters)
        covariance[np.diag_indices_from(covariance)] += noise_variance
        precision, log_determinant = invert_covariance(covariance)
        warped = apply_warp(y, power)
        dual_coefficients = precision @ warped
        loss = (warped @ dual_coefficients + log_determinant) / 2 - (power - 1) * log_jacobian_slope

        covariance_gradient = (precision - np.outer(dual_coefficients, dual_coefficients)) / 2
        kernel_gradients = kernel.compute_gradient(parameters, covariance_gradient)
        noise_gradient = covariance_gradient.trace() * (noise_variance - MIN_NOISE_VARIANCE)
        warp_difference = apply_warp(y, power + 1e-5) - apply_warp(y, power - 1e-5)
        power_gradient = dual_coefficients @ warp_difference / 2e-5 - log_jacobian_slope
        gradient = np.concatenate(
            [
                *(values.ravel() for values in kernel_gradients.values()),
                [noise_gradient, power_gradient / POWER_SCALE],
            ]
        )
        return loss + np.sum((offsets / prior_stds) ** 2) / 2, gradient + offsets / prior_stds**2

    result = optimize.minimize(
        compute_loss,
        np.zeros(len(prior_stds)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 8)] * len(log_prior) + [(-7, 7) if has_warp else (0, 0)],
        options={"maxfun": MAX_LOSS_EVALUATIONS, "ftol": 1e-4, "maxcor": 30},
    )
    return unpack_offsets(result.x)


def compute_stacking_weights(residuals: np.ndarray, prior_counts: np.ndarray) -> np.ndarray:
    """Return the convex weights of members × rows `residuals` that maximize the posterior.

    The weighted residual is normal with an unknown variance, and the prior is Dirichlet.
    """
    row_count = residuals.shape[1]
    # The constant keeps the logarithm finite for a constant target.
    second_moments = residuals @ residuals.T / row_count + 1e-12

    def compute_loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        weights = special.softmax(logits)
        error_shares = weights * (second_moments @ weights)
        squared_error = error_shares.sum()
        loss = row_count * np.log(squared_error) / 2 - prior_counts @ special.log_softmax(logits)
        terms = row_count * error_shares / squared_error - prior_counts
        return loss, terms - weights * terms.sum()

    return special.softmax(optimize.minimize(compute_loss, np.log(prior_counts), jac=True).x)


def _select_tuning_rows(
    polymers: PolymerFeatures, shuffled_rows: np.ndarray, settings: MemberSettings
) -> np.ndarray:
    """Return the longest prefix of `shuffled_rows` within the limits of `settings`."""
    rows = shuffled_rows[: settings.max_tuning_rows]
    if settings.max_tuning_pairs is None:
        return rows
    pairs = polymers.select_rows(rows).compute_pair_terms()
    _, first_entries = np.unique(pairs.pair_indices, return_index=True)
    excess_entries = np.sort(first_entries)[settings.max_tuning_pairs :]
    return rows[: pairs.row_indices[excess_entries[0]]] if len(excess_entries) else rows


@dataclass(frozen=True)
class GaussianProcess:
    """One fitted member of the ensemble.

    Attributes
    ----------
    kernel_name : str
        A `KernelName`.
    kernel_parameters, noise_variance, warp_power
        The tuned `Hyperparameters`.
    precision : ndarray of shape (rows, rows)
        The inverse of the covariance of the training targets, noise included.
    dual_coefficients : ndarray of shape (rows,)
        `precision` times the warped training targets.
    """

    kernel_name: str
    kernel_parameters: KernelParameters
    noise_variance: float
    warp_power: float
    dual_coefficients: np.ndarray
    precision: np.ndarray

    @classmethod
    def fit(
        cls, name: str, inputs: KernelInputPair, y: np.ndarray, hyperparameters: Hyperparameters
    ) -> GaussianProcess:
        """Condition the member `name` on the training rows `inputs` and their targets `y`."""
        settings = MEMBER_SETTINGS[name]
        parameters, noise_variance, power = hyperparameters
        covariance = settings.make_kernel(inputs).compute_covariance(parameters)
        warped = apply_warp(y, power)
        row_noise = np.full(len(y), noise_variance)
        precision, _ = invert_covariance(covariance + np.diag(row_noise))
        if settings.has_student_t_noise:
            # Expectation maximization: a row's noise variance tends to its expected squared error.
            degrees = STUDENT_T_DEGREES_OF_FREEDOM
            for _ in range(STUDENT_T_ITERATIONS):
                excess = (precision @ warped) ** 2 - precision.diagonal()
                squared_errors = row_noise + row_noise**2 * excess
                row_noise = (degrees * noise_variance + squared_errors) / (degrees + 1)
                precision, _ = invert_covariance(covariance + np.diag(row_noise))
        return cls(
            kernel_name=name,
            kernel_parameters=parameters,
            noise_variance=noise_variance,
            warp_power=power,
            dual_coefficients=precision @ warped,
            precision=precision,
        )

    @cached_property
    def _halved_precision(self) -> np.ndarray:
        """`precision` with its diagonal halved, in LAPACK's memory order."""
        return np.asfortranarray(self.precision - np.diag(self.precision.diagonal() / 2))

    def compute_leave_one_out_residuals(self, y: np.ndarray) -> np.ndarray:
        """Return the training targets `y` less their predictions from the other rows."""
        warped = apply_warp(y, self.warp_power) - self.dual_coefficients / self.precision.diagonal()
        return y - apply_warp(warped, self.warp_power, inverse=True)

    def predict(self, inputs: KernelInputPair) -> tuple[np.ndarray, np.ndarray]:
        """Return means and standard deviations. `inputs.right` must be the training rows."""
        kernel = MEMBER_SETTINGS[self.kernel_name].make_kernel(inputs)
        cross_covariance = kernel.compute_covariance(self.kernel_parameters)
        # A symmetric quadratic form needs only one triangle, which halves the cost.
        products = linalg.blas.dtrmm(2, self._halved_precision, cross_covariance.T)
        explained = np.einsum("ji,ij->i", products, cross_covariance)
        latent_variance = (kernel.compute_variances(self.kernel_parameters) - explained).clip(0)
        return invert_warp(
            cross_covariance @ self.dual_coefficients,
            latent_variance + self.noise_variance,
            self.warp_power,
        )

    def predict_held_out(
        self, inputs: KernelInputPair, y: np.ndarray, held_out_sets: Sequence[HeldOutSet]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the means and standard deviations of the test rows of all sets, concatenated.

        Each set is conditioned on the rows that it doesn't exclude, with Gaussian noise and this
        member's hyperparameters. One inverse serves all sets: the inverse of its block for the
        excluded rows is their covariance given the others.
        """
        kernel = MEMBER_SETTINGS[self.kernel_name].make_kernel(inputs)
        covariance = kernel.compute_covariance(self.kernel_parameters)
        covariance[np.diag_indices_from(covariance)] += self.noise_variance
        precision, _ = invert_covariance(covariance)
        warped = apply_warp(y, self.warp_power)
        dual_coefficients = precision @ warped
        means, variances = [], []
        for excluded, test in held_out_sets:
            posterior = np.linalg.inv(precision[excluded[:, None], excluded])
            positions = np.searchsorted(excluded, test)
            means.append(warped[test] - posterior[positions] @ dual_coefficients[excluded])
            variances.append(posterior[positions, positions])
        return invert_warp(np.concatenate(means), np.concatenate(variances), self.warp_power)


@dataclass(frozen=True)
class GaussianProcessEnsemble:
    """Gaussian processes with different kernels, fitted to one standardized target."""

    training_polymers: PolymerFeatures
    scaling: KernelScaling
    members: list[GaussianProcess]
    member_weights: np.ndarray

    @classmethod
    def fit(
        cls, polymers: PolymerFeatures, y: np.ndarray, rng: np.random.Generator
    ) -> GaussianProcessEnsemble:
        """Tune each member on a random subset of the rows, and condition it on all of them."""
        scaling = KernelScaling.from_polymers(polymers)
        training_input = KernelInput(polymers, scaling)
        inputs = KernelInputPair(training_input, training_input)
        members = []
        for name, settings in MEMBER_SETTINGS.items():
            # With a subset for each member, the errors of their hyperparameters partly cancel.
            shuffled_rows, _ = polymers.shuffle_rows(rng)
            rows = _select_tuning_rows(polymers, shuffled_rows, settings)
            tuning_input = KernelInput(polymers.select_rows(rows), scaling)
            kernel = settings.make_kernel(KernelInputPair(tuning_input, tuning_input))
            hyperparameters = tune_hyperparameters(kernel, y[rows], settings.has_warp)
            members.append(GaussianProcess.fit(name, inputs, y, hyperparameters))
        weights = compute_stacking_weights(
            np.array([member.compute_leave_one_out_residuals(y) for member in members]),
            np.array([settings.prior_count for settings in MEMBER_SETTINGS.values()]),
        )
        retained = np.flatnonzero(weights >= MIN_MEMBER_WEIGHT)
        return cls(polymers, scaling, [members[index] for index in retained], weights[retained])

    def predict(self, polymers: PolymerFeatures) -> tuple[np.ndarray, np.ndarray]:
        """Return means and standard deviations."""
        training_input = KernelInput(self.training_polymers, self.scaling)
        predictions = np.empty((len(self.members), 2, len(polymers)))
        max_size = min(PREDICTION_CHUNK_SIZE, MAX_CHUNK_COVARIANCES // len(self.training_polymers))
        for rows in polymers.split_into_chunks(max_size):
            query_input = KernelInput(polymers.select_rows(rows), self.scaling)
            inputs = KernelInputPair(query_input, training_input)
            predictions[..., rows] = [member.predict(inputs) for member in self.members]
        return self._combine_members(predictions)

    def predict_held_out(
        self, polymers: PolymerFeatures, y: np.ndarray, held_out_sets: Sequence[HeldOutSet]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict the test rows of all sets, with the fitted hyperparameters and member weights."""
        rows = KernelInput(polymers, self.scaling)
        inputs = KernelInputPair(rows, rows)
        predictions = [member.predict_held_out(inputs, y, held_out_sets) for member in self.members]
        return self._combine_members(np.array(predictions))

    def predict_training_rows(
        self, polymers: PolymerFeatures, y: np.ndarray, groups: np.ndarray, excluded: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict each row without its own group and without the rows `excluded`."""
        order = np.argsort(groups, kind="stable")
        group_rows = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
        held_out_sets = [HeldOutSet(np.union1d(rows, excluded), rows) for rows in group_rows]
        mean, std = self.predict_held_out(polymers, y, held_out_sets)
        inverse_order = np.argsort(order)
        return mean[inverse_order], std[inverse_order]

    def _combine_members(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mix members × (mean, std) × rows, weighting members by `member_weights / variance`."""
        means, stds = predictions.swapaxes(0, 1)
        weights = self.member_weights[:, None] / stds**2
        mean = np.average(means, axis=0, weights=weights)
        variance = np.average(stds**2 + (means - mean) ** 2, axis=0, weights=weights)
        return mean, np.sqrt(variance)
