import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import (
    LeaveOneGroupOut,
    cross_val_predict,
)
from spectral_helpers import (
    add_band,
    get_fitted_model,
    load_absorbances,
    load_batch,
    make_spectral_model,
)

from copolylib.datasets.infrared import make_nist_folds
from copolylib.spectra.simulation import compute_band_shapes, simulate_phb


def test_interval_coverage_is_near_nominal():
    covered = []
    for seed in range(0, 12, 2):
        train, test = load_batch(seed), load_batch(seed + 1)
        low, high = make_spectral_model("auto-ir").fit(train, train["ds"]).predict_interval(test)
        covered.append(test["ds"].between(low, high).mean())
    assert 0.82 < np.mean(covered) < 0.97


def test_replicates_do_not_leak_into_held_out_rmse():
    frame = load_batch(0)
    y = np.random.default_rng(0).normal(size=17).repeat(5)
    assert (
        make_spectral_model("auto-ir").fit(frame, y, groups=frame["sample"]).held_out_rmse_
        > 0.8 * y.std()
    )


def test_predict_ignores_carbon_dioxide_band():
    frame = load_absorbances(1)
    contaminated = frame.copy()
    contaminated.loc[:, 2300:2380] += 0.05
    np.testing.assert_allclose(
        get_fitted_model("auto-ir").predict(contaminated),
        get_fitted_model("auto-ir").predict(frame),
    )


def test_concave_scale_corrects_normalization_nonlinearity():
    x, amount = np.arange(800.0, 1801, 4), np.linspace(0, 1, 13)
    ring, side_group = compute_band_shapes(x, np.array([1050.0, 1550]), np.array([40.0, 40]))
    frame = pd.DataFrame(ring + amount[:, None] * side_group, columns=x)
    # The total area doubles over the range, so the side group's area fraction is u / (1 + u).
    best = make_spectral_model("auto-ir").fit(frame, amount).members().iloc[0]
    assert (best["view"], best["scale"]) == ("bands", "concave")


def test_log_scale_is_selected_for_target_spanning_decades():
    train, test = (simulate_phb(np.geomspace(4, 260, 12), 3, seed=seed) for seed in (0, 1))
    model = make_spectral_model("auto-ir").fit(train, train["mw_kg_per_mol"])
    assert model.members().groupby("scale")["weight"].sum().idxmax() == "log"
    assert np.median(np.abs(model.predict(test) / test["mw_kg_per_mol"] - 1)) < 0.2


def test_rmse_is_below_pls_on_cellulose_acetate(published):
    frame = published("cellulose-acetate")
    assert (len(frame), frame["sample"].nunique()) == (86, 17)
    errors = {
        name: root_mean_squared_error(
            frame["ds"],
            cross_val_predict(
                make_spectral_model(name),
                frame,
                frame["ds"],
                groups=frame["sample"],
                cv=LeaveOneGroupOut(),
            ),
        )
        for name in ("pls", "auto-ir")
    }
    assert errors["pls"] == pytest.approx(0.081, abs=0.005)
    assert errors["auto-ir"] < 0.065


@pytest.mark.parametrize(
    ("target", "nist_rmse"), [("density_g_per_cm3", 0.0062), ("branches_per_1000c", 4.5)]
)
def test_rmse_is_below_nist_on_published_folds(published, target, nist_rmse):
    frame = published("polyolefin-nir")
    assert (len(frame), frame["mw_kg_per_mol"].count()) == (234, 19 * 6)
    errors = []
    for train, test in make_nist_folds(frame):
        train, test = frame.iloc[train], frame.iloc[test]
        assert not set(train["sample"]) & set(test["sample"])
        model = make_spectral_model("auto-ir").fit(train, train[target], groups=train["sample"])
        errors.append(root_mean_squared_error(test[target], model.predict(test)))
    assert np.mean(errors) < nist_rmse


def test_interval_widens_with_spectral_residual():
    model, frame = get_fitted_model("auto-ir"), load_absorbances(1)
    widths = []
    for height in (0, 0.05, 0.2):
        low, high = model.predict_interval(add_band(frame, 1400, height))
        widths.append(np.median(high - low))
        assert load_batch(1)["ds"].between(low, high).mean() > 0.8
    assert widths[0] < widths[1] < widths[2]


def test_weighting_by_residual_reduces_error_from_interfering_band():
    model, y = get_fitted_model("auto-ir"), load_batch(1)["ds"]
    fixed_weights = copy.copy(model)
    fixed_weights.sensitivities_ = np.zeros_like(model.sensitivities_)
    frame = add_band(load_absorbances(1), 1230, 0.15)
    error = root_mean_squared_error(y, model.predict(frame))
    assert error < 0.8 * root_mean_squared_error(y, fixed_weights.predict(frame))


@pytest.mark.parametrize("has_groups", [True, False])
@pytest.mark.parametrize(
    ("rows", "label"), [([42], 15.0), ([3], 2.9), ([70, 71, 72, 73, 74], 0.25)]
)
def test_fit_excludes_mislabeled_scans(rows, label, has_groups):
    train, test = load_batch(0), load_batch(1)
    y = train["ds"].copy()
    y.iloc[rows] = label
    model = make_spectral_model("auto-ir").fit(train, y, train["sample"] if has_groups else None)
    assert model.suspect_rows_.tolist() == rows
    low, high = model.predict_interval(test)
    clean_low, clean_high = get_fitted_model("auto-ir").predict_interval(test)
    assert np.median(high - low) < 1.3 * np.median(clean_high - clean_low)
    assert model.assess(train[-1:])["nearest_row"].item() == len(train) - 1


def test_fit_excludes_nothing_from_clean_data():
    assert get_fitted_model("auto-ir").suspect_rows_.size == 0


def test_rmse_on_acetates_of_another_study(published):
    train, test = published("cellulose-acetate"), published("cellulose-esters")
    test = test[test["series"] == "TS_A"]
    model = make_spectral_model("auto-ir").fit(train, train["ds"], groups=train["sample"])
    assert root_mean_squared_error(test["ds"], model.predict(test)) < 0.16


@pytest.mark.parametrize(("sample", "label"), [("JOW-MCC", 1.5), ("JOW_OM-006", 2.2)])
def test_fit_excludes_mislabeled_sample_with_atypical_spectrum(sample, label, published):
    frame = published("cellulose-acetate")
    is_mislabeled = frame["sample"] == sample
    y = frame["ds"].mask(is_mislabeled, label)
    model = make_spectral_model("auto-ir").fit(frame, y, groups=frame["sample"])
    np.testing.assert_array_equal(model.suspect_rows_, np.flatnonzero(is_mislabeled))
