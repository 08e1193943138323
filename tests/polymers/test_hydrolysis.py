"""The molecules that stand for repeat units, against SMILES written by hand."""

import pytest
from rdkit import Chem

from copolylib import InputError
from copolylib.polymers import hydrolyze_unit


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        # Poly(3-hydroxybutyrate), cut at each of its four backbone bonds.
        ("*OC(C)CC(*)=O", "CC(O)CC(=O)O"),
        ("*C(C)CC(=O)O*", "CC(O)CC(=O)O"),
        ("*CC(=O)OC(*)C", "CC(O)CC(=O)O"),
        ("*C(=O)OC(C)C*", "CC(O)CC(=O)O"),
        ("[1*]NCCCCCC([2*])=O", "NCCCCCC(=O)O"),
        ("[*:1]CCC(=O)NCCC[*:2]", "NCCCCCC(=O)O"),
        # An ester in a side chain is no chain bond.
        ("*CC(*)C(=O)OC", "CCC(=O)OC"),
        ("*C/C=C\\C*", "C/C=C\\C"),
        ("*[C@H](C)C*", "CCC"),
    ],
)
def test_unit_gives_expected_molecule(unit, expected):
    assert hydrolyze_unit(unit) == Chem.CanonSmiles(expected)


@pytest.mark.parametrize("unit", ["*O[C@H](C)CC(=O)*", "*C(=O)O[C@H](C)C*", "*CC(=O)O[C@H](C)*"])
def test_stereocenter_survives_any_cut(unit):
    assert hydrolyze_unit(unit) == Chem.CanonSmiles("O[C@H](C)CC(=O)O")


def test_invalid_smiles_is_refused():
    with pytest.raises(InputError, match="isn't a valid SMILES"):
        hydrolyze_unit("*C(*")
