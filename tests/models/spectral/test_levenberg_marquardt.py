import numpy as np
import pytest
from scipy.optimize import approx_fprime

from copolylib.models.spectral import levenberg_marquardt
from copolylib.models.spectral.damped_steps import DualSolver
from copolylib.models.spectral.levenberg_marquardt import (
    INITIAL_DAMPING,
    compute_output,
    initialize_weights,
    train_weights,
)


def make_problem(sizes, rows):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, sizes[0]))
    return initialize_weights(sizes, rng), inputs, np.sin(inputs[:, 0])


def test_output_is_sum_of_sigmoids():
    weights = np.array([2.0, -1.0, 3.0, 0.5])
    expected = 3 / (1 + np.exp(-(2 * 0.7 - 1))) + 0.5
    assert compute_output(weights, [1, 1, 1], np.array([[0.7]])) == pytest.approx([expected])


@pytest.mark.parametrize("rows", [6, 80])
@pytest.mark.parametrize("sizes", [[5, 3, 1], [4, 5, 3, 1]])
def test_primal_and_dual_steps_match_normal_equations(sizes, rows):
    weights, inputs, y = make_problem(sizes, rows)
    jacobian = approx_fprime(weights, compute_output, 1e-7, sizes, inputs)
    errors = y - compute_output(weights, sizes, inputs)
    damped = jacobian.T @ jacobian + INITIAL_DAMPING * np.eye(len(weights))
    trained, history, *_ = train_weights(weights, sizes, inputs, y, iterations=1, tolerance=0)
    step = np.linalg.solve(damped, jacobian.T @ errors)
    np.testing.assert_allclose(trained - weights, step, atol=1e-5)
    assert history[1] < history[0]


@pytest.mark.parametrize("sizes", [[30, 3, 1], [30, 3, 2, 1]])
def test_primal_and_dual_solvers_agree_on_collinear_inputs(sizes, monkeypatch):
    rng = np.random.default_rng(0)
    # Singular values over four decades put axes in both the direct and the iterative part.
    rotation = np.linalg.qr(rng.normal(size=(30, 30)))[0]
    inputs = rng.normal(size=(150, 30)) * np.geomspace(1, 1e-4, 30) @ rotation
    problem = initialize_weights(sizes, rng), sizes, inputs, np.sin(3 * inputs[:, 0])
    primal_weights, history, *_ = train_weights(*problem, iterations=8, tolerance=0)
    monkeypatch.setattr(levenberg_marquardt, "make_step_solver", lambda X, _: DualSolver(X))
    dual_weights, *_ = train_weights(*problem, iterations=8, tolerance=0)
    assert len(history) == 9
    np.testing.assert_allclose(primal_weights, dual_weights, atol=1e-4)
