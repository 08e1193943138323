from itertools import combinations

import numpy as np
import pytest
from models.auto.synthetic_polymers import compute_features, make_terpolymers
from scipy import stats

from copolylib.models.auto.gaussian_process import (
    MEMBER_SETTINGS,
    GaussianProcess,
    Hyperparameters,
    KernelName,
    _select_tuning_rows,
    apply_warp,
    compute_stacking_weights,
)
from copolylib.models.auto.kernel_inputs import KernelInput, KernelInputPair, KernelScaling
from copolylib.models.auto.polymer_features import HeldOutSet


def test_warp_matches_scipy_yeo_johnson():
    values = np.linspace(-3, 3, 13)
    warped = apply_warp(values, 0.6)
    np.testing.assert_allclose(warped, stats.yeojohnson(values, 0.6))
    np.testing.assert_allclose(apply_warp(warped, 0.6, inverse=True), values, atol=1e-12)


def test_tuning_rows_respect_pair_limit():
    polymers = compute_features(make_terpolymers(30, seed=13)[0])
    settings = MEMBER_SETTINGS[KernelName.MIXING_RULE]._replace(max_tuning_pairs=7)
    row_count = len(_select_tuning_rows(polymers, np.arange(30), settings))

    def count_pairs(rows):
        return len({pair for row in rows for pair in combinations(sorted(row), 2)})

    units = polymers.unit_indices.tolist()
    assert count_pairs(units[:row_count]) <= 7 < count_pairs(units[: row_count + 1])


def test_stacking_weights_minimize_the_combined_error():
    rng = np.random.default_rng(0)
    # For independent errors, the best weights are proportional to the inverse variances.
    residuals = rng.normal(size=(3, 50_000)) * np.array([[1], [2], [2]])
    weights = compute_stacking_weights(residuals, np.ones(3))
    np.testing.assert_allclose(weights, [4 / 6, 1 / 6, 1 / 6], atol=0.01)


def test_stacking_weights_follow_the_prior_for_equal_members():
    residuals = np.tile([1.0, -2.0, 0.5], (2, 1))
    weights = compute_stacking_weights(residuals, np.array([1.0, 3.0]))
    np.testing.assert_allclose(weights, [0.25, 0.75], atol=1e-4)


@pytest.mark.parametrize("name", [name for name in KernelName if name != KernelName.MATERN])
def test_held_out_predictions_match_conditioning_on_training_rows(name):
    frame, y = make_terpolymers(30, seed=13)
    polymers, y = compute_features(frame), stats.zscore(y)
    scaling = KernelScaling.from_polymers(polymers)
    train, test = np.arange(0, 30, 2), np.array([7, 3, 21])
    all_rows, train_rows, test_rows = (
        KernelInput(polymers.select_rows(rows), scaling) for rows in (np.arange(30), train, test)
    )
    inputs = KernelInputPair(train_rows, train_rows)
    parameters = MEMBER_SETTINGS[name].make_kernel(inputs).get_prior_parameters()
    member = GaussianProcess.fit(name, inputs, y[train], Hyperparameters(parameters, 0.02, 0.8))

    held_out = HeldOutSet(excluded=np.arange(1, 30, 2), test=test)
    actual = member.predict_held_out(KernelInputPair(all_rows, all_rows), y, [held_out])
    np.testing.assert_allclose(actual, member.predict(KernelInputPair(test_rows, train_rows)), 1e-6)

    held_out_sets = [HeldOutSet(np.array([row]), np.array([row])) for row in range(len(train))]
    expected, _ = member.predict_held_out(inputs, y[train], held_out_sets)
    residuals = member.compute_leave_one_out_residuals(y[train])
    np.testing.assert_allclose(y[train] - residuals, expected, atol=1e-8)
