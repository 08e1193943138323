import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spectra.file_formats import (
    ABSORBANCES,
    INTEGER_ABSORBANCES,
    JCAMP_ENCODINGS,
    WAVENUMBERS,
    encode_jcamp_table,
    format_jcamp,
    format_points,
)

from copolylib.errors import InputError
from copolylib.spectra.readers.jcamp import parse_jcamp

POINT_COUNT = len(WAVENUMBERS)


def format_spectrum(encoding="DIF"):
    table = encode_jcamp_table(INTEGER_ABSORBANCES, encoding)
    return format_jcamp(table, POINT_COUNT, y_factor="1E-6")


PEAK_TABLE = format_jcamp("1278,0.4\n1724,0.8", 2, "PEAK TABLE=(XY..XY)")
PEAK_POINTS = format_jcamp("1278,0.4\n1290,0.8", 2, "XYPOINTS=(XY..XY)").replace(
    "SPECTRUM", "PEAK TABLE"
)
EQUIVALENT_FILES = {encoding: format_spectrum(encoding) for encoding in JCAMP_ENCODINGS} | {
    "pairs": format_jcamp(format_points(delimiter=", "), POINT_COUNT, "XYPOINTS=(XY..XY)"),
    "hashes within a value": format_spectrum().replace(
        "##FIRSTX", "##COMMENTS=was ##YUNITS=TRANSMITTANCE\n##FIRSTX"
    ),
    "closing line": format_spectrum().replace("##END", "1996@\n##END"),
    "peak table after": format_spectrum() + PEAK_TABLE,
    "peak table before": PEAK_POINTS + format_spectrum(),
    "peak table in the block": format_spectrum().replace(
        "##END", "##NPOINTS=1\n##PEAK TABLE=(XY..XY)\n1724,0.8\n##END"
    ),
    "unapplied x factor": format_spectrum().replace("##FIRSTX", "##XFACTOR=0.5\n##FIRSTX"),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_equivalent_files_give_the_same_spectrum(read_content, name):
    spectrum = read_content(EQUIVALENT_FILES[name])
    np.testing.assert_allclose(spectrum.index, WAVENUMBERS)
    np.testing.assert_allclose(spectrum, ABSORBANCES, atol=1e-6)


@pytest.mark.parametrize("encoding", JCAMP_ENCODINGS)
@given(st.lists(st.sampled_from([0, 5, -5, 51, 512]) | st.integers(-9999, 9999), min_size=2))
def test_compression_round_trips(encoding, values):
    text = format_jcamp(encode_jcamp_table(values, encoding), len(values))
    assert parse_jcamp(text).y.tolist() == values


def test_decoding_matches_manual_calculation():
    table = "600A0J%Tj $$ 10 11 11 11 10\n616A0KU\n628A6"
    assert parse_jcamp(format_jcamp(table, 8)).y.tolist() == [10, 11, 11, 11, 10, 12, 14, 16]
    assert parse_jcamp(format_jcamp("600 1.5E+1 -2e-1", 2)).y.tolist() == [15, -0.2]


def swap_two_lines(text):
    lines = text.split("\n")
    lines[20], lines[21] = lines[21], lines[20]
    return "\n".join(lines)


INVALID_FILES = {
    "declares 351": format_spectrum().replace("NPOINTS=350", "NPOINTS=351"),
    "'604A5J' is corrupt": format_jcamp("600A0J\n604A5J", 3),
    "'600As9+' is corrupt": format_jcamp("600As999999999", 3),
    "'600 1 2 !' is corrupt": format_jcamp("600 1 2 !", 2),
    "limit is 1,000,000": format_jcamp("600A", 10**9),
    "several spectra": format_jcamp("600AB", 2) * 2,
    "starts with 908 .* put it at 880": swap_two_lines(format_spectrum("AFFN")),
    "contradict the header": format_spectrum().replace("LASTX=1996.25", "LASTX=4000"),
    r"peak list \(INFRARED SPECTRUM": PEAK_TABLE,
    r"peak list \(INFRARED PEAK TABLE": PEAK_POINTS,
    "marked 'FLUORESCENCE SPECTRUM'": format_spectrum().replace("INFRARED", "FLUORESCENCE"),
    "marked 'INFRARED INTERFEROGRAM'": format_spectrum().replace("SPECTRUM", "INTERFEROGRAM"),
    "marked 'NMR FID'": "##TITLE=x\n##DATA TYPE=NMR FID\n##NTUPLES=NMR FID\n1 2\n##END=\n",
}


@pytest.mark.parametrize("message", INVALID_FILES)
def test_error_names_the_file_and_the_cause(read_content, message):
    with pytest.raises(InputError, match=f"scan.txt can't be read: .*{message}"):
        read_content(INVALID_FILES[message])
