from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
)
from spectral_helpers import (
    add_band,
    get_fitted_model,
    load_absorbances,
    load_batch,
    make_spectral_model,
    parametrize_models,
)

from copolylib import load_model, save_model
from copolylib.errors import InputError


@parametrize_models
def test_models_fit_practice_data(name):
    error = root_mean_squared_error(
        load_batch(1)["ds"], get_fitted_model(name).predict(load_batch(1))
    )
    assert error < load_batch(1)["ds"].std() / (2 if name == "ratio-ann" else 8)


@parametrize_models
def test_predict_is_invariant_to_thickness_and_column_order(name):
    thickness = np.random.default_rng(0).uniform(0.3, 3, len(load_batch(1)))
    changed = load_absorbances(1).mul(thickness, axis=0).iloc[:, ::-1].rename(columns=str)
    actual = get_fitted_model(name).predict(changed.assign(ds=99, note="text"))
    np.testing.assert_allclose(actual, get_fitted_model(name).predict(load_batch(1)), atol=1e-6)


@parametrize_models
def test_predictions_are_independent_between_rows(name):
    assert get_fitted_model(name).predict(load_batch(1)[7:8]) == pytest.approx(
        get_fitted_model(name).predict(load_batch(1))[7]
    )


@parametrize_models
def test_predict_interpolates_finer_grid_and_rejects_short_grid(name):
    frame, grid = load_absorbances(1)[:3], np.arange(399.0, 4003)
    fine = pd.DataFrame([np.interp(grid, frame.columns, row) for row in frame.to_numpy()])
    fine.columns = grid
    np.testing.assert_allclose(
        get_fitted_model(name).predict(fine), get_fitted_model(name).predict(frame)
    )
    with pytest.raises(InputError, match="doesn't cover the model's range"):
        get_fitted_model(name).predict(fine.loc[:, 1000:])


@parametrize_models
def test_in_domain_flags_extrapolation_and_other_materials(name):
    frame = load_batch(0)
    middle = frame[frame["ds"].between(0.7, 2.2)]
    model = make_spectral_model(name).fit(middle, middle["ds"])
    assert model.in_domain(frame[frame["ds"].between(1.0, 2.0)]).mean() > 0.9
    assert not model.in_domain(frame[~frame["ds"].between(0.2, 2.7)]).any()
    outliers = load_absorbances(0)[:2]
    outliers.iloc[0], outliers.iloc[1] = outliers.iloc[0, ::-1].to_numpy(), 0.0
    assert np.isfinite(model.predict(outliers)).all()
    assert not model.in_domain(outliers).any()


@parametrize_models
def test_models_support_grid_search(name):
    frame = load_batch(0)[::2]
    search = GridSearchCV(
        make_spectral_model(name), {"window": [(800, 1800), (1500, 1650)]}, cv=GroupKFold(2)
    )
    search.fit(frame, frame["ds"], groups=frame["sample"])
    assert search.best_params_ == {"window": (800, 1800)}


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("ratio-ann", {"hidden": (3, 3, 3)}, "one or two layers"),
        ("ratio-ann", {"hidden": 0}, "Each size in hidden"),
        ("ratio-ann", {"restarts": 0}, "restarts"),
        ("pls", {"preprocess": "msc"}, "preprocess must be one of"),
        ("pls", {"components": 0}, "components"),
        ("auto-ir", {"window": (1000, 1010)}, "Widen the window"),
    ],
)
def test_fit_rejects_invalid_settings(name, settings, message):
    with pytest.raises(InputError, match=message):
        make_spectral_model(name, **settings).fit(load_batch(0), load_batch(0)["ds"])


@parametrize_models
def test_assess_flags_unknown_band_and_increases_error_scale(name):
    model, frame = get_fitted_model(name), load_absorbances(1)
    clean, contaminated = model.assess(frame), model.assess(add_band(frame, 1560, 0.08))
    assert (clean["q_ratio"] <= 1).mean() > 0.85
    assert not contaminated["in_domain"].any()
    assert contaminated["novelty"].str.contains("spectral residual (Q)", regex=False).all()
    assert (contaminated["error_scale"] / clean["error_scale"]).median() > 2


@parametrize_models
def test_assess_agrees_with_predict_and_names_nearest_scan(name):
    model, frame = get_fitted_model(name), load_batch(0).iloc[[40, 12, 77]]
    assessment = model.assess(frame)
    assert assessment.index.tolist() == assessment["nearest_row"].tolist() == [40, 12, 77]
    np.testing.assert_array_equal(assessment["predicted"], model.predict(frame))
    np.testing.assert_array_equal(assessment["novelty"] == "none", model.in_domain(frame))


@parametrize_models
def test_assessment_survives_saving(name, tmp_path):
    frame = add_band(load_absorbances(1)[::10], 1560, 0.05)
    save_model(get_fitted_model(name), tmp_path / "ds.model")
    actual = load_model(tmp_path / "ds.model").assess(frame)
    pd.testing.assert_frame_equal(actual, get_fitted_model(name).assess(frame))


@parametrize_models
def test_format_1_model_keeps_predictions_and_domain(name):
    directory = Path(__file__).parents[2] / "fixtures" / "format-1"
    frame = pd.read_csv(directory / "spectra.csv")
    expected = pd.read_csv(directory / f"{name}.expected.csv")
    model = load_model(directory / f"{name}.model").model_
    np.testing.assert_allclose(model.predict(frame), expected["ds_pred"], atol=1e-5)
    np.testing.assert_array_equal(model.in_domain(frame), expected["in_domain"])
    assert (model.assess(frame)["error_scale"] > 0).all()


@parametrize_models
def test_acetate_calibration_flags_other_cellulose_esters(name, published):
    acetates, esters = published("cellulose-acetate"), published("cellulose-esters")
    model = make_spectral_model(name).fit(acetates, acetates["ds"], groups=acetates["sample"])
    in_domain = model.in_domain(esters)
    assert in_domain[esters["series"] != "TS_A"].sum() <= 2
    assert in_domain[esters["series"] == "TS_A"].sum() >= 4


def test_failed_refit_leaves_model_unfitted():
    scans = load_batch(1)
    model = make_spectral_model("pls").fit(scans, scans["ds"])
    with pytest.raises(InputError, match="components"):
        model.set_params(components=0).fit(scans, scans["ds"])
    with pytest.raises(NotFittedError):
        model.predict(scans)
