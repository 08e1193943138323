import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error
from spectral_helpers import (
    load_absorbances,
    load_batch,
    make_spectral_model,
    parametrize_models,
)

from copolylib.errors import InputError


@parametrize_models
def test_fit_drops_saturated_wavenumbers(name):
    frame = load_absorbances(0)
    frame.loc[3, 1028:1044] = np.nan
    model = make_spectral_model(name).fit(frame, load_batch(0)["ds"])
    assert 1036 not in model.wavenumbers_
    assert root_mean_squared_error(load_batch(0)["ds"], model.predict(frame)) < 0.1


def test_fit_rejects_invalid_training_data():
    frame, y = load_absorbances(0), load_batch(0)["ds"]
    truncated = frame.copy()
    truncated.loc[4, 1000:] = np.nan
    for arguments, message in [
        ((frame.to_numpy(), y), "DataFrame"),
        ((frame, y.mask(y > 2)), "one finite number for each"),
        ((frame, ["high"] * len(y)), "one finite number for each"),
        ((frame, y, ["a"]), "groups must hold"),
        ((frame[:10], y[:10]), "at least 3 samples"),
        ((truncated, y), "row 4: the spectrum covers only"),
    ]:
        with pytest.raises(InputError, match=message):
            make_spectral_model("pls").fit(*arguments)
    rows = np.arange(3001) % len(y)
    with pytest.raises(InputError, match="limit is 3,000 scans"):
        make_spectral_model("pls").fit(frame.iloc[rows, :20], y.iloc[rows])


@parametrize_models
def test_fit_rejects_scan_that_would_narrow_the_window(name):
    frame = load_absorbances(0)
    frame.loc[7, :1150] = np.nan
    with pytest.raises(InputError, match="row 7: the spectrum covers only"):
        make_spectral_model(name).fit(frame, load_batch(0)["ds"])
    model = make_spectral_model(name, window=(1200, 1800)).fit(frame, load_batch(0)["ds"])
    assert model.wavenumbers_[[0, -1]].tolist() == [1200, 1800]
