from itertools import product

import numpy as np
import pytest

from copolylib.models.auto.motifs import (
    DETAIL_GROUPS,
    MAX_GROUP_SIZE,
    SUMMARY_GROUPS,
    MotifGroup,
    compute_window_extremes,
    list_motifs,
    pool_motifs,
)


def test_pair_features_match_sums_by_hand():
    # AABAB, with A at +1 and B at -1, and two positions of padding.
    points = np.array([1.0, 1, -1, 1, -1, 0, 0]).reshape(1, -1, 1)
    actual = pool_motifs(points, np.array([5]), MotifGroup(2, 1, 8))
    np.testing.assert_allclose(actual, [np.array([-2, 1, 0, -1, 0, 0, 0, 0]) / 5])


def test_triad_features_match_explicit_loops():
    chain = np.random.default_rng(0).normal(size=(9, 2))
    expected = [
        sum(chain[i, a] * chain[i + inner, b] * chain[i + span, c] for i in range(9 - span)) / 9
        for _, inner, span in [(0, 1, 2), (0, 1, 3)]
        for a, b, c in product(range(2), repeat=3)
    ]
    actual = pool_motifs(chain[None], np.array([9]), MotifGroup(3, 2, 3))
    np.testing.assert_allclose(actual, [expected])


def test_motifs_exclude_mirror_images():
    assert list_motifs(MotifGroup(4, 3, 4)) == [(0, 1, 2, 3), (0, 1, 2, 4), (0, 1, 3, 4)]


@pytest.mark.parametrize("axis_count", [1, 3, 25])
def test_feature_count_is_bounded(axis_count):
    points, lengths = np.ones((1, 4, axis_count)), np.array([4])
    for group in SUMMARY_GROUPS + DETAIL_GROUPS:
        assert 1 <= pool_motifs(points, lengths, group).shape[1] <= MAX_GROUP_SIZE


def test_window_extremes_detect_a_block():
    points = np.array([[1.0] * 8 + [-1] * 8, [1, -1] * 8])[..., None]
    block, alternating = compute_window_extremes(points, np.array([16, 16]))
    assert (block > alternating + 0.3).all()
