import json

import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    WAVENUMBERS,
    format_jasco,
    format_points,
    make_band,
)

from copolylib import read_spectrum
from copolylib.errors import InputError
from copolylib.spectra import read_absorbances
from copolylib.spectra.readers import dispatch

INVALID_FILES = {
    "is empty": "",
    "not wavenumbers": format_jasco(x_unit="NANOMETERS"),
    "doesn't look like infrared": format_points(x=np.linspace(200, 800, len(WAVENUMBERS))),
    "marked 'RAMAN SPECTRUM'": format_jasco().replace(b"INFRARED", b"RAMAN"),
    "values are '2nd derivative": "cm-1,2nd derivative of absorbance\n" + format_points(),
    "binary format.*Export": b"PEPE2D constant interval DataSet file\0\0\x01" + bytes(range(256)),
    "include 1.* thousands": "cm-1;A\n"
    + format_points(delimiter=";", x=np.where(WAVENUMBERS > 1000, WAVENUMBERS / 1000, WAVENUMBERS)),
    "two values at": format_points() + format_points(2 * ABSORBANCES),
    "peak list.* 3 wavenumbers": "cm-1,A\n1000,0.2\n1700,0.8\n2400,0.1\n",
    "peak list.* 7 wavenumbers": "cm-1,%T\n"
    + format_points([70, 81, 55, 60, 77, 90, 40], x=[698, 756, 906, 1028, 1069, 1154, 1181]),
}


@pytest.mark.parametrize("message", INVALID_FILES)
def test_error_names_the_file_and_the_cause(read_content, message):
    with pytest.raises(InputError, match=f"scan.txt can't be read: .*{message}"):
        read_content(INVALID_FILES[message])


@pytest.mark.parametrize(
    "wavenumbers",
    [
        np.rint(np.arange(1600, 1800, 1.93)),
        1e4 / np.linspace(15, 2.5, 150),
        np.concatenate([np.arange(800, 1800, 10), np.arange(2700, 3100, 20)]),
    ],
    ids=["rounded", "even in wavelength", "two ranges"],
)
def test_uneven_grid_is_not_a_peak_list(read_content, wavenumbers):
    absorbances = 0.01 + make_band(wavenumbers, 1724, 20)
    spectrum = read_content("cm-1,A\n" + format_points(absorbances, x=wavenumbers))
    np.testing.assert_allclose(spectrum, absorbances, atol=1e-6)


@pytest.mark.parametrize(
    ("label", "wavelengths", "scale"),
    [
        ("Wavelength (µm)", np.linspace(2.5, 15, 1001), 1e4),
        ("MICROMETERS", np.linspace(2.5, 15, 1001), 1e4),
        ("wavelength_nm", np.arange(1100.0, 2500, 2), 1e7),
    ],
)
def test_infrared_wavelengths_are_converted(read_content, tmp_path, label, wavelengths, scale):
    def compute_absorbances(wavenumbers):
        return 0.01 + make_band(wavenumbers, 1724, 60) + make_band(wavenumbers, 5800, 200)

    y = compute_absorbances(scale / wavelengths)
    spectrum = read_content(f"{label},Absorbance\n" + format_points(y, x=wavelengths))
    np.testing.assert_allclose(spectrum.index, scale / wavelengths[::-1])
    np.testing.assert_allclose(spectrum, y[::-1], atol=1e-6)

    resampled = read_absorbances(pd.DataFrame({"file": ["scan.txt"]}), tmp_path).iloc[0]
    grid = resampled.index.to_numpy()
    np.testing.assert_allclose(np.diff(grid), np.diff(grid)[0])
    np.testing.assert_allclose(resampled, compute_absorbances(grid), atol=0.005)


def test_missing_file_is_rejected(tmp_path):
    with pytest.raises(InputError, match="can't be opened"):
        read_spectrum(tmp_path / "absent.csv")


def test_oversized_file_is_rejected(read_content, monkeypatch):
    monkeypatch.setattr(dispatch, "MAX_MEGABYTES", 0.001)
    with pytest.raises(InputError, match="the limit for one spectrum"):
        read_content(format_points())


def test_instrument_files_give_their_reference_points(instrument_files):
    references = json.loads((instrument_files / "expected.json").read_text())
    with pytest.raises(InputError, match="not wavenumbers"):
        read_spectrum(instrument_files / "perkinelmer_uv.ASC")
    del references["perkinelmer_uv.ASC"]
    assert len(references) >= 8
    for name, reference in references.items():
        spectrum = read_spectrum(instrument_files / name)
        assert len(spectrum) == reference["n"], name
        assert spectrum.index.is_monotonic_increasing
        full_scale = {"%T": 100, "TRANSMITTANCE": 1}.get(reference["y_unit"])
        for point in ("first", "mid", "last"):
            x, y = reference[f"{point}_x"], reference[f"{point}_y"]
            nearest_index = np.abs(spectrum.index - x).argmin()
            assert spectrum.index[nearest_index] == pytest.approx(x, abs=0.01), name
            expected = -np.log10(y / full_scale) if full_scale else y
            assert spectrum.iloc[nearest_index] == pytest.approx(expected, abs=1e-6), name
