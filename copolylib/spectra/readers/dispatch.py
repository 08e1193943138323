"""The spectra in a file of any supported format, as absorbance by ascending wavenumber."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.text import decode_text
from copolylib.spectra.intensity_units import (
    Baseline,
    Unit,
    convert_to_absorbance,
    resolve_unit,
    validate_unit,
)
from copolylib.spectra.readers.asp import is_asp, parse_asp
from copolylib.spectra.readers.binary import read_binary
from copolylib.spectra.readers.columns import convert_workbook_to_text, parse_columns
from copolylib.spectra.readers.jcamp import is_jcamp, parse_jcamp
from copolylib.spectra.readers.raw_spectrum import EXPORT_ADVICE, RawSpectrum
from copolylib.spectra.readers.spectrum_checks import (
    WAVENUMBER_LABEL,
    check_infrared_spectrum,
    convert_wavelengths,
    is_peak_list,
)

MAX_MEGABYTES = 50
MAX_LISTED_NAMES = 6
_ZIP_SIGNATURE = b"PK\x03\x04"


@dataclass(frozen=True)
class Scan:
    """One spectrum in absorbance, with a record of how it was interpreted.

    Attributes
    ----------
    wavenumbers, absorbances : ndarray of shape (n_points,)
        In ascending order of wavenumber. Saturated and padded points are NaN.
    source_unit : Unit
        The unit that the values were converted from.
    has_unit_conflict : bool
        True if the baseline contradicts `source_unit`.
    has_x_unit : bool
        True if the source states that its x values are wavenumbers.
    is_from_wavelengths : bool
        True if the x values were converted from wavelengths, which leaves them unevenly spaced.
    """

    wavenumbers: np.ndarray
    absorbances: np.ndarray
    source_unit: Unit
    has_unit_conflict: bool
    has_x_unit: bool
    is_from_wavelengths: bool = False


def _parse_text(text: str) -> list[RawSpectrum]:
    # Old instruments end a file with Ctrl-Z.
    text = unicodedata.normalize("NFKC", text).rstrip("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if is_jcamp(text):
        return [parse_jcamp(text)]
    return [parse_asp(text)] if is_asp(text) else parse_columns(text)


def _parse_content(path: Path, content: bytes) -> list[RawSpectrum]:
    if not content:
        raise InputError("it is empty.")
    if content.startswith(_ZIP_SIGNATURE):
        return _parse_text(convert_workbook_to_text(content))
    if raw_spectra := read_binary(path, content):
        return raw_spectra
    text = decode_text(content)
    if "\0" in text:
        raise InputError(
            f"it is in a binary format other than OPUS, SPA, SPC and xlsx. {EXPORT_ADVICE}"
        )
    return _parse_text(text)


def read_raw_spectra(path: Path) -> list[RawSpectrum]:
    """Return the one or more spectra of a file, unconverted."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise InputError(
                f"it is larger than {MAX_MEGABYTES} MB, the limit for one spectrum file."
            )
        return _parse_content(path, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} can't be read: it can't be opened ({error.strerror}).") from error
    except InputError as error:
        raise InputError(f"{path} can't be read: {error}") from None


def describe_spectra(raw_spectra: list[RawSpectrum]) -> str:
    """Return the number of spectra and their first names, for an error message."""
    names = [repr(raw.name[:40]) for raw in raw_spectra[:MAX_LISTED_NAMES]]
    ellipsis = ", …" if len(raw_spectra) > len(names) else ""
    return f"{len(raw_spectra):,} spectra ({', '.join(names)}{ellipsis})"


def _sort_points(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort by `x` and drop duplicate points."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    is_duplicate_x = np.diff(x) == 0
    conflicting_x = x[1:][is_duplicate_x & (np.abs(np.diff(y)) > 0)]
    if conflicting_x.size:
        raise InputError(
            f"it has two values at {conflicting_x[0]:g} 1/cm. Save one spectrum per file, "
            "and don't round its wavenumbers."
        )
    is_first = np.concatenate([[True], ~is_duplicate_x])
    return x[is_first], y[is_first]


def convert_to_scan(
    stored: RawSpectrum, path: Path, unit: Unit | None, is_default_unit: bool = False
) -> Scan:
    """Convert one spectrum of `path`. `unit` and `is_default_unit` go to `resolve_unit`."""
    try:
        raw = convert_wavelengths(stored)
        check_infrared_spectrum(raw)
        wavenumbers, values = _sort_points(raw.x, raw.y)
        if np.isfinite(values).sum() < 2:
            raise InputError(f"it holds fewer than 2 points. {EXPORT_ADVICE}")
        if is_peak_list(wavenumbers):
            raise InputError(
                f"it holds a peak list, not a spectrum: its {len(wavenumbers)} wavenumbers are "
                f"sparse or irregularly spaced. {EXPORT_ADVICE}"
            )
        baseline = Baseline(wavenumbers, values)
        unit = resolve_unit(baseline, raw.y_label, raw.has_declared_unit, unit, is_default_unit)
        absorbances, unit = convert_to_absorbance(values, unit, baseline)
        if np.isfinite(absorbances).sum() < 2:
            raise InputError(f"as {unit}, it is saturated at almost every point.")
    except InputError as error:
        subject = f"{path} (spectrum {stored.name[:40]!r})" if stored.name else path
        raise InputError(f"{subject} can't be read: {error}") from None
    return Scan(
        wavenumbers,
        absorbances,
        source_unit=unit,
        has_unit_conflict=not raw.has_declared_unit and baseline.has_conflict_with(unit),
        has_x_unit=WAVENUMBER_LABEL.search(raw.x_label) is not None,
        is_from_wavelengths=raw is not stored,
    )


def read_spectrum(path: str | Path, unit: str | None = None) -> pd.Series:
    """Read an infrared spectrum from a text, xlsx, JCAMP-DX, OPUS, SPA, SPC or ASP file.

    Parameters
    ----------
    path : str or pathlib.Path
        The file. Its format is detected from its content, not its extension.
    unit : {"absorbance", "transmittance", "reflectance", "%T", "%R"}, optional
        The unit of the file's values. It overrides a column header, but not an instrument's unit
        field such as ``YUNITS``. By default, the file's labels and its baseline determine the unit.

    Returns
    -------
    pandas.Series
        Absorbance, indexed by ascending wavenumber in 1/cm. Saturated points and zero padding
        are NaN.

    Raises
    ------
    InputError
        If the file is not one infrared spectrum, or its unit is ambiguous.

    See Also
    --------
    read_spectra : Reads a file with several spectra, or a directory.
    """
    path, user_unit = Path(path).expanduser(), validate_unit(unit)
    raw_spectra = read_raw_spectra(path)
    if len(raw_spectra) > 1:
        raise InputError(
            f"{path} can't be read: it holds {describe_spectra(raw_spectra)}. "
            "Read them with read_spectra."
        )
    scan = convert_to_scan(raw_spectra[0], path, user_unit)
    index = pd.Index(scan.wavenumbers, name="wavenumber")
    return pd.Series(scan.absorbances, index, name="absorbance")
