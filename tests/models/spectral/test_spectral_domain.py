import numpy as np
import pandas as pd
import pytest
from spectral_helpers import add_band, load_absorbances, load_batch

from copolylib.errors import InputError
from copolylib.models.spectral import SpectralDomain
from copolylib.spectra import extract_spectra, simulate_phb
from copolylib.spectra.simulation import compute_band_shapes


def fit_domain(seed):
    return SpectralDomain().fit(load_batch(seed), groups=load_batch(seed)["sample"])


def simulate_blends(amounts, seed):
    rng, wavenumbers = np.random.default_rng(seed), np.arange(800.0, 1801, 4)
    matrix, additive = compute_band_shapes(wavenumbers, np.array([1050.0, 1550]), np.full(2, 40.0))
    noise = rng.normal(0, 0.003, (len(amounts), len(wavenumbers)))
    return pd.DataFrame(matrix + amounts[:, None] * additive + noise, columns=wavenumbers)


def test_new_samples_of_the_same_kind_are_in_domain():
    assessment = pd.concat(fit_domain(seed).assess(load_batch(seed + 1)) for seed in (0, 2, 4))
    assert assessment["in_domain"].mean() > 0.9
    assert 0.5 < assessment["q"].median() < 2


def test_known_band_in_extreme_proportion_has_high_leverage():
    domain = SpectralDomain().fit(simulate_blends(np.linspace(0.2, 0.3, 8), seed=0))
    assessment = domain.assess(simulate_blends(np.array([0.25, 0.45]), seed=1))
    assert assessment["novelty"][0] == "none"
    assert "leverage (T²)" in assessment["novelty"][1]
    assert assessment["t2_ratio"][1] > assessment["q_ratio"][1]


def test_one_foreign_training_sample_does_not_disable_the_limits():
    frame = load_absorbances(0)
    frame.iloc[:5] = frame.iloc[:5, ::-1].to_numpy()
    domain = SpectralDomain().fit(frame, groups=load_batch(0)["sample"])
    assert not domain.assess(add_band(load_absorbances(1), 1560, 0.1))["in_domain"].any()


def test_fit_rejects_too_few_samples():
    with pytest.raises(InputError, match="at least 3 samples; got 2"):
        SpectralDomain().fit(load_batch(0)[:10], groups=load_batch(0)["sample"][:10])


def test_held_out_assessment_finds_the_contaminated_training_scan():
    films = simulate_phb(np.geomspace(4, 264, 12), 2)
    wavenumbers, absorbances = extract_spectra(films)
    absorbances[5] += 0.05 * np.exp(-(((wavenumbers - 1600) / 20) ** 2))
    domain = SpectralDomain().fit(
        pd.DataFrame(absorbances, columns=wavenumbers), groups=films["sample"]
    )
    assessment = domain.assess_held_out()
    assert assessment["q_ratio"].idxmax() == 5
    assert "Q" in assessment.loc[5, "novelty"]
    assert assessment["in_domain"].mean() > 0.7
