"""Checks that a file holds an infrared absorption spectrum, and no other kind of data."""

import re
from dataclasses import replace

import numpy as np

from copolylib.errors import InputError
from copolylib.spectra.grid import MAX_WAVENUMBER, MIN_WAVENUMBER
from copolylib.spectra.readers.raw_spectrum import EXPORT_ADVICE, RawSpectrum

WAVENUMBER_LABEL = re.compile(r"cm|wave\s*number|wellenzahl", re.IGNORECASE)
# UV-Vis spectrometers stop here, in nm. An infrared spectrum, in 1/cm, hardly ever does.
MAX_UV_VIS_WAVELENGTH = 1100
# Irregularly spaced points are a peak list up to this count, and a digitized curve above it.
MAX_PEAK_COUNT = 200
# Points with a larger median spacing than this, in 1/cm, are a peak list even if it is regular.
MAX_MEDIAN_STEP = 100

# A spectrum in nm that starts below this includes the visible range.
MIN_NEAR_INFRARED_WAVELENGTH = 700

_MICROMETER_LABEL = re.compile(r"\b[uµμ]m\b|microm|micron", re.IGNORECASE)
_NANOMETER_LABEL = re.compile(r"\bnm\b|nanomet", re.IGNORECASE)
X_COLUMN_LABEL = re.compile(
    "|".join(label.pattern for label in (WAVENUMBER_LABEL, _MICROMETER_LABEL, _NANOMETER_LABEL)),
    re.IGNORECASE,
)
_OTHER_X_UNIT = re.compile(
    r"\b([nuµμ]m|ppm|hz|m/z|k?ev|seconds|minutes)\b|nanomet|microm|micron|theta|data points"
    r"|wavelength(?!.*cm)",
    re.IGNORECASE,
)
_OTHER_Y_UNIT = re.compile(
    r"single.?beam|^sb$|kubelka|^k-?m$|^egy$|(first|second|1st|2nd|^)\W*deriv", re.IGNORECASE
)
_OTHER_TECHNIQUE = re.compile(
    r"raman|\buv|nmr|mass spec|interferogram|peak|deriv|emission", re.IGNORECASE
)
# A technique is accepted if it names the infrared, or consists of words that name no technique.
_INFRARED_TECHNIQUE = re.compile(
    r"infra.?r[eo]|\b(ft|n|m)?-?ir\b|\batr\b|^(\W*(spectr|abs|transmi|refle|unknown|link)\w*)*\W*$",
    re.IGNORECASE,
)


def check_technique(technique: str) -> None:
    """Raise an `InputError` that names `technique` unless it can be infrared absorption."""
    technique = " ".join(technique.replace("_", " ").split())[:80]
    if _OTHER_TECHNIQUE.search(technique) or not _INFRARED_TECHNIQUE.search(technique):
        raise InputError(
            f"it is marked {technique!r}, not as an infrared absorption spectrum. {EXPORT_ADVICE}"
        )


def is_peak_list(wavenumbers: np.ndarray) -> bool:
    """Return whether the ascending `wavenumbers` are too sparse or irregular for a spectrum."""
    if not 2 <= len(wavenumbers) <= MAX_PEAK_COUNT:
        return False
    steps = np.diff(wavenumbers)
    # Rounding to whole wavenumbers makes consecutive steps differ by 1.
    tolerances = np.maximum(0.2 * np.maximum(steps[:-1], steps[1:]), 1.01)
    is_irregular = np.abs(np.diff(steps)) > tolerances
    return bool(np.median(steps) > MAX_MEDIAN_STEP or 2 * is_irregular.sum() > len(is_irregular))


def convert_wavelengths(raw: RawSpectrum) -> RawSpectrum:
    """Convert an x axis that is labeled in µm or nm to 1/cm, if it lies in the infrared."""
    label = raw.x_label.replace("_", " ")
    if _MICROMETER_LABEL.search(label):
        nanometers = 1000 * raw.x
    elif _NANOMETER_LABEL.search(label):
        nanometers = raw.x
    else:
        return raw
    low, high = nanometers.min(initial=np.inf), nanometers.max(initial=0)
    is_infrared = low >= MIN_NEAR_INFRARED_WAVELENGTH and high > MAX_UV_VIS_WAVELENGTH
    if not (is_infrared and high <= 1e7 / MIN_WAVENUMBER):
        return raw
    return replace(raw, x=1e7 / nanometers, x_label="1/cm")


def _check_x_range(raw: RawSpectrum) -> None:
    if not np.isfinite(raw.x).all():
        raise InputError("one of its wavenumbers is NaN or infinite.")
    low, high = raw.x.min(), raw.x.max()
    # A jump from below 20 to over 100 means that 1724 was written as 1.724.
    if 0 < low < 20 and high > 100 and not ((raw.x > 20) & (raw.x < 100)).any():
        raise InputError(
            f"its wavenumbers include {low:g}. Look for an empty cell or a thousands separator."
        )
    is_usual_range = low >= MIN_WAVENUMBER and MAX_UV_VIS_WAVELENGTH < high <= MAX_WAVENUMBER
    is_possible_range = low >= 0 and 10 < high <= 2 * MAX_WAVENUMBER
    if not (is_usual_range or (is_possible_range and WAVENUMBER_LABEL.search(raw.x_label))):
        raise InputError(
            f"its first column runs from {low:g} to {high:g}, which doesn't look like infrared "
            f"wavenumbers (if it is, give the column the header cm-1). {EXPORT_ADVICE}"
        )


def check_infrared_spectrum(raw: RawSpectrum) -> None:
    """Raise an `InputError` if the labels or the x range of `raw` indicate other data."""
    if _OTHER_X_UNIT.search(raw.x_label) or "raman" in raw.x_label.lower():
        raise InputError(
            f"its x axis is {raw.x_label!r}, not wavenumbers or infrared wavelengths. "
            f"{EXPORT_ADVICE}"
        )
    check_technique(raw.technique)
    if _OTHER_Y_UNIT.search(raw.y_label) or "raman" in raw.y_label.lower():
        raise InputError(f"its values are {raw.y_label!r}. {EXPORT_ADVICE}")
    if len(raw.x) != len(raw.y) or np.isfinite(raw.y).sum() < 2:
        raise InputError(f"it holds fewer than 2 points. {EXPORT_ADVICE}")
    _check_x_range(raw)
