"""Workbooks, written by openpyxl as an independent implementation."""

import pytest
from openpyxl import Workbook

from copolylib.errors import InputError
from copolylib.io import read_table


@pytest.fixture
def workbook():
    workbook = Workbook()
    for row in [["name", "value"], ["a", 0.25], ["b", 2]]:
        workbook.active.append(row)
    return workbook


def read_values(workbook, directory):
    workbook.save(directory / "table.xlsx")
    return read_table(directory / "table.xlsx", as_text=True)["value"].tolist()


@pytest.mark.parametrize(
    ("number_format", "expected"),
    [
        ("0%", "25%"),
        ("0.00%", "25%"),
        ("0.0%_);[Red](0.0%)", "25%"),
        ("0.00_%", "0.25"),
        ('0.0" %"', "0.25"),
        (r"0.0\%", "0.25"),
        ("0.0*%", "0.25"),
        ("0.0[$%-409]", "0.25"),
    ],
)
def test_only_percent_operator_scales_number(workbook, tmp_path, number_format, expected):
    workbook.active["B2"].number_format = number_format
    assert read_values(workbook, tmp_path) == [expected, "2"]


def test_uncomputed_formula_and_error_are_not_missing_values(workbook, tmp_path):
    workbook.active["B3"] = "#DIV/0!"
    workbook.active["B4"] = "=B2*2"
    assert read_values(workbook, tmp_path) == ["0.25", "#DIV/0!", "=B2*2"]


def test_hidden_sheet_is_ignored(workbook, tmp_path):
    hidden = workbook.copy_worksheet(workbook.active)
    hidden.append(["c", 3])
    hidden.sheet_state = "hidden"
    assert read_values(workbook, tmp_path) == ["0.25", "2"]


def test_distant_cell_is_rejected_only_if_filled(workbook, tmp_path):
    workbook.active["XFD1048576"].number_format = "0%"
    assert read_values(workbook, tmp_path) == ["0.25", "2"]
    workbook.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read_values(workbook, tmp_path)
