"""Tables in the layouts of lab sheets and public data sets. All values are made up."""

import datetime

import pandas as pd
import pytest
from openpyxl import Workbook

from copolylib import read_copolymers
from copolylib.errors import InputError
from copolylib.polymers import (
    Copolymers,
    canonicalize_homopolymer,
    parse_model_inputs,
    parse_training_rows,
    parse_training_sets,
    read_input_table,
)
from copolylib.polymers.copolymers import encode_canonical_rows

S, AN, BA, MMA = "*CC(*)c1ccccc1", "*CC(*)C#N", "*CC(*)C(=O)OCCCC", "*CC(*)(C)C(=O)OC"
STYRENE, ACRYLONITRILE = "C=Cc1ccccc1", "C=CC#N"
# Styrene/acrylonitrile at 75/25 by mole and then pure styrene, unless a test says otherwise.
MOLAR_LAYOUTS = {
    "numbered": f"smiles1,smiles2,c1,c2,tg\n{S},{AN},75,25,1\n{S},,100,0,2",
    "zero-based": f"SMILES_0,SMILES_1,comp_0,comp_1,x1\n{S},{AN},75,25,.75\n{S},{AN},100,0,1",
    "mixed bases of numbering": f"SMILES_0,SMILES_1,f1,f2\n{S},{AN},.75,.25\n{S},,1,0",
    "columns out of order": f"fracB,monoB,fracA,monoA\n.25,{AN},.75,{S}\n,,1,{S}",
    "roles": f"hard_smiles,soft_smiles,soft_frac,hard_frac\n{S},{AN},.25,.75\n{S},,0,1",
    "comonomer": f"SMILES,Comonomer SMILES,Comonomer mol%\n{S},{AN},25\n{S},,",
    "comonomer names": "Monomer,Co-monomer,Co-monomer content (mol%)\nSt,AN,25\nSt,none,0",
    "monomer smiles": f"m1,m2,x1\n{STYRENE},{ACRYLONITRILE},0.75\n{STYRENE},,1",
    "names under standard headers": "smiles_a,smiles_b,fraction_a\nstyrene,AN,.75\nPS,,1",
    "names beside smiles": f"Name 1,Name 2,P1,P2,mol% 2\nS,AN,{S},{AN},25\nS,,{S},,0",
    "monomers beside units": (
        "Monomer 1 SMILES,Monomer 2 SMILES,Unit 1,Unit 2,F1\n"
        f"{STYRENE},{ACRYLONITRILE},{S},{AN},.75\n{STYRENE},,{S},,1"
    ),
    "placeholder at 0%": f"Mon. ratio,SMILES_1,SMILES_2\n75,{S},{AN}\n100,{S},C",
    "zero for no monomer": "M1,M2,M3,x1,x2,x3\nSt,AN,0,.75,.25,0\nSt,0,0,1,0,0",
    "ratio": "Monomer 1,Monomer 2,Feed ratio\nstyrene,AN,75:25\nStyrene,,100:0",
    "ratio in parts": "M1,M2,[M]:[I],[M1]:[M2]\nSt,AN,100:1,3:1\nSt,-,200:1,1:0",
    "ratio reversed": "Monomer A,Monomer B,B/A (mol/mol)\nSt,AN,25/75\nSt,,100",
    "ratio with reagents": "A,B,M:CTA:I,Composition\nSt,AN,99:1:0.1,75-25\nSt,,50:1:0.1,",
    "ratio header names monomers": "Sample,St:AN (mol),Tg\na,75:25,1\nb,100:0,2",
    "measured beats feed": "M1,M2,f1 feed,F1 (1H NMR),Conv. 1 (%)\nSt,AN,.6,.75,80\nSt,,1,1,70",
    "F beats f": "M1,M2,f1,F1\nSt,AN,.6,.75\nSt,,1,1",
    "feed fills gaps": "M1,M2,Feed ratio,NMR ratio\nSt,AN,75:25,n.d.\nSt,AN,99:1,100:0",
    "chain lengths": "Block 1,Block 2,DP1,DP2\nSt,AN,150,50\nSt,,80,",
    "repeated header": "Monomer 1,mol%,Mn,Monomer 2,mol%\nSt,75,9,AN,25\nSt,100,8,,",
    "interleaved": "Monomer,mol%,Comonomer,share\nSt,75,AN,25\nSt,100,,",
    "column per monomer": "DP,St,BA,acrylonitrile,tg\n50,.75,0,.25,1\n50,1,,,2",
    "column per monomer in percent": "No.,St (mol%),AN (mol%),Yield (%)\n1,75,25,80\n2,100,0,70",
    "column per monomer with symbols": "f_St,f_AN,FSt,FAN\n.6,.4,.75,.25\n1,0,1,0",
    "column per monomer in mmol": "St (mmol),AN (mmol),AIBN (mmol)\n30,10,.1\n25,0,.1",
    "column per repeat unit": f"{S},{AN},tg\n75,25,1\n100,0,2",
    "name and fraction": "Polymer,AN content (mol%)\nP(S-co-AN),25\npolystyrene,0",
    "name and ratio": "Copolymer,Composition\npoly(styrene-co-acrylonitrile),75/25\nPS,",
    "name and comonomer": "Polymer,Comonomer,Comonomer mol%\nP(S-co-AN),AN,25\nP(S-co-BA),BA,0",
    "name with ratio": "Sample,Polymer,Tg\n1,St/AN 75:25,1\n2,St,2",
    "name with subscripts": "Polymer,Tg\nP(St75-co-AN25),1\nPS,2",
    "weighted graph": (
        "input,ip\n[*:1]CC([*:2])c1ccccc1.[*:3]CC([*:4])C#N|0.75|0.25|<1-3:0.5:0.5~20,1\n"
        "[*:1]CC([*:2])c1ccccc1|1.0|<1-2:1:1,2"
    ),
    "titles": "Series 4\nOperator:,JD,Room:,12\n\nID,M1,M2,Ratio,Tg\na,St,AN,3:1,1\nb,St,,1:0,2",
    "group headings": "Details,Values\ninput,tg\nSt/AN 3:1,1\nSt,2",
    "row of units": "Monomer 1,Monomer 2,Content 1,Tg\n,,mol%,°C\nSt,AN,75,1\nSt,,100,2",
    "subheadings": "Sample,Composition (mol%),,Tg\n,St,AN,\na,75,25,1\nb,100,0,2",
    "ratio counts reagents": "M1,M2,[M1]:[M2]:[CTA]:[I]\nSt,AN,150:50:1:0.2\nSt,,200:0:1:0.2",
    "ratio names reagents": "Entry,[St]:[AN]:[CPDB]:[AIBN]\n1,150:50:1:0.2\n2,200:0:1:0.2",
    "quotient": "M1,M2,[M2]/[M1]\nSt,AN,0.333333\nSt,,0",
    "quotient names monomers": "Entry,[AN]/[St]\n1,0.333333\n2,0",
    "amounts in moles": "St (mol),AN (mol)\n0.03,0.01\n0.02,0",
    "uncertainties": "M1,M2,F1\nSt,AN,0.75 ± 0.02\nSt,,1",
    "footnotes": "M1,M2,Ratioᵇ,F1ᵃ\nSt,AN,1:1,.75\nSt,,1:0,1\nᵃ By NMR.\nb) In the feed.",
    "names with abbreviations": "M1,M2,x1\nStyrene (St),AN (acrylonitrile),.75\nSt,,1",
    "lists": f'smiles,composition\n"{[S, AN]}","[0.75, 0.25]"\n{[S]},',
    "lone smiles beside names": f"smiles,Monomer 2,x2\n{S},AN,.25\n{S},,0",
    "monomer header with reagent word": "Monomer,Water-soluble monomer,x1\nSt,AN,.75\nSt,,1",
    "concentration in title": "5 wt% in THF\nID,St,AN,Tg\na,75,25,1\nb,100,0,2",
    "header beats title": "Yields in wt%\nID,M1,M2,mol% 1\na,St,AN,75\nb,St,,100",
    "symbols with M": "M1,M2,fM1,FM1,GPC standard\nSt,AN,.5,.75,PMMA\nSt,,1,1,PMMA",
    "measured by FTIR": "M1,M2,M1 mol% (feed),M1 mol% (FTIR)\nSt,AN,50,75\nSt,,100,100",
    "elemental analysis": "M1,M2,Ratio,S (wt%),wt% (EA)\nSt,AN,3:1,2,5\nSt,,1:0,2,4",
    "label S": "Series,M1,M2,x1\nS,AN,St,.25\nS,St,,1",
    "semicolons": "Monomer A;Monomer B;xA;Solvent\nSt;AN;0,75;EA\nSt;;1;EA",
}
WEIGHT_LAYOUTS = {
    "fraction": "Monomer A,Monomer B,B (wt%)\nSt,AN,25",
    "symbol": "M1,M2,w1,w2\nSt,AN,0.75,0.25",
    "ratio header": "M1,M2,Ratio (w/w)\nSt,AN,3:1",
    "ratio cell": "M1,M2,Ratio\nSt,AN,75/25 wt%",
    "masses": "St (g),AN (g),Toluene (g)\n7.5,2.5,20",
    "column per monomer": "wt% St,wt% AN\n75,25",
    "subheadings": "Sample,Weight %,,Tg\n,St,AN,\na,75,25,1",
    "unit prefixes": "St (g),AN (mg),AIBN (mg)\n7.5,2500,20",
    "numbered unit prefixes": "M1,M2,M1 (g),M2 (mg)\nSt,AN,7.5,2500",
    "joined words": "M1,M2,wtpct_1,wtpct_2\nSt,AN,75,25",
    "wf": "M1,M2,wf1,wf2\nSt,AN,.75,.25",
    "column of units": "M1,M2,Amount 1,Amount 2,Unit\nSt,AN,75,25,wt%",
    "title": "Table 2. Compositions in wt%\nID,St,AN,Tg\na,75,25,1",
    "footnote": "M1,M2,Ratioᵃ\nSt,AN,75:25\nᵃ Given by weight.",
    "header of polymers": "ID,Composition (wt%)\na,St/AN = 75/25",
    "block masses": "Block A,Block B,Mn A (kg/mol),Mn B (kg/mol)\nPS,PAN,30,10",
    "omega": "M1,M2,ω1,ω2\nSt,AN,.75,.25",
    "m/m": "M1,M2,Ratio (m/m)\nSt,AN,3:1",
    "basis in cells": "M1,M2,Content 1,Content 2\nSt,AN,75 wt%,25 wt%",
    "name": "Polymer,tg\nP(S-co-25 wt% AN),1",
}


