"""Architectures: an unseen one changes no mean, and predictions are continuous in composition."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from models.auto.synthetic_polymers import (
    CHLORIDE,
    METHODS,
    NITRILE,
    STYRENE,
    add_noise,
    fit_model,
    join_rows,
    make_row,
)

from copolylib import load_model, make_model

pytestmark = pytest.mark.parametrize("method", METHODS)
OFFSETS = {"random": 0, "block": 20, "alternating": -20}


def make_copolymer(fraction, **columns):
    return make_row((STYRENE, fraction), (NITRILE, 1 - fraction), **columns)


@cache
def fit_architectures(method, architectures):
    rows, y = [], []
    for architecture in architectures:
        for fraction in np.linspace(0.1, 0.9, 24):
            rows.append(make_copolymer(fraction, architecture=architecture))
            y.append(50 * fraction + OFFSETS[architecture])
    return make_model("auto", method=method).fit(join_rows(rows), add_noise(np.array(y), 0.5, 0))


@pytest.mark.parametrize(
    ("seen", "query", "nearest"),
    [
        (("random",), {"architecture": "block"}, "random"),
        (("random",), {"architecture": "alternating"}, "random"),
        (("random",), {"architecture": "gradient"}, "random"),
        (("random",), {"sequence": "AABB" * 5}, "random"),
        (("block",), {"architecture": "random"}, "block"),
        (("random", "block"), {"architecture": "alternating"}, "random"),
        (("random", "block"), {"architecture": "gradient"}, "random"),
        (("random", "block"), {"sequence": "A" * 20 + "B" * 20}, "block"),
    ],
)
def test_unseen_architecture_changes_std_but_not_mean(method, seen, query, nearest):
    frame = join_rows([make_copolymer(0.5, architecture=nearest), make_copolymer(0.5, **query)])
    mean, std = fit_architectures(method, seen).predict(frame, return_std=True)
    assert mean[1] == pytest.approx(mean[0], abs=1e-4)
    assert std[1] > 1.2 * std[0]


def test_seen_architecture_is_learnt(method):
    frame = join_rows([make_copolymer(0.5, architecture=name) for name in ("random", "block")])
    random, block = fit_architectures(method, ("random", "block")).predict(frame)
    assert block - random == pytest.approx(OFFSETS["block"], abs=2)


def test_architecture_is_learnt_from_sequences(method):
    sequences = ["AB" * 10, "AABB" * 5, "A" * 5 + "B" * 5, "A" * 10 + "B" * 10] * 6
    junction_fractions = [1, 0.5, 0.2, 0.1] * 6
    frame = join_rows([make_copolymer(0.5, sequence=sequence) for sequence in sequences])
    model = make_model("auto", method=method).fit(frame, junction_fractions)
    assert model.predict(frame) == pytest.approx(junction_fractions, abs=0.05)
    assert model.predict(make_copolymer(0.5, architecture="alternating")) == pytest.approx(
        1, abs=0.05
    )


@pytest.mark.parametrize("architecture", ["random", "block", "gradient", "alternating"])
def test_predict_is_continuous_at_homopolymer(method, architecture):
    frame = join_rows([make_copolymer(0.9999, architecture=architecture), make_row((STYRENE, 1))])
    # Both models have learnt a large effect of blocks.
    for model in (fit_model(method), fit_architectures(method, ("random", "block"))):
        assert np.ptp(model.predict(frame)) < 0.1


@pytest.mark.filterwarnings("error::UserWarning")
def test_format_1_model_is_continuous_at_homopolymer(method):
    name = "auto.model" if method == "processes" else "auto.networks.model"
    model = load_model(Path(__file__).parents[2] / "fixtures" / "format-1" / name)
    columns = {"mw_kg_per_mol": 500, "pdi": 2}
    block = make_row((STYRENE, 0.9999), (CHLORIDE, 0.0001), architecture="block", **columns)
    assert np.ptp(model.predict(join_rows([block, make_row((STYRENE, 1), **columns)]))) < 0.02
