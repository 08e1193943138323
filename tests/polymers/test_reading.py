"""Tables of copolymers as people type and save them, in CSV and in xlsx."""

import csv

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from copolylib import read_copolymers
from copolylib.errors import InputError
from copolylib.io.rows import MAX_ROWS
from copolylib.polymers import parse_training_rows, parsing, read_input_table
from copolylib.polymers.chains import build_chains
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.schema import MAX_CHAIN_LENGTH

S, AN, BA = "*CC(*)c1ccccc1", "*CC(*)C#N", "*CC(*)C(=O)OCCCC"
HEADER = ["smiles_a", "smiles_b", "fraction_a", "fraction_b", "tg_c"]
CLEAN = [HEADER, [S, AN, 0.25, 0.75, 104.5], [BA, S, 0.625, 0.375, -12.5], [S, None, 1, 0, 100]]


def build_workbook(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture(params=["csv", "xlsx"])
def save_rows(request, tmp_path):
    """Save rows of cells in each of the two formats."""

    def write_rows(rows):
        path = tmp_path / f"table.{request.param}"
        if request.param == "xlsx":
            build_workbook(rows).save(path)
        else:
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        return path

    return write_rows


def assert_clean(table):
    assert table["smiles_a"].tolist() == [S, BA, S]
    assert table["smiles_b"].fillna("").tolist() == [AN, S, ""]
    assert table["fraction_a"].tolist() == [0.25, 0.625, 1]
    assert table["fraction_b"].tolist() == [0.75, 0.375, 0]
    assert table.iloc[:, -1].tolist() == [104.5, -12.5, 100]


def get_error_message(path):
    with pytest.raises(InputError) as error:
        read_copolymers(path)
    return str(error.value)


def test_read_clean_table(save_rows):
    assert_clean(read_copolymers(save_rows(CLEAN)))


def test_titles_empty_rows_margins_and_repeated_headers_are_skipped(save_rows):
    rows = [["Tg series, by DSC"], [], *CLEAN[:2], [], [None] * 5, HEADER, *CLEAN[2:], []]
    assert_clean(read_copolymers(save_rows([[None, *row] for row in rows])))


@pytest.mark.parametrize(
    "header",
    [
        ["SMILES A", "SMILES B", "Fraction A", "Fraction B", "Tg"],
        [" smiles-a ", "smilesB", "mole fraction A", "Mol. frac. B", "Tg (°C)"],
        ["Monomer 1 SMILES", "SMILES2", "fraction_1", "Fraction of\nmonomer 2", "Tg / °C"],
    ],
)
def test_header_variants_are_recognized(save_rows, header):
    table = read_copolymers(save_rows([header, *CLEAN[1:]]))
    assert_clean(table)
    assert table.columns[-1] == header[-1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("delimiter", "ending"), [(";", "\r\n"), ("\t", "\n"), (";", "\r")])
def test_read_csv_with_decimal_commas(tmp_path, encoding, delimiter, ending):
    lines = [
        "Glasübergänge, März;;;",
        "SMILES A;SMILES B;Fraction A;Tg (°C)",
        f"{S};{AN};0,25;104,5",
        ";;;",
        f"{BA};{S};0,625;-12,5",
        f"{S};;1;100",
    ]
    path = tmp_path / "table.csv"
    path.write_bytes(ending.join(lines).replace(";", delimiter).encode(encoding))
    table = read_copolymers(path)
    assert_clean(table)
    assert table.columns[-1] == "Tg (°C)"


@pytest.mark.parametrize(
    "fractions",
    [
        (0.25, 0.75),
        (25, 75),
        ("25%", "75%"),
        ("25 %", None),
        (0.25, None),
        (None, 75),
        ("0,25", ""),
    ],
)
def test_fraction_notations_are_equivalent(save_rows, fractions):
    table = read_copolymers(save_rows([HEADER, [S, AN, *fractions, 1]]))
    assert table.loc[0, ["fraction_a", "fraction_b"]].tolist() == [0.25, 0.75]


@pytest.mark.parametrize("fractions", [(0.25, 0.7), (25, 70), (0.25, 75), (120, None), (-0.2, 1.2)])
def test_invalid_fraction_sum_is_rejected(save_rows, fractions):
    message = get_error_message(save_rows([*CLEAN, [S, AN, *fractions, 1]]))
    assert "row 5: " in message
    assert "sum to" in message or "negative" in message


def test_rounded_fractions_are_normalized(save_rows):
    header = ["smiles_a", "smiles_b", "smiles_c", "fraction_a", "fraction_b", "fraction_c"]
    rows = [[S, AN, BA, 0.33, 0.33, 0.33], [S, AN, BA, 33.3, 33.3, 33.3], [S, AN, None, 0.29, 0.71]]
    table = read_copolymers(save_rows([header, *rows]))
    assert table["fraction_c"].tolist() == pytest.approx([1 / 3, 1 / 3, 0])
    chains = build_chains(Copolymers.from_frame(table, canonical=False), 100)
    assert [np.bincount(chain).tolist() for chain in chains] == [[34, 33, 33]] * 2 + [[29, 71]]


def test_small_value_among_percentages_requires_percent_header(save_rows):
    rows = [[S, AN, 25], [S, AN, 0.5]]
    assert "row 3: 0.5 could be" in get_error_message(save_rows([HEADER[:3], *rows]))
    table = read_copolymers(save_rows([["smiles_a", "smiles_b", "A (mol%)"], *rows]))
    assert table["fraction_a"].tolist() == [0.25, 0.005]


@pytest.mark.parametrize(("header", "fraction"), [("weight_fraction_a", 0.75), ("wt% A", 75)])
def test_weight_fractions_become_mole_fractions(save_rows, header, fraction):
    table = read_copolymers(save_rows([["smiles_a", "smiles_b", header], [S, AN, fraction]]))
    assert table.loc[0, "fraction_a"] == pytest.approx(0.6045, abs=5e-5)


def test_error_lists_invalid_rows_by_spreadsheet_number(save_rows):
    rows = [["Title"], ["name", "smiles_a"], ["a", S], ["b", "*CC(*)c1cccc1"], [], ["c", None]]
    lines = get_error_message(save_rows([*rows, ["d", AN], ["e", "P3"]])).splitlines()
    assert lines[0].startswith("3 rows")
    assert [line.split(":")[0].strip() for line in lines[1:]] == ["row 4", "row 6", "row 8"]


def test_parse_architectures_and_sequences(save_rows):
    header = ["smiles_a", "smiles_b", "fraction_a", "Architecture", "sequence"]
    rows = [[S, AN, 0.3], [S, AN, 0.3, "Block"], [S, AN, None, "alt"], [S, AN, None, None, "aaab"]]
    table = read_copolymers(save_rows([header, *rows]))
    assert table["architecture"].tolist() == ["random", "block", "alternating", "sequence"]
    assert table["fraction_a"].tolist() == [0.3, 0.3, 0.5, 0.75]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([S, AN, 0.3, "graft"], "isn't one of"),
        ([S, AN, 0.3, "homopolymer"], "several different units"),
        ([S, AN, None, None, "ABC"], "only the letters"),
        ([S, AN, 0.9, None, "ABAB"], "disagree"),
        ([S, AN, None, None, "AB" * MAX_CHAIN_LENGTH], "the limit is"),
        ([S, AN], "no fraction_a"),
        ([S, None, 0.3], "sum to 0.3"),
        ([None, None, "mol/mol"], "units, totals or a note"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inconsistent_row_is_rejected(save_rows, row, cause):
    header = ["smiles_a", "smiles_b", "fraction_a", "architecture", "sequence"]
    assert cause in get_error_message(save_rows([header, [S, AN, 0.5], row]))


@pytest.mark.parametrize("header", ["tg_k", "Tg (K)"])
def test_negative_kelvin_is_rejected(save_rows, header):
    message = get_error_message(save_rows([[*HEADER[:-1], header], *CLEAN[1:]]))
    assert "row 3: " in message
    assert "kelvin" in message


def test_missing_targets_are_dropped_and_text_targets_rejected(save_rows):
    def parse_targets(*cells):
        rows = [["smiles_a", "Tg"], *([S, cell] for cell in cells)]
        return parse_training_rows(read_input_table(save_rows(rows), as_text=True), "tg")

    rows = parse_targets(10, None, "n/a", "−3.5")
    assert rows.measured.to_dict() == {2: 10, 5: -3.5}
    assert rows.left_out == [3, 4]
    with pytest.raises(InputError, match=r"(?s)2 rows.*row 3: Tg is '<20'.*row 5: Tg is '12-15'"):
        parse_targets(10, "<20", None, "12-15")


def test_ambiguous_comma_requires_evidence_of_decimal_mark(tmp_path):
    def parse_molar_masses(fraction, other):
        path = tmp_path / "table.csv"
        path.write_text(f"smiles_a\tfraction_a\tmw\n{S}\t{fraction}\t1,250\n{AN}\t1\t{other}\n")
        return parse_training_rows(read_input_table(path, as_text=True), "mw").measured.tolist()

    assert parse_molar_masses("1,0", 3) == [1.25, 3]
    assert parse_molar_masses("1.0", 3) == [1250, 3]
    with pytest.raises(InputError, match=r"could be 1250 or 1\.250"):
        parse_molar_masses(1, 3)


def test_workbook_merged_cells_percent_formats_and_sheets(tmp_path):
    book = build_workbook([HEADER, [S, AN, 0.25, 0.75, 1.234], [None, BA, 0.005, None, 2]])
    book.active.merge_cells("A2:A3")
    book.active["C3"].number_format = "0.0%"
    book.create_sheet("Notes", 0).append(["Measured by DSC"])
    book.save(tmp_path / "table.xlsx")
    table = read_copolymers(tmp_path / "table.xlsx")
    assert table["smiles_a"].tolist() == [S, S]
    assert table["fraction_a"].tolist() == [0.25, 0.005]
    assert table["tg_c"].tolist() == [1.234, 2]

    book.copy_worksheet(book["Sheet"])
    book.save(tmp_path / "table.xlsx")
    assert "each hold a table" in get_error_message(tmp_path / "table.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"smiles_a,tg\n", "no rows"),
        (b"polymer,tg\nP3,100\n", "no column smiles_a"),
        (b"smiles_a,tg,tg\n*CC*,1,2\n", "more than one column"),
        (b"smiles_a,architecture,Architecture\n*CC*,,\n", "both mean"),
        (b"smiles_a,tg\n*CC*,1,5\n", "row 2 has more cells"),
        (b'smiles_a,note\n*CC*,"open\n*CCO*,x\n', "never closed"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0", "old xls"),
        (bytes(range(256)), "neither xlsx nor text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_is_rejected_with_cause(tmp_path, content, cause):
    (tmp_path / "table").write_bytes(content)
    assert cause in get_error_message(tmp_path / "table")


def test_row_limit_is_enforced(tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    path.write_text("smiles_a\n" + "*CC*\n" * (MAX_ROWS + 200))
    assert "more than 1,000,000 rows" in get_error_message(path)
    monkeypatch.setattr(parsing, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="has 3 rows"):
        Copolymers.from_frame(pd.DataFrame({"smiles_a": [S] * 3}))


def test_read_copolymers_marks_data_as_own(save_rows):
    assert read_copolymers(save_rows(CLEAN)).attrs["data"] == "own"


def test_rows_with_omitted_fraction_take_scale_of_table(save_rows):
    header = ["smiles_a", "smiles_b", "smiles_c", "fraction_a", "fraction_c"]
    rows = [[S, AN, BA, *values] for values in [(0.4, 0.6), (2, 3), (4, 6)]]
    table = read_copolymers(save_rows([header, *rows]))
    assert table["fraction_a"].tolist() == [0.004, 0.02, 0.04]
    assert table["fraction_b"].tolist() == [0.99, 0.95, 0.9]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        (["mol% A"], [[0.8], [0.1], [1]], "no value exceeds 1"),
        (["wt% B"], [[0.8]], "no value exceeds 1"),
        (["fraction_a"], [[0.2], [0.4], [0.6], [8]], "other rows hold percentages"),
        (["fraction_a"], [[0.2], [0.6], [30], [50], [70]], "other rows hold percentages"),
        (["fraction_b"], [[0.6], ["3%"], ["7%"]], "other rows hold small percentages"),
        (["fraction_a", "fraction_b"], [[0.5], [0.2, 0.8], [3], [4]], "both fractions and"),
    ],
)
def test_ambiguous_composition_scale_is_rejected(save_rows, header, rows, cause):
    path = save_rows([["smiles_a", "smiles_b", *header], *([S, AN, *row] for row in rows)])
    assert cause in get_error_message(path)


@pytest.mark.parametrize("cells", [[0.6, "30%", "70%"], [0.6, 0.4, "2%"]])
def test_fractions_among_values_with_percent_sign_are_read(save_rows, cells):
    rows = [[S, AN, cell] for cell in cells]
    table = read_copolymers(save_rows([["smiles_a", "smiles_b", "fraction_a"], *rows]))
    assert table["fraction_a"][0] == 0.6


def test_complete_fractions_under_percent_header_are_read(save_rows):
    path = save_rows([["smiles_a", "smiles_b", "mol% A", "mol% B"], [S, AN, 0.8, 0.2]])
    assert read_copolymers(path)["fraction_a"].tolist() == [0.8]


@pytest.mark.parametrize(("tg", "density"), [("99,5", "1.190"), ("99.5", "1,190"), ("99", "1.190")])
def test_ambiguous_number_is_rejected_where_it_is_parsed(tmp_path, tg, density):
    path = tmp_path / "table.csv"
    path.write_text(f"smiles_a;tg;density\n{S};{tg};{density}\n{AN};100;1\n")
    assert "row 2: density is" in get_error_message(path)
    sheet = read_input_table(path, as_text=True)
    assert len(parse_training_rows(sheet, "tg").measured) == 2
    for target, extra in [("density", ()), ("tg", ["density"])]:
        with pytest.raises(InputError, match=r"could be 1190 or 1\.190"):
            parse_training_rows(sheet, target, extra)


def test_thousands_point_is_read_where_table_proves_it(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(f"smiles_a;tg;mn\n{S};99,5;12.500\n{AN};100;1.250.000\n")
    assert read_copolymers(path)["mn"].tolist() == [12_500, 1_250_000]


def test_totals_row_is_only_row_reported(save_rows):
    rows = [HEADER[:3], [S, AN, 0.75], [S, BA, 0.5], [None, None, 1.25]]
    assert get_error_message(save_rows(rows)).startswith(
        "1 row of the table can't be used:\n  row 4"
    )


def test_unicode_variants_are_equivalent(save_rows):
    header = ["smiles_a", "smiles_b", "fraction_a", "architecture", "tg", "lab"]
    rows = [
        [S, AN, "０．２５", "ｂｌｏｃｋ", 1, "Orl\u00e9ans"],
        [S, AN, 0.25, "Block.", 2, "Orle\u0301ans"],
    ]
    sheet = read_input_table(save_rows([header, *rows]), as_text=True)
    training_rows = parse_training_rows(sheet, "tg", group="lab")
    assert training_rows.table.get_polymer_ids().tolist() == [0, 0]
    assert training_rows.groups.nunique() == 1


def test_training_rows_keep_data_kind_and_never_assume_one(save_rows):
    sheet = read_input_table(save_rows(CLEAN))
    assert parse_training_rows(sheet, "tg_c").inputs.attrs == {"data": "own"}
    practice = sheet.copy()
    practice.attrs["data"] = "practice"
    assert parse_training_rows(practice, "tg_c").inputs.attrs == {"data": "practice"}
    mixed = pd.concat([sheet, practice], ignore_index=True)
    assert parse_training_rows(mixed, "tg_c").inputs.attrs == {}
