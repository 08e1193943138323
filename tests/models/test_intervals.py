import numpy as np
import pandas as pd
import pytest
from polymer_tables import (
    MMA,
    PHB,
    PHV,
    SILOXANE,
    STYRENE,
    make_acrylate,
    make_acrylic_table,
    make_table,
)
from scipy import stats

from copolylib import Predictor, load_dataset, make_model
from copolylib.evaluation import make_fold_splits
from copolylib.models.intervals import compute_interval_factor


def find_covered_rows(model_name, frame, target, is_test):
    training, test = frame[~is_test], frame[is_test]
    table = (
        Predictor(make_model(model_name), "y").fit(training, training[target]).predict_table(test)
    )
    return test[target].between(table["y_low"], table["y_high"])


def contains_unit(frame, unit):
    return ((frame["smiles_a"] == unit) | (frame["smiles_b"] == unit)).to_numpy()


def test_interval_factor_is_conformal_rank_or_student_t():
    # Of 39 errors, it is the (39 + 1) × 0.9 = 36th smallest.
    assert compute_interval_factor(-np.arange(1.0, 40), np.arange(39)) == 36
    scores = np.array([2.0, -2] * 3)
    assert compute_interval_factor(scores, np.arange(6)) == pytest.approx(2 * stats.t.ppf(0.95, 6))
    # Groups of 4, 1 and 1 rows count as 6² / (4² + 1 + 1) = 2.
    groups = np.array([0, 0, 0, 0, 1, 2])
    assert compute_interval_factor(scores, groups) == pytest.approx(2 * stats.t.ppf(0.95, 2))


@pytest.mark.parametrize("grouping", ["polymer", "pair"])
def test_coverage_of_new_compositions_and_pairs(published, grouping):
    frame = published("tg-vinyl")
    pairs = frame.groupby(["smiles_a", "smiles_b"], dropna=False).ngroup()
    groups = pairs if grouping == "pair" else np.arange(len(frame))
    covered = [
        find_covered_rows("ridge", frame, "tg_k", np.isin(np.arange(len(frame)), test))
        for _, test in make_fold_splits(frame, 4, 1, groups)
    ]
    assert 0.85 <= pd.concat(covered).mean() <= 0.95


def test_coverage_of_new_monomers_with_unpredictable_effects():
    frame = make_acrylic_table(10)
    covered = [
        find_covered_rows("ridge", frame, "y", contains_unit(frame, unit))
        for unit in frame["smiles_a"].unique()
    ]
    assert pd.concat(covered).mean() >= 0.85


def test_new_backbone_is_covered_and_out_of_domain(published):
    frame = published("pha")
    names = frame[["name_a", "name_b"]].fillna("")
    is_test = names.apply(lambda column: column.str.contains("4HB")).any(axis=1).to_numpy()
    assert is_test.sum() > 30
    assert find_covered_rows("auto", frame, "tg_k", is_test).mean() >= 0.85


def test_intervals_widen_with_novelty():
    frame = make_acrylic_table()
    predictor = Predictor(make_model("ridge")).fit(frame, frame["y"])
    widths = predictor.typical_half_widths_
    assert list(widths) == ["new composition", "new monomer combination", "new monomer"]
    assert widths["new monomer"] > 3 * widths["new composition"]


def test_uncalibrated_kind_is_out_of_domain_and_wider_than_training_range():
    frame = make_table(*([MMA, make_acrylate(4), x] for x in np.linspace(0, 1, 9)))
    predictor = Predictor(make_model("ridge"), "y").fit(frame, np.linspace(-50, 100, 9))
    row = predictor.predict_table(make_table([MMA, make_acrylate(3), 0.5])).iloc[0]
    assert (row["in_domain"], row["novelty"]) == (
        False,
        "new monomer (too few in training to calibrate)",
    )
    calibration = predictor.calibration_
    ordinary_width = 2 * calibration.factors[0] * calibration.base_error
    assert row["y_high"] - row["y_low"] == pytest.approx(150 + ordinary_width)


@pytest.mark.parametrize("model_name", ["auto", "ridge"])
def test_foreign_chemistry_and_architecture_get_wide_intervals(model_name):
    frame = load_dataset("pha", "practice")
    predictor = Predictor(make_model(model_name), "y").fit(frame, frame["tg_k"])
    queries = make_table([PHB, PHV, 0.5], [SILOXANE], [STYRENE], [PHB, PHV, 0.5, "gradient"])
    table = predictor.predict_table(queries)
    typical, *foreign = table["y_high"] - table["y_low"]
    assert table["in_domain"].tolist() == [True, False, False, False]
    assert min(foreign) > max(3 * typical, 2 * frame["tg_k"].std())


def test_interval_of_new_architecture_is_continuous_at_homopolymer():
    frame = make_acrylic_table()
    predictor = Predictor(make_model("ridge")).fit(frame, frame["y"])
    blocks = [[MMA, make_acrylate(2), fraction, "block"] for fraction in (1, 0.999, 0.5)]
    table = predictor.predict_table(make_table(*blocks))
    homopolymer, nearly_pure, even = table["y_high"] - table["y_low"]
    assert nearly_pure == pytest.approx(homopolymer, rel=0.05)
    assert even == pytest.approx(np.ptp(frame["y"]) + homopolymer, rel=0.02)


def test_group_effects_widen_intervals_of_every_kind():
    frame = make_acrylic_table()
    laboratories = np.arange(len(frame)) % 4
    y = frame["y"] + np.array([-15, -5, 5, 15])[laboratories]
    factors = Predictor(make_model("ridge")).fit(frame, y, laboratories).calibration_.factors
    assert np.nanmin(factors) == factors[0]
