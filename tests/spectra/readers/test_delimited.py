import re

import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    TRANSMITTANCES,
    WAVENUMBERS,
    format_jasco,
    format_points,
)

from copolylib.errors import InputError

PERCENT = 100 * TRANSMITTANCES
EQUIVALENT_FILES = {
    "jasco": format_jasco(),
    "jasco, tabs and decimal commas": format_jasco(delimiter="\t", decimal_mark=","),
    "jasco, percent": format_jasco(PERCENT, "TRANSMITTANCE"),
    "jasco, fraction": format_jasco(TRANSMITTANCES, "TRANSMITTANCE"),
    "jasco, reflectance": format_jasco(PERCENT, "REFLECTANCE"),
    "perkinelmer csv": "Created as New Dataset,Sample 1\ncm-1,%T\n" + format_points(PERCENT),
    "perkinelmer asc": "PE IR\n1 2\n#GR\nCM-1\nA\n1.0\n#DATA\n" + format_points(delimiter="\t"),
    "shimadzu": "##TITLE=x\n##XUNITS=1/CM\n##YUNITS=%T\n" + format_points(PERCENT, "\t"),
    "dpt, descending": format_points(ABSORBANCES[::-1], "\t", WAVENUMBERS[::-1]),
    "bare percent": format_points(PERCENT),
    "bare fraction": format_points(TRANSMITTANCES, " "),
    "semicolons": "Wellenzahl;Extinktion\n" + format_points(delimiter=";", decimal_mark=","),
    "quoted commas": "".join(
        f'"{line}"\n' for line in format_points(delimiter='","', decimal_mark=",").split()
    ),
    "utf-16": ("Wavenumber (cm⁻¹)\tAbsorbance\n" + format_points(delimiter="\t")).encode("utf-16"),
    "index and notes": pd.DataFrame({"cm-1": WAVENUMBERS, "%T": PERCENT, "note": "a, b"}).to_csv(),
    "ABS and notes": pd.DataFrame({"cm-1": WAVENUMBERS, "ABS": ABSORBANCES, "note": "x"}).to_csv(),
    "columns swapped": "Absorbance;Wavenumber\n"
    + format_points(WAVENUMBERS, ";", ABSORBANCES, ","),
    "wavelength in cm-1": "Wavelength (cm-1),Absorbance\n" + format_points(),
    "full-width digits": format_points().replace("600.", "６００."),
    "byte order mark": format_points().encode("utf-8-sig"),
    "carriage returns": format_points().replace("\n", "\r"),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_equivalent_files_give_the_same_spectrum(read_content, name):
    spectrum = read_content(EQUIVALENT_FILES[name])
    np.testing.assert_allclose(spectrum.index, WAVENUMBERS)
    np.testing.assert_allclose(spectrum, ABSORBANCES, atol=1e-6)


INVALID_FILES = {
    "no two columns": "cm-1,A\n",
    "truncated": format_jasco()[:3000],
    "line 351 isn't": format_points() + "2001,oops\n2002,0.1\n",
    "line 2 isn't": "cm-1,A\nabout " + format_points(),
    "line 101 isn't.*thousands": re.sub(
        r"(?m)^1(\d{3})", r"1.\1", format_points(delimiter=";", decimal_mark=",")
    ),
    "line 3 isn't": "cm-1,%T\n1200,97.1\n,97.2\n1204,97.3\n",
    "NaN or infinite": "cm-1,A\n1200,0.1\nNaN,0.2\n1204,0.3\n",
    "holds 2 spectra": format_points().replace("\n", ",0.5\n"),
}


@pytest.mark.parametrize("message", INVALID_FILES)
def test_error_names_the_file_and_the_cause(read_content, message):
    with pytest.raises(InputError, match=f"scan.txt can't be read: .*{message}"):
        read_content(INVALID_FILES[message])


@pytest.mark.parametrize("marker", ["", "n/a", "#NaN", "-inf", "#NUM!", "null"])
def test_missing_value_is_nan(read_content, marker):
    spectrum = read_content(f"cm-1,A\n1200,0.1\n1202,{marker}\n1204,0.5\n")
    np.testing.assert_array_equal(spectrum, [0.1, np.nan, 0.5])


def test_unicode_minus_sign_is_parsed(read_content):
    assert read_content("cm-1,A\n1200,−0.01\n1300,0.5\n").tolist() == [-0.01, 0.5]
