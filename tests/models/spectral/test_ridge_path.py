import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    LeaveOneGroupOut,
    cross_val_predict,
)

from copolylib.models.spectral.decomposition import decompose_features
from copolylib.models.spectral.ridge_path import PENALTIES, fit_ridge_path


@pytest.mark.parametrize("points", [4, 40])
@pytest.mark.parametrize("index", [0, 8])
def test_held_out_residuals_match_refits(points, index):
    rng = np.random.default_rng(0)
    samples = rng.permutation(np.repeat(np.arange(6), [1, 2, 2, 3, 3, 4]))
    inputs, y = rng.normal(3, 1, (15, points)), rng.normal(5, 1, 15)
    coefficients, errors = fit_ridge_path(decompose_features(inputs), y[:, None], samples)
    ridge = Ridge(PENALTIES[index] * inputs.var(axis=0).sum())
    refitted = cross_val_predict(ridge, inputs, y, groups=samples, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(errors[index, :, 0], y - refitted, atol=1e-6)
    ridge.fit(inputs, y)
    expected = [*ridge.coef_, ridge.intercept_]
    np.testing.assert_allclose(coefficients[index, :, 0], expected, atol=1e-6)
