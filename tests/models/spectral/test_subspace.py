import numpy as np
import pytest
from sklearn.decomposition import PCA

from copolylib.models.spectral.decomposition import decompose_features
from copolylib.models.spectral.subspace import fit_subspace


def compute_reference_distances(train, test, component_count):
    pca = PCA(component_count, svd_solver="full").fit(train)
    scores = pca.transform(test)
    q = ((test - pca.inverse_transform(scores)) ** 2).sum(axis=1)
    return q, (scores**2 / pca.transform(train).var(axis=0)).sum(axis=1)


@pytest.mark.parametrize("feature_count", [10, 50])
def test_distances_match_scikit_learn(feature_count):
    rng = np.random.default_rng(0)
    train, test = rng.normal(size=(2, 24, feature_count))
    samples = np.arange(8).repeat(3)
    subspace, q, t2 = fit_subspace(decompose_features(train), samples)
    expected = compute_reference_distances(train, test, 4)
    np.testing.assert_allclose(subspace.compute_distances(test), expected, rtol=1e-5)
    held_out = samples == 5
    expected = compute_reference_distances(train[~held_out], train[held_out], 4)
    np.testing.assert_allclose((q[held_out], t2[held_out]), expected, rtol=1e-5)


@pytest.mark.filterwarnings("error")
def test_identical_rows_give_finite_distances():
    subspace, q, t2 = fit_subspace(decompose_features(np.ones((6, 12))), np.arange(6))
    assert np.isfinite([q, t2]).all()
    np.testing.assert_allclose(subspace.compute_distances(np.zeros((1, 12))), [[12], [0]])
