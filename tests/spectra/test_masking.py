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
    read_absorbances,
)


def test_nonpositive_transmittance_is_nan(read_content):
    percent = 100 * TRANSMITTANCES
    percent[280:282] = 0, -0.02
    spectrum = read_content(format_jasco(percent, "TRANSMITTANCE"))
    np.testing.assert_allclose(spectrum, np.where(percent > 0, ABSORBANCES, np.nan), atol=1e-6)


@pytest.mark.parametrize("header", ["cm-1,A\n", ""])
@pytest.mark.parametrize(("ceiling", "point_count"), [(6, 1), (8, 4), (4, 2), (3.2, 3)])
def test_values_at_the_ceiling_are_nan(read_content, header, ceiling, point_count):
    absorbances = ABSORBANCES.copy()
    absorbances[280 : 280 + point_count] = ceiling
    spectrum = read_content(header + format_points(absorbances))
    np.testing.assert_allclose(spectrum, np.where(absorbances == ceiling, np.nan, absorbances))


def test_strong_band_is_not_a_ceiling(read_content):
    absorbances = 0.01 + 4.5 * make_band(WAVENUMBERS, 1722.25, 20)
    np.testing.assert_allclose(read_content(format_points(absorbances)), absorbances, atol=1e-6)


@pytest.mark.parametrize("padded", [slice(0, 1), slice(0, 20), slice(-30, None), slice(0, 170)])
def test_zero_padding_is_nan(read_content, padded):
    absorbances, expected = ABSORBANCES.copy(), ABSORBANCES.copy()
    absorbances[padded], expected[padded] = 0, np.nan
    np.testing.assert_allclose(read_content(format_points(absorbances)), expected)
    percent = 100 * 10**-absorbances
    np.testing.assert_allclose(read_content(format_points(percent)), expected, atol=1e-6)


def test_zero_padding_beside_a_noisy_zero_baseline_is_nan(read_content):
    absorbances = ABSORBANCES - 0.01 + np.random.default_rng(0).normal(0, 3e-4, len(WAVENUMBERS))
    absorbances[:20] = 0
    assert read_content(format_points(absorbances)).isna().sum() == 20


def test_measured_zeros_are_kept(read_content):
    rounded_tails = (ABSORBANCES - 0.01).round(4)
    np.testing.assert_allclose(read_content(format_points(rounded_tails)), rounded_tails)
    # A rubber-band baseline correction makes both end points zero.
    corrected = rounded_tails + (0.02 * np.sin(np.linspace(0, np.pi, len(WAVENUMBERS)))).round(6)
    np.testing.assert_allclose(read_content(format_points(corrected)), corrected)


def test_wide_table_is_masked_by_row():
    table = pd.DataFrame([ABSORBANCES] * 3, columns=WAVENUMBERS)
    table.iloc[1, :10] = 0
    table.iloc[2, 280:283] = 6
    frame = read_absorbances(table, ".")
    np.testing.assert_array_equal(frame.columns, WAVENUMBERS[10:])
    assert frame.isna().sum(axis=1).tolist() == [0, 0, 3]
    with pytest.raises(InputError, match=r"row 1: .* doesn't cover.*\n  row 2: .* doesn't cover"):
        read_absorbances(table, ".", grid=WAVENUMBERS)
