import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from copolylib.errors import InputError
from copolylib.models import deserialize_model, serialize_model
from copolylib.models.spectral import SigmoidNetwork


@pytest.mark.parametrize("hidden", [3, (5, 3)])
def test_restarts_differ_and_fit_saturating_curve(hidden):
    x = np.linspace(0, 5, 40)[:, None]
    y = 100 * x[:, 0] / (1 + x[:, 0])
    model = SigmoidNetwork(hidden, restarts=3, tolerance=0.005).fit(x, y)
    assert model.converged_.all()
    assert len({history[0] for history in model.histories_}) == 3
    assert all((np.diff(history) < 0).all() for history in model.histories_)
    assert model.predict([[1.0], [3.0]]) == pytest.approx([50, 75], abs=0.5)


def test_converged_is_false_above_tolerance():
    model = SigmoidNetwork(restarts=2).fit([[0], [0], [1], [1]], [0, 2, 4, 6])
    assert not model.converged_.any()
    assert model.predict([[0], [1]]) == pytest.approx([1, 5], abs=1e-3)


def make_noisy_problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 10))
    return X, X[:, 0] + rng.normal(size=60)


@pytest.mark.parametrize("seed", range(3))
def test_early_stopping_keeps_the_weights_with_the_lowest_validation_error(seed):
    X, y = make_noisy_problem()
    model = SigmoidNetwork(restarts=1, tolerance=0, seed=seed, validation_share=0.25).fit(X, y)
    rows, (history,) = model.validation_rows_, model.validation_histories_
    assert len(rows) == 15
    assert len(history) - 1 == history.argmin() + 6
    rmse = np.sqrt(np.mean((model.predict(X[rows]) - y[rows]) ** 2))
    assert rmse == pytest.approx(history.min() * np.delete(y, rows).std())
    assert model.converged_.all()


def test_validation_rows_are_not_fitted():
    X, y = make_noisy_problem()
    stopped = SigmoidNetwork(restarts=1, validation_share=0.25).fit(X, y)
    rows = np.delete(np.arange(len(y)), stopped.validation_rows_)
    (expected,) = SigmoidNetwork(restarts=1).fit(X[rows], y[rows]).histories_
    np.testing.assert_allclose(stopped.histories_[0], expected[: len(stopped.histories_[0])])


def test_early_stopping_state_is_saved():
    model = SigmoidNetwork(restarts=2, validation_share=0.25).fit(*make_noisy_problem())
    loaded = deserialize_model(serialize_model(model))
    assert loaded.get_params()["validation_share"] == 0.25
    np.testing.assert_array_equal(loaded.validation_rows_, model.validation_rows_)
    np.testing.assert_array_equal(loaded.validation_histories_[1], model.validation_histories_[1])


@pytest.mark.parametrize("share", [0, 1, 0.999, "a fifth"])
def test_invalid_validation_share_is_rejected(share):
    with pytest.raises(InputError, match="validation_share"):
        SigmoidNetwork(validation_share=share).fit(*make_noisy_problem())


@parametrize_with_checks([SigmoidNetwork(restarts=2, iterations=20)])
def test_scikit_learn_estimator_checks(estimator, check, monkeypatch):
    # Without this variable, scikit-learn skips its array API check.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)
