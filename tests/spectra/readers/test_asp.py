import numpy as np
import pytest
from spectra.file_formats import ABSORBANCES, TRANSMITTANCES, WAVENUMBERS

from copolylib.errors import InputError


def format_asp(y=ABSORBANCES):
    numbers = [len(y), WAVENUMBERS[-1], WAVENUMBERS[0], 1, 2, 4, *y[::-1]]
    return "".join(f"{number}\r\n" for number in numbers)


@pytest.mark.parametrize(
    "text", [format_asp(), format_asp().replace(".", ","), format_asp(100 * TRANSMITTANCES)]
)
def test_equivalent_files_give_the_same_spectrum(read_content, text):
    spectrum = read_content(text)
    np.testing.assert_allclose(spectrum.index, WAVENUMBERS)
    np.testing.assert_allclose(spectrum, ABSORBANCES, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"), [(format_asp()[:900], "truncated"), (format_asp() + "end", "holds text")]
)
def test_damaged_file_is_rejected(read_content, text, message):
    with pytest.raises(InputError, match=message):
        read_content(text)
