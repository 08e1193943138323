"""The featurizers, against RDKit and sums by hand."""

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

from copolylib import load_dataset
from copolylib.errors import InputError
from copolylib.models import ChainPattern, MonomerBits, WeightedFingerprint

ETHYLENE, STYRENE = "*CC*", "*CC(*)c1ccccc1"
TABLE = pd.DataFrame(
    {
        "smiles_a": [ETHYLENE, STYRENE],
        "smiles_b": [STYRENE, None],
        "fraction_a": [0.25, 1.0],
        "architecture": ["block", "homopolymer"],
        "mass": [10.0, 30.0],
    },
    index=[7, 9],
)
GENERATOR = rdFingerprintGenerator.GetMorganGenerator(radius=3, fpSize=64)


def test_weighted_fingerprint_is_sum_of_rdkit_counts():
    featurizer = WeightedFingerprint(canonical=False, extra=("mass",))
    features = featurizer.set_output(transform="pandas").fit_transform(TABLE)
    counts = pd.DataFrame(
        GENERATOR.GetSparseCountFingerprint(Chem.MolFromSmiles(unit)).GetNonzeroElements()
        for unit in (ETHYLENE, STYRENE)
    )
    expected = pd.DataFrame([[0.25, 0.75], [0, 1]], index=[7, 9]) @ counts.fillna(0)
    expected = expected.add_prefix("morgan_").assign(mass=[-1.0, 1.0])
    pd.testing.assert_frame_equal(features, expected, check_like=True, check_dtype=False)


def test_centering_uses_training_rows():
    featurizer = WeightedFingerprint(center=True).fit(TABLE[:1])
    first, second = featurizer.transform(TABLE)
    np.testing.assert_allclose(first, 0, atol=1e-6)
    assert np.abs(second).max() > 0.1


def test_chain_pattern_lists_monomer_indices():
    pattern = ChainPattern(chain_length=4, canonical=False).fit_transform(TABLE)
    assert pattern.tolist() == [[0, 1, 1, 1], [0, 0, 0, 0]]


def test_monomer_bits_are_rdkit_bits_and_fraction():
    features = MonomerBits(bits=64, canonical=False, extra=("mass",)).fit_transform(TABLE)
    ethylene, styrene = (
        GENERATOR.GetFingerprintAsNumPy(Chem.MolFromSmiles(unit)) for unit in (ETHYLENE, STYRENE)
    )
    expected = [[*ethylene, *styrene, 0.25, 10], [*styrene, *np.zeros(64), 1, 30]]
    np.testing.assert_array_equal(features, expected)


def test_monomer_bits_refuse_third_monomer():
    with pytest.raises(InputError, match="one or two monomers"):
        MonomerBits().fit_transform(load_dataset("mri", "practice"))


def test_featurizers_work_in_searched_pipeline():
    pha = load_dataset("pha", "practice")
    union = make_union(WeightedFingerprint(), ChainPattern(chain_length=10), MonomerBits(bits=8))
    grid = {"featureunion__weightedfingerprint__radius": np.arange(2)}
    search = GridSearchCV(make_pipeline(union, Ridge()), grid, cv=2, error_score="raise")
    pipeline = search.fit(pha, pha["tg_k"]).best_estimator_
    assert len(pipeline[:-1].get_feature_names_out()) == len(pipeline[-1].coef_)


@pytest.mark.parametrize(
    ("featurizer_class", "name", "value"),
    [
        (WeightedFingerprint, "max_features", -5),
        (WeightedFingerprint, "radius", 1.5),
        (WeightedFingerprint, "center", "no"),
        (WeightedFingerprint, "extra", 3),
        (ChainPattern, "chain_length", 0),
        (MonomerBits, "bits", True),
    ],
)
def test_invalid_setting_raises_input_error(featurizer_class, name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        featurizer_class(**{name: value}).fit(TABLE)
