"""The built-in networks as scikit-learn regressors."""

import inspect
import pickle
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from copolylib import load_dataset, make_model
from copolylib.errors import InputError
from copolylib.models import neural
from copolylib.models.neural import training
from copolylib.polymers import CopolymerTable

# isort: split
from keras import layers

SHORT = {"epochs": 2, "chain_length": 20, "max_features": 32}
SMALL = {
    "ffnn": {"epochs": 2},
    "cnn": SHORT | {"chains": 2},
    "rnn": SHORT | {"lstm_widths": (4,)},
    "fusion": SHORT | {"lstm_widths": (4,)},
    "pha-dnn": {"epochs": 2, "widths": (16, 16)},
}
SWAPPED_COLUMNS = {
    "smiles_a": "smiles_b",
    "smiles_b": "smiles_a",
    "fraction_a": "fraction_b",
    "fraction_b": "fraction_a",
}


@pytest.fixture(scope="module")
def pha():
    return load_dataset("pha", "practice")


def fit_small(name, frame, **settings):
    return make_model(name, **(SMALL[name] | settings)).fit(frame, frame["tg_k"])


@pytest.mark.parametrize("name", SMALL)
def test_prediction_depends_only_on_seed_and_polymer(name, pha):
    model = fit_small(name, pha)
    expected = model.predict(pha)
    refitted = clone(model).fit(CopolymerTable.from_input(pha), pha["tg_k"])
    np.testing.assert_array_equal(refitted.predict(pha), expected)
    assert np.abs(fit_small(name, pha, seed=2).predict(pha) - expected).max() > 0.01

    reversed_rows = pha[::-1].assign(tg_k=0, fold=1)
    np.testing.assert_allclose(model.predict(reversed_rows)[::-1], expected, atol=1e-3)
    np.testing.assert_allclose(model.predict(pha[40:41]), expected[40], atol=1e-3)
    swapped = pha.rename(columns=SWAPPED_COLUMNS)
    np.testing.assert_allclose(model.predict(swapped), expected, atol=1e-3)


@pytest.mark.parametrize("name", ["ffnn", "cnn", "rnn", "fusion"])
def test_only_ffnn_ignores_sequence(name, pha):
    pair = pha.iloc[[40, 40]].assign(
        architecture=["random", "block"], fraction_a=0.5, fraction_b=0.5
    )
    predicted = fit_small(name, pha).predict(pd.concat([pair, pha]))[:2]
    assert (np.ptp(predicted) > 1e-3) == (name != "ffnn")


@pytest.mark.parametrize("name", SMALL)
def test_model_defaults_equal_build_function_defaults(name):
    model = make_model(name)
    _, *parameters = inspect.signature(model.default_build).parameters.values()
    assert all(getattr(model, parameter.name) == parameter.default for parameter in parameters)


@pytest.mark.parametrize("name", [*SMALL, "keras"])
def test_docstring_lists_every_setting(name):
    model = make_model(name)
    assert [key for key in model.get_params() if f"\n    {key} : " not in model.__doc__] == []


def test_build_function_trains_as_built_in_model(pha):
    expected = fit_small("ffnn", pha, widths=(5,)).predict(pha)
    with_setting = fit_small("ffnn", pha, build=neural.build_ffnn, widths=(5,))
    np.testing.assert_array_equal(with_setting.predict(pha), expected)
    build = partial(neural.build_ffnn, widths=(5,))
    generic = make_model("keras", build=build, epochs=2, learning_rate=0.01).fit(pha, pha["tg_k"])
    np.testing.assert_array_equal(generic.predict(pha), expected)


def test_fit_reinitializes_on_constant_output(pha):
    initializers = iter(["zeros", "glorot_uniform"])

    def build(inputs):
        hidden = layers.Dense(16, "relu", kernel_initializer=next(initializers))(inputs["vector"])
        return layers.Dense(1)(hidden)

    assert fit_small("ffnn", pha, build=build, epochs=20).score(pha, pha["tg_k"]) > 0.5


def test_default_epochs_keep_step_count_with_more_chains(pha):
    one, five = (fit_small("cnn", pha, epochs=None, chains=count).epochs_ for count in (1, 5))
    assert 5 * five == pytest.approx(one, abs=3)


def test_last_batch_of_one_row_is_trained(pha):
    model = fit_small("cnn", pha[:33], batch_size=32, chains=1, chain_length=100)
    assert np.isfinite(model.history_["loss"]).all()


def test_ensemble_returns_mean_and_standard_deviation(pha):
    model = fit_small("ffnn", pha, ensemble=3)
    members = pd.DataFrame(model.predict_members(pha))
    mean, std = model.predict(pha, return_std=True)
    np.testing.assert_allclose([mean, std], [members.mean(), members.std()])
    assert std.min() > 0
    assert model.history_[["member", "epoch"]].to_numpy().tolist() == [
        [member, epoch] for member in range(3) for epoch in (1, 2)
    ]


def test_fit_is_independent_of_threads_and_global_generators(pha, monkeypatch):
    random.seed(5)
    state = random.getstate()
    predictions = []
    for thread_count in ("1", "4"):
        monkeypatch.setenv("COPOLYLIB_THREADS", thread_count)
        predictions.append(fit_small("pha-dnn", pha, ensemble=4).predict_members(pha))
    np.testing.assert_array_equal(*predictions)
    assert random.getstate() == state


