"""Solvers for the Levenberg–Marquardt step (JᵀJ + μI)⁻¹Jᵀe that use the structure of J.

Both give the same step. Neither builds the whole Jacobian J.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.sparse.linalg import LinearOperator, cg

# Up to this many rows, factorizing JJᵀ takes less time than the overhead of iterating.
MAX_DUAL_ROWS = 300
# An input direction is solved iteratively if its curvature is below this multiple of the damping.
# This bounds the condition number, and so affects only the speed.
MAX_ITERATIVE_CURVATURE = 1
ITERATIVE_TOLERANCE = 1e-6
MAX_ITERATIONS = 100

# Maps the damping μ to the step, which is zero if the system is numerically singular.
type StepFunction = Callable[[float], np.ndarray]


class JacobianFactors(NamedTuple):
    """One layer's block of the Jacobian is the row-wise Kronecker product of these matrices."""

    # The layer's inputs, with a column of ones for the biases.
    inputs: np.ndarray
    # The derivative of the network's output with respect to the layer's pre-activations.
    deltas: np.ndarray

    def build_transposed(self) -> np.ndarray:
        """Return the transposed block, with one row per weight."""
        products = self.inputs.T.copy()[:, None] * self.deltas.T.copy()
        return products.reshape(-1, len(self.inputs))

    def multiply(self, step: np.ndarray) -> np.ndarray:
        """Return the product of the block with a vector that has one value per weight."""
        return np.einsum(
            "ru,ru->r", self.inputs @ step.reshape(-1, self.deltas.shape[1]), self.deltas
        )

    def multiply_transposed(self, values: np.ndarray) -> np.ndarray:
        """Return the product of the transposed block with a vector that has one value per row."""
        return (self.inputs.T @ (values[:, None] * self.deltas)).ravel()


def _factorize_damped(gram: np.ndarray, damping: float) -> np.ndarray | None:
    """Return the Cholesky factor of gram + damping × I, or None if it is numerically singular."""
    damped = gram.copy()
    damped.flat[:: len(gram) + 1] += damping
    cholesky, error_code = dpotrf(damped.T, lower=True, clean=False, overwrite_a=True)
    return None if error_code else cholesky


class DualSolver:
    """Solves Jᵀ(JJᵀ + μI)⁻¹e, with one equation per row of the network's inputs `X`."""

    def __init__(self, X: np.ndarray) -> None:
        self.input_gram = X @ X.T + 1

    def prepare_step(
        self, factors: list[JacobianFactors], residuals: np.ndarray, min_damping: float
    ) -> StepFunction:
        """A layer's term of JJᵀ is the elementwise product of its factors' Gram matrices."""
        input_grams = [self.input_gram, *(inputs @ inputs.T for inputs, _ in factors[1:])]
        gram = np.zeros_like(self.input_gram)
        for input_gram, (_, deltas) in zip(input_grams, factors, strict=True):
            gram += input_gram * np.dot(deltas, deltas.T.copy())

        def solve_step(damping: float) -> np.ndarray:
            cholesky = _factorize_damped(gram, damping)
            dual = 0 * residuals if cholesky is None else dpotrs(cholesky, residuals, lower=True)[0]
            return np.concatenate([layer.multiply_transposed(dual) for layer in factors])

        return solve_step


class PrimalSolver:
    """Solves for the weights, in the principal axes of the network's inputs `X`.

    Ratios that share wavenumbers are nearly collinear, so along most axes the damping dominates
    JᵀJ. Only the weights of the leading axes and of the later layers are factorized. The Schur
    complement for the others is well conditioned, and conjugate gradients solve it in a few steps.
    """

    def __init__(self, X: np.ndarray) -> None:
        inputs = np.column_stack([X, np.ones(len(X))])
        _, singular_values, self.axes = np.linalg.svd(inputs, full_matrices=False)
        self.scores = np.asfortranarray(inputs @ self.axes.T)
        self.sums_of_squares = singular_values**2

    def prepare_step(
        self, factors: list[JacobianFactors], residuals: np.ndarray, min_damping: float
    ) -> StepFunction:
        """Split the axes for a damping of `min_damping` or more."""
        deltas = factors[0].deltas
        curvatures = self.sums_of_squares * (deltas**2).sum(axis=1).mean()
        axis_count = int((curvatures > MAX_ITERATIVE_CURVATURE * min_damping).sum())
        leading = JacobianFactors(self.scores[:, :axis_count], deltas)
        trailing = JacobianFactors(self.scores[:, axis_count:], deltas)
        direct = np.vstack([layer.build_transposed() for layer in (leading, *factors[1:])])
        gram = direct @ direct.T
        leading_size = axis_count * deltas.shape[1]
        trailing_size = trailing.inputs.shape[1] * deltas.shape[1]

        def solve_step(damping: float) -> np.ndarray:
            cholesky = _factorize_damped(gram, damping)
            if cholesky is None:
                return np.zeros(sum(inputs.shape[1] * d.shape[1] for inputs, d in factors))

            def solve_direct(values: np.ndarray) -> np.ndarray:
                return dpotrs(cholesky, direct @ values, lower=True)[0]

            def project_onto_trailing(values: np.ndarray) -> np.ndarray:
                return trailing.multiply_transposed(values - solve_direct(values) @ direct)

            schur_complement = LinearOperator(
                (trailing_size, trailing_size),
                lambda step: project_onto_trailing(trailing.multiply(step)) + damping * step,
                dtype=float,
            )
            trailing_step, _ = cg(
                schur_complement,
                project_onto_trailing(residuals),
                rtol=ITERATIVE_TOLERANCE,
                maxiter=MAX_ITERATIONS,
            )
            direct_step = solve_direct(residuals - trailing.multiply(trailing_step))
            rotated = np.concatenate([direct_step[:leading_size], trailing_step])
            first_layer_step = self.axes.T @ rotated.reshape(len(self.axes), -1)
            return np.concatenate([first_layer_step.ravel(), direct_step[leading_size:]])

        return solve_step


def make_step_solver(X: np.ndarray, weight_count: int) -> DualSolver | PrimalSolver:
    """Return the faster solver for a network with the inputs `X`."""
    # The primal solver's direct part usually holds under half of the weights.
    if len(X) < weight_count and len(X) <= max(MAX_DUAL_ROWS, weight_count / 2):
        return DualSolver(X)
    return PrimalSolver(X)
