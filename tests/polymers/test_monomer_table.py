"""The shipped monomers against independent sources, and the resolution of names and SMILES."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from chemicals import search_chemical
from chemicals.elements import simple_formula_parser
from rdkit import Chem

from copolylib.errors import InputError
from copolylib.files import SHIPPED_DATA
from copolylib.polymers import (
    canonicalize_homopolymer,
    count_stereo_features,
    get_unit_name,
    load_monomer_table,
    parse_polymer,
    resolve_unit,
)

S, AN, BA, MMA = "*CC(*)c1ccccc1", "*CC(*)C#N", "*CC(*)C(=O)OCCCC", "*CC(*)(C)C(=O)OC"
SHIPPED = pd.read_csv(SHIPPED_DATA / "monomers.csv", keep_default_na=False).set_index("name")
# The monomers that `chemicals` lacks, as the name parser OPSIN 2.10.0 drew them from parsed_name.
OPSIN = pd.read_csv(Path(__file__).with_name("opsin_monomers.csv")).set_index("name")
WATER = Counter({"H": 2, "O": 1})


def count_elements(smiles):
    atoms = Chem.AddHs(Chem.MolFromSmiles(smiles)).GetAtoms()
    return Counter(atom.GetSymbol() for atom in atoms if atom.GetAtomicNum())


def find_formulas(name):
    formulas = []
    for alias in filter(None, [name, *SHIPPED.loc[name, "synonyms"].split(";")]):
        try:
            formulas.append(Counter(simple_formula_parser(search_chemical(alias).formula)))
        except ValueError:
            continue
    return formulas


def test_formula_matches_chemicals_package():
    mismatches = []
    for name, unit in SHIPPED["repeat_unit"].drop(OPSIN.index).items():
        elements = count_elements(unit)
        # A hydroxy acid loses water as it polymerizes.
        if unit.startswith("*O") and "acid" in name + SHIPPED.loc[name, "synonyms"]:
            elements += WATER
        if elements not in find_formulas(name):
            mismatches.append(name)
    assert mismatches == []


@pytest.mark.parametrize("name", OPSIN.index)
def test_structure_matches_opsin(name):
    unit = resolve_unit(OPSIN.loc[name, "smiles"])
    assert canonicalize_homopolymer(unit) == canonicalize_homopolymer(resolve_unit(name))


def test_abbreviations_match_penzel_table():
    table = pd.read_csv(SHIPPED_DATA / "penzel_1997_tg.csv")
    monomers = load_monomer_table()
    for name, unit in table[["name_a", "smiles_a"]].drop_duplicates().to_numpy():
        assert unit in [monomer.unit for monomer in monomers.find_monomers(name)]


@pytest.mark.parametrize(
    ("name", "feature"),
    [
        ("L-lactic acid", "S center"),
        ("D-lactic acid", "R center"),
        ("cis-1,4-isoprene", "cis"),
        ("trans-1,4-isoprene", "trans"),
        ("cis-1,4-butadiene", "cis"),
    ],
)
def test_stereochemistry_matches_name(name, feature):
    assert feature in str(count_stereo_features(resolve_unit(name)))


def test_every_name_resolves_to_its_own_valid_unit():
    for name, unit in SHIPPED["repeat_unit"].items():
        assert resolve_unit(name) == resolve_unit(unit) == unit


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Styrene", S),
        ("poly(styrene)", S),
        ("butyl acrylate", BA),
        ("n-BA", BA),
        ("methylmethacrylate", MMA),
        ("PDMAEMA", "*CC(*)(C)C(=O)OCCN(C)C"),
        ("MAN", "*CC(*)(C)C#N"),
        ("MAn", "*C1C(=O)OC(=O)C1*"),
        ("ε-caprolactone", "*OCCCCCC(*)=O"),
        ("COC(=O)C(C)=C", MMA),
        ("CC(O)CC(=O)O", "*OC(C)CC(*)=O"),
        ("Brc1ccc(Br)s1", "*c1ccc(*)s1"),
        ("C=CC(=O)OCCC=CCC", "*CC(*)C(=O)OCCC=CCC"),
        ("*=CC1CCC(C=*)C1", "*C=CC1CCC(*)C1"),
    ],
)
def test_resolve_unit(text, unit):
    assert canonicalize_homopolymer(resolve_unit(text)) == canonicalize_homopolymer(unit)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("AA", "acrylic acid .* or acrylamide"),
        ("butadiene", "cis-1,4-butadiene .* or 1,2-butadiene"),
        ("C=CC(=O)OCC1CO1", "more than one way: .* or "),
        ("C=Cc1ccc(C=C)cc1", "cross-link"),
        ("styrine", "did you mean styrene"),
        ("PVA", "vinyl acetate .* or vinyl alcohol"),
        ("styrene (MMA)", "isn't a known monomer"),
        ("PEA", "isn't a known monomer"),
        ("E/MA", "isn't a known monomer"),
        ("*=c1ccc(=*)s1", "single bond"),
    ],
)
def test_unclear_monomer_is_refused_by_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        resolve_unit(text)


def test_get_unit_name():
    assert get_unit_name("*C(C(=O)OC)(C)C*") == "methyl methacrylate"
    assert get_unit_name(MMA, abbreviate=True) == "MMA"
    assert get_unit_name("*CC(*)C(=O)OC", abbreviate=True) == "methyl acrylate"
    assert get_unit_name("*CCS*") == "*CCS*"


def test_added_names_take_precedence_and_leave_shipped_table_unchanged():
    assert resolve_unit("MA", load_monomer_table().add_names({"MA": S})) == S
    with pytest.raises(InputError, match="ambiguous"):
        resolve_unit("MA")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,price\nQX7,3", "isn't a monomer table"),
        (f"QX7,{S}\nQX8,{AN}", "needs a header row"),
        (f"name,unit\nQX7,{S}\nQX8,*CC", r"(?s)monomers\.csv.*row 3: unit: '\*CC' has 1 \*"),
    ],
)
def test_invalid_monomer_table_is_rejected(tmp_path, text, cause):
    (tmp_path / "monomers.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_monomer_table(tmp_path / "monomers.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("styrene", [S, 1, "random"]),
        ("styrene/MMA 30:70", [S, MMA, 0.3, 0.7, "random"]),
        ("S/AN 75/25 wt% gradient", [S, AN, 0.6045, 0.3955, "gradient"]),
        ("poly(styrene-b-n-butyl acrylate) 1:3", [S, BA, 0.25, 0.75, "block"]),
        ("S/AN alternating", [S, AN, 0.5, 0.5, "alternating"]),
        ("20% S, 30% AN, 50% BA", [S, AN, BA, 0.2, 0.3, 0.5, "random"]),
        (r"*C/C=C\C*/C=CC#N 1:1", [r"*C/C=C\C*", AN, 0.5, 0.5, "random"]),
    ],
)
def test_parse_polymer(text, expected):
    assert parse_polymer(text).round(4).to_numpy().tolist() == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("S/MMA", "no composition"),
        ("PEG2000-b-PCL5000", "no composition"),
        ("S/MMA 1:2:3", "3 amounts for 2"),
        ("S/MMA 30:60 wt%", "sums to 90"),
        ("S/MMA 0:0", "no amount above zero"),
        ("S/QX7 1:1", "'QX7' isn't a known"),
        ("S/MA 1:1", "'MA' is ambiguous"),
        ("PS-g-PMMA 1:1", "isn't a known"),
        ("PS-b-PMMA 1:1 random", "isn't a polymer such as"),
    ],
)
def test_invalid_polymer_is_refused_by_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_polymer(text)
