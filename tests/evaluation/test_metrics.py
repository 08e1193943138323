import numpy as np
import pytest

from copolylib.evaluation import compute_scores


def test_scores_match_manual_calculation():
    # The errors are 0, 0 and 3; the measurements' sum of squares about their mean is 2.
    assert compute_scores([1, 2, 3], [1, 2, 6]) == pytest.approx(
        {"r2": 1 - 9 / 2, "rmse": np.sqrt(3), "mae": 1, "r": 5 / np.sqrt(2 * 14)}
    )


def test_undefined_scores_are_nan():
    assert np.isnan(compute_scores([1, 2], [3, 3])["r"])
    assert np.isnan(compute_scores([3, 3], [1, 2])["r2"])
