import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    TRANSMITTANCES,
    WAVENUMBERS,
    format_jasco,
    format_points,
    make_band,
)

from copolylib.errors import InputError
from copolylib.spectra import (
    extract_spectra,
    read_absorbances,
    simulate_phb,
)

UNCLEAR_VALUES = 0.5 + 0.1 * np.sin(WAVENUMBERS / 50)


def test_unclear_baseline_requires_unit(read_content):
    text = format_points(UNCLEAR_VALUES)
    with pytest.raises(InputError, match="Give unit"):
        read_content(text)
    np.testing.assert_allclose(read_content(text, "absorbance"), UNCLEAR_VALUES, atol=1e-6)
    np.testing.assert_allclose(
        read_content(text, "transmittance"), -np.log10(UNCLEAR_VALUES), atol=1e-6
    )
    with pytest.raises(InputError, match="got 'counts'"):
        read_content(text, "counts")


@pytest.mark.parametrize("header", ["Abs", "abs (a.u.)", "PS film absorbance", "log(1/R)", "A"])
def test_header_names_the_unit_of_unclear_values(read_content, header):
    spectrum = read_content(f"cm-1,{header}\n" + format_points(UNCLEAR_VALUES))
    np.testing.assert_allclose(spectrum, UNCLEAR_VALUES, atol=1e-6)


@pytest.mark.parametrize("header", ["ABS resin", "recycled ABS", "50% trans", "20 % R"])
@pytest.mark.parametrize("values", [ABSORBANCES, TRANSMITTANCES, 100 * TRANSMITTANCES])
def test_sample_name_is_not_a_unit(read_content, header, values):
    spectrum = read_content(f"cm-1,{header}\n" + format_points(values))
    np.testing.assert_allclose(spectrum, ABSORBANCES, atol=1e-6)


@pytest.mark.parametrize(
    ("header", "values", "unit"),
    [
        ("Absorbance", 100 * TRANSMITTANCES, "transmittance"),
        ("Absorbance", TRANSMITTANCES, "transmittance"),
        ("transmission cell", ABSORBANCES, "absorbance"),
    ],
)
def test_header_that_conflicts_with_values_requires_unit(read_content, header, values, unit):
    text = f"cm-1,{header}\n" + format_points(values)
    with pytest.raises(InputError, match=f"don't look like '{header}'. Give unit"):
        read_content(text)
    np.testing.assert_allclose(read_content(text, unit), ABSORBANCES, atol=1e-6)


def test_unit_overrides_a_header_but_not_a_unit_field(read_content):
    spectrum = read_content("cm-1,A\n" + format_points(UNCLEAR_VALUES), "transmittance")
    np.testing.assert_allclose(spectrum, -np.log10(UNCLEAR_VALUES), atol=1e-6)
    spectrum = read_content(format_jasco(UNCLEAR_VALUES), "transmittance")
    np.testing.assert_allclose(spectrum, UNCLEAR_VALUES, atol=1e-6)


def test_unit_field_with_impossible_absorbances_requires_unit(read_content):
    with pytest.raises(InputError, match="don't look like 'ABSORBANCE'"):
        read_content(format_jasco(100 * TRANSMITTANCES))


@pytest.mark.parametrize(
    "content", ["cm-1,%T\n" + format_points(TRANSMITTANCES), format_jasco(TRANSMITTANCES, "%T")]
)
def test_fractions_labeled_as_percent_are_fractions(read_content, content):
    np.testing.assert_allclose(read_content(content), ABSORBANCES, atol=1e-6)


def test_ambiguous_values_labeled_as_percent_require_unit(read_content):
    text = "cm-1,%T\n" + format_points(0.4 * TRANSMITTANCES)
    with pytest.raises(InputError, match="Give unit"):
        read_content(text)
    expected = ABSORBANCES - np.log10(0.4)
    np.testing.assert_allclose(read_content(text, "transmittance"), expected, atol=1e-6)
    np.testing.assert_allclose(read_content(text, "%T"), expected + 2, atol=1e-6)


