import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from copolylib.errors import InputError
from copolylib.spectra.ratios import MAX_WAVENUMBERS, ratio_maps, ratio_surface, select_ratios

seeds = st.integers(0, 10_000)


def make_problem(seed, scans=12, points=6, decimals=12):
    """Absorbances and a tied target. Few decimals tie the ratios too."""
    rng = np.random.default_rng(seed)
    return rng.uniform(0.1, 1, (scans, points)).round(decimals), rng.permutation(scans) // 3


def test_ratio_surface_masks_absorbances_below_floor():
    expected = [[1, np.nan, 4], [np.nan] * 3, [0.25, np.nan, 1]]
    np.testing.assert_allclose(ratio_surface([0.12, 0.029, 0.03]), expected)


@given(seeds, st.sampled_from([8, 12, 33, 64]), st.sampled_from([1, 12]))
def test_maps_match_scipy(seed, scans, decimals):
    spectra, y = make_problem(seed, scans, 4, decimals)
    maps = ratio_maps(spectra, y)
    for i, j in [(0, 1), (1, 0), (1, 3), (3, 2)]:
        ratio = spectra[:, i] / spectra[:, j]
        line = stats.linregress(y, ratio)
        actual = maps.spearman[i, j], maps.pearson[i, j], maps.slope[i, j]
        expected = stats.spearmanr(ratio, y).statistic, line.rvalue, line.slope
        np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("decimals", [2, 4, 12])
def test_maps_match_scipy_across_blocks(decimals):
    spectra, y = make_problem(0, scans=700, points=60, decimals=decimals)
    ranks = stats.rankdata(spectra[:, [2]] / spectra[:, 3:], axis=0)
    expected = stats.pearsonr(ranks, stats.rankdata(y)[:, None]).statistic
    np.testing.assert_allclose(ratio_maps(spectra, y).spearman[2, 3:], expected, atol=1e-12)


def test_constant_ratio_has_nan_correlation_and_is_not_selected():
    spectra, y = make_problem(1)
    spectra[:, 1] = 3 * spectra[:, 0]
    maps = ratio_maps(spectra, y)
    assert np.isnan([maps.pearson[0, 1], maps.spearman[1, 0], maps.spearman[2, 2]]).all()
    assert maps.slope[0, 1] == 0
    assert not {(0, 1), (1, 0)} & set(map(tuple, select_ratios(spectra, y, 100)[0]))


@given(seeds)
def test_suitability_is_invariant_to_thickness_and_target_unit(seed):
    spectra, y = make_problem(seed)
    thickness = np.random.default_rng(seed).uniform(0.5, 2, (len(y), 1))
    maps = ratio_maps(spectra, y)
    scaled = maps.spearman * maps.slope / np.abs(maps.slope).max()
    actual = ratio_maps(spectra * thickness, 1000 * y + 5).suitability
    np.testing.assert_allclose(actual, scaled, atol=1e-9)


@given(seeds, st.integers(1, 80), st.sampled_from([0, 0.05, 0.3]))
def test_select_ratios_matches_full_map(seed, count, threshold):
    spectra, y = make_problem(seed, points=10)
    suitability = ratio_maps(spectra, y).suitability
    pairs, scores = select_ratios(spectra, y, count, threshold)
    expected = np.sort(suitability[suitability > threshold + 1e-12])[::-1][:count]
    np.testing.assert_allclose(scores[scores > threshold + 1e-12], expected)
    np.testing.assert_allclose(suitability[*pairs.T], scores, atol=1e-12)


@pytest.mark.parametrize(
    ("spectra", "y", "message"),
    [
        ([[1, 0], [1, 2]], [1, 2], "positive"),
        ([[1, np.nan], [1, 2]], [1, 2], "positive"),
        ([[1, 3], [1, 2]], [1, 1], "must vary"),
        ([[1, 3], [1, 2]], [1, np.nan], "finite number for each"),
        ([[1, 3], [1, 2]], [1, 2, 3], "finite number for each"),
        (np.ones((2, MAX_WAVENUMBERS + 1)), [1, 2], "Narrow the window"),
    ],
)
def test_ratio_maps_rejects_invalid_input(spectra, y, message):
    with pytest.raises(InputError, match=message):
        ratio_maps(spectra, y)
