"""Extra columns with gaps and categories."""

import numpy as np
import pandas as pd
import pytest
from polymer_tables import MMA, STYRENE, make_table

from copolylib import Predictor, make_model
from copolylib.errors import InputError
from copolylib.models import deserialize_model, serialize_model
from copolylib.models.extra_columns import MAX_CATEGORY_COUNT, ExtraEncoder

TRAINING = pd.DataFrame(
    {
        "mn": ["10", "n/a", "20", "90", None],
        "solvent": ["DMF", "dmf ", "none", "Toluene", None],
        "is_annealed": [True, True, False, True, True],
    }
)


def test_encoder_matches_values_computed_by_hand():
    encoder = ExtraEncoder.from_training_rows(TRAINING, list(TRAINING))
    assert encoder.get_feature_names() == [
        "mn", "solvent=dmf", "solvent=none", "solvent=toluene", "is_annealed=false",
    ]  # fmt: skip
    rows = pd.DataFrame(
        {
            "mn": [5.0, np.nan, 7.0],
            "solvent": ["TOLUENE", "n/a", "water"],
            "is_annealed": ["FALSE", "True", ""],
        }
    )
    expected = [[5, 0, 0, 1, 1], [20, 0.5, 0.25, 0.25, 0], [7, 0.5, 0.25, 0.25, 0.2]]
    np.testing.assert_allclose(encoder.encode_rows(rows), expected)
    assert encoder.encode_domain_rows(rows)[:, 5:].tolist() == [[0, 0], [0, 0], [1, 0]]


def test_complete_numeric_columns_are_unchanged():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 2)), columns=["a", "b"])
    assert (ExtraEncoder.from_training_rows(frame, ["a", "b"]).encode_rows(frame) == frame).all(
        axis=None
    )
    assert ExtraEncoder.from_training_rows(frame, ()).encode_rows(frame).shape == (6, 0)


def test_column_without_training_values_has_no_effect():
    encoder = ExtraEncoder.from_training_rows(pd.DataFrame({"mn": [np.nan, np.nan]}), "mn")
    assert encoder.encode_rows(pd.DataFrame({"mn": [3.0, 4.0]})).tolist() == [[0], [0]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["10", "20", "<5"], "row 2: x is '<5'"),
        (["1,250", "2,500", "3,750"], "ambiguous"),
        ([f"lot {index}" for index in range(MAX_CATEGORY_COUNT + 1)], "the limit is 50"),
    ],
)
def test_invalid_column_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        ExtraEncoder.from_training_rows(pd.DataFrame({"x": values}), "x")


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    frame = make_table(*([STYRENE, MMA, fraction] for fraction in rng.uniform(0.1, 0.9, 40)))
    frame = frame.assign(mn=rng.uniform(10, 30, 40), method=rng.choice(["FRP", "RAFT", "ATRP"], 40))
    frame["y"] = 10 * frame["fraction_a"] + frame["mn"] + 15 * frame["method"].eq("RAFT")
    frame.loc[::10, "mn"] = np.nan
    return frame


@pytest.mark.parametrize("name", ["auto", "ridge", "ffnn", "pha-dnn"])
def test_model_learns_from_categories_and_gaps_and_round_trips(samples, name):
    settings = {"pha-dnn": {"widths": (16, 16), "bits": 8, "epochs": 200, "learning_rate": 0.01}}
    model = make_model(name, extra=["mn", "method"], **settings.get(name, {}))
    model = deserialize_model(serialize_model(model.fit(samples, samples["y"])))
    rows = samples.iloc[[1, 1, 1]].assign(method=["FRP", "raft", "FRP"])
    frp, raft, imputed = model.predict(rows.assign(mn=[samples["mn"].median()] * 2 + [None]))
    assert raft - frp == pytest.approx(15, abs=5)
    assert imputed == pytest.approx(frp)


def test_gap_widens_interval_and_new_category_is_out_of_domain(samples):
    predictor = Predictor(make_model("ridge", extra=["mn", "method"])).fit(samples, samples["y"])
    rows = samples.iloc[[1, 1, 1]].assign(mn=[20, None, 20], method=["FRP", "FRP", "NMP"])
    table = predictor.predict_table(rows)
    complete, with_gap, _ = table["y_high"] - table["y_low"]
    assert with_gap > 1.5 * complete
    assert table["in_domain"].tolist() == [True, True, False]


def test_imputation_uses_training_rows_of_each_fold(samples):
    held_out = Predictor(make_model("ridge", extra=["mn"])).fit(samples, samples["y"]).held_out_
    is_test = (held_out["fold"] == held_out["fold"][0]).to_numpy()
    median = samples["mn"][~is_test].median()
    assert median != samples["mn"].median()
    filled = samples.fillna({"mn": median})
    model = make_model("ridge", extra=["mn"]).fit(filled[~is_test], filled["y"][~is_test])
    np.testing.assert_allclose(held_out["predicted"][is_test], model.predict(filled[is_test]))
