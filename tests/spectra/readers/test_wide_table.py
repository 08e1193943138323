import numpy as np
import pandas as pd
import pytest
from spectra.file_formats import (
    ABSORBANCES,
    TRANSMITTANCES,
    WAVENUMBERS,
    make_band,
)

from copolylib.errors import InputError
from copolylib.spectra import (
    extract_spectra,
    is_spectra_table,
    read_absorbances,
    simulate_phb,
)


@pytest.mark.parametrize("header", ["{}", "X{}", "{} cm-1", "{:e}", "{:.6E}", "{:,}"])
@pytest.mark.parametrize("values", [ABSORBANCES, TRANSMITTANCES, 100 * TRANSMITTANCES])
def test_values_are_converted_and_sorted(header, values):
    table = pd.DataFrame([values[::-1]] * 2, columns=map(header.format, WAVENUMBERS[::-1]))
    frame = read_absorbances(table.assign(sample="a", mw=5), ".")
    np.testing.assert_allclose(frame.columns, WAVENUMBERS)
    np.testing.assert_allclose(frame, [ABSORBANCES] * 2, atol=1e-9)


def test_ambiguous_header_is_rejected():
    table = pd.DataFrame([ABSORBANCES], columns=[f"{x:,.0f}" for x in WAVENUMBERS])
    with pytest.raises(InputError, match="'1,000' is ambiguous"):
        read_absorbances(table, ".")


def test_text_is_rejected_by_row():
    table = pd.DataFrame([ABSORBANCES] * 2, columns=WAVENUMBERS).astype(str)
    table.iloc[0, 5], table.iloc[1, 5] = "0,5", "n/a"
    np.testing.assert_array_equal(read_absorbances(table, ".").iloc[:, 5], [0.5, np.nan])
    table.iloc[1, 5] = "high"
    with pytest.raises(InputError, match="row 1: a wavenumber column holds text"):
        read_absorbances(table, ".")


@pytest.mark.parametrize("full_scale", [1, 100])
@pytest.mark.parametrize("unit", [None, "absorbance", "transmittance"])
@pytest.mark.parametrize("transmittance_count", [1, 3, 6])
def test_mixed_units_are_rejected(full_scale, unit, transmittance_count):
    wavenumbers, values = extract_spectra(simulate_phb(scans=1))
    values[:transmittance_count] = full_scale * 10 ** -values[:transmittance_count]
    with pytest.raises(InputError, match="mixes absorbance and transmittance"):
        read_absorbances(pd.DataFrame(values, columns=wavenumbers), ".", unit)


def test_mixed_units_are_rejected_where_no_baseline_is_clear():
    absorbances = 0.9 + 0.4 * np.sin(WAVENUMBERS / 50)
    table = pd.DataFrame([absorbances] * 4 + [10**-absorbances], columns=WAVENUMBERS)
    with pytest.raises(InputError, match=r"1 row .*\n  row 4: its unit differs"):
        read_absorbances(table, ".")


def test_dissimilar_spectra_are_not_mixed_units():
    values = [0.01 + make_band(WAVENUMBERS, center, 25) for center in range(700, 1750, 35)]
    frame = read_absorbances(pd.DataFrame(values, columns=WAVENUMBERS), ".")
    np.testing.assert_array_equal(frame, values)


def test_row_with_empty_end_is_rejected():
    table = pd.DataFrame([ABSORBANCES] * 4, columns=WAVENUMBERS)
    table.iloc[2, 300:] = np.nan
    with pytest.raises(InputError, match=r"1 row .*\n  row 2: .* only 600.25–1796.25"):
        read_absorbances(table, ".")


def test_totals_row_is_rejected():
    table = pd.DataFrame(np.outer([1, 1.1, 1.2, 3.3], ABSORBANCES), columns=WAVENUMBERS)
    with pytest.raises(InputError, match="row 3: it is the sum"):
        read_absorbances(table, ".")


def test_peak_list_is_rejected():
    peaks = [698, 756, 906, 1028, 1069, 1154, 1181, 1452, 1493, 1601, 2850, 2924]
    with pytest.raises(InputError, match="peak list"):
        read_absorbances(pd.DataFrame([np.linspace(0.1, 0.9, 12)], columns=peaks), ".")


def test_copolymer_tables_are_not_spectra_tables():
    assert is_spectra_table(pd.DataFrame(columns=["file", "mw"]))
    assert is_spectra_table(pd.DataFrame(columns=WAVENUMBERS))
    assert not is_spectra_table(pd.DataFrame(columns=["smiles_a", "file"]))
    assert not is_spectra_table(pd.DataFrame(columns=["name", "2023", "2024"]))
