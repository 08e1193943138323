import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from copolylib.errors import CopolylibError
from copolylib.evaluation import TrialScorer, run_bayesian_search, run_random_search

# The validation rows are all 7 and the test rows all 2, so a constant's errors are known.
TABLE = pd.DataFrame({"x": range(6), "y": [0, 0, 7, 7, 2, 2]})
SCORER = TrialScorer(TABLE, "y", [(np.array([0, 1]), np.array([2, 3]))], test=np.array([4, 5]))


def draw_constant(hp):
    return {"constant": hp.Int("constant", 0, 40)}


def run_search(method, seed=0, strategy="constant"):
    model = DummyRegressor(strategy=strategy)
    if method == "random":
        return run_random_search(SCORER, {"dummy": model}, {"dummy": draw_constant}, 6, seed)
    return run_bayesian_search(SCORER, model, draw_constant, 5, 4, seed)


@pytest.mark.parametrize("method", ["random", "bayesian"])
def test_trials_have_both_scores_and_repeat_with_seed_zero(method):
    trials = run_search(method)
    values = np.array([settings["constant"] for settings in trials["settings"]])
    assert len(set(values)) >= 4
    np.testing.assert_allclose(trials[["validation", "test"]].T, [abs(values - 7), abs(values - 2)])
    assert trials.equals(run_search(method))
    assert not trials.equals(run_search(method, seed=1))


@pytest.mark.parametrize("method", ["random", "bayesian"])
def test_failed_trial_raises(method):
    with pytest.raises(CopolylibError, match=r"failed: .*strategy"):
        run_search(method, strategy="unknown")
