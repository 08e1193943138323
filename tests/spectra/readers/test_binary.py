import sys

import numpy as np
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    OPUS_ABSORBANCE,
    OPUS_COMPACT,
    OPUS_FIRST_DERIVATIVE,
    OPUS_TRANSMITTANCE,
    TRANSMITTANCES,
    WAVENUMBERS,
    pack_opus,
    pack_spa,
    pack_spc,
)

from copolylib.errors import InputError

DERIVATIVE_BLOCK = {OPUS_ABSORBANCE | OPUS_FIRST_DERIVATIVE: np.gradient(ABSORBANCES)}
EQUIVALENT_FILES = {
    "opus": pack_opus({OPUS_ABSORBANCE: ABSORBANCES}),
    "opus, compact": pack_opus({OPUS_ABSORBANCE | OPUS_COMPACT: ABSORBANCES}),
    "opus, with derivative": pack_opus({OPUS_ABSORBANCE: ABSORBANCES} | DERIVATIVE_BLOCK),
    "opus, transmittance": pack_opus({OPUS_TRANSMITTANCE: TRANSMITTANCES} | DERIVATIVE_BLOCK),
    "spa": pack_spa(),
    "spc": pack_spc(),
    "spc, fixed point": pack_spc(exponent=1),
    "spc, percent": pack_spc([100 * TRANSMITTANCES], y_unit=128),
    "spc, no units": pack_spc([TRANSMITTANCES], x_unit=0, y_unit=0, technique=0),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_equivalent_files_give_the_same_spectrum(read_content, name):
    spectrum = read_content(EQUIVALENT_FILES[name])
    np.testing.assert_allclose(spectrum.index, WAVENUMBERS)
    np.testing.assert_allclose(spectrum, ABSORBANCES, atol=1e-6)


INVALID_FILES = {
    "holds no absorbance.*Absorbance First Derivative": pack_opus(DERIVATIVE_BLOCK),
    "OPUS file is corrupt|holds no absorbance": b"\n\n\xfe\xfe" + bytes(30),
    "SPA file is corrupt": b"Spectral Data File" + bytes(30),
    "SPC file is corrupt": pack_spc()[:1000],
    "this SPC file is corrupt": pack_spc()[:4] + b"\xff\xff\xff\x00" + pack_spc()[8:],
    "against 'Raman Shift": pack_spc(x_unit=13),
    "marked 'Raman'": pack_spc(technique=11),
    "holds 'Kubelka-Munk'": pack_spc(y_unit=3),
    "holds 2 spectra": pack_spc([ABSORBANCES, ABSORBANCES / 2]),
}


@pytest.mark.parametrize("message", INVALID_FILES)
def test_error_names_the_file_and_the_cause(read_content, message):
    with pytest.raises(InputError, match=f"scan.txt can't be read: .*({message})"):
        read_content(INVALID_FILES[message])


def test_missing_library_error_names_the_extra(read_content, monkeypatch):
    monkeypatch.setitem(sys.modules, "brukeropus", None)
    with pytest.raises(InputError, match=r"\[instruments\]"):
        read_content(EQUIVALENT_FILES["opus"])
