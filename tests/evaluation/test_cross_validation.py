import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor

from copolylib import make_model
from copolylib.evaluation import fit_and_predict, make_fold_splits


def test_models_are_fitted_on_training_rows_only():
    frame = pd.DataFrame({"x": range(4), "y": [1.0, 3.0, 100.0, 200.0]})
    splits = make_fold_splits(frame, 2, 0, groups=[0, 0, 1, 1])
    predictions = fit_and_predict({"mean": DummyRegressor()}, frame, "y", splits)
    assert predictions.sort_values("row")["predicted"].tolist() == [150, 150, 2, 2]


def test_splits_share_percent_scale_of_whole_table(monkeypatch, tmp_path):
    monkeypatch.setenv("COPOLYLIB_CACHE", str(tmp_path))
    percentages = np.array([0.5, 0.7, 0.9, 2, 3, 5, 8])
    units = {"smiles_a": "*CC*", "smiles_b": "*CC(*)CCCC", "y": 2 * percentages}
    models, splits = {"ridge": make_model("ridge")}, [(np.arange(3), np.arange(3, 7))]

    def predict_test_rows(fractions):
        frame = pd.DataFrame(units | {"fraction_b": fractions})
        return fit_and_predict(models, frame, "y", splits)["predicted"]

    # The same training cells, but as fractions: their fit must not be reused.
    predict_test_rows([0.5, 0.7, 0.9, 0.1, 0.2, 0.3, 0.4])
    np.testing.assert_allclose(
        predict_test_rows(percentages), predict_test_rows(percentages / 100), rtol=1e-4
    )
