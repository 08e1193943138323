import numpy as np
import pytest
from models.auto.synthetic_polymers import compute_features, make_terpolymers

from copolylib.models.auto import pair_kernel
from copolylib.models.auto.gaussian_process import MEMBER_SETTINGS
from copolylib.models.auto.kernel_inputs import KernelInput, KernelInputPair, KernelScaling

ROW_COUNT = 25


@pytest.fixture(params=MEMBER_SETTINGS)
def kernel(request, monkeypatch):
    # Three blocks for the ten pairs.
    monkeypatch.setattr(pair_kernel, "BLOCK_SIZE", 1)
    monkeypatch.setattr(pair_kernel, "MIN_BLOCK_WIDTH", 4)
    polymers = compute_features(make_terpolymers(ROW_COUNT, seed=11)[0])
    rows = KernelInput(polymers, KernelScaling.from_polymers(polymers))
    return MEMBER_SETTINGS[request.param].make_kernel(KernelInputPair(rows, rows))


@pytest.fixture
def parameters(kernel):
    rng = np.random.default_rng(0)
    prior = kernel.get_prior_parameters()
    return {name: values * rng.lognormal(size=values.shape) for name, values in prior.items()}


def test_covariance_is_symmetric_positive_semidefinite(kernel, parameters):
    covariance = kernel.compute_covariance(parameters)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9
    np.testing.assert_allclose(covariance, covariance.T)
    np.testing.assert_allclose(kernel.compute_variances(parameters), covariance.diagonal())


def test_gradient_matches_finite_differences(kernel, parameters):
    rng = np.random.default_rng(1)
    covariance_gradient = np.cov(rng.normal(size=(ROW_COUNT, 5)))
    kernel.compute_covariance(parameters)
    for name, gradient in kernel.compute_gradient(parameters, covariance_gradient).items():
        step = rng.normal(size=gradient.shape) * 1e-5
        upper = kernel.compute_covariance(parameters | {name: parameters[name] * np.exp(step)})
        lower = kernel.compute_covariance(parameters | {name: parameters[name] * np.exp(-step)})
        expected = np.sum(covariance_gradient * (upper - lower)) / 2
        assert np.sum(gradient * step) == pytest.approx(expected, rel=1e-4), name