def test_validation_rows_are_last_and_never_fitted(pha):
    shuffled = pha.sample(100, random_state=0)
    model = fit_small("ffnn", shuffled, validation_split=0.2)
    expected = fit_small("ffnn", shuffled[:80])
    np.testing.assert_array_equal(model.predict(pha), expected.predict(pha))
    errors = (model.predict(shuffled[80:]) - shuffled["tg_k"][80:]) / model.target_scaling_[1]
    assert model.history_["val_loss"].iloc[-1] == pytest.approx((errors**2).mean(), rel=1e-4)
    assert "val_loss" not in expected.history_


def test_to_keras_aligns_arrays_and_targets_with_several_chains(pha):
    model = fit_small("cnn", pha, ensemble=2)
    network, arrays, targets = model.to_keras(pha, pha["tg_k"], member=1)
    center, scale = model.target_scaling_
    outputs = center + scale * network(arrays).numpy().reshape(len(pha), 2).mean(axis=1)
    np.testing.assert_allclose(outputs, model.predict_members(pha)[1], atol=1e-3)
    np.testing.assert_allclose(center + scale * targets, np.repeat(pha["tg_k"], 2), atol=1e-3)


def test_folds_and_seeds_share_one_trace(pha):
    fit_small("ffnn", pha[:100], widths=(7,), max_features=16)
    trace_count = training._trace_steps.cache_info().misses
    fit_small("ffnn", pha[20:], widths=[7], max_features=16, seed=3, learning_rate=0.02)
    assert training._trace_steps.cache_info().misses == trace_count


def test_grid_search_accepts_numpy_integers(pha):
    grid = {"epochs": np.array([1, 40]), "radius": np.arange(3, 4), "widths": [np.array([24, 64])]}
    search = GridSearchCV(make_model("ffnn"), grid, cv=2, error_score="raise").fit(pha, pha["tg_k"])
    assert search.best_params_["epochs"] == 40


def test_fitted_model_can_be_pickled(pha):
    model = fit_small("ffnn", pha)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(pha), model.predict(pha)
    )


@pytest.mark.parametrize("name", ["ffnn", "pha-dnn", "ridge"])
@pytest.mark.parametrize("stereo", [True, False])
def test_stereo_setting_separates_cis_from_trans(name, stereo):
    isomers = pd.DataFrame({"smiles_a": [r"*C/C=C\C*", "*C/C=C/C*", "*CC*"]})
    model = make_model(name, stereo=stereo, extra=(), **SMALL.get(name, {}))
    cis, trans, _ = model.fit(isomers, [170, 215, 195]).predict(isomers)
    assert (abs(cis - trans) > 1e-3) == stereo


@pytest.mark.parametrize("symmetric", [True, False])
def test_pha_dnn_is_symmetric_only_on_request(symmetric, pha):
    model = fit_small("pha-dnn", pha, canonical=False, symmetric=symmetric)
    swapped = pha.rename(columns=SWAPPED_COLUMNS)
    assert (np.abs(model.predict(pha) - model.predict(swapped)).max() < 1e-3) == symmetric


def test_pha_dnn_ignores_fraction_on_request(pha):
    pair = pha.iloc[[40, 40]].assign(fraction_a=[0.2, 0.9], fraction_b=[0.8, 0.1])
    assert np.ptp(fit_small("pha-dnn", pha, use_fraction=False).predict(pair)) < 1e-4
    assert np.ptp(fit_small("pha-dnn", pha).predict(pair)) > 1e-2


def test_pha_dnn_predicts_from_features(pha):
    model = fit_small("pha-dnn", pha)
    features = model.featurizer_.transform(pha)
    np.testing.assert_allclose(model.predict_features(features), model.predict(pha), atol=1e-3)
    with pytest.raises(InputError, match=r"shape \(n_rows, 259\)"):
        model.predict_features(features[:, 1:])


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("ffnn", {"epochs": 0}, "epochs must be an integer >= 1; got 0"),
        ("ffnn", {"loss": "huber"}, "loss must be one of 'mse', 'mae'"),
        ("ffnn", {"anneal": "false"}, "anneal must be True or False"),
        ("ffnn", {"widths": 32}, "widths must be a sequence"),
        ("ffnn", {"widths": (8, 0)}, "widths must be an integer"),
        ("ffnn", {"validation_split": 1}, "validation_split must be a number"),
        ("ffnn", {"validation_split": 0.999}, "No training rows remain"),
        ("ffnn", {"n_iter_no_change": 0}, "n_iter_no_change must be"),
        ("ffnn", {"learning_rate": 1e30, "anneal": False}, "diverged"),
        ("ffnn", {"extra": ("density",)}, "density"),
        ("cnn", {"chain_length": 8}, "don't fit a chain of 8"),
        ("cnn", {"kernels": (3,)}, "equal lengths"),
        ("cnn", {"dropout": 1.0}, "dropout must be a number"),
        ("rnn", {"chains": 0}, "chains must be"),
        ("rnn", {"coupled_chains": "no"}, "coupled_chains must be True or False"),
        ("ffnn", {"vocabulary": [1, 1]}, "vocabulary must be a sequence of distinct"),
        ("ffnn", {"vocabulary": []}, "vocabulary must be a sequence of distinct"),
        ("fusion", {"pattern_values": 1}, "pattern_values must be a sequence"),
        ("pha-dnn", {"bits": -1}, "bits must be"),
    ],
)
def test_invalid_setting_raises_input_error(name, settings, message, pha):
    with pytest.raises(InputError, match=message):
        fit_small(name, pha, **settings)
