"""Writing tables: the format follows the extension, and a user's cells are kept."""

import csv
import io
from datetime import datetime, time

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

from copolylib.errors import InputError
from copolylib.io import read_table_cells, write_extended_table, write_table


def read_csv(path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def read_workbook(path):
    return [list(row) for row in load_workbook(path).active.values]


def test_write_table_keeps_text_as_text(tmp_path):
    texts = ["=1+1", "@sum", "-12.5", "007", "<r>&</r>"]
    frame = pd.DataFrame({"=name": texts})
    write_table(frame, tmp_path / "out.csv")
    expected = ["'=name", "'=1+1", "'@sum", *texts[2:]]
    assert read_csv(tmp_path / "out.csv") == [[text] for text in expected]
    write_table(frame, tmp_path / "out.xlsx")
    column = load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=name", *texts]
    assert {cell.data_type for cell in column} == {"s"}


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.CSV", ","), ("a", ","), ("a.tsv", "\t"), ("a.txt", ",")]
)
def test_delimiter_follows_extension(tmp_path, name, delimiter):
    write_table(pd.DataFrame({"x": [1.5, None], "δ": ["a,b", "c"]}), tmp_path / name)
    assert read_csv(tmp_path / name, delimiter) == [["x", "δ"], ["1.5", "a,b"], ["", "c"]]


@pytest.mark.parametrize("name", ["out.xls", "out.json", "out.csv.gz"])
def test_unsupported_extension_is_rejected(tmp_path, name):
    with pytest.raises(InputError, match="extension must be"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_cell_too_long_for_xlsx_is_rejected(tmp_path):
    with pytest.raises(InputError, match="40,000 characters"):
        write_table(pd.DataFrame({"x": ["a" * 40_000]}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_standard_output_is_utf8_on_cp1252_stream(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", newline="", write_through=True)
    monkeypatch.setattr("sys.stdout", stream)
    write_table(pd.DataFrame({"ΔT": ["ε-caprolactone"]}), None)
    assert stream.buffer.getvalue().decode() == "ΔT\nε-caprolactone\n"


def test_workbook_cells_keep_value_and_type(tmp_path):
    rows = [
        ["id", "when", "flag", "value", "old"],
        ["2.50", datetime(2021, 3, 4), "NA", 1.234, 1],
        ["7E2", datetime(2021, 3, 4, 5, 6), "None", 0.25, 2],
        [31, time(12, 30), True, "#DIV/0!", 3],
    ]
    workbook = Workbook()
    for row in [["A title"], *rows]:
        workbook.active.append(row)
    workbook.active["D4"].number_format = "0.0%"
    workbook.save(tmp_path / "in.xlsx")
    cells = read_table_cells(tmp_path / "in.xlsx")
    new_columns = pd.DataFrame({"old": [0.5, 1.5, 2.5]})

    assert write_extended_table(cells, new_columns, tmp_path / "out.xlsx") == ["old"]
    expected = [[*row[:4], new] for row, new in zip(rows, ["old", 0.5, 1.5, 2.5], strict=True)]
    assert read_workbook(tmp_path / "out.xlsx") == expected
    assert load_workbook(tmp_path / "out.xlsx").active["D3"].number_format == "0.0%"

    write_extended_table(cells, new_columns, tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[1:] == [
        ["2.50", "2021-03-04", "NA", "1.234", "0.5"],
        ["7E2", "2021-03-04 05:06:00", "None", "25%", "1.5"],
        ["31", "12:30:00", "True", "#DIV/0!", "2.5"],
    ]


def test_csv_quantities_become_numbers_and_labels_stay_text(tmp_path):
    (tmp_path / "in.csv").write_text("Sample ID;well;zip;tg\n2.10;7E2;012;99,50\n2.1;8E2;345;NA\n")
    cells = read_table_cells(tmp_path / "in.csv")
    new_columns = pd.DataFrame({"in_domain": [True, False]})
    write_extended_table(cells, new_columns, tmp_path / "out.xlsx")
    assert read_workbook(tmp_path / "out.xlsx")[1:] == [
        ["2.10", "7E2", "012", 99.5, True],
        ["2.1", "8E2", "345", "NA", False],
    ]
    write_extended_table(cells, new_columns, tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[1] == ["2.10", "7E2", "012", "99.50", "True"]