@pytest.mark.parametrize("window", [(900, 1800), (950, 1400)])
def test_thick_film_transmittance_is_not_absorbance(read_content, window):
    wavenumbers, (absorbances,) = extract_spectra(simulate_phb([100], 1, drift=0), window)
    transmittances = 10 ** (-10 * absorbances)
    text = format_points(transmittances, x=wavenumbers)
    table = pd.DataFrame([transmittances], columns=wavenumbers)
    with pytest.raises(InputError, match="Give unit"):
        read_content(text)
    with pytest.raises(InputError, match="Give unit"):
        read_absorbances(table, ".")
    np.testing.assert_allclose(read_content(text, "transmittance"), 10 * absorbances, atol=1e-3)
    np.testing.assert_allclose(read_absorbances(table, ".", "T").iloc[0], 10 * absorbances)


def test_opaque_film_with_narrow_transparent_range_is_not_absorbance(read_content):
    wavenumbers = np.arange(600.0, 4000, 2)
    # Light passes only near 2200 1/cm, in one maximum that is as sharp as an absorbance band.
    transmittances = 0.7 * np.exp(-np.abs(wavenumbers - 2200) / 200)
    with pytest.raises(InputError, match="Give unit"):
        read_content(format_points(transmittances, x=wavenumbers))


@pytest.mark.parametrize("window", [(700, 1900), (800, 1800), (800, 1700)])
def test_absorbance_with_zero_baseline_needs_no_unit(window):
    wavenumbers, absorbances = extract_spectra(simulate_phb(scans=1), window)
    frame = read_absorbances(pd.DataFrame(absorbances, columns=wavenumbers), ".")
    np.testing.assert_array_equal(frame, absorbances)


FULL_RANGE = np.arange(500.0, 4000, 2)


def make_spectrum(*bands):
    return sum(
        height / (1 + ((FULL_RANGE - center) / width) ** 2) for center, width, height in bands
    )


POLYETHYLENE = make_spectrum((720, 5, 0.2), (1465, 6, 0.3), (2850, 8, 0.8), (2918, 10, 1))
PTFE = make_spectrum((640, 8, 0.2), (1150, 12, 1), (1205, 15, 0.8))
CELLULOSE = make_spectrum((600, 80, 0.3), (1030, 60, 1), (1370, 70, 0.2), (3330, 150, 0.4))


@pytest.mark.parametrize("scale", [0.05, 0.5, 4], ids=["scattering", "fraction", "percent"])
@pytest.mark.parametrize("window", [(500, 4000), (800, 1800), (950, 1400), (2600, 3800)])
@pytest.mark.parametrize("thickness", [30, 100])
def test_almost_opaque_film_is_not_absorbance(read_content, thickness, window, scale):
    in_window = (window[0] <= FULL_RANGE) & (window[1] >= FULL_RANGE)
    transmittances = 10 ** (-thickness * CELLULOSE[in_window])
    values = scale * transmittances / transmittances.max()
    with pytest.raises(InputError, match="Give unit"):
        read_content(format_points(values, x=FULL_RANGE[in_window]))


@pytest.mark.parametrize("absorbances", [POLYETHYLENE, PTFE, CELLULOSE, 3 * POLYETHYLENE])
def test_absorbance_with_few_bands_needs_no_unit(read_content, absorbances):
    spectrum = read_content(format_points(absorbances, x=FULL_RANGE))
    np.testing.assert_allclose(spectrum, absorbances, atol=1e-6)


@pytest.mark.parametrize("center", [550, 2350])
@pytest.mark.parametrize("depth", [0.4, 2])
def test_negative_dip_is_absorbance(read_content, center, depth):
    absorbances = 0.5 * CELLULOSE - depth * make_band(FULL_RANGE, center, 25)
    spectrum = read_content(format_points(absorbances, x=FULL_RANGE))
    np.testing.assert_allclose(spectrum, absorbances, atol=1e-6)


def test_transmittance_with_negative_noise_is_not_absorbance(read_content):
    transmittances = 10**-CELLULOSE - 1.5 * make_band(FULL_RANGE, 520, 15)
    with pytest.raises(InputError, match="Give unit"):
        read_content(format_points(transmittances, x=FULL_RANGE))
