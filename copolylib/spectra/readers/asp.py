"""Agilent's ASP text format: a header of six numbers, and then one value per line."""

import re

import numpy as np

from copolylib.errors import InputError
from copolylib.io.cell_values import NUMBER_PATTERN
from copolylib.spectra.readers.raw_spectrum import RawSpectrum, check_point_count

# The number of points, the first and the last wavenumber, and three of the instrument's settings.
HEADER_LENGTH = 6

_FIRST_LINES = re.compile(rf"\s*\d+(?: *\n\s*{NUMBER_PATTERN}){{{HEADER_LENGTH}}} *\n")


def is_asp(text: str) -> bool:
    """Return whether `text` starts with an integer, and goes on with one number per line."""
    return _FIRST_LINES.match(text[:1000].replace(",", ".")) is not None


def parse_asp(text: str) -> RawSpectrum:
    """Parse an ASP file, which states neither unit."""
    try:
        numbers = np.array(text.replace(",", ".").split(), dtype=float)
    except ValueError as error:
        raise InputError(f"it starts as an ASP file, but holds text ({error}).") from None
    declared_count, first_x, last_x = numbers[:3]
    y = numbers[HEADER_LENGTH:]
    check_point_count(len(y), declared_count)
    return RawSpectrum(np.linspace(first_x, last_x, len(y)), y, "1/cm", has_declared_unit=False)
