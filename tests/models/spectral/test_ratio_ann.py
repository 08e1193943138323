import numpy as np
from sklearn.base import clone
from spectral_helpers import (
    get_fitted_model,
    load_batch,
)


def test_seed_determines_predictions():
    model, frame = get_fitted_model("ratio-ann"), load_batch(0)
    repeated, other = (
        clone(model).set_params(seed=seed).fit(frame, frame["ds"]) for seed in (1, 2)
    )
    np.testing.assert_array_equal(repeated.predict(load_batch(1)), model.predict(load_batch(1)))
    assert not np.allclose(other.predict(load_batch(1)), model.predict(load_batch(1)))
