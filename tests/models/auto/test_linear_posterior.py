import numpy as np
import pytest
from sklearn.linear_model import Ridge

from copolylib.models.auto.linear_posterior import (
    CompressedRows,
    compute_posterior,
    maximize_evidence,
)


@pytest.mark.parametrize("row_count", [3, 40])
def test_posterior_matches_ridge_and_explicit_inverse(row_count):
    rng = np.random.default_rng(0)
    design, y = rng.normal(size=(row_count, 5)), rng.normal(size=row_count)
    rows = CompressedRows.from_chunks([(design[:2], y[:2]), (design[2:], y[2:])])
    assert len(rows.design) == min(row_count, 6)
    mean, factor = compute_posterior(rows, np.full(5, 0.1), noise_variance=0.5)
    np.testing.assert_allclose(mean, Ridge(alpha=5, fit_intercept=False).fit(design, y).coef_)
    expected_covariance = np.linalg.inv(design.T @ design / 0.5 + np.eye(5) / 0.1)
    np.testing.assert_allclose(0.1 * np.eye(5) - factor.T @ factor, expected_covariance)


def test_evidence_recovers_group_and_noise_variances():
    rng = np.random.default_rng(1)
    design, coefficients = rng.normal(size=(1000, 100)), rng.normal(0, 0.2, 50)
    y = design[:, :50] @ coefficients + rng.normal(0, 0.3, 1000)
    rows = CompressedRows.from_chunks([(design, y)])
    variances, noise_variance = maximize_evidence(rows, np.repeat([0, 1], 50))
    assert variances[0] == pytest.approx(np.mean(coefficients**2), rel=0.1)
    assert variances[-1] < variances[0] / 100
    assert noise_variance == pytest.approx(0.09, rel=0.15)
