from functools import cache

import numpy as np
import pytest
from models.auto.synthetic_polymers import (
    METHODS,
    NITRILE,
    STYRENE,
    add_noise,
    fit_model,
    join_rows,
    make_row,
)

from copolylib import load_model, make_model, save_model

pytestmark = pytest.mark.parametrize("method", METHODS)
ATACTIC = "*CC(*)c1ccccc1"
ISOTACTIC = "*C[C@H](c1ccccc1)C[C@H](c1ccccc1)*"
SYNDIOTACTIC = "*C[C@H](c1ccccc1)C[C@@H](c1ccccc1)*"
R_BUTYRATE, S_BUTYRATE = "*O[C@H](C)CC(*)=O", "*O[C@@H](C)CC(*)=O"


def make_stereocopolymer(s_fraction, **columns):
    return make_row((R_BUTYRATE, 1 - s_fraction), (S_BUTYRATE, s_fraction), **columns)


@cache
def fit_stereocopolymers(method):
    s_fractions = np.linspace(0, 0.2, 24)
    frame = join_rows([make_stereocopolymer(fraction) for fraction in s_fractions])
    return make_model("auto", method=method).fit(frame, add_noise(180 - 300 * s_fractions, 0.5, 0))


@pytest.mark.parametrize(
    ("plain", "chiral"),
    [
        (make_row((STYRENE, 1)), make_row((ISOTACTIC, 1))),
        (make_row((STYRENE, 1)), make_row((SYNDIOTACTIC, 1))),
        (
            make_row(("*OC(C)CC(*)=O", 0.6), (NITRILE, 0.4)),
            make_row((R_BUTYRATE, 0.3), (S_BUTYRATE, 0.3), (NITRILE, 0.4)),
        ),
    ],
)
def test_unseen_stereochemistry_changes_std_but_not_mean(method, plain, chiral):
    mean, std = fit_model(method).predict(join_rows([plain, chiral]), return_std=True)
    assert mean[1] == pytest.approx(mean[0], abs=1e-4)
    assert std[1] > 1.5 * std[0]


def test_tacticity_is_learnt(method, tmp_path):
    offsets = {ATACTIC: 0, ISOTACTIC: -30, SYNDIOTACTIC: 20}
    samples = [(unit, mw) for unit in offsets for mw in np.geomspace(10, 1000, 10)]
    frame = join_rows([make_row((unit, 1), mw=mw) for unit, mw in samples])
    y = np.array([offsets[unit] + 5 * np.log10(mw) for unit, mw in samples])
    model = make_model("auto", extra=("mw",), method=method).fit(frame, add_noise(y, 0.5, 0))
    save_model(model, tmp_path / "tacticity.model")
    query = join_rows([make_row((unit, 1), mw=100) for unit in offsets])
    expected = [offset + 10 for offset in offsets.values()]
    assert load_model(tmp_path / "tacticity.model").predict(query) == pytest.approx(expected, abs=2)


def test_enantiomer_fraction_is_learnt_and_extrapolation_is_bounded(method):
    frame = join_rows([make_stereocopolymer(fraction) for fraction in (0.05, 0.15, 0.5)])
    mean, std = fit_stereocopolymers(method).predict(frame, return_std=True)
    assert mean[:2] == pytest.approx([165, 135], abs=2)
    assert 90 < mean[2] < 135
    assert std[2] > 5 * std[:2].max()


def test_unseen_mirror_image_has_equal_mean(method):
    frame = join_rows([make_stereocopolymer(fraction) for fraction in (0.05, 0.95)])
    assert np.ptp(fit_stereocopolymers(method).predict(frame)) < 1e-4


def test_stereoblock_and_mirror_image_are_learnt(method):
    rows = [make_stereocopolymer(0.5, architecture=name) for name in ("random", "block")]
    frame = join_rows([*rows, make_row((R_BUTYRATE, 1)), make_row((S_BUTYRATE, 1))] * 6)
    y = np.array([0, 30, 20, 10] * 6)
    model = make_model("auto", method=method).fit(frame, add_noise(y, 0.3, 0))
    assert model.predict(frame) == pytest.approx(y, abs=2)


def test_cis_and_trans_units_are_learnt(method):
    offsets = {"*C/C=C\\C*": -20, "*C/C=C/C*": 0}
    samples = [(unit, fraction) for unit in offsets for fraction in np.linspace(0.3, 1, 12)]
    frame = join_rows([make_row((unit, x), (STYRENE, 1 - x)) for unit, x in samples])
    y = np.array([(offsets[unit] - 50) * x for unit, x in samples])
    model = make_model("auto", method=method).fit(frame, y)
    assert model.predict(frame) == pytest.approx(y, abs=2)
