import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models.auto.synthetic_polymers import (
    BUTYRATE,
    HOMOPOLYMER_VALUES,
    METHODS,
    NITRILE,
    STYRENE,
    THIOPHENE,
    add_noise,
    fit_model,
    join_rows,
    make_row,
    make_terpolymers,
    make_training_table,
)
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import GroupKFold, cross_val_predict

from copolylib import load_dataset, load_model, make_model, save_model
from copolylib.errors import InputError
from copolylib.models.auto import estimator, gaussian_process, network_ensemble
from copolylib.polymers.table import CopolymerTable


@pytest.fixture(params=METHODS)
def model(request):
    return fit_model(request.param)


def test_fit_learns_composition_architecture_and_extra_column(model):
    frame, y = make_terpolymers(200, seed=2)
    # The RMSE would be about 8 without the architecture, and about 6 without mw.
    assert root_mean_squared_error(y, model.predict(frame)) < 2


def test_std_matches_errors(model):
    frame, y = make_terpolymers(400, seed=3)
    mean, std = model.predict(frame, return_std=True)
    z_scores = (add_noise(y, std=1, seed=4) - mean) / std
    assert 0.6 < np.sqrt(np.mean(z_scores**2)) < 1.4


def test_std_grows_for_unseen_unit(model):
    rows = [make_row((STYRENE, 0.5), (unit, 0.5)) for unit in (NITRILE, "*O[Si](*)(C)C")]
    _, (seen_std, unseen_std) = model.predict(join_rows(rows), return_std=True)
    assert unseen_std > 1.5 * seen_std


@pytest.mark.parametrize("method", METHODS)
def test_std_covers_errors_for_held_out_monomer(method):
    frame, y = make_terpolymers(300, seed=14)
    has_monomer = frame.eq(NITRILE).any(axis=1).to_numpy()
    model = make_model("auto", extra=("mw",), method=method)
    model.fit(frame[~has_monomer], y[~has_monomer])
    mean, std = model.predict(frame[has_monomer], return_std=True)
    assert np.mean(np.abs(y[has_monomer] - mean) < 2 * std) > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_predict_held_out_uses_only_training_targets(method):
    model, (frame, y) = fit_model(method), make_training_table(method)
    train, test = np.arange(40, len(y)), np.arange(40)[::-1]
    [(mean, std)] = model.predict_held_out(frame, y, [(train, test)])
    assert root_mean_squared_error(y[test], mean) < 3
    assert 0.5 < np.sqrt(np.mean(((y[test] - mean) / std) ** 2)) < 2

    y[:40] += 100
    splits = [(np.arange(1), np.arange(1, 4)), (train, test)]
    first, second = model.predict_held_out(frame, y, splits)
    assert np.isfinite(first).all() and np.shape(first) == (2, 3)
    np.testing.assert_allclose(second, (mean, std), rtol=1e-6)


def test_predict_held_out_rejects_overlapping_split():
    splits = [(np.arange(10), np.arange(9, 12))]
    with pytest.raises(InputError, match=r"splits\[0\] must have disjoint"):
        fit_model("processes").predict_held_out(*make_training_table("processes"), splits)


def test_fold_params_select_fitted_method(model):
    subset_model = make_model("auto", **model.get_fold_params())
    assert subset_model.fit(*make_terpolymers(20, seed=0)).method_name_ == model.method_name_


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("error", [273.15, 1e6])
def test_fit_excludes_gross_outlier(method, error):
    frame, y = make_terpolymers(100, seed=15)
    y = add_noise(y, std=1, seed=16)
    y[17] += error
    model = make_model("auto", extra=("mw",), method=method).fit(frame, y)
    assert model.suspect_rows_.tolist() == [17]
    clean_model = make_model("auto", extra=("mw",), method=method)
    clean_model.fit(frame.drop(index=17), np.delete(y, 17))
    np.testing.assert_allclose(model.predict(frame), clean_model.predict(frame))


def test_fit_keeps_all_rows_of_clean_table(model):
    assert model.suspect_rows_.tolist() == []


