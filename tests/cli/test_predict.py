"""`copolylib predict`."""

import io
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

from copolylib import load_dataset, load_model, save_model
from copolylib.files import SHIPPED_DATA

EXAMPLE = SHIPPED_DATA / "example_copolymers.csv"
STYRENE = "*CC(*)c1ccccc1"
BUTYL_ACRYLATE = "*CC(*)C(=O)OCCCC"


def test_default_model_predicts_unseen_pair(invoke, model_path):
    frame = load_dataset("tg-vinyl")
    frame[(frame["name_a"] == "BA") & (frame["name_b"] == "MMA")].to_csv("new.csv", index=False)
    predictions = pd.read_csv(io.StringIO(invoke("predict", model_path, "new.csv").out))
    assert len(predictions) == 4
    assert predictions["in_domain"].all()
    assert predictions["tg_c_pred"].to_numpy() == pytest.approx(
        predictions["tg_k"] - 273.15, abs=15
    )
    assert predictions["tg_c_pred"].to_numpy() == pytest.approx(
        load_model(model_path).predict(predictions)
    )


def test_predict_does_not_import_tensorflow(model_path):
    script = (
        "import sys; from copolylib.cli.main import main; main(sys.argv[1:]);"
        "assert not {'tensorflow', 'matplotlib', 'nbformat'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "predict", model_path, EXAMPLE]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert len(output.splitlines()) == len(EXAMPLE.read_text().splitlines())


def test_predict_preserves_user_cells(invoke, model_path, tmp_path):
    (tmp_path / "new.csv").write_text(
        f"Lot;Name;SMILES A;SMILES B;wt% A\n007;=SUM(A1);{STYRENE};{BUTYL_ACRYLATE};25,5\n"
        "010;PDMS;*O[Si](*)(C)C;;\n"
    )
    output = invoke("predict", model_path, "new.csv")
    lines = output.out.splitlines()
    assert lines[0].startswith("Lot,Name,SMILES A,SMILES B,wt% A,tg_c_pred,tg_c_low,tg_c_high,")
    assert lines[1].startswith(f"007,'=SUM(A1),{STYRENE},{BUTYL_ACRYLATE},25.5,")
    predictions = pd.read_csv(io.StringIO(output.out))
    assert predictions["in_domain"].tolist() == [True, False]
    assert "1 of 2 rows" in output.err
    assert "Columns not used: Lot, Name." in output.err

    invoke("predict", model_path, "new.csv", "--out", "out.xlsx")
    sheet = load_workbook("out.xlsx").active
    assert (sheet["B2"].value, sheet["B2"].data_type) == ("=SUM(A1)", "s")
    assert sheet["F2"].value == predictions["tg_c_pred"][0]
    again = invoke("predict", model_path, "out.xlsx")
    assert again.out == output.out
    assert "Replaced the table's own" in again.err


def test_predict_rejects_wrong_files(invoke, model_path, spectra):
    assert "isn't a model" in invoke("predict", EXAMPLE, model_path, status=1).err
    Path("link").symlink_to(model_path)
    output = invoke("predict", model_path, EXAMPLE, "--out", "link", "--force", status=1)
    assert "would overwrite the input file" in output.err
    spectra.to_csv("spectra.csv", index=False)
    assert "holds spectra" in invoke("predict", model_path, "spectra.csv", status=1).err
    save_model(load_model(model_path).model_, "bare.model")
    assert "without intervals" in invoke("predict", "bare.model", EXAMPLE, status=1).err


def test_predict_preserves_workbook_cell_types(invoke, model_path):
    row = ["2.10", "5E2", "NA", datetime(2024, 3, 1), 7, STYRENE]
    workbook = Workbook()
    workbook.active.append(["lot", "code", "site", "date", "count", "smiles_a"])
    workbook.active.append(row)
    workbook.save("new.xlsx")
    invoke("predict", model_path, "new.xlsx", "--out", "out.xlsx")
    assert [cell.value for cell in load_workbook("out.xlsx").active[2][:6]] == row


def test_predict_rejects_extension_of_other_format(invoke, model_path):
    assert ".csv" in invoke("predict", model_path, EXAMPLE, "--out", "p.json", status=1).err
    assert not Path("p.json").exists()


def test_predict_never_overwrites_listed_spectrum(invoke, model_path):
    Path("scan.csv").write_text("1000,0.1")
    Path("list.csv").write_text("file\nscan.csv\n")
    Path("link.csv").symlink_to("scan.csv")
    output = invoke("predict", model_path, "list.csv", "--out", "link.csv", "--force", status=1)
    assert "would overwrite the input file scan.csv" in output.err
