import pytest
from rdkit import Chem

from copolylib.errors import InputError
from copolylib.polymers.repeat_units import (
    MAX_ATOMS,
    cap_ends,
    compute_molar_mass,
    join_units,
    validate_unit,
)

PHB, PHV = "*OC(C)CC(*)=O", "*OC(CC)CC(*)=O"
STYRENE, MMA = "*CC(*)c1ccccc1", "*CC(*)(C)C(=O)OC"
THIOPHENE = "*c1ccc(*)s1"


@pytest.mark.parametrize(
    "text",
    [PHB, "[*]OC(C)CC([*])=O", "[*:1]OC(C)CC([*:2])=O", "[1*]OC(C)CC([2*])=O", f" {PHB}\t"],
)
def test_attachment_point_notations_are_equivalent(text):
    assert validate_unit(text) == PHB


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("C=Cc1ccccc1", "monomer, not a repeat unit. Did you mean *CC(*)c1ccccc1?"),
        ("*CC(=*)C", "single bond"),
        ("C*CC*", "single bond"),
        ("*CCC", "has 1 *"),
        ("*C(*)C(*)*", "has 4 *"),
        ("{[][$]CC(C)[$][]}", "BigSMILES"),
        ("{[][$]CC(C)[$][]}", "*CC(*)c1ccccc1"),
        ("*CC(*)c1cccc1", "isn't valid SMILES"),
        ("PS", "has no *"),
        ("**", "no atom"),
        ("**.[K+]", "no atom"),
        ("[*H]CCO*", "has a * with"),
        ("*CC[*-]", "has a * with"),
        ("[#0]CC*", "has a * with"),
        ("C=CC#N.C=CCl", "2 monomers"),
        ("*C.C*", "separate fragments"),
        ("*CC*.O", "separate molecule"),
        ("*CC* polyethylene", "space"),
        (f"*{'C' * (MAX_ATOMS + 1)}*", f"limit is {MAX_ATOMS}"),
        (f"*{'C' * 1_000_000}*", "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_unit_is_rejected_with_cause(text, cause):
    with pytest.raises(InputError) as error:
        validate_unit(text)
    assert cause in str(error.value)
    assert len(str(error.value)) < 300


@pytest.mark.parametrize(
    ("monomer", "unit"),
    [
        ("C=C(C)C(=O)OC", MMA),
        ("O=C1CCCCCO1", "*OCCCCCC(*)=O"),
        ("O=C1OC(=O)C(C)=C1", "*C1C(=O)OC(=O)C1(*)C"),
        ("O=C1C=CC(=O)N1c1ccccc1", "*C1C(=O)N(c2ccccc2)C(=O)C1*"),
        ("C=CN1CCCC1=O", "*CC(*)N1CCCC1=O"),
        ("[K+].C=CS(=O)(=O)[O-]", "*CC(*)S(=O)(=O)[O-].[K+]"),
        ("CC1CO1", "*OC(C)C*"),
    ],
)
def test_monomer_error_suggests_repeat_unit(monomer, unit):
    with pytest.raises(InputError) as error:
        validate_unit(monomer)
    suggested = str(error.value).split("Did you mean ")[1].removesuffix("?")
    assert Chem.CanonSmiles(suggested) == Chem.CanonSmiles(unit)


@pytest.mark.parametrize(
    "monomer",
    ["C=CC(C)=C", "C=CC(=O)OCC1CO1", "C1=CCCC1", "C=Cc1ccc(C=C)cc1", "O=C1CNC(=O)O1", "C=CCl.O"],
)
def test_ambiguous_monomer_has_no_suggestion(monomer):
    with pytest.raises(InputError) as error:
        validate_unit(monomer)
    assert "Did you mean" not in str(error.value)


def test_molar_mass_matches_atomic_weights():
    assert compute_molar_mass(STYRENE) == pytest.approx(8 * 12.011 + 8 * 1.008, abs=0.01)
    assert compute_molar_mass("*CC(*)C(=O)[O-].[Na+]") == pytest.approx(94.04, abs=0.01)


def test_units_join_head_to_tail():
    joined = join_units([PHB, PHV])
    assert Chem.CanonSmiles(joined) == Chem.CanonSmiles("*OC(C)CC(=O)OC(CC)CC(*)=O")
    assert cap_ends(join_units([THIOPHENE] * 2)) == Chem.CanonSmiles("c1ccsc1-c1cccs1")
