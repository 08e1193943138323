"""Which existing files `predict --out` replaces without `--force`."""

from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook
from openpyxl.comments import Comment

TABLE = "name,smiles_a,measured\nPS,*CC(*)c1ccccc1,\nPMA,*CC(*)C(=O)OC,\n"


@pytest.fixture
def predict(invoke, model_path):
    Path("new.csv").write_text(TABLE)
    return lambda *options, status=0: invoke(
        "predict", model_path, "new.csv", "--out", *options, status=status
    )


def assert_force_is_required(predict, name):
    expected = Path(name).read_bytes()
    assert "--force" in predict(name, status=1).err
    assert Path(name).read_bytes() == expected
    predict(name, "--force")
    assert Path(name).read_bytes() != expected


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_predict_replaces_earlier_output_and_keeps_mode(predict, name):
    predict(name)
    Path(name).chmod(0o640)
    predict(name)
    earlier = Path(name).read_bytes()
    Path("new.csv").write_text("smiles_a\n*CC(*)C#N\n")
    predict(name)
    assert Path(name).read_bytes() != earlier
    assert Path(name).stat().st_mode & 0o777 == 0o640


def test_predict_replaces_output_of_released_version(predict):
    Path("out.csv").write_text("smiles_a,tg_pred,tg_low,tg_high,in_domain\n*CC*,1,0,2,True\n")
    predict("out.csv")
    assert "novelty" in Path("out.csv").read_text()


@pytest.mark.parametrize("content", [TABLE.encode(), b"\0\1\2", b"PK\3\4 truncated"])
def test_predict_requires_force_for_other_file(predict, content):
    Path("out.csv").write_bytes(content)
    assert_force_is_required(predict, "out.csv")


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame.assign(note="make first").to_csv(index=False),
        lambda frame: frame.assign(measured=[100, None]).to_csv(index=False),
        lambda frame: frame.rename_axis("rank").to_csv(),
        lambda frame: frame.to_csv(index=False) + "PE,*CC*\n",
        lambda frame: frame.to_csv(index=False) + "# ordered in May\n",
        lambda frame: "My shortlist\n" + frame.to_csv(index=False),
        lambda frame: frame.to_csv(index=False).replace("True", "TRUE").replace("False", "FALSE"),
    ],
    ids=["column", "values", "inserted column", "row", "comment", "title", "saved by Excel"],
)
def test_predict_requires_force_for_edited_csv(predict, edit):
    predict("out.csv")
    Path("out.csv").write_text(edit(pd.read_csv("out.csv")))
    assert_force_is_required(predict, "out.csv")


@pytest.mark.parametrize("edit", ["sheet", "formula", "comment", "saved later"])
def test_predict_requires_force_for_edited_workbook(predict, edit):
    predict("out.xlsx")
    workbook = load_workbook("out.xlsx")
    if edit == "sheet":
        workbook.create_sheet("notes")
    elif edit == "formula":
        workbook.active["D2"] = "=1+1"
    elif edit == "comment":
        workbook.active["A2"].comment = Comment("make first", "me")
    else:
        workbook.properties.created -= timedelta(minutes=1)
    workbook.save("out.xlsx")
    assert_force_is_required(predict, "out.xlsx")