def test_fit_keeps_extreme_row_with_unique_chemistry():
    frame, y = make_terpolymers(60, seed=17)
    frame = join_rows([frame, make_row(("*O[Si](*)(C)C", 1))])
    model = make_model("auto", extra=("mw",)).fit(frame, [*y, -500])
    assert model.suspect_rows_.tolist() == []


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=10)
@given(st.lists(st.integers(1, 4), min_size=8, max_size=8), st.permutations(range(8)))
def test_predict_is_invariant_to_monomer_order(method, amounts, permutation):
    units = [*HOMOPOLYMER_VALUES, "*CC(*)C", "*CC(*)O", "*CC(*)F"]
    components = list(zip(units, np.divide(amounts, sum(amounts)), strict=True))
    permuted = [components[index] for index in permutation]
    frame = join_rows([make_row(*components), make_row(*permuted)])
    first, second = fit_model(method).predict(frame)
    assert first == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (make_row((BUTYRATE, 1)), make_row(("*CC(=O)OC(*)C", 1))),
        (make_row((BUTYRATE, 1)), make_row(("*OC(C)CC(=O)OC(C)CC(*)=O", 1))),
        (make_row((STYRENE, 1)), make_row((NITRILE, 0), (STYRENE, 1))),
        (
            make_row((STYRENE, 0.3), (NITRILE, 0.7)),
            make_row(("N#CC([*:1])C[*:2]", 0.7), ("C1=CC=CC=C1C([*])C[*]", 0.3)),
        ),
        (
            make_row((STYRENE, 0.3), (NITRILE, 0.7)),
            make_row((STYRENE, 0.1), (NITRILE, 0.7), (STYRENE, 0.2)),
        ),
        (
            make_row((STYRENE, 0.5), (NITRILE, 0.5), architecture="alternating"),
            make_row((STYRENE, 0.5), (NITRILE, 0.5), sequence="BA" * 10),
        ),
    ],
)
def test_predict_is_equal_for_equal_chains(model, first, second):
    np.testing.assert_allclose(
        model.predict(first, return_std=True), model.predict(second, return_std=True), rtol=1e-6
    )


def test_predict_distinguishes_thiophene_from_bithiophene_in_copolymer(model):
    units = THIOPHENE, "*c1ccc(-c2ccc(*)s2)s1"
    rows = [make_row((unit, 0.5), ("*c1ccc(*)cc1", 0.5)) for unit in units]
    assert np.ptp(model.predict(join_rows(rows))) > 1e-3


def test_predict_is_independent_of_other_rows(model, monkeypatch):
    monkeypatch.setattr(gaussian_process, "PREDICTION_CHUNK_SIZE", 7)
    monkeypatch.setattr(network_ensemble, "PREDICTION_CHUNK_SIZE", 7)
    frame = join_rows([make_terpolymers(20, seed=5)[0], make_row((BUTYRATE, 1))])
    expected = np.array(model.predict(frame, return_std=True))
    for row in (0, 11, 20):
        actual = np.ravel(model.predict(frame.iloc[[row]], return_std=True))
        np.testing.assert_allclose(actual, expected[:, row], rtol=1e-5)


@pytest.mark.parametrize(
    "unit", ["*C*", "*O*", "*CC(*)C(=O)[O-].[Na+]", "*C/C=C\\C*", "*C([2H])([2H])C*", "*C#C*"]
)
def test_predict_is_bounded_for_unusual_units(model, unit):
    mean, std = model.predict(make_row((unit, 1)), return_std=True)
    assert abs(mean[0]) < 500 and 0 < std[0] < 500


def test_saved_model_round_trips(model, tmp_path):
    save_model(model, tmp_path / "auto.model")
    frame, _ = make_terpolymers(5, seed=6)
    loaded = load_model(tmp_path / "auto.model")
    np.testing.assert_array_equal(
        loaded.predict(frame, return_std=True), model.predict(frame, return_std=True)
    )


@pytest.mark.parametrize("method", METHODS)
def test_fit_is_thread_safe_and_ignores_unused_columns(method):
    frame, y = make_terpolymers(30, seed=7)

    def fit_and_predict(table):
        return make_model("auto", method=method).fit(table, y).predict(frame)

    with ThreadPoolExecutor(2) as pool:
        expected, actual = pool.map(fit_and_predict, [frame, frame.assign(tg_k=y, mw=1)])
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


def test_fit_accepts_copolymer_table_and_numpy_seed():
    frame, y = make_terpolymers(20, seed=7)
    table = CopolymerTable.from_input(frame)
    expected = make_model("auto", seed=2, extra=("mw",)).fit(frame, y).predict(frame)
    actual = make_model("auto", seed=np.int64(2), extra=("mw",)).fit(table, y).predict(table)
    np.testing.assert_array_equal(actual, expected)


