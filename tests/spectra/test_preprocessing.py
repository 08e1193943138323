import numpy as np
from spectral_helpers import (
    load_absorbances,
)

from copolylib.spectra.preprocessing import (
    Representation,
    compute_representations,
    remove_baseline,
)


def test_remove_baseline_subtracts_lower_convex_hull():
    heights = remove_baseline(np.arange(5.0), np.array([[1.0, 4, 0, 3, 2]]))[0]
    np.testing.assert_allclose(heights / heights[0], np.array([3.5, 0, 2, 0]) / 3.5, atol=1e-12)


def test_representations_are_invariant_to_thickness_and_linear_baseline():
    frame = load_absorbances(0)[:4]
    x, values = frame.columns.to_numpy(), frame.to_numpy()
    original, shifted = (
        compute_representations(x, values),
        compute_representations(x, 3 * values + 0.2),
    )
    tilted = compute_representations(x, 3 * values + 1e-5 * x)
    for name, features in original.items():
        np.testing.assert_allclose(shifted[name], features, atol=1e-5)
        assert np.allclose(tilted[name], features, atol=1e-5) == (name != Representation.SNV)
