"""The forward pass, derivatives and Levenberg–Marquardt training of a sigmoid network.

`weights` is a flat vector. `sizes` lists the number of inputs, of units per hidden layer, and 1.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from copolylib.models.spectral.damped_steps import JacobianFactors, make_step_solver

INITIAL_DAMPING = 1.0
MIN_DAMPING = 1e-9
MAX_DAMPING = 1e10
DAMPING_FACTOR = 10
# Early stopping ends a run after this many steps without a lower validation error. It is the
# default of `max_fail` in MATLAB's trainlm.
MAX_VALIDATION_FAILURES = 6


class TrainingRun(NamedTuple):
    """The result of `train_weights`. A history is the RMSE at the start and after each step."""

    weights: np.ndarray
    history: np.ndarray
    validation_history: np.ndarray
    has_converged: bool


def initialize_weights(sizes: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Draw LeCun-normal weights and biases."""
    return np.concatenate(
        [rng.normal(0, fan_in**-0.5, (fan_in + 1) * units) for fan_in, units in pairwise(sizes)]
    )


def _split_layers(weights: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Return one matrix per layer, whose last row is the biases."""
    layers, start = [], 0
    for fan_in, units in pairwise(sizes):
        end = start + (fan_in + 1) * units
        layers.append(weights[start:end].reshape(fan_in + 1, units))
        start = end
    return layers


def _compute_activations(layers: list[np.ndarray], X: np.ndarray) -> list[np.ndarray]:
    """Return the input of each layer, followed by the output of the last, which is linear."""
    activations = [X]
    for layer in layers:
        pre_activations = activations[-1] @ layer[:-1] + layer[-1]
        activations.append(pre_activations if layer is layers[-1] else expit(pre_activations))
    return activations


def compute_output(weights: np.ndarray, sizes: Sequence[int], X: np.ndarray) -> np.ndarray:
    """Return the network's output for each row of `X`."""
    return _compute_activations(_split_layers(weights, sizes), X)[-1][:, 0]


def _compute_jacobian_factors(
    weights: np.ndarray, sizes: Sequence[int], X: np.ndarray
) -> list[JacobianFactors]:
    layers = _split_layers(weights, sizes)
    layer_inputs = _compute_activations(layers, X)[:-1]
    ones = np.ones((len(X), 1))
    deltas, factors = ones, []
    for layer, inputs in zip(reversed(layers), reversed(layer_inputs), strict=True):
        factors.append(JacobianFactors(np.column_stack([inputs, ones]), deltas))
        if layer is not layers[0]:
            deltas = deltas @ layer[:-1].T * inputs * (1 - inputs)
    return factors[::-1]


def _compute_rms(residuals: np.ndarray) -> float:
    return float(np.sqrt(np.mean(residuals**2)))


def _iter_steps(
    weights: np.ndarray, sizes: Sequence[int], X: np.ndarray, y: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the weights and RMSE at the start, and after each step (JᵀJ + μI)⁻¹Jᵀe."""
    residuals = y - compute_output(weights, sizes, X)
    damping = INITIAL_DAMPING
    solver = make_step_solver(X, len(weights))
    while True:
        yield weights, _compute_rms(residuals)
        factors = _compute_jacobian_factors(weights, sizes, X)
        solve_step = solver.prepare_step(factors, residuals, damping)
        while damping <= MAX_DAMPING:
            trial_weights = weights + solve_step(damping)
            trial_residuals = y - compute_output(trial_weights, sizes, X)
            if trial_residuals @ trial_residuals < residuals @ residuals:
                break
            damping *= DAMPING_FACTOR
        else:
            return
        weights, residuals = trial_weights, trial_residuals
        damping = max(damping / DAMPING_FACTOR, MIN_DAMPING)


def train_weights(
    weights: np.ndarray,
    sizes: Sequence[int],
    X: np.ndarray,
    y: np.ndarray,
    *,
    iterations: int,
    tolerance: float,
    validation_data: tuple[np.ndarray, np.ndarray] | None = None,
) -> TrainingRun:
    """Train from `weights`. With `validation_data`, stop early and keep the best weights on it."""
    history: list[float] = []
    validation_history: list[float] = []
    best_weights, failure_count, has_converged = weights, 0, False
    for step_weights, rmse in islice(_iter_steps(weights, sizes, X, y), iterations + 1):
        history.append(rmse)
        if validation_data is not None:
            validation_inputs, validation_target = validation_data
            predicted = compute_output(step_weights, sizes, validation_inputs)
            validation_history.append(_compute_rms(validation_target - predicted))
            failure_count = len(history) - 1 - int(np.argmin(validation_history))
        if failure_count == 0:
            best_weights = step_weights
        if has_converged := rmse <= tolerance or failure_count == MAX_VALIDATION_FAILURES:
            break
    return TrainingRun(best_weights, np.array(history), np.array(validation_history), has_converged)
