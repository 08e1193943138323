from itertools import chain

import numpy as np
import pytest
from models.auto.synthetic_polymers import (
    CHLORIDE,
    NITRILE,
    STYRENE,
    compute_features,
    join_rows,
    make_row,
    make_terpolymers,
)

from copolylib.models.auto.network_ensemble import NetworkEnsemble
from copolylib.models.auto.pair_network import Batch


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    frame, y = make_terpolymers(25, seed=12)
    polymers = compute_features(frame)
    ensemble = NetworkEnsemble.fit(polymers, y / y.std(), rng, network_count=1, step_counts=[20])
    batch = Batch(polymers, np.arange(25))
    unit_inputs = ensemble.encoder.encode_units(polymers.units)
    network = [[layer.astype(float) for layer in layers] for layers in ensemble.networks[0]]
    output_gradient = rng.normal(size=25)
    _, backward = batch.apply_network(network, unit_inputs)
    gradients = backward(output_gradient.copy())
    for layer, gradient in zip(chain.from_iterable(network), gradients, strict=True):
        step = rng.normal(size=layer.shape) * 1e-7
        before, _ = batch.apply_network(network, unit_inputs)
        layer += step
        after, _ = batch.apply_network(network, unit_inputs)
        expected = output_gradient @ (after - before)
        assert np.sum(gradient * step) == pytest.approx(expected, rel=1e-3)


def test_balanced_gradient_scales_unit_by_frequency_ratio():
    comonomers = [NITRILE, CHLORIDE, CHLORIDE, CHLORIDE]
    frame = join_rows([make_row((STYRENE, 0.5), (unit, 0.5)) for unit in comonomers])
    batch = Batch(compute_features(frame), np.array([0]))
    ratios = batch.balanced_scatter_matrix.sum(axis=1) / batch.scatter_matrix.sum(axis=1)
    # Styrene is in four rows, and acrylonitrile in one.
    assert sorted(ratios) == [0.25, 1]
