from itertools import product

import numpy as np
import pandas as pd
import pytest

from copolylib.errors import InputError
from copolylib.study.chain_classes import (
    ChainThresholds,
    classify_chains,
    compute_random_baseline,
    compute_skill,
    describe_chains,
    make_gradient_splits,
    make_mirror_safe_splits,
)

SEQUENCES = pd.Series(["".join(beads) for beads in product("AB", repeat=10)])
STATISTICS = describe_chains(SEQUENCES)
CLASSES = classify_chains(STATISTICS)


def test_statistics_match_numpy_and_a_count_by_hand():
    drift = abs(np.corrcoef([0, 0, 1, 0, 1], range(5))[0, 1])
    statistics = describe_chains(pd.Series(["AABAB", "BBB"], index=[7, 3]))
    assert statistics.loc[7].tolist() == pytest.approx([0.4, 3, drift])
    assert statistics.loc[3].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("sequence", "expected"),
    [
        ("AAAAAAAAAABBBBBBBBBB", "block"),
        ("AAAABAAABABBABBBBBBB", "gradient"),
        ("ABBABAABABBABAABABBA", "random"),
        ("AAAAAAAAAAAAAAAABBBB", "block"),
        ("AAAAAAAAAAAAAAAAABBB", "other"),
    ],
)
def test_known_chains_get_their_class(sequence, expected):
    assert classify_chains(describe_chains([sequence])).item() == expected


def test_class_is_invariant_under_reversal_and_bead_exchange():
    for changed in (SEQUENCES.str[::-1], SEQUENCES.str.translate(str.maketrans("AB", "BA"))):
        assert classify_chains(describe_chains(changed)).equals(CLASSES)


def test_thresholds_move_chains_between_classes():
    classes = classify_chains(STATISTICS, ChainThresholds(max_block_junctions=1))
    # A diblock with 2 to 8 B beads, at either end.
    assert (classes == "block").sum() == 14


@pytest.mark.parametrize("sequence", ["", "ABC"])
def test_sequence_without_two_beads_is_rejected(sequence):
    with pytest.raises(InputError, match="sequences of A and B"):
        describe_chains([sequence])


def test_gradient_splits_hold_out_every_gradient():
    (train, test), (other_train, _) = make_gradient_splits(CLASSES, 60, 5, [1, 2])
    assert CLASSES[train].value_counts().to_dict() == {"random": 55, "block": 5}
    assert set(test) == set(CLASSES.index[CLASSES == "gradient"])
    assert len(set(train)) == 60
    assert set(train) != set(other_train)
    ((smaller_train, _),) = make_gradient_splits(CLASSES, 20, 2, [1])
    assert set(smaller_train) < set(train)


def test_mirror_safe_splits_keep_copies_and_mirror_images_together():
    sequences = pd.concat([SEQUENCES, SEQUENCES[:100]], ignore_index=True)
    for train, test in make_mirror_safe_splits(sequences, 3, 0.2, seed=0):
        assert sorted([*train, *test]) == list(range(len(sequences)))
        assert 0.15 < len(test) / len(sequences) < 0.25
        assert set(sequences[train]).isdisjoint([*sequences[test], *sequences[test].str[::-1]])


def test_baseline_averages_random_chains_of_equal_composition():
    sequences = ["ABABABBABA", "BABAABABAB", "AAAAABBBBB", "AAAAAAABBB"]
    baseline = compute_random_baseline(describe_chains(sequences), [1, 3, 100, 50])
    np.testing.assert_array_equal(baseline, [2, 2, 2, np.nan])


def test_skill_is_the_share_of_squared_error_removed():
    assert compute_skill([2, 4], [1, 4], [0, 0]) == pytest.approx(1 - 1 / 20)
