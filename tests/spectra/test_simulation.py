import numpy as np
import pandas as pd
import pytest

from copolylib.errors import InputError
from copolylib.spectra import (
    extract_spectra,
    ratio_surface,
    simulate_phb,
)
from copolylib.spectra.simulation import PHB_MW


def compute_noiseless_ratio(**settings):
    films = simulate_phb(scans=1, sample_spread=0, drift=0, noise=0, **settings)
    return (films[1724.0] / films[1278.0]).to_numpy()


def test_end_groups_alone_lower_the_ratio_by_three_percent():
    ratio = compute_noiseless_ratio(imposed_change=0)
    assert (np.diff(ratio) > 0).all()
    assert ratio[0] / ratio[-1] - 1 == pytest.approx(-0.03, abs=0.005)


def test_imposed_change_makes_the_ratio_rise_and_saturate():
    slopes = np.diff(compute_noiseless_ratio()) / np.diff(PHB_MW)
    assert 0 < slopes[0] < slopes[-2] / 5


def test_contrast_matches_the_published_ratio_surfaces():
    films = simulate_phb(scans=1, sample_spread=0, thickness_spread=0, drift=0, noise=0)
    _, spectra = extract_spectra(films, (800, 1800))
    assert np.nanmax(ratio_surface(spectra[0])) > 12
    assert np.nanmax(ratio_surface(spectra[-1])) < 8
    np.testing.assert_allclose(films[1188.0] / films[971.0], 2, atol=0.05)


def test_crystalline_bands_weaken_together_as_mw_falls():
    films = simulate_phb(scans=1, sample_spread=0, thickness_spread=0, drift=0, noise=0)
    assert (films[[1227.0, 1276.0, 1720.0]].diff().iloc[1:] < 0).all(axis=None)


def test_simulation_is_seeded_and_labeled():
    films = simulate_phb(seed=3)
    assert films.attrs["data"] == "simulated"
    assert films.groupby("sample").size().tolist() == [10] * 7
    pd.testing.assert_frame_equal(films, simulate_phb(seed=3))
    assert not films.equals(simulate_phb(seed=4))


@pytest.mark.parametrize(
    "settings", [{"scans": 0}, {"mw": [10, -1]}, {"noise": -1}, {"imposed_change": 20}]
)
def test_invalid_setting_is_rejected(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        simulate_phb(**settings)
