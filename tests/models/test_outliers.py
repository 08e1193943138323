import numpy as np
import pandas as pd
import pytest
from polymer_tables import MMA, SILOXANE, STYRENE, make_acrylic_table, make_table

from copolylib import Predictor, load_dataset, load_model, make_model, save_model
from copolylib.models import folds
from copolylib.models.outliers import find_gross_outliers


def make_neighbor_predictor(measured):
    """Predict each row by interpolation, which passes half an outlier to each neighbor."""

    def predict_held_out(excluded):
        rows = np.arange(len(measured))
        training = [rows[~excluded & (rows != row)] for row in rows]
        return np.array([np.interp(i, t, measured[t]) for i, t in enumerate(training)]), None

    return predict_held_out


@pytest.mark.parametrize("positions", [[], [20], [1], [10, 11], [5, 30, 50]], ids=str)
def test_rule_finds_outliers_and_clears_neighbors(positions):
    clean = np.linspace(0, 100, 80) + np.random.default_rng(0).normal(size=80)
    measured = clean + 273 * np.isin(np.arange(80), positions)
    outliers = find_gross_outliers(measured, make_neighbor_predictor(measured))
    assert outliers.positions.tolist() == positions
    assert outliers.expected == pytest.approx(clean[positions], abs=5)


@pytest.mark.parametrize("model_name", ["auto", "ridge"])
def test_value_in_kelvin_is_named_and_changes_no_prediction(model_name, tmp_path):
    frame = make_acrylic_table().rename(index=lambda row: f"sample {row}")
    y = frame["y"].copy()
    y["sample 40"] += 273
    predictor = Predictor(make_model(model_name)).fit(frame, y)
    assert predictor.suspect_rows_.index.tolist() == ["sample 40"]
    assert predictor.suspect_rows_.iloc[0].tolist() == pytest.approx(
        [y["sample 40"], frame["y"]["sample 40"]], abs=5
    )
    assert sorted(set(range(len(frame))) - set(predictor.held_out_["row"])) == [40]

    clean = frame.drop("sample 40")
    reference = Predictor(make_model(model_name)).fit(clean, clean["y"])
    pd.testing.assert_frame_equal(predictor.predict_table(frame), reference.predict_table(frame))
    save_model(predictor, tmp_path / "y.model")
    loaded = load_model(tmp_path / "y.model")
    pd.testing.assert_frame_equal(loaded.suspect_rows_, predictor.suspect_rows_)


def test_outlier_is_found_among_rows_that_no_fold_tests(monkeypatch):
    monkeypatch.setattr(folds, "SUFFICIENT_TEST_ROWS", 10)
    frame = make_acrylic_table()
    tested = Predictor(make_model("ridge")).fit(frame, frame["y"]).held_out_["row"]
    row = frame.index.difference(tested)[-1]
    predictor = Predictor(make_model("ridge")).fit(frame, frame["y"] + 273 * (frame.index == row))
    assert predictor.suspect_rows_.index.tolist() == [row]


@pytest.mark.parametrize("model_name", ["auto", "ridge"])
@pytest.mark.parametrize("polymer", [[SILOXANE], [STYRENE], [MMA, "*CC(*)C(=O)OC", 0.5, "block"]])
def test_novel_row_with_extreme_value_is_kept(model_name, polymer):
    frame = pd.concat([make_acrylic_table(6), make_table(polymer).assign(y=-400)])
    assert Predictor(make_model(model_name)).fit(frame, frame["y"]).suspect_rows_.empty


@pytest.mark.parametrize(("name", "target"), [("mri", "snr"), ("pha", "tg_k"), ("tg", "tg_k")])
def test_published_data_have_no_suspect_rows(published, name, target):
    frame = published(name)
    assert Predictor(make_model("ridge")).fit(frame, frame[target]).suspect_rows_.empty


@pytest.mark.parametrize("model_name", ["pls", "auto-ir"])
def test_mislabeled_sample_is_named_and_leaves_intervals_narrow(model_name):
    frame = load_dataset("cellulose-acetate", "practice").iloc[::2, 1::4]
    is_mislabeled = frame["ds"] == np.sort(frame["ds"])[len(frame) // 2]
    predictor = Predictor(make_model(model_name)).fit(frame, frame["ds"] + 3 * is_mislabeled)
    assert predictor.suspect_rows_.index.tolist() == frame.index[is_mislabeled].tolist()
    assert predictor.held_out_["half_width"].median() < frame["ds"].std()
