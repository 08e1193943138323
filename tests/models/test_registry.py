"""Every registered model, and `Predictor`, follows scikit-learn's estimator API."""

import subprocess
import sys

import numpy as np
import pytest
from polymer_tables import make_acrylic_table
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

from copolylib import Predictor, load_dataset, make_model
from copolylib.errors import InputError
from copolylib.models import MODELS, SPECTRAL_MODELS

# The checks that don't fit to a numeric array, which these models can't read.
ESTIMATOR_CHECKS = [
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_estimator_tags_renamed,
    estimator_checks.check_valid_tag_types,
    estimator_checks.check_mixin_order,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_parameters_default_constructible,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_set_params,
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
]


def build_linear_network(inputs):
    from keras import layers

    return layers.Dense(1)(inputs["vector"])


SMALL_CHAIN = {"epochs": 1, "chain_length": 24, "max_features": 16}
QUICK_SETTINGS = {
    "ffnn": {"epochs": 1},
    "cnn": SMALL_CHAIN | {"filters": (2, 2, 2)},
    "rnn": SMALL_CHAIN,
    "fusion": SMALL_CHAIN,
    "pha-dnn": {"epochs": 1, "widths": (4, 4), "extra": ()},
    "keras": {"epochs": 1, "build": build_linear_network},
    "ratio-ann": {"count": 4, "restarts": 1},
}


def make_quick_model(name):
    if name == "predictor":
        return Predictor(make_model("ridge"), folds=2)
    return make_model(name, **QUICK_SETTINGS.get(name, {}))


def load_training_data(name):
    if name in SPECTRAL_MODELS:
        frame = load_dataset("cellulose-acetate", "practice").iloc[::5, 1::4]
        return frame.drop(columns="ds"), frame["ds"]
    frame = make_acrylic_table(4)
    return frame.drop(columns="y"), frame["y"]


@pytest.mark.parametrize("name", [*MODELS, "predictor"])
def test_model_follows_estimator_api(name):
    model, (X, y) = make_quick_model(name), load_training_data(name)
    for check in ESTIMATOR_CHECKS:
        check(type(model).__name__, clone(model))
    with pytest.raises(NotFittedError):
        model.predict(X)

    settings = model.get_params()
    assert model.fit(X=X, y=y) is model
    assert model.get_params() == settings
    predicted = model.predict(X)
    assert predicted.shape == (len(X),)
    np.testing.assert_allclose(model.predict(X[::-2]), predicted[::-2], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("ridge", "radius"),
        ("ffnn", "radius"),
        ("auto", "seed"),
        ("ratio-ann", "restarts"),
        ("predictor", "folds"),
        ("predictor", "model__radius"),
    ],
)
def test_grid_search_accepts_numpy_integers(name, setting):
    grid = {setting: np.arange(2, 4)}
    search = GridSearchCV(make_quick_model(name), grid, cv=2, error_score="raise", refit=False)
    assert np.isfinite(search.fit(*load_training_data(name)).cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize("name", MODELS)
def test_make_model_documents_name(name):
    assert f'"{name}"' in make_model.__doc__


def test_unknown_model_or_setting_lists_choices():
    with pytest.raises(InputError, match=r"no model 'lasso'.*ridge"):
        make_model("lasso")
    with pytest.raises(InputError, match=r"no setting alpha.*max_features"):
        make_model("ridge", alpha=1)


def test_package_imports_libraries_only_on_demand():
    script = (
        "import sys, copolylib.models as models;"
        "assert not {'pandas', 'sklearn'} & set(sys.modules);"
        "[getattr(models, name) for name in models.__all__]; models.make_model('auto');"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
