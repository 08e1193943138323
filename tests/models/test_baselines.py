"""The baselines, against scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeCV

from copolylib import load_dataset, make_model
from copolylib.errors import InputError
from copolylib.models import baselines
from copolylib.polymers import CopolymerTable


@pytest.fixture(scope="module")
def pha():
    return load_dataset("pha", "practice")


def test_mean_predicts_training_mean(pha):
    assert make_model("mean").fit(pha[:3], [1, 2, 6]).predict(pha[:2]).tolist() == [3, 3]


@pytest.mark.parametrize("max_features", [4, None])
@pytest.mark.parametrize("noise", [0, 30])
def test_ridge_matches_ridge_cv(max_features, noise, pha, monkeypatch):
    monkeypatch.setattr(baselines, "_BLOCK_ROWS", 32)
    target = pha["tg_k"] + np.random.default_rng(0).normal(0, noise, len(pha))
    model = make_model("ridge", max_features=max_features, extra=("pdi",))
    model.fit(pha[:100], target[:100])
    features = model.featurizer_.transform(pha).astype(float)
    expected = RidgeCV(np.logspace(-3, 3, 13)).fit(features[:100], target[:100])
    np.testing.assert_allclose(model.predict(pha), expected.predict(features), atol=0.02)


def test_ridge_never_builds_feature_matrix(pha):
    table = CopolymerTable.from_input(pha).select_rows(np.arange(40_000) % len(pha))
    table.get_polymers()
    tracemalloc.start()
    model = make_model("ridge").fit(table, table.frame["tg_k"])
    model.predict(table)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 4 * len(table) * len(model.vocabulary_)


@pytest.mark.parametrize(("name", "value"), [("max_features", -5), ("radius", "3"), ("stereo", 1)])
def test_ridge_validates_settings(name, value, pha):
    with pytest.raises(InputError, match=f"{name} must be"):
        make_model("ridge", **{name: value}).fit(pha, pha["tg_k"])


def test_ridge_is_unfitted_after_failed_refit(pha):
    model = make_model("ridge").fit(pha, pha["tg_k"])
    with pytest.raises(InputError):
        model.set_params(extra=("density",)).fit(pha, pha["tg_k"])
    with pytest.raises(NotFittedError):
        model.predict(pha)