@pytest.fixture
def save_text(tmp_path):
    def write_text(text, name="table.csv"):
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")
        return tmp_path / name

    return write_text


def get_compositions(table):
    letters = [header[-1] for header in table if header[:-1] == "smiles_"]
    return [
        {
            canonicalize_homopolymer(row[f"smiles_{letter}"]): round(row[f"fraction_{letter}"], 4)
            for letter in letters
            if row[f"fraction_{letter}"]
        }
        for _, row in table.iterrows()
    ]


def get_polymer_count(table):
    return len(set(encode_canonical_rows(Copolymers.from_frame(table))))


@pytest.mark.parametrize("text", MOLAR_LAYOUTS.values(), ids=MOLAR_LAYOUTS)
def test_molar_layout_is_read(save_text, text):
    table = read_copolymers(save_text(text))
    assert get_compositions(table) == [{S: 0.75, AN: 0.25}, {S: 1}]
    assert get_polymer_count(table) == 2


@pytest.mark.parametrize("text", WEIGHT_LAYOUTS.values(), ids=WEIGHT_LAYOUTS)
def test_weight_layout_is_converted(save_text, text, caplog):
    # (75 / 104.15) / (75 / 104.15 + 25 / 53.06)
    assert get_compositions(read_copolymers(save_text(text))) == [{S: 0.6045, AN: 0.3955}]
    assert "by weight" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("M1,M2,x1,Type\nSt,AN,.5,Block copolymer\nSt,AN,.5,stat", ["block", "random"]),
        ("M1,M2,x1,Random/Block\nSt,AN,.5,B\nSt,AN,.5,~", ["block", "random"]),
        ("M1,M2,x1,Sequence\nSt,AN,.5,gradient\nSt,AN,.5,random", ["gradient", "random"]),
        ("Block 1,Block 2,DP1,DP2\nSt,AN,150,50", ["block"]),
        ("Building block 1,Building block 2,x1\nSt,AN,.5", ["random"]),
        ("M1,M2,x1,Lot\nSt,AN,.5,B\nSt,AN,.5,A", ["random", "random"]),
        (f"smiles_a,smiles_b,fraction_a,chain\n{S},{AN},.5,block", ["block"]),
        ("Polymer,Ratio\nPS-b-PMMA,1:2\nP(S-alt-AN),", ["block", "alternating"]),
        (
            "input\n[*:1]CC[*:2].[*:3]CCO[*:4]|0.5|0.5|<1-3:0.5:0.5<2-4:0.5:0.5\n"
            "[*:1]CC[*:2].[*:3]CCO[*:4]|0.5|0.5|<1-2:0.375:0.375<1-3:0.125:0.125\n"
            "[*:1]CC[*:2].[*:3]CCO[*:4]|0.5|0.5|<1-2:0.25:0.25<1-3:0.25:0.25",
            ["alternating", "block", "random"],
        ),
    ],
)
def test_architecture_is_found(save_text, text, expected):
    assert read_copolymers(save_text(text))["architecture"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Sample,Resin,tg\n1,QX7,1", r"likely columns are 'Resin' \(such as 'QX7'\)"),
        ("M1,M2,x1\nMA,St,.5", "row 2: M1: 'MA' is ambiguous.*methyl acrylate.*maleic anhydride"),
        ("St,AA\n.5,.5", "In the header, 'AA' is ambiguous"),
        ("M1,M2,x1\nSt,QX7,.5\nSt,QX8,.5", "row 2: M2: 'QX7' isn't a known monomer"),
        ("Monomer,Comonomer,x2\nSt,QX7,.5", "row 2: Comonomer: 'QX7' isn't a known"),
        ("Monomer,tg\nQX7,1\nSt,2\nAN,3", "row 2: Monomer: 'QX7' isn't a known"),
        ("Monomer\nQX7\nSt\nAN", "row 2: Monomer: 'QX7' isn't a known"),
        ("St,AN,QX7\n.5,.2,.3\n.4,.2,.4", "'St', 'AN' name monomers, but their rows don't sum"),
        ("St,AN,QX7\n.5,.5,0\n.4,.6,0\n.4,.2,.4", "row 4: the fractions sum to 0.6"),
        ("St (mol%),AN (mol%),QX7 (mol%)\n50,20,30", "row 2: the fractions sum to 70"),
        ("M1,M2,r1,r2\nSt,MMA,.52,.48", "no fractions"),
        ("M1,M2,Conv. 1 (%),Conv. 2 (%)\nSt,AN,45,55", "no fractions"),
        (f"SMILES_1,Partner,share\n{S},QX7,.3", "seems to be in 'share'"),
        (f"smiles,AN (mol%)\n{S},30", "only 'smiles' holds monomers"),
        ("Sample,Monomer,wt%\nP1,St,30\nP1,AN,70", "Give each polymer one row"),
        ("St (g),BA (g),QXMA (g)\n5,3,2", "'QXMA .g.' seems to be the amount of another monomer"),
        ("St (g),BA (g),MAA (mL)\n5,3,2", "'MAA .mL.' seems to be the amount of another monomer"),
        ("M1,M2,Ratio,MAA (wt%)\nSt,BA,1:1,4", "'MAA .wt%.' seems to be the amount"),
        ("ID,St:BA,AA (wt%)\na,1:1,4", "'AA .wt%.' seems to be the amount"),
        ("M1,M2,M1 (g),M2 (g),Termonomer (g)\nSt,BA,3,3,4", "'Termonomer .g.' seems to be"),
        ("M1,M2,Other\nMMA,BA,PS", "If not all of 'M1', 'M2', 'Other' hold monomers"),
        ("ID,St (mL),BA (mL)\na,5,3", "by volume"),
        ("M1,M2,Ratio,Basis\nSt,AN,1:1,mol%\nSt,AN,1:1,vol%", "row 3: Basis states a volume"),
        ("Polymer 1,Polymer 2,Blend ratio\nPS,PMMA,30:70", "describe a blend"),
        ("M1,M2,x1,x2\nSt,AN,.3,.7\n,,.5,.5", "row 3: M1 is empty"),
        ("M1,M2,[M1]:[M2]:[I]\nSt,AN,9:9:1\nSt,AN,9:1", "row 3: .* its header has 3"),
        ("Polymer\nPS120-b-PAN40", "chain lengths, use --column basis=mole"),
        ("M1,M2,Conversion 1 (%)\nSt,AN,40", "no fractions"),
        ("M1,M2,mol%\nSt,AN,40", "no fractions. The likely columns are 'mol%'"),
        ("A,B,A/B ratio\nSt,AN,0.5", "no fractions"),
        ("M1,M2,vol% 1,vol% 2\nSt,AN,40,60", "no fractions"),
        ("M1,M2,x1,x2,c1,c2\nSt,AN,.4,.6,.2,.8", "ambiguous: 'x1', 'x2' and 'c1', 'c2'"),
        ("M1,M2,Ratio\nSt,AN,1:1\nSt,AN,1:1:1", "row 3: Ratio is '1:1:1', which has 3 amounts"),
        ("M1,M2,Ratio\nSt,AN,24:76\nSt,BA,40:60\nSt,AN,24:66", "row 4: .* sums to 90"),
        ("M1,M2,Ratio\nSt,AN,24:76\nSt,BA,0.888889", "row 3: .* changed it to a time"),
        ("M1,M2,Ratio\nSt,AN,1:1\nSt,,70:30", "row 3: .* 2 amounts for 1"),
        ("M1,M2,x1\nSt,AN,.5\nSt,AN,", "row 3: there are several units but no fractions"),
        ("Hard,Soft,hard %,soft %\nSt,QX7,40,60", "only 'Hard' holds monomers"),
        ("St (g),AN (g),BA (g)\n7.5 g,1,2", "row 2: St \\(g\\) is '7.5 g'"),
        ("Polymer,x1,Type\nPS-b-PMMA,.5,gradient", "row 2: .* name and its architecture disagree"),
        ("Polymer,HV (mol%)\nPHB,12", "only 'Polymer' holds monomers"),
        ("Polymer,AN (mol%)\nP(S-co-AN),20\nP(S-co-BA),20", "row 3: .* of AN, which the row lacks"),
        ("Polymer,Ratio\nP(S-co-AN),1:1\nP(S-co-BA),1:1\nP(S-co-QX7),1:1", "row 4: .*'QX7' isn't"),
        ("M1,M2,x1,Type\nSt,AN,.5,block\nSt,AN,.4,block\nSt,AN,.5,graft", "row 4: .*'graft'"),
        (f'smiles\n"{S}, {AN}"\n{S}.{AN}', "(?s)row 2: there are several units.*row 3: there"),
        ("smiles\n[Th]CC(F)[Lr]", r"metal atoms that stand for the ends.*\*CC\(F\)\*"),
        ("structure\n{[][$]CC(C)[$][]}", "BigSMILES"),
        ("monomer\nC=CC=C", r"more than one way: \*CC\(\*\)C=C or \*CC=CC\*"),
    ],
)
def test_unclear_table_is_refused_by_cause(save_text, text, cause):
    with pytest.raises(InputError, match=cause):
        read_copolymers(save_text(text))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("M1,M2,mol%\nSt,AN,25", {"fraction_b": "mol%"}),
        ("M1,M2,x1,x2,c1,c2\nSt,AN,.4,.6,.75,.25", {"fraction_a": "c1"}),
        ("M1,M2,r,Ratio\nSt,AN,3:1,1:1", {"composition": "r"}),
        ("u,v,z,x1\nBA,AN,St,.75", {"smiles_a": "z", "smiles_b": "v"}),
        (f"u,v,x1,other\n{S},{AN},.75,{BA}", {"smiles_a": "u", "smiles_b": "v"}),
        ("Sample,AN (mol%)\n1,25", {"smiles_a": "styrene", "smiles_b": "AN"}),
        ("Polymer\nPS120-b-PAN40", {"basis": "mole"}),
        ("Polymer,AN (mol%)\nPS,25", {"smiles_b": "AN"}),
        ("St,QX\n3e-1,25", {"smiles_a": "St", "smiles_b": AN, "fraction_b": "QX"}),
    ],
)
def test_columns_option_overrides_detection(save_text, text, columns):
    assert get_compositions(read_copolymers(save_text(text), columns)) == [{S: 0.75, AN: 0.25}]


