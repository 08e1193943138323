"""Several targets in one model."""

import numpy as np
import pandas as pd
import pytest
from polymer_tables import make_acrylic_table

from copolylib import MultiTargetPredictor, Predictor, load_model, make_model, save_model
from copolylib.errors import InputError


@pytest.fixture(scope="module")
def frame():
    frame = make_acrylic_table(4)
    return frame.assign(z=(-2 * frame["y"]).mask(frame.index % 3 == 0)).set_axis([7] * len(frame))


def test_each_target_equals_its_own_predictor_after_loading(frame, tmp_path):
    template = Predictor(make_model("ridge"), folds=2)
    save_model(MultiTargetPredictor(template).fit(frame, frame[["y", "z"]]), tmp_path / "a.model")
    model = load_model(tmp_path / "a.model")
    table = model.predict_table(frame)
    for index, target in enumerate("yz"):
        rows = frame[frame[target].notna()]
        expected = template.fit(rows, rows[target]).predict_table(frame)
        expected = expected.rename(columns={"in_domain": f"{target}_in_domain"}).iloc[:, :4]
        pd.testing.assert_frame_equal(table[list(expected)], expected)
        np.testing.assert_allclose(model.predict(frame)[:, index], expected.iloc[:, 0])
    assert (table["in_domain"] == table["y_in_domain"] & table["z_in_domain"]).all()
    assert table["novelty"].iloc[5:7].tolist() == ["none", "y: none; z: new composition"]


@pytest.mark.parametrize(
    ("values", "message"), [(np.nan, "z is empty in every row"), ("<5", "isn't a single number")]
)
def test_unusable_target_is_refused(frame, values, message):
    model = MultiTargetPredictor(Predictor(make_model("mean")))
    with pytest.raises(InputError, match=message):
        model.fit(frame, frame[["y"]].assign(z=values))
