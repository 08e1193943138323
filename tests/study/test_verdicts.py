import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copolylib.errors import InputError
from copolylib.evaluation import estimate_difference, estimate_mean, estimate_single_run
from copolylib.study.verdicts import combine_verdicts, judge_interval

YES, NO, OPEN = "reproduced", "not reproduced", "inconclusive"
RELATIONS = ["equal", "at most", "at least", "above", "below"]


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        # The claimed value is 5 and the margin 1. The verdicts are in the order of RELATIONS.
        ((4.5, 5.5), [YES, YES, YES, OPEN, OPEN]),
        ((5.2, 5.8), [YES, YES, YES, YES, OPEN]),
        ((5.5, 6.5), [OPEN, OPEN, YES, YES, OPEN]),
        ((6.5, 7.0), [NO, NO, YES, YES, NO]),
        ((2.0, 3.9), [NO, YES, NO, NO, YES]),
        ((0.0, 9.0), [OPEN] * 5),
        ((math.nan, math.nan), [OPEN] * 5),
    ],
)
def test_judge_interval(interval, expected):
    assert [judge_interval(interval, relation, 5, 1) for relation in RELATIONS] == expected


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((0.6, 0.9), YES),
        ((0.73, 0.75), YES),
        ((-0.2, 0.9), OPEN),
        ((0.6, 0.74), OPEN),
        ((0.6, 0.7), NO),
        ((0.85, 0.95), NO),
        ((math.nan, math.nan), OPEN),
    ],
)
def test_judge_single_run(interval, expected):
    assert judge_interval(interval, "single run", 0.77, 0.05, baseline=0) == expected


def test_alternative_withholds_rejection_but_never_passes_claim():
    assert combine_verdicts(NO, [NO, NO]) == NO
    assert combine_verdicts(NO, [NO, OPEN]) == OPEN
    assert combine_verdicts(NO, [YES]) == OPEN
    assert combine_verdicts(OPEN, [YES]) == OPEN
    assert combine_verdicts(YES, [NO]) == YES


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-3, 3), st.floats(0, 2), st.floats(0, 2), st.sampled_from(RELATIONS))
def test_wider_interval_can_only_become_inconclusive(center, half_width, extra, relation):
    narrow, wide = (
        judge_interval((center - width, center + width), relation, 0, 1)
        for width in (half_width, half_width + extra)
    )
    assert wide in (narrow, OPEN)


def count_rate(verdicts, verdict):
    return verdicts.count(verdict) / len(verdicts)


@pytest.mark.parametrize("repeat_count", [3, 10])
@pytest.mark.parametrize("margin", [0.1, 3.0])
def test_error_rates_at_edge_of_margin_are_at_most_one_in_twenty(repeat_count, margin):
    # Here a claim is only just true, and the same claim with a smaller margin only just false.
    samples = np.random.default_rng(0).normal(margin, 1, (1000, repeat_count))
    intervals = [(estimate.low, estimate.high) for estimate in map(estimate_mean, samples)]
    for relation in ("equal", "at most"):
        verdicts = [judge_interval(interval, relation, 0, margin) for interval in intervals]
        assert 0 < count_rate(verdicts, NO) <= 0.05
        assert count_rate(verdicts, YES) <= 0.05


def test_published_run_from_same_distribution_is_rejected_at_most_one_time_in_twenty():
    verdicts = []
    for published, *repeats in np.random.default_rng(0).normal(0.75, 0.06, (1000, 11)):
        estimate = estimate_single_run(repeats)
        interval = (estimate.low, estimate.high)
        verdicts.append(judge_interval(interval, "single run", published, 0.02, baseline=0))
    assert count_rate(verdicts, NO) <= 0.05
    assert count_rate(verdicts, YES) >= 0.9


def test_equal_models_on_overlapping_splits_are_rejected_at_most_one_time_in_twenty():
    # Two models with equal expected losses, scored on ten overlapping test sets of one table.
    rng = np.random.default_rng(0)
    corrected, uncorrected = [], []
    for _ in range(500):
        losses = rng.normal(size=(2, 100))
        test_rows = np.argsort(rng.random((10, 100)))[:, :20]
        first, second = losses[:, test_rows].mean(axis=2)
        for verdicts, test_share in ((corrected, 0.2), (uncorrected, 0.0)):
            estimate = estimate_difference(first, second, test_share)
            verdicts.append(judge_interval((estimate.low, estimate.high), "equal", 0, 0.05))
    assert count_rate(corrected, NO) <= 0.05 < count_rate(uncorrected, NO)


@pytest.mark.parametrize(
    ("interval", "relation", "margin"),
    [((1, 2), "at_most", 1), ((9, 1), "equal", 1), ((1, 2), "equal", -1)],
)
def test_invalid_rule_or_interval_raises(interval, relation, margin):
    with pytest.raises(InputError):
        judge_interval(interval, relation, 5, margin)
