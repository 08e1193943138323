"""Jiang's tables, and the scores that are compared with them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from copolylib import load_dataset, make_model
from copolylib.evaluation import compute_rmse, fit_and_predict, make_fold_splits
from copolylib.study import jiang_claims, jiang_experiments, jiang_protocol


def make_predictions():
    """Two shuffles of two folds, whose errors are 1, -3, 2 and 2."""
    measured = np.tile([10.0, 20.0, 30.0, 40.0], 2)
    return pd.DataFrame(
        {
            "model": "pha-dnn",
            "condition": "as written",
            "split": np.repeat(range(4), 2),
            "measured": measured,
            "predicted": measured + np.repeat([1, -3, 2, 2], 2),
        }
    )


def test_pooled_scores_are_not_means_over_folds():
    scores = jiang_protocol.score_folds(make_predictions(), fold_count=2)
    assert scores.query("condition == 'as written'")["bias"].tolist() == [1, -3, 2, 2]
    pooled = jiang_protocol.select_pooled_scores(scores)
    assert pooled["split"].tolist() == [0, 1]
    expected = [[1 - 5 / 125, 2, 5**0.5, -1], [1 - 4 / 125, 2, 2, 2]]
    np.testing.assert_allclose(pooled[["r2", "mae", "rmse", "bias"]], expected)


def test_fold_table_shows_first_shuffle_above_published_scores():
    scores = jiang_protocol.score_folds(make_predictions(), fold_count=2)
    table = jiang_protocol.compare_fold_scores(scores, "pha-dnn")
    assert table.loc["pha-dnn", "ours", "rmse"].tolist() == ["1.000", "3.000", "", "", "", "2.236"]
    assert table.loc[("pha-dnn", "published", "rmse"), "pooled"] == "5.339"


def test_published_r2_and_rmse_imply_one_variance():
    """A mistyped digit in Tables 3 to 7 would break R² = 1 - RMSE² / variance."""
    table = jiang_protocol.MISSING_INPUT_SCORES.drop("complete")
    np.testing.assert_allclose(1 - table["rmse"] ** 2 / 218, table["r2"], atol=0.002)


def test_loss_curve_ends_at_error_of_plain_cross_validation():
    pha = load_dataset("pha", "practice").head(31)
    models = {"dnn": make_model("pha-dnn", epochs=60, bits=32, widths=(8,))}
    folds, seeds = make_fold_splits(pha, 2, seed=0), [3, 4]
    curves = jiang_experiments.compute_loss_curves(models, pha, "tg_k", folds, seeds)
    predictions = fit_and_predict(models, pha, "tg_k", folds, seeds=seeds)
    assert len(curves) == jiang_experiments.CURVE_POINT_COUNT
    assert curves["split"].iloc[-1] == 60
    expected = compute_rmse(predictions["measured"], predictions["predicted"])
    assert curves["test_rmse"].iloc[-1] == pytest.approx(expected, rel=1e-4)
    assert (curves["best_epoch_rmse"] <= curves["test_rmse"].cummin()).all()


def test_unreplicated_run_has_variance_of_a_difference():
    replicated = np.array([5.0, 6.0, 7.0, 6.5])
    estimate = jiang_claims.estimate_unreplicated_run(9.0, replicated)
    half_width = stats.t.ppf(0.975, 3) * replicated.std(ddof=1) * 2**0.5
    assert (estimate.low, estimate.high) == pytest.approx((9 - half_width, 9 + half_width))
    assert np.isnan(jiang_claims.estimate_unreplicated_run(9.0, [5.0]).low)


def test_imputation_uses_training_rows_alone():
    class SumOfFeatures:
        def predict_features(self, features):
            return features.sum(axis=1)

    features = np.array([[1, 0.2, 100, 2], [1, 0.4, 300, 4], [0, 0.9, 5000, 7]])
    folds = [(np.array([0, 1]), np.array([2]))]
    rows = jiang_experiments.predict_with_imputation([SumOfFeatures()], features, [1, 2, 3], folds)
    predicted = rows.set_index(["model", "condition"])["predicted"]
    assert predicted["complete", "none"] == pytest.approx(0.9 + 5000 + 7)
    assert predicted["mean", "fraction"] == pytest.approx(0.3 + 5000 + 7)
    assert predicted["minimum", "PDI"] == pytest.approx(0.9 + 5000 + 2)
    assert predicted["maximum", "Mw and PDI"] == pytest.approx(0.9 + 300 + 4)