def test_column_of_units_sets_basis_by_row(save_text):
    table = read_copolymers(save_text("M1,M2,Ratio,Basis\nSt,AN,3:1,weight\nSt,AN,3:1,mol%"))
    assert table["fraction_a"].round(4).tolist() == [0.6045, 0.75]


def test_ambiguous_header_takes_meaning_that_rows_use(save_text):
    table = read_copolymers(save_text("Polymer,MA (mol%)\nP(S-co-methyl acrylate),25"))
    assert table.loc[0, ["smiles_b", "fraction_b"]].tolist() == ["*CC(*)C(=O)OC", 0.25]


def test_homopolymers_with_percentages_stay_homopolymers(save_text, caplog):
    text = f"smiles,Gas,Crystalline (%),Amorphous (%)\n{S},ethylene,40,60"
    assert get_compositions(read_copolymers(save_text(text))) == [{S: 1}]
    assert not caplog.text
    assert get_compositions(read_copolymers(save_text(f"smiles,wt%\n{S},5"))) == [{S: 1}]
    assert "read as a homopolymer" in caplog.text
    sheet = read_input_table(save_text(f"smiles,mol%,y\n{S},5,1"))
    assert parse_training_rows(sheet, "y", ["mol%"]).inputs["mol%"].tolist() == [5]
    assert parse_model_inputs(sheet, ["mol%"]).interpretation.describe() == []


