import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spectra.file_formats import (
    ABSORBANCES,
    WAVENUMBERS,
)

from copolylib.errors import InputError
from copolylib.spectra import (
    extract_spectra,
    resample_to_grid,
)


@pytest.mark.parametrize(
    "header", ["1.724e+03", "1,724E3", "X1.724e.03", "1 724", "1724 [cm⁻¹]", "１７２４"]
)
def test_header_notations_give_the_same_wavenumber(header):
    frame = pd.DataFrame([[0.1, 0.2, 7]], columns=[header, "1700", "E3"])
    wavenumbers, absorbances = extract_spectra(frame)
    assert wavenumbers.tolist() == [1700, 1724]
    assert absorbances.tolist() == [[0.2, 0.1]]


@given(st.lists(st.floats(WAVENUMBERS[0], WAVENUMBERS[-1]), min_size=1))
def test_resampling_matches_numpy(points):
    grid = np.sort(points)
    resampled = resample_to_grid(pd.DataFrame([ABSORBANCES], columns=WAVENUMBERS), grid)
    np.testing.assert_allclose(resampled[0], np.interp(grid, WAVENUMBERS, ABSORBANCES))


def test_resampling_does_not_bridge_gaps():
    frame = pd.DataFrame([ABSORBANCES], columns=WAVENUMBERS).drop(columns=WAVENUMBERS[100:150])
    with pytest.raises(InputError, match="doesn't cover the model's range"):
        resample_to_grid(frame, WAVENUMBERS)
