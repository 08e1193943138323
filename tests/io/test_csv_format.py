"""Delimiters and quotation marks."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copolylib.errors import InputError
from copolylib.io import read_table


@pytest.mark.parametrize("delimiter", [";", "\t", "|"])
def test_delimiter_is_detected_among_decimal_commas(tmp_path, delimiter):
    text = "400,5;401,5;402,5\n0,11;0,12;0,13\n0,21;0,22;0,23\n"
    (tmp_path / "table.csv").write_text(text.replace(";", delimiter))
    expected = [[0.11, 0.12, 0.13], [0.21, 0.22, 0.23]]
    assert read_table(tmp_path / "table.csv").to_numpy().tolist() == expected


def test_comma_is_detected_among_semicolons_in_text(tmp_path):
    (tmp_path / "table.csv").write_text("name,x,y,note\na,1,2,dry; cast\nb,3,4,wet; spun\n")
    assert read_table(tmp_path / "table.csv")["y"].tolist() == [2, 4]


@pytest.mark.parametrize(
    "rows",
    [
        'b,2,"\nc,3,"\nd,4,x',
        'b,2,"\r\nc,3,y\r\nd,4,"\r\n',
        '",2,x\n",3,x\nd,4,x',
        '",2,"\nd,4,x',
        'b,2,"\nc,3,x\n',
        'b,",x',
        'b,2,"about\nc,3,"about\nd,4,x',
        'b,2,"thin\nc,3,2"\nd,4,x',
    ],
)
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_stray_quotation_marks_are_rejected_by_row(tmp_path, rows, delimiter):
    text = f"name,value,note\na,1,first\n{rows}".replace(",", delimiter)
    (tmp_path / "table.csv").write_bytes(text.encode())
    with pytest.raises(InputError, match="row 3 has a quotation mark"):
        read_table(tmp_path / "table.csv")


NOTES = ['"', '5" film', "dried,\nthen cast, annealed, and cut", "\nby DSC\n", "a, b", "1\n2", ","]


@given(st.lists(st.sampled_from(NOTES), min_size=1, max_size=5), st.integers(0, 2))
def test_quoted_cells_are_read(tmp_path_factory, notes, position):
    rows = [["name", "value"], *(["x", number] for number in range(len(notes)))]
    for row, note in zip(rows, ["note", *notes], strict=True):
        row.insert(position, note)
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert read_table(path)["note"].tolist() == [note.strip() for note in notes]
