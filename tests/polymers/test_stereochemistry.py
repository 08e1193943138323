"""Stereoisomers stay distinct, and spellings of one stereoisomer stay equal."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from copolylib.polymers import (
    Copolymers,
    canonicalize_homopolymer,
    compute_bit_fingerprints,
    compute_count_fingerprints,
    count_stereo_features,
    count_substructures,
    join_units,
    select_substructures,
)

L_LACTIC, D_LACTIC = "*O[C@@H](C)C(*)=O", "*O[C@H](C)C(*)=O"
ISOTACTIC, SYNDIOTACTIC = "*C[C@H](Cl)C[C@H](Cl)*", "*C[C@H](Cl)C[C@@H](Cl)*"
CIS, TRANS = r"*C/C=C\C*", "*C/C=C/C*"
STEREOISOMERS = [
    [CIS, TRANS, "*CC=CC*"],
    [r"*/C=C\c1ccc(*)cc1", "*/C=C/c1ccc(*)cc1", "*C=Cc1ccc(*)cc1"],
    [L_LACTIC, D_LACTIC, "*OC(C)C(*)=O"],
    [ISOTACTIC, SYNDIOTACTIC, "*CC(Cl)CC(Cl)*"],
    ["*[C@H](C)[C@H](C)*", "*[C@H](C)[C@@H](C)*"],
    ["*O[C@H]1CC[C@H](*)CC1", "*O[C@H]1CC[C@@H](*)CC1"],
]
FRAGMENTS = ["C", "O", "C(=O)", "[C@H](C)", "[C@@H](C)", "[C@](C)(F)", "C(/C=C/C)", "c1ccc(cc1)"]
FRAGMENTS += ["C/C=C/C", r"C/C(C)=C\C", r"C/C=C/C=C\C", "[C@H]1CC[C@@H](CC1)", "[C@H]1CC[C@H](C1)"]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("*CC(*)c1ccccc1", {}),
        (L_LACTIC, {"S center": 1, "meso dyad": 1}),
        (D_LACTIC, {"R center": 1, "meso dyad": 1}),
        (join_units([L_LACTIC, D_LACTIC]), {"R center": 1, "S center": 1, "racemo dyad": 2}),
        (ISOTACTIC, {"meso dyad": 2}),
        (SYNDIOTACTIC, {"racemo dyad": 2}),
        ("*[C@H](C)*", {"meso dyad": 1}),
        (CIS, {"cis backbone double bond": 1}),
        (r"*CC/C=C\*", {"cis backbone double bond": 1}),
        # The chain is trans, although the chlorine makes the bond Z.
        ("*C/C(Cl)=C/C*", {"trans backbone double bond": 1}),
        ("*CC(*)/C=C/C", {"E double bond": 1}),
        ("C/C=C/[C@H](O)C", {"E double bond": 1, "R center": 1}),
    ],
)
def test_count_stereo_features(unit, expected):
    assert count_stereo_features(unit) == expected


@given(
    st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=4),
    st.integers(0, 3),
    st.integers(1, 2),
    st.integers(1, 1000),
)
def test_stereochemistry_is_invariant_to_cut_and_spelling(fragments, cut, copies, seed):
    unit = f"*{''.join(fragments)}*"
    rotated = "".join(fragments[cut:] + fragments[:cut])
    molecule = Chem.MolFromSmiles(f"[1*]{rotated * copies}[2*]")
    (rewritten,) = Chem.MolToRandomSmilesVect(molecule, 1, randomSeed=seed)
    assert canonicalize_homopolymer(rewritten) == canonicalize_homopolymer(unit)
    expected = {name: copies * count for name, count in count_stereo_features(unit).items()}
    assert count_stereo_features(rewritten) == expected
    assert bool(expected) == ("@" in unit or "/" in unit)


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        ([r"*/C=C\*"] * 3, r"*/C=C\C=C/C=C\*"),
        ([r"*/C=C\*", "*/C=C/*"], r"*/C=C\C=C\*"),
        ([r"*CC/C=C\*"] * 2, r"*CC/C=C\CC/C=C\*"),
    ],
)
def test_join_units_keeps_double_bond_geometry_at_links(units, expected):
    assert Chem.CanonSmiles(join_units(units)) == Chem.CanonSmiles(expected)


def test_stereo_copolymer_is_invariant_to_unit_order_and_cut():
    frame = pd.DataFrame(
        [
            [L_LACTIC, D_LACTIC, 0.9],
            ["*[C@H](C)C(=O)O*", "*[C@@H](C)C(=O)O*", 0.1],
            [L_LACTIC, D_LACTIC, 0.1],
            [L_LACTIC, L_LACTIC, 0.9],
        ],
        columns=["smiles_a", "smiles_b", "fraction_a"],
    )
    assert Copolymers.from_frame(frame).get_polymer_ids().tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize("isomers", STEREOISOMERS, ids=lambda isomers: isomers[0])
def test_fingerprints_distinguish_stereoisomers_unless_disabled(isomers):
    assert len(set(map(canonicalize_homopolymer, isomers))) == len(isomers)
    for stereo, expected in [(True, len(isomers)), (False, 1)]:
        vocabulary = select_substructures(
            isomers, np.ones(len(isomers), int), 3, None, stereo=stereo
        )
        counts = compute_count_fingerprints(isomers, vocabulary, stereo=stereo)
        bits = compute_bit_fingerprints(isomers, 128, 3, stereo=stereo)
        assert len(np.unique(counts, axis=0)) == len(np.unique(bits, axis=0)) == expected


def test_rare_stereoisomers_differ_in_small_vocabulary():
    units = ["*CC(*)c1ccccc1", "*CC(*)C(=O)OCCCC", CIS, TRANS]
    vocabulary = select_substructures(units, np.array([100, 100, 1, 1]), 3, 8, skip_copies=True)
    cis, trans = compute_count_fingerprints([CIS, TRANS], vocabulary)
    assert len(vocabulary) == 8
    assert (cis != trans).any()


@pytest.mark.parametrize("unit", [CIS, L_LACTIC, SYNDIOTACTIC])
def test_stereo_only_adds_to_rdkit_ids(unit):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=3)
    expected = generator.GetSparseCountFingerprint(Chem.MolFromSmiles(unit)).GetNonzeroElements()
    assert count_substructures(unit, stereo=False) == expected
    assert count_substructures(unit).items() > expected.items()


@pytest.mark.parametrize(
    ("fraction", "architecture", "expected_row"),
    [
        (0.5, "random", {"smiles_a": "*CC(Cl)*"}),
        (0.5, "alternating", {"smiles_a": SYNDIOTACTIC}),
        # 0.9² + 0.1² = 82% meso dyads, as in 64% isotactic and 36% atactic units.
        (0.9, "random", {"smiles_a": "*C[C@H](Cl)*", "smiles_b": "*CC(Cl)*", "fraction_a": 0.64}),
        (0.1, "random", {"smiles_a": "*C[C@H](Cl)*", "smiles_b": "*CC(Cl)*", "fraction_a": 0.64}),
    ],
)
def test_copolymer_of_mirror_image_vinyl_units_has_tacticity(fraction, architecture, expected_row):
    row = {"smiles_a": "*C[C@H](Cl)*", "smiles_b": "*C[C@@H](Cl)*", "fraction_a": fraction}
    frame = pd.DataFrame([row | {"architecture": architecture}, expected_row])
    assert Copolymers.from_frame(frame).get_polymer_ids().tolist() == [0, 0]


def test_copolymer_of_enantiomers_keeps_both_units():
    frame = pd.DataFrame({"smiles_a": [L_LACTIC], "smiles_b": D_LACTIC, "fraction_a": 0.5})
    features = map(count_stereo_features, Copolymers.from_frame(frame).units)
    assert {name for counts in features for name in counts} >= {"R center", "S center"}
