"""The settings of pha-dnn that follow Jiang's paper, against raw RDKit and stock Keras."""

import keras
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from copolylib import InputError, load_model, make_model, save_model
from copolylib.models import MonomerBits

TABLE = pd.DataFrame(
    {
        "smiles_a": "*OC(C)CC(*)=O",
        "smiles_b": "*OCCCC(*)=O",
        "fraction_a": [0.2, 0.5, 0.9],
        "fraction_b": [0.8, 0.5, 0.1],
        "mw_kg_per_mol": [100.0, 200.0, 500.0],
        "pdi": 2.0,
    }
)
TG = np.array([230.0, 250.0, 270.0])
ACIDS = [Chem.MolFromSmiles(smiles) for smiles in ("CC(O)CC(=O)O", "OCCCC(=O)O")]
SMALL = {"epochs": 2, "bits": 32, "widths": (8,), "canonical": False}


@pytest.mark.parametrize("fingerprint", ["topological", "morgan"])
def test_bits_are_those_of_the_hydroxy_acids(fingerprint):
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=3, fpSize=128)
    expected = {
        "topological": [Chem.RDKFingerprint(acid, fpSize=128) for acid in ACIDS],
        "morgan": [morgan.GetFingerprint(acid) for acid in ACIDS],
    }
    featurizer = MonomerBits(fingerprint=fingerprint, hydrolyze=True, canonical=False)
    bits = featurizer.fit_transform(TABLE)[0, :-1]
    np.testing.assert_array_equal(bits, np.ravel(expected[fingerprint]))


def test_schedule_without_warmup_is_keras_cosine_decay():
    schedule = make_model("pha-dnn", warmup=False)._make_schedule(100, 1)
    steps = np.array([0, 10, 250, 499])
    rates = schedule.compute_rates(steps / 500, fan_ins=np.array([259, 4096]))
    expected = keras.optimizers.schedules.CosineDecay(0.001, 500)(steps)
    np.testing.assert_allclose(rates, np.column_stack([expected, expected]), atol=1e-9)


def test_minmax_inputs_are_scaled_on_training_rows_and_survive_saving(tmp_path):
    settings = {"fingerprint": "topological", "hydrolyze": True, "warmup": False}
    model = make_model("pha-dnn", minmax_inputs=True, **settings, **SMALL).fit(TABLE, TG)
    _, arrays = model.to_keras(TABLE.assign(mw_kg_per_mol=[100, 300, 900]))
    # A constant column, here pdi, maps to 0.
    expected = [[0.2, 0, 0], [0.5, 0.5, 0], [0.9, 2, 0]]
    np.testing.assert_allclose(arrays["vector"][:, -3:], expected, atol=1e-6)

    save_model(model, tmp_path / "dnn.copolylib")
    loaded = load_model(tmp_path / "dnn.copolylib")
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict(TABLE), model.predict(TABLE))


@pytest.mark.parametrize("name", ["fingerprint", "hydrolyze", "minmax_inputs", "warmup"])
def test_invalid_setting_is_refused(name):
    with pytest.raises(InputError, match=f"{name} must be"):
        make_model("pha-dnn", **SMALL, **{name: "maccs"}).fit(TABLE, TG)
