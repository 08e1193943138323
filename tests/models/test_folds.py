import numpy as np
from polymer_tables import make_acrylic_table

from copolylib.models.folds import find_new_monomers, make_monomer_splits, make_pair_splits
from copolylib.models.monomer_similarity import build_composition_matrix
from copolylib.polymers import Copolymers

TABLE = make_acrylic_table()
UNITS = [frozenset(row.dropna()) for _, row in TABLE[["smiles_a", "smiles_b"]].iterrows()]


def build_composition():
    return build_composition_matrix(Copolymers.from_frame(TABLE), {})


def test_pair_splits_hold_out_combinations_of_known_monomers():
    splits = make_pair_splits(build_composition(), 5, seed=1)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(TABLE)))
    for train, test in splits:
        combinations = {UNITS[row] for row in train}
        assert not combinations & {UNITS[row] for row in test}
        assert all(UNITS[row] <= frozenset().union(*combinations) for row in test)


def test_monomer_splits_hold_out_each_monomer_entirely():
    composition, held_out = build_composition(), []
    for split in make_monomer_splits(composition, 5, seed=1):
        known = frozenset().union(*(UNITS[row] for row in split.train))
        assert all(UNITS[row] - known for row in split.test)
        held_out += set(find_new_monomers(composition, split))
    assert sorted(held_out) == list(range(8))
