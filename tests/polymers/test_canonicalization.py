import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from copolylib.polymers.canonicalization import canonicalize_homopolymer, canonicalize_units
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.repeat_units import (
    compute_molar_mass,
)

PHB, PHV = "*OC(C)CC(*)=O", "*OC(CC)CC(*)=O"
STYRENE, MMA = "*CC(*)c1ccccc1", "*CC(*)(C)C(=O)OC"
THIOPHENE, BITHIOPHENE, BENZENE = "*c1ccc(*)s1", "*c1ccc(s1)-c1ccc(*)s1", "*c1ccc(*)cc1"
# Backbone fragments, which concatenate to the SMILES of a chain.
FRAGMENTS = [
    "C",
    "C(C)",
    "O",
    "C(=O)",
    "N",
    "c1ccc(cc1)",
    "C(F)(F)",
    "[Si](C)(C)",
    "C=C",
    "c1sc(cc1)",
]
backbones = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=6)


def build_unit(fragments):
    return f"*{''.join(fragments)}*"


def is_same_polymer(first, second):
    ids = Copolymers.from_frame(pd.DataFrame([first, second])).get_polymer_ids()
    return ids[0] == ids[1]


def make_row(a, b, fraction=0.3, architecture="random"):
    return {"smiles_a": a, "smiles_b": b, "fraction_a": fraction, "architecture": architecture}


@pytest.mark.parametrize(
    "spellings",
    [
        [PHB, "*CC(=O)OC(*)C", "*OC(C)CC(=O)OC(C)CC(*)=O", "O=C(*)CC(C)O*"],
        ["*C*", "*CC*", "*CCCCC*"],
        [THIOPHENE, BITHIOPHENE],
        ["*C/C=C\\C*", "*CC/C=C\\*"],
        ["*CC(*)C(=O)[O-].[Na+]", "[Na+].[O-]C(=O)C(*)C*"],
        ["*O[C@H](C)CC(*)=O", "*CC(=O)O[C@H](C)*", "*C(=O)C[C@@H](C)O*"],
        [STYRENE, "*CC(*)C1=CC=CC=C1", "*C([H])([H])C(*)c1ccccc1"],
    ],
)
def test_homopolymer_spellings_are_equal(spellings):
    assert len(set(map(canonicalize_homopolymer, spellings))) == 1


def test_isomers_remain_distinct():
    isomers = ["*C/C=C\\C*", "*C/C=C/C*", "*CC(*)C=C", "*c1cccc(*)c1", BENZENE, "*OCCCC(*)=O", PHB]
    assert len(set(map(canonicalize_homopolymer, isomers))) == len(isomers)


@given(backbones, st.integers(0, 5), st.integers(1, 3), st.integers(0, 1000))
def test_homopolymer_is_invariant_to_cut_length_and_atom_order(fragments, cut, times, seed):
    other = Chem.MolFromSmiles(build_unit((fragments[cut:] + fragments[:cut]) * times))
    (rewritten,) = Chem.MolToRandomSmilesVect(other, 1, randomSeed=seed + 1)
    assert canonicalize_homopolymer(rewritten) == canonicalize_homopolymer(build_unit(fragments))


@given(backbones, backbones, st.integers(0, 1000))
def test_copolymer_is_invariant_to_unit_and_atom_order(first, second, seed):
    a, b = build_unit(first), build_unit(second)
    (rewritten,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(a), 1, randomSeed=seed + 1)
    assert is_same_polymer(make_row(a, b, 0.3), make_row(b, rewritten, 0.7))


@given(backbones, backbones)
def test_canonicalization_preserves_molar_masses(first, second):
    units = build_unit(first), build_unit(second)
    if canonicalize_homopolymer(units[0]) != canonicalize_homopolymer(units[1]):
        assert list(map(compute_molar_mass, canonicalize_units(units))) == pytest.approx(
            list(map(compute_molar_mass, units))
        )


def test_copolymers_are_equal_only_if_chains_are():
    assert not is_same_polymer(make_row(THIOPHENE, BENZENE), make_row(BITHIOPHENE, BENZENE))
    # Moving the cut in both units gives the same chain; moving it in one makes a ketone.
    assert is_same_polymer(make_row(PHB, PHV), make_row("*C(C)CC(=O)O*", "*C(CC)CC(=O)O*"))
    assert not is_same_polymer(make_row(PHB, STYRENE), make_row("*CC(=O)OC(*)C", STYRENE))


def test_absent_and_repeated_units_are_ignored():
    alone = {"smiles_a": PHB}
    assert is_same_polymer(alone, make_row(PHB, STYRENE, 1.0))
    assert is_same_polymer(alone, make_row(STYRENE, PHB, 0.0, "block"))
    assert is_same_polymer(alone, make_row(PHB, PHB, 0.4))
    assert not is_same_polymer(alone, make_row(PHB, STYRENE, 0.99))


def test_reversed_chain_is_equal():
    assert is_same_polymer(
        make_row(STYRENE, MMA, 0.3, "block"), make_row(MMA, STYRENE, 0.7, "block")
    )
    assert not is_same_polymer(make_row(STYRENE, MMA, 0.3, "block"), make_row(STYRENE, MMA, 0.3))
    units = {"smiles_a": STYRENE, "smiles_b": MMA}
    assert is_same_polymer(units | {"sequence": "AABAB"}, units | {"sequence": "babaa"})
    assert not is_same_polymer(units | {"sequence": "AABAB"}, units | {"sequence": "AAABB"})


def test_atom_map_numbers_are_ignored():
    mapped = "[*:1][O:2][CH:3]([CH3:4])[CH2:5][C:6]([*:7])=[O:8]"
    assert is_same_polymer({"smiles_a": mapped}, {"smiles_a": PHB})
    assert is_same_polymer(make_row(mapped, PHV), make_row(PHB, PHV))