def test_fit_is_equivariant_to_target_unit():
    frame, celsius = make_terpolymers(40, seed=8)
    expected = make_model("auto").fit(frame, celsius).predict(frame) * 1.8 + 32
    actual = make_model("auto").fit(frame, celsius * 1.8 + 32).predict(frame)
    np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize(
    ("method", "row_count"), [("processes", 1), ("processes", 9), ("networks", 20)]
)
def test_fit_accepts_constant_table(method, row_count):
    frame = join_rows([make_row((STYRENE, 1))] * row_count)
    model = make_model("auto", extra=("mw",), method=method).fit(frame, [373.0] * row_count)
    query = make_row((STYRENE, 0.5), (NITRILE, 0.5), mw=1e6)
    assert model.predict(query) == pytest.approx([373], abs=0.5)


@pytest.mark.parametrize("method", METHODS)
def test_fit_reads_categories_and_gaps_in_extra_columns(method):
    frame, y = make_terpolymers(90, seed=18)
    frame["solvent"] = np.resize(["THF", "water", "DMF"], len(frame))
    y = y + 40 * (frame["solvent"] == "water")
    frame.loc[::10, "mw"] = np.nan
    model = make_model("auto", extra=("mw", "solvent"), method=method).fit(frame, y)
    water, thf = (model.predict(frame.assign(solvent=name)) for name in ("water", "THF"))
    assert np.mean(water - thf) == pytest.approx(40, abs=8)


def test_networks_stop_early_on_noisy_table():
    frame, y = make_terpolymers(300, seed=9)
    model = make_model("auto", extra=("mw",), method="networks")
    model.fit(frame, add_noise(y, std=30, seed=10))
    assert root_mean_squared_error(y, model.predict(frame)) < 15


def test_fit_selects_method_by_row_count(monkeypatch):
    monkeypatch.setattr(estimator, "MAX_GAUSSIAN_PROCESS_ROWS", 24)
    models = [make_model("auto").fit(*make_terpolymers(count, seed=0)) for count in (24, 25)]
    assert [model.method_name_ for model in models] == ["processes", "networks"]


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"method": "trees"}, [1, 2, 3], "method must be one of 'processes', 'networks'"),
        ({"method": "networks"}, [1, 2, 3], "requires 20 to"),
        ({"extra": ("pdi",)}, [1, 2, 3], "pdi"),
        ({"seed": -1}, [1, 2, 3], "seed must be an integer"),
        ({}, [1, np.nan, 3], "finite number"),
    ],
)
def test_fit_rejects_invalid_input(parameters, y, message):
    frame, _ = make_terpolymers(3, seed=0)
    with pytest.raises(InputError, match=message):
        make_model("auto", **parameters).fit(frame, y)


def test_rmse_is_below_fox_equation_on_held_out_pairs():
    frame = load_dataset("tg-vinyl")
    is_copolymer = frame["smiles_b"].notna().to_numpy()
    pairs = frame["name_a"] + "/" + frame["name_b"].fillna("")
    predicted = np.full(len(frame), np.nan)
    for _, fold in GroupKFold(2, shuffle=True, random_state=0).split(frame, groups=pairs):
        test = fold[is_copolymer[fold]]
        training = frame.drop(index=test)
        model = make_model("auto").fit(training, training["tg_k"])
        predicted[test] = model.predict(frame.iloc[test])
    # The RMSE of the Fox equation on these rows is 9.9 K.
    assert root_mean_squared_error(frame["tg_k"][is_copolymer], predicted[is_copolymer]) < 7


def test_cross_validated_r2_on_mri(published):
    frame = published("mri")
    folds = np.arange(len(frame)) % 5
    predicted = cross_val_predict(
        make_model("auto"), frame, frame["snr"], groups=folds, cv=GroupKFold(5)
    )
    assert r2_score(frame["snr"], predicted) > 0.8


def test_auto_does_not_import_tensorflow():
    code = "import sys, copolylib; copolylib.make_model('auto'); print('tensorflow' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "False\n"


def test_interrupted_refit_leaves_model_unfitted(monkeypatch):
    def interrupt_fit(*_):
        raise KeyboardInterrupt

    frame, y = make_terpolymers(10, seed=0)
    model = make_model("auto").fit(frame, y)
    monkeypatch.setattr(gaussian_process.GaussianProcessEnsemble, "fit", interrupt_fit)
    with pytest.raises(KeyboardInterrupt):
        model.fit(frame, y + 100)
    with pytest.raises(NotFittedError):
        model.predict(frame)
