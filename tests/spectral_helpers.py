"""Practice spectra and fitted models that the tests of the spectral models share."""

from functools import cache

import numpy as np
import pytest

from copolylib import load_dataset, make_model
from copolylib.spectra.simulation import compute_band_shapes

SETTINGS = {"ratio-ann": {"floor": 0.005, "restarts": 2}, "pls": {}, "auto-ir": {}}
parametrize_models = pytest.mark.parametrize("name", SETTINGS)


@cache
def load_batch(seed):
    return load_dataset("cellulose-acetate", "practice", seed)


def load_absorbances(seed):
    return load_batch(seed).drop(columns=["sample", "ds"]).rename(columns=float)


def make_spectral_model(name, **settings):
    return make_model(name, **SETTINGS[name] | settings)


@cache
def get_fitted_model(name):
    batch = load_batch(0)
    return make_spectral_model(name).fit(batch, batch["ds"], groups=batch["sample"])


def add_band(absorbances, center, relative_height):
    """Add a band, 60 1/cm wide, whose height is relative to each scan's maximum."""
    shape = compute_band_shapes(absorbances.columns.to_numpy(), np.array([center]), np.array([60]))
    return absorbances + relative_height * absorbances.max(axis=1).to_numpy()[:, None] * shape
