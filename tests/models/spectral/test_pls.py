import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import (
    GroupKFold,
    cross_val_predict,
)
from spectral_helpers import (
    load_absorbances,
    load_batch,
    make_spectral_model,
)

from copolylib.spectra.preprocessing import (
    apply_snv,
)
from copolylib.spectra.simulation import compute_band_shapes


@pytest.mark.parametrize("components", [1, 4])
def test_predictions_match_scikit_learn(components):
    train, test = (apply_snv(load_absorbances(seed).to_numpy()) for seed in (0, 1))
    expected = PLSRegression(components, scale=False).fit(train, load_batch(0)["ds"]).predict(test)
    model = make_spectral_model("pls", components=components).fit(
        load_batch(0), load_batch(0)["ds"]
    )
    np.testing.assert_allclose(model.predict(load_batch(1)), expected, atol=1e-8)


def test_selected_component_count_matches_grid_search():
    frame = load_batch(0)[::2]
    features = apply_snv(load_absorbances(0)[::2].to_numpy())
    folds = GroupKFold(10, shuffle=True, random_state=1)
    samples = pd.factorize(frame["sample"])[0]
    errors = []
    for count in range(1, 16):
        regression = PLSRegression(count, scale=False)
        predicted = cross_val_predict(regression, features, frame["ds"], groups=samples, cv=folds)
        errors.append(root_mean_squared_error(frame["ds"], predicted))
    model = make_spectral_model("pls").fit(frame, frame["ds"], groups=samples)
    assert model.components_ == np.argmin(errors) + 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("components", [None, 6])
def test_fit_handles_rank_deficient_spectra(components):
    wavenumbers, amounts = np.arange(800.0, 1801, 20), np.linspace(0, 1, 5).repeat(2)
    first, second = compute_band_shapes(wavenumbers, np.array([1050.0, 1550]), np.full(2, 80.0))
    frame = pd.DataFrame(first + amounts[:, None] * second, columns=wavenumbers)
    model = make_spectral_model("pls", preprocess="none", components=components)
    np.testing.assert_allclose(model.fit(frame, amounts).predict(frame), amounts, atol=1e-9)