def test_columns_option_sets_basis_and_architecture(save_text):
    path = save_text("M1,M2,Ratio\nSt,AN,75:25")
    table = read_copolymers(path, {"basis": "weight", "architecture": "block"})
    assert get_compositions(table) == [{S: 0.6045, AN: 0.3955}]
    assert table["architecture"].tolist() == ["block"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"smile": "M1"}, "the name must be"),
        ({"basis": "volume"}, "weight or mole"),
        ({"smiles_a": "M9"}, "no column 'M9'"),
        ({"smiles_a": "M1", "smiles_b": "M1"}, "more than once"),
        ({"fraction_c": "x1"}, "a monomer that no column holds"),
    ],
)
def test_invalid_columns_option_is_rejected(save_text, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_copolymers(save_text("M1,M2,x1\nSt,AN,.5"), columns)


def test_interpretation_records_columns_names_and_assumptions(save_text):
    sheet = read_input_table(save_text(MOLAR_LAYOUTS["ratio"]), as_text=True)
    interpretation = parse_model_inputs(sheet).interpretation
    assert interpretation.headers == ["Monomer 1", "Monomer 2", "Feed ratio"]
    assert interpretation.units == {"styrene": S, "AN": AN, "Styrene": S}
    text = "\n".join(interpretation.describe())
    for phrase in ("'Monomer 2' as smiles_b", "stands in for", "molar", "AN (acrylonitrile)"):
        assert phrase in text


def test_standard_table_has_nothing_to_describe():
    sheet = pd.DataFrame({"SMILES A": [S], "SMILES B": [AN], "wt% A": [75], "x1": [0.1]})
    assert parse_model_inputs(sheet).interpretation.describe() == []


def test_own_monomer_table_defines_and_overrides_names(save_text):
    monomers = save_text(
        f"Abbreviation,Supplier,SMILES\nMA,Acme,{S}\nQX7,,{ACRYLONITRILE}", "m.csv"
    )
    table = read_copolymers(save_text("MA,QX7\n75,25"), monomer_table=monomers)
    assert get_compositions(table) == [{S: 0.75, AN: 0.25}]


def test_comonomer_comes_second_whatever_the_column_order(save_text):
    table = read_copolymers(save_text("x1,Comonomer,Monomer\n0.75,AN,St"))
    assert get_compositions(table) == [{S: 0.75, AN: 0.25}]


def test_cut_at_double_bond_gives_same_polymer(save_text):
    table = read_copolymers(save_text("unit\n*=Cc1ccc(C=*)s1\n*C=Cc1ccc(*)s1"))
    assert get_polymer_count(table) == 1


def test_dataframe_with_names_is_parsed_by_models():
    frame = pd.DataFrame({"smiles_a": ["MMA"], "smiles_b": [STYRENE], "fraction_a": 0.3})
    assert Copolymers.from_frame(frame, canonical=False).units == (MMA, S)


def test_sequence_without_monomers_is_bead_table(save_text):
    beads = read_copolymers(save_text("Run 4\nid,chain,y\n1,AAB,2"), {"sequence": "chain"})
    assert Copolymers.from_frame(beads).has_beads
    assert list(beads) == list(read_copolymers(save_text("id,sequence,y\n1,AAB,2")))
    named = read_copolymers(save_text("M1,M2,sequence\nSt,AN,AAAB"))
    assert get_compositions(named) == [{S: 0.75, AN: 0.25}]


def test_workbook_sheets_and_ratio_stored_as_duration(tmp_path):
    book = Workbook()
    book.active.append(["Measured by DSC, 10 K/min"])
    for name in ("2024", "2025"):
        sheet = book.create_sheet(name)
        sheet.append(["M1", "M2", "Ratio"])
        sheet.append(["St", "AN", datetime.timedelta(hours=75, minutes=25)])
    book.save(tmp_path / "lab.xlsx")
    with pytest.raises(InputError, match=r"'2024', '2025' each hold a table.*--sheet"):
        read_copolymers(tmp_path / "lab.xlsx")
    table = read_copolymers(tmp_path / "lab.xlsx", sheet="2025")
    assert get_compositions(table) == [{S: 0.75, AN: 0.25}]
    for row in (["smiles"], [BA]):
        book["Sheet"].append(row)
    book.save(tmp_path / "lab.xlsx")
    assert get_compositions(read_copolymers(tmp_path / "lab.xlsx")) == [{BA: 1}]


LAB_SHEET = """\
M1,M2,Feed ratio,Solvent,Mn (kDa),Tg (°C),Td (°C)
St,AN,75:25,none,12,105,
St,BA,50:50,DMF,,20,310
QX7,,see notes,DMF,<1,,n/a
BA,,100:0,-,30,,290"""


def test_each_target_has_own_rows_and_extras_keep_gaps(save_text):
    sheet = read_input_table(save_text(LAB_SHEET), as_text=True)
    tg, td = parse_training_sets(sheet, ["tg_c", "Td"], ["solvent", "Mn"], group="M1")
    assert (tg.measured.to_dict(), tg.left_out) == ({2: 105, 3: 20}, [4, 5])
    assert (td.measured.to_dict(), td.left_out) == ({3: 310, 5: 290}, [2, 4])
    assert tg.categorical == ("Solvent",)
    assert tg.inputs["Solvent"].tolist() == ["none", "DMF"]
    assert td.inputs[["Solvent", "Mn (kDa)"]].isna().to_numpy().tolist() == [[0, 1], [1, 0]]
    assert td.groups.tolist() == ["St", "BA"]
    assert not {"Tg (°C)", "Td (°C)"} & set(tg.inputs)
    assert get_compositions(td.table.frame) == [{S: 0.5, BA: 0.5}, {BA: 1}]


def test_censored_value_in_numeric_extra_is_refused_by_row(save_text):
    sheet = read_input_table(save_text("smiles,mn,y\n*CC*,<20,1\n*CCO*,12-15,2\n*CCS*,9,3"))
    with pytest.raises(InputError, match=r"(?s)row 2: mn is '<20'.*row 3: mn is '12-15'"):
        parse_training_rows(sheet, "y", ["mn"])


def test_target_is_never_taken_for_composition(save_text):
    sheet = read_input_table(save_text(MOLAR_LAYOUTS["F beats f"]))
    assert parse_training_rows(sheet, "F1").inputs["fraction_a"].tolist() == [0.6, 1]
    assert parse_model_inputs(sheet, targets=["F1"]).frame["fraction_a"].tolist() == [0.6, 1]
