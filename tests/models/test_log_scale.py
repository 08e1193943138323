import numpy as np
import pytest
from polymer_tables import SILOXANE, make_acrylic_table, make_table

from copolylib import Predictor, load_dataset, make_model
from copolylib.errors import InputError
from copolylib.models.log_scale import needs_log_scale

LINEAR = np.linspace(200, 400, 40)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.geomspace(1e-9, 1e-3, 40), True),
        (np.geomspace(2e3, 9e5, 12), True),
        (LINEAR, False),
        (np.r_[LINEAR, 3e7], False),
        (np.r_[LINEAR, 0.003], False),
        (np.linspace(0.01, 100, 500), False),
        (np.r_[0, np.geomspace(1e-9, 1e-3, 40)], False),
    ],
    ids=["conductivity", "molar mass", "linear", "high typo", "low typo", "near zero", "zero"],
)
def test_log_scale_needs_positive_values_spread_over_decades(values, expected):
    assert needs_log_scale(values) is expected


@pytest.mark.parametrize(
    ("name", "target"),
    [("mri", "snr"), ("polyolefin-nir", "branches_per_1000c"), ("polyolefin-nir", "mw_kg_per_mol")],
)
def test_published_targets_stay_linear(published, name, target):
    assert not needs_log_scale(published(name)[target].dropna().to_numpy())


def test_log_scale_predictions_and_intervals_are_positive():
    frame = make_acrylic_table()
    sigma = (10 ** (frame["y"] / 15 - 7)).rename("sigma")
    predictor = Predictor(make_model("ridge")).fit(frame, sigma)
    assert predictor.is_log_scale_
    assert np.abs(np.log10(predictor.predict(frame) / sigma)).max() < 0.5
    assert predictor.held_out_["measured"].tolist() == sigma.tolist()
    assert (predictor.held_out_["low"] > 0).all()
    assert predictor.predict_table(make_table([SILOXANE]))["sigma_low"].item() > 0
    assert not Predictor(make_model("mean"), log_scale=False).fit(frame, sigma).is_log_scale_


def test_log_scale_applies_to_spectra():
    frame = load_dataset("cellulose-acetate", "practice").iloc[::5, 1::4]
    y = 1000 ** frame["ds"]
    predictor = Predictor(make_model("pls"), "y").fit(frame, y)
    assert predictor.is_log_scale_
    assert (predictor.predict_table(frame)["y_low"] > 0).all()


def test_forced_log_scale_rejects_nonpositive_target():
    frame = make_acrylic_table(4)
    with pytest.raises(InputError, match="needs a positive target; got -1"):
        Predictor(make_model("mean"), log_scale=True).fit(frame, np.arange(len(frame)) - 1)
