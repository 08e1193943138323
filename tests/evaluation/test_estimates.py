import numpy as np
import pandas as pd
import pytest
from scipy import stats

from copolylib.errors import InputError
from copolylib.evaluation import (
    estimate_by_bootstrap,
    estimate_difference,
    estimate_exact,
    estimate_mean,
    estimate_single_run,
    make_repeat_seeds,
)

FIRST, SECOND = [0.74, 0.75, 0.77, 0.70, 0.81], [0.65, 0.62, 0.66, 0.69, 0.70]


def get_interval(estimate):
    return estimate.low, estimate.high


def test_intervals_equal_scipy():
    expected = stats.ttest_1samp(FIRST, 0).confidence_interval()
    np.testing.assert_allclose(get_interval(estimate_mean(FIRST)), expected)
    expected = stats.ttest_rel(FIRST, SECOND).confidence_interval()
    np.testing.assert_allclose(get_interval(estimate_difference(FIRST, SECOND)), expected)


def test_prediction_interval_and_overlap_correction_equal_sums_by_hand():
    # The standard deviation is 1, and Student's quantile for two degrees of freedom 4.3027.
    assert estimate_single_run([1, 2, 3]).high == pytest.approx(2 + 4.3027 * (4 / 3) ** 0.5, 1e-4)
    expected = 2 + 4.3027 * (1 / 3 + 1 / 4) ** 0.5
    assert estimate_mean([1, 2, 3], test_share=0.2).high == pytest.approx(expected, 1e-4)


def test_two_repeats_give_no_interval():
    for estimate in (estimate_mean([1, 1]), estimate_single_run([1])):
        assert estimate.value == 1
        assert np.isnan(get_interval(estimate)).all()
    assert get_interval(estimate_exact(3)) == (3, 3)


@pytest.mark.parametrize("values", [[], [1, np.nan, 2], [[1, 2], [3, 4]]])
def test_invalid_values_raise(values):
    with pytest.raises(InputError, match="one finite number per repeat"):
        estimate_mean(values)


def compute_mean(rows):
    return rows["error"].mean()


def test_bootstrap_resamples_whole_groups():
    errors = np.random.default_rng(0).normal(size=12)
    scans = pd.DataFrame({"sample": np.arange(12).repeat(20), "error": errors.repeat(20)})
    estimate = estimate_by_bootstrap(compute_mean, scans, "sample")
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert estimate.high - estimate.low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_bootstrap_includes_variance_between_repeats():
    errors = np.random.default_rng(0).normal(size=6)
    rows = pd.DataFrame({"row": np.tile(np.arange(30), 6), "repeat": np.arange(6).repeat(30)})
    estimate = estimate_by_bootstrap(compute_mean, rows.assign(error=errors.repeat(30)))
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert estimate.repeats == 6
    assert estimate.high - estimate.low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_repeat_seeds_extend_and_differ_between_studies():
    assert make_repeat_seeds(1, 10)[:3] == make_repeat_seeds(1, 3)
    assert len({*make_repeat_seeds(1, 10), *make_repeat_seeds(2, 10)}) == 20
