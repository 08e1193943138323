from functools import cache

import numpy as np
import pytest
from models.auto.synthetic_polymers import METHODS, NITRILE, STYRENE, add_noise, join_rows, make_row

from copolylib import load_model, make_model, save_model

pytestmark = pytest.mark.parametrize("method", METHODS)
UNITS = {"A": STYRENE, "B": NITRILE}
OFFSETS = {"AB": 0, "ABA": 15, "BAB": -8}


def make_block_copolymer(sequence, fraction_a):
    totals = {"A": fraction_a, "B": 1 - fraction_a}
    blocks = [(UNITS[letter], totals[letter] / sequence.count(letter)) for letter in sequence]
    return make_row(*blocks, architecture="block")


@cache
def fit_sequences(method, sequences):
    samples = [(name, fraction) for name in sequences for fraction in np.linspace(0.2, 0.8, 20)]
    frame = join_rows([make_block_copolymer(*sample) for sample in samples])
    y = np.array([10 * fraction + OFFSETS[name] for name, fraction in samples])
    return make_model("auto", method=method).fit(frame, add_noise(y, std=0.1, seed=0))


@pytest.mark.parametrize(("seen", "unseen"), [("AB", "ABA"), ("ABA", "AB")])
def test_unseen_block_count_changes_std_but_not_mean(method, seen, unseen):
    frame = join_rows([make_block_copolymer(name, 0.5) for name in (seen, unseen)])
    mean, std = fit_sequences(method, (seen,)).predict(frame, return_std=True)
    assert mean[1] == pytest.approx(mean[0], abs=1e-4)
    assert std[1] > 3 * std[0]


@pytest.mark.parametrize("sequences", [("AB", "ABA"), ("AB", "ABA", "BAB")])
def test_block_sequence_is_learnt(method, sequences, tmp_path):
    save_model(fit_sequences(method, sequences), tmp_path / "blocks.model")
    frame = join_rows([make_block_copolymer(name, 0.5) for name in sequences])
    expected = [5 + OFFSETS[name] for name in sequences]
    assert load_model(tmp_path / "blocks.model").predict(frame) == pytest.approx(expected, abs=1)


def test_triblock_tends_to_diblock_as_end_block_vanishes(method):
    triblock = make_row((STYRENE, 0.4999), (NITRILE, 0.5), (STYRENE, 0.0001), architecture="block")
    frame = join_rows([triblock, make_block_copolymer("AB", 0.5)])
    assert np.ptp(fit_sequences(method, ("AB", "ABA")).predict(frame)) < 0.01


def test_fit_keeps_only_triblock_despite_extreme_value(method):
    fractions = np.linspace(0.2, 0.8, 24)
    rows = [make_block_copolymer("AB", fraction) for fraction in fractions]
    frame = join_rows([*rows, make_block_copolymer("ABA", 0.5)])
    model = make_model("auto", method=method).fit(frame, [*fractions, 20])
    assert model.suspect_rows_.tolist() == []
