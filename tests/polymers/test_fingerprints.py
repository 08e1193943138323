import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from copolylib import make_model
from copolylib.errors import InputError
from copolylib.polymers.fingerprints import (
    compute_bit_fingerprints,
    compute_count_fingerprints,
    select_substructures,
)

UNITS = ["*CC(*)c1ccccc1", "*OC(CCCCC)CC(*)=O", "*CC(*)C(=O)OCC(F)(F)F", "*O[Si](*)(C)C"]


def count_with_rdkit(unit, radius=3):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=radius)
    return generator.GetSparseCountFingerprint(Chem.MolFromSmiles(unit)).GetNonzeroElements()


@pytest.mark.parametrize("radius", [1, 3])
def test_counts_match_rdkit(radius):
    columns = select_substructures(UNITS, np.ones(4, int), radius, None)
    for unit, row in zip(UNITS, compute_count_fingerprints(UNITS, columns, radius), strict=True):
        actual = {key: count for key, count in zip(columns.tolist(), row, strict=True) if count}
        assert actual == count_with_rdkit(unit, radius)


def test_polyethylene_counts():
    # Two * and two CH₂ at radius 0, the same at radius 1, and the whole unit once.
    columns = select_substructures(["*CC*"], np.ones(1, int), 3, None)
    assert sorted(compute_count_fingerprints(["*CC*"], columns)[0]) == [1, 2, 2, 2, 2]


def test_substructures_are_ranked_by_row_count():
    styrene = count_with_rdkit(UNITS[0])
    kept = select_substructures(UNITS, np.array([10, 1, 1, 1]), 3, len(styrene))
    assert set(kept.tolist()) == set(styrene)


def test_skip_copies_drops_duplicate_columns_first():
    rows = np.array([10, 1, 1, 1])

    def count_distinct_columns(skip_copies):
        kept = select_substructures(UNITS, rows, 3, 12, skip_copies)
        return np.unique(compute_count_fingerprints(UNITS, kept), axis=1).shape[1]

    assert (
        count_distinct_columns(skip_copies=False) < count_distinct_columns(skip_copies=True) == 12
    )


def test_vocabulary_uses_only_training_rows():
    table = pd.DataFrame({"smiles_a": UNITS})
    model = make_model("ridge").set_params(canonical=False).fit(table[:2], [1.0, 2.0])
    model.predict(table)
    assert set(model.vocabulary_.tolist()) == {
        *count_with_rdkit(UNITS[0]),
        *count_with_rdkit(UNITS[1]),
    }


def test_bits_equal_folded_counts():
    for unit, bits in zip(UNITS, compute_bit_fingerprints(UNITS, 128, 2), strict=True):
        assert set(np.flatnonzero(bits)) == {key % 128 for key in count_with_rdkit(unit, 2)}


def test_invalid_smiles_is_named_in_error():
    with pytest.raises(InputError, match="c1cccc"):
        compute_count_fingerprints(["c1cccc"], np.array([1]))


def test_numpy_integers_are_accepted():
    radius, length = np.int64(4), np.int16(64)
    vocabulary = select_substructures(UNITS, np.ones(4, int), radius, np.int64(5))
    assert compute_count_fingerprints(UNITS, vocabulary, radius).shape == (4, 5)
    assert compute_bit_fingerprints(UNITS, length, radius).shape == (4, 64)
