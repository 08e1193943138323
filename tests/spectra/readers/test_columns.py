import io

import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import ABSORBANCES, WAVENUMBERS, format_points

from copolylib.errors import InputError
from copolylib.spectra import list_spectra, read_absorbances, read_spectra

EXPECTED = np.outer([1, 0.8, 0.6], ABSORBANCES)
NAMES = ["s1", "s2", "s3"]


def make_frame(names=NAMES, values=EXPECTED, x_header="cm-1"):
    return pd.DataFrame(values.T, pd.Index(WAVENUMBERS, name=x_header), names)


def format_workbook(frame, **options):
    buffer = io.BytesIO()
    frame.to_excel(buffer, **options)
    return buffer.getvalue()


def format_pairs():
    rows = np.column_stack([column for y in EXPECTED for column in (WAVENUMBERS, y)])
    header = "s1,,s2,,s3,,\n" + "Wavenumber,Abs," * 3 + "\n"
    return header + "".join(",".join(map(str, row)) + ",\n" for row in rows)


PERCENT_LINES = make_frame(values=100 * 10**-EXPECTED).to_csv().splitlines(keepends=True)
EQUIVALENT_FILES = {
    "csv": (make_frame().to_csv(), NAMES),
    "semicolons": (make_frame().to_csv(sep=";", decimal=","), NAMES),
    "spaces": (make_frame().to_csv(sep=" "), NAMES),
    "title and notes": ("Batch 7\nOperator,Ana\n\n" + make_frame().to_csv() + "\nEnd\n", NAMES),
    "descending": (make_frame()[::-1].to_csv(), NAMES),
    "row numbers": (make_frame().reset_index().to_csv(), NAMES),
    "wavenumbers last": (make_frame().reset_index()[[*NAMES, "cm-1"]].to_csv(index=False), NAMES),
    "no header": (make_frame().to_csv(header=False), ["1", "2", "3"]),
    "numbered samples": (make_frame([10, 20, 30], x_header="").to_csv(), ["10", "20", "30"]),
    "lettered samples": (make_frame(list("ABC")).to_csv(), list("ABC")),
    "polymer names": (make_frame(["ABS", "PS", "PE"]).to_csv(), ["ABS", "PS", "PE"]),
    "equal headers": (make_frame(["Abs"] * 3).to_csv(), ["1", "2", "3"]),
    "row of units": ("".join([PERCENT_LINES[0], ",%T,%T,%T\n", *PERCENT_LINES[1:]]), NAMES),
    "x, y pairs": (format_pairs(), NAMES),
    "xlsx": (format_workbook(make_frame(), startrow=2, startcol=1), NAMES),
}


def write_file(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_each_column_is_a_spectrum(tmp_path, name):
    content, expected_names = EQUIVALENT_FILES[name]
    spectra = read_spectra(write_file(tmp_path / "batch", content))
    assert spectra.index.tolist() == expected_names
    np.testing.assert_allclose(spectra.columns, WAVENUMBERS)
    np.testing.assert_allclose(spectra, EXPECTED, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"header": False}, {"startrow": 3, "startcol": 2}])
def test_workbook_with_one_spectrum_is_read(read_content, options):
    spectrum = read_content(format_workbook(make_frame(["Abs"], EXPECTED[:1]), **options))
    np.testing.assert_allclose(spectrum.index, WAVENUMBERS)
    np.testing.assert_allclose(spectrum, ABSORBANCES)


def test_empty_cell_stays_in_its_column(tmp_path):
    values = EXPECTED.copy()
    values[1, 100] = np.nan
    spectra = read_spectra(write_file(tmp_path / "batch", make_frame(values=values).to_csv()))
    np.testing.assert_allclose(spectra, values)


def test_text_in_a_column_is_rejected_by_line(tmp_path):
    frame = make_frame().astype(object)
    frame.iloc[100, 1] = "oops"
    path = write_file(tmp_path / "batch", "Title\n\n" + frame.to_csv())
    with pytest.raises(InputError, match=r"column 's2', line 104 isn't.*oops"):
        read_spectra(path)


def test_unquoted_decimal_commas_are_not_columns(tmp_path):
    text = "cm-1,Abs\n" + format_points(decimal_mark=",")
    with pytest.raises(InputError, match="4 numbers, not 2"):
        read_spectra(write_file(tmp_path / "scan", text))


@pytest.mark.parametrize("header", ["spectrum", "Sample"])
def test_table_selects_columns_by_name(tmp_path, header):
    write_file(tmp_path / "batch.csv", make_frame().to_csv())
    table = pd.DataFrame({"file": "batch.csv", header: ["S3", "s1"]})
    np.testing.assert_allclose(read_absorbances(table, tmp_path), EXPECTED[[2, 0]])
    table[header] = ["s1", "s9"]
    with pytest.raises(InputError, match=r"3 spectra \('s1', 's2', 's3'\).*got 's9'"):
        read_absorbances(table, tmp_path)


def test_directory_lists_each_spectrum(tmp_path):
    write_file(tmp_path / "a.csv", format_points())
    write_file(tmp_path / "b.csv", make_frame().to_csv())
    write_file(tmp_path / ".DS_Store", b"\0\0")
    assert list_spectra(tmp_path)["file"].tolist() == ["a.csv", "b.csv", "b.csv", "b.csv"]
    spectra = read_spectra(tmp_path)
    assert spectra.index.tolist() == ["a.csv", "b.csv: s1", "b.csv: s2", "b.csv: s3"]
    np.testing.assert_allclose(spectra, EXPECTED[[0, 0, 1, 2]])
    write_file(tmp_path / "notes.txt", "Measured on Monday.")
    with pytest.raises(InputError, match=r"notes\.txt can't be read"):
        list_spectra(tmp_path)
