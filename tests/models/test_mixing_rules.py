"""The Fox and Gordon–Taylor models, against values computed by hand."""

import numpy as np
import pandas as pd
import pytest
from polymer_tables import ACRYLONITRILE, MMA, SILOXANE, STYRENE, make_acrylate, make_table

from copolylib import Predictor, load_dataset, load_model, make_model, save_model
from copolylib.errors import InputError

BA = make_acrylate(4)
MMA_MASS, BA_MASS = 100.117, 128.171
FRACTIONS = np.array([0.0, 0.2, 0.4, 0.6, 0.8, 1.0])
WEIGHTS = FRACTIONS * MMA_MASS / (FRACTIONS * MMA_MASS + (1 - FRACTIONS) * BA_MASS)
SERIES = make_table(*([MMA, BA, fraction] for fraction in FRACTIONS))
FOX_KELVIN = 1 / (WEIGHTS / 378 + (1 - WEIGHTS) / 219)


@pytest.mark.parametrize(
    ("name", "scale", "offset"),
    [
        ("tg_k", 1, 0),
        ("Tg (°C)", 1, -273.15),
        ("Tg [°F]", 1.8, -459.67),
        (None, 1, 0),
        (None, 1, -273.15),
    ],
)
def test_fox_matches_equation_in_each_unit(name, scale, offset):
    y = pd.Series(scale * FOX_KELVIN + offset, name=name)
    model = make_model("fox").fit(SERIES.iloc[[0, -1]], y.iloc[[0, -1]])
    np.testing.assert_allclose(model.predict(SERIES), y, atol=1e-3)


def test_predictor_reads_celsius_from_target_name_when_values_are_ambiguous():
    celsius = 1 / (WEIGHTS / 673.15 + (1 - WEIGHTS) / 423.15) - 273.15
    predictor = Predictor(make_model("fox"), target="tg_c").fit(SERIES, celsius)
    np.testing.assert_allclose(predictor.predict(SERIES), celsius, atol=1e-3)


def test_fox_fits_missing_homopolymers_to_copolymers():
    model = make_model("fox").fit(SERIES[1:-1], FOX_KELVIN[1:-1])
    np.testing.assert_allclose(model.predict(SERIES), FOX_KELVIN, atol=0.2)


def test_gordon_taylor_recovers_k_of_one_pair():
    k = 0.3
    kelvin = ((1 - WEIGHTS) * 219 + k * WEIGHTS * 378) / (1 - WEIGHTS + k * WEIGHTS)
    model = make_model("gordon-taylor").fit(SERIES, kelvin)
    k_by_tg = dict(zip(model.homopolymer_tg_.round(), model.k_, strict=True))
    assert k_by_tg[378] / k_by_tg[219] == pytest.approx(k, rel=0.02)
    np.testing.assert_allclose(model.predict(SERIES), kelvin, atol=0.3)


def test_prediction_ignores_slot_order_and_cut():
    model = make_model("gordon-taylor").fit(SERIES, FOX_KELVIN)
    rewritten = make_table([MMA, BA, 0.3], [BA, "*C(C)(C(=O)OC)C*", 0.7])
    assert np.ptp(model.predict(rewritten)) < 1e-9


def test_new_monomer_gets_mean_tg():
    model = make_model("fox").fit(make_table([STYRENE], [ACRYLONITRILE]), [370, 380])
    assert model.predict(make_table([SILOXANE])) == pytest.approx([375])


@pytest.mark.parametrize("name", ["fox", "gordon-taylor"])
def test_saved_predictor_gives_same_table(name, tmp_path):
    table = load_dataset("tg-vinyl")[:60]
    predictor = Predictor(make_model(name), folds=2).fit(table, table["tg_k"])
    save_model(predictor, tmp_path / "tg.model")
    loaded = load_model(tmp_path / "tg.model")
    pd.testing.assert_frame_equal(loaded.predict_table(table), predictor.predict_table(table))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"unit": "K"}, "above absolute zero"),
        ({"unit": "R"}, "unit must be one of"),
        ({"extra": ["mn"]}, "only the composition"),
    ],
)
def test_invalid_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        make_model("fox", **settings).fit(SERIES, FOX_KELVIN - 273.15)
