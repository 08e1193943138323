"""A laboratory's own sheet through `fit`, `predict` and `screen`."""

import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from copolylib import load_model
from copolylib.cli.main import main

TG_BY_MONOMER = {"MMA": 105, "nBA": -50, "styrene": 100, "M7": 20}
OWN_UNIT = "*CC(*)C(=O)OCCCCl"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A made-up sheet with names, ratios, gaps, categories and two targets, and its model."""
    directory, rng = tmp_path_factory.mktemp("lab"), np.random.default_rng(0)
    rows = []
    for first, second in combinations(TG_BY_MONOMER, 2):
        for percent in (20, 40, 60, 80):
            method, mn = rng.choice(["FRP", "RAFT"]), rng.integers(10, 90)
            tg = (percent * TG_BY_MONOMER[first] + (100 - percent) * TG_BY_MONOMER[second]) / 100
            tg += 10 * (method == "RAFT") + rng.normal()
            rows.append([first, second, f"{percent}:{100 - percent}", method, mn, tg, 300 + tg / 4])
    headers = ["Monomer 1", "Monomer 2", "Feed ratio", "Method", "Mn (kDa)", "Tg (°C)", "Td (°C)"]
    sheet = pd.DataFrame(rows, columns=headers).round(1)
    sheet.loc[[1, 9], "Mn (kDa)"] = sheet.loc[[2], "Tg (°C)"] = sheet.loc[::3, "Td (°C)"] = None
    sheet.to_excel(directory / "sheet.xlsx", index=False)
    (directory / "names.csv").write_text(f"name,repeat_unit\nM7,{OWN_UNIT}\n")
    arguments = [directory / "sheet.xlsx", "--target", "Tg (°C)", "Td (°C)", "--model", "ridge"]
    arguments += ["--extra", "Mn (kDa)", "Method", "--monomer-table", directory / "names.csv"]
    assert main(["fit", *map(str, arguments), "--out", str(directory / "lab.model")]) == 0
    return directory


def test_fit_prints_interpretation_and_each_target(invoke, lab):
    options = ["--target", "Tg (°C)", "--target", "Td (°C)", "--extra", "Method", "Mn (kDa)"]
    options += ["--model", "ridge", "--out", "m"]
    assert "'M7'" in invoke("fit", lab / "sheet.xlsx", *options, status=1).err
    output = invoke("fit", lab / "sheet.xlsx", *options, "--monomer-table", lab / "names.csv").out
    assert OWN_UNIT in output
    assert "feed" in output
    assert "to Tg (°C) on 23 rows" in output
    assert "to Td (°C) on 16 rows" in output
    assert "Method holds categories" in output
    assert "Mn (kDa) has 2 gaps" in output


def test_predict_adds_every_target_and_remembers_own_names(invoke, lab):
    for _ in range(2):
        invoke("predict", lab / "lab.model", lab / "sheet.xlsx", "--out", "out.xlsx")
    table = pd.read_excel("out.xlsx", engine="openpyxl")
    pd.testing.assert_frame_equal(
        table.iloc[:, :7], pd.read_excel(lab / "sheet.xlsx", engine="openpyxl")
    )
    for target in ("Tg (°C)", "Td (°C)"):
        assert (table[f"{target}_pred"] - table[target]).abs().max() < 4
        assert (table[f"{target}_low"] < table[f"{target}_high"]).all()


def test_predict_takes_polymers_on_command_line(invoke, lab):
    polymers = ["MMA/M7 30:70", "styrene/nBA 50:50 wt%"]
    output = invoke("predict", lab / "lab.model", *polymers, "--extra", "method=RAFT")
    assert "No Mn (kDa) for 2 polymers" in output.err
    assert "55.2 mol%" in output.out
    first_tg = float(output.out.split("Tg (°C): ")[1].split()[0])
    assert first_tg == pytest.approx(0.3 * 105 + 0.7 * 20 + 10, abs=2)
    invoke("predict", lab / "lab.model", *polymers, "--extra", "method=RAFT", "--out", "p.csv")
    assert pd.read_csv("p.csv")["Tg (°C)_pred"][0] == pytest.approx(first_tg, abs=0.06)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["MMA/styrene"], "no composition"),
        (["MMA/styrne 1:1"], "did you mean styrene"),
        (["absent.csv"], "absent.csv"),
        (["~$sheet.xlsx"], "~$sheet.xlsx"),
        (["MMA", "absent.csv"], "one table or some polymers"),
        (["MMA", "--extra", "Mw=3"], "Its extra columns are: Mn (kDa), Method"),
        (["MMA", "--extra", "Mn (kDa)=high"], "must be one unambiguous number"),
    ],
)
def test_predict_rejects_invalid_polymer(invoke, lab, arguments, message):
    assert message in invoke("predict", lab / "lab.model", *arguments, status=1).err


def test_screen_output_is_a_table_that_predict_agrees_with(invoke, lab):
    arguments = ["screen", lab / "lab.model", "--goal", "20", "--monomers", "MMA", "nBA", "M7"]
    assert "--target" in invoke(*arguments, status=1).err
    arguments += ["--target", "tg", "--bounds", "nBA=30:", "--extra", "Method=FRP"]
    output = invoke(*arguments, "--out", "screen.csv").out
    assert "Method is FRP." in output
    ranked = pd.read_csv("screen.csv")
    assert ranked["monomers"].str.contains("nBA").all()
    assert ranked["mol%"][0] in output
    assert ranked["Tg (°C)_pred"][0] == pytest.approx(20, abs=1)
    predicted = pd.read_csv(io.StringIO(invoke("predict", lab / "lab.model", "screen.csv").out))
    for column in ("Tg (°C)_pred", "Td (°C)_pred"):
        np.testing.assert_allclose(predicted[column], ranked[column], atol=1e-3)
    assert ranked["Td (°C)_in_domain"].equals(predicted["Td (°C)_in_domain"])
    assert load_model(lab / "lab.model").predictors_["Tg (°C)"].monomer_names == {"M7": OWN_UNIT}

    invoke(*arguments, "--suggest", "3", "--out", "screen.csv")
    batch = pd.read_csv("screen.csv")
    assert len(batch) == 3
    for index in (5, batch.shape[1]):
        edited = batch.copy()
        edited.insert(index, "measured", [19, 22, 21])
        edited.to_csv("screen.csv", index=False)
        assert "--force" in invoke(*arguments, "--out", "screen.csv", status=1).err
        assert "measured" in Path("screen.csv").read_text()


def test_unknown_category_lists_training_categories(invoke, lab):
    arguments = ["predict", lab / "lab.model", "MMA/nBA 50:50", "--extra"]
    assert "No training row has Method=RFAT" in invoke(*arguments, "Method=RFAT").err
    assert "No training row" not in invoke(*arguments, "Method=raft").err


def test_screen_says_when_goal_is_out_of_reach(invoke, lab):
    arguments = ["screen", lab / "lab.model", "--target", "Tg (°C)", "--goal", "-200"]
    assert "No listed composition is predicted to meet the goal" in invoke(*arguments).out


def test_bead_table_goes_through_fit_and_predict(invoke):
    chains = [f"{code:08b}".replace("0", "A").replace("1", "B") for code in range(1, 255, 7)]
    rows = "".join(f"{chain},{chain.count('B')}\n" for chain in chains)
    Path("beads.csv").write_text(f"sequence,energy\n{rows}")
    invoke("fit", "beads.csv", "--target", "energy", "--model", "ridge", "--out", "m")
    output = invoke("predict", "m", "ABABABBA").out
    assert float(output.split("energy: ")[1].split()[0]) == pytest.approx(4, abs=0.05)
    assert "sequences of beads" in invoke("screen", "m", "--goal", "4", status=1).err


def test_predict_reuses_column_options_only_for_same_layout(invoke, lab):
    options = ["--target", "Tg", "--model", "ridge", "--monomer-table", lab / "names.csv"]
    invoke("fit", lab / "sheet.xlsx", *options, "--column", "basis=weight", "--out", "m")
    recalled = invoke("predict", "m", lab / "sheet.xlsx")
    assert "read with --column basis=weight" in recalled.err
    assert (
        recalled.out == invoke("predict", "m", lab / "sheet.xlsx", "--column", "basis=weight").out
    )
    assert set(pd.read_csv(io.StringIO(recalled.out)).dropna()["novelty"]) == {"none"}
    Path("other.csv").write_text("smiles_a,smiles_b,fraction_a\nMMA,M7,0.5\n")
    assert "--column" not in invoke("predict", "m", "other.csv").err
