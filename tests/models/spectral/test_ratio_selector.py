import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    LeaveOneGroupOut,
    cross_validate,
)
from sklearn.pipeline import make_pipeline

from copolylib.errors import InputError
from copolylib.models.spectral import RatioSelector, ratio_selector
from copolylib.spectra.ratios import ratio_maps
from copolylib.spectra.simulation import simulate_phb

MW = "mw_kg_per_mol"


@pytest.fixture(scope="module")
def films():
    return simulate_phb(scans=3)


def test_fit_respects_window_floor_and_count(films):
    selector = RatioSelector((1000, 1750), floor=0.05, count=20).fit(films, films[MW])
    numerators, denominators = selector.pairs_.T
    assert len(numerators) == 20
    assert 1000 <= selector.pairs_.min() <= selector.pairs_.max() <= 1750
    assert films[selector.pairs_.ravel()].min(axis=None) >= 0.05
    expected = films[numerators].to_numpy() / films[denominators].to_numpy()
    np.testing.assert_allclose(selector.transform(films), expected)


def test_fit_downsamples_fine_grid(films, monkeypatch):
    all_candidates = RatioSelector().fit(films, films[MW]).candidates_
    monkeypatch.setattr(ratio_selector, "MAX_CANDIDATES", len(all_candidates) // 2 - 1)
    np.testing.assert_array_equal(
        RatioSelector().fit(films, films[MW]).candidates_, all_candidates[::3]
    )


def test_threshold_selects_all_ratios_above_it(films):
    selector = RatioSelector(threshold=0.6, count=1).fit(films, films[MW])
    suitability = ratio_maps(films[selector.candidates_], films[MW]).suitability
    assert len(selector.pairs_) == (suitability > 0.6).sum() > 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 1.0}, "the maximum is 0.9.*Lower threshold"),
        ({"threshold": 1e-6}, "Raise threshold"),
        ({"threshold": -1}, "threshold must be a number"),
        ({"threshold": "high"}, "threshold must be a number"),
        ({"floor": 5}, "Lower floor"),
        ({"floor": 0}, "floor must be a number"),
        ({"floor": None}, "floor must be a number"),
        ({"window": (3000, 4000)}, "window"),
        ({"window": 800}, "window"),
        ({"window": ("low", "high")}, "window"),
        ({"count": 0}, "count must be an integer"),
    ],
)
def test_fit_error_names_the_setting(films, settings, message):
    with pytest.raises(InputError, match=message):
        RatioSelector(**settings).fit(films, films[MW])


def test_pipeline_selects_on_training_scans_only(films):
    split = next(LeaveOneGroupOut().split(films, groups=films["sample"]))
    corrupted = films.copy()
    corrupted.iloc[split[1], 2:] = 0.001
    pipeline = make_pipeline(RatioSelector(count=5), Ridge())
    fitted = cross_validate(pipeline, corrupted, films[MW], cv=[split], return_estimator=True)
    train = films.iloc[split[0]]
    expected = RatioSelector(count=5).fit(train, train[MW]).pairs_
    np.testing.assert_array_equal(fitted["estimator"][0][0].pairs_, expected)
