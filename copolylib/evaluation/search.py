"""Hyperparameter searches with keras-tuner.

A seeded tuner proposes the same trials again, so the fit cache resumes an interrupted search.
"""

import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning

from copolylib.errors import CopolylibError
from copolylib.evaluation.cache import fit_cached, predict_cached
from copolylib.evaluation.metrics import compute_rmse
from copolylib.evaluation.split_inputs import SplitInputs
from copolylib.evaluation.splits import Split
from copolylib.parallel import map_threads

if TYPE_CHECKING:
    from keras_tuner import HyperParameters
    from keras_tuner.engine.trial import Trial

type Settings = Mapping[str, object]
# Draws a model's settings from keras-tuner's `hp`.
type SearchSpace = Callable[[HyperParameters], Settings]


class TrialScores(TypedDict):
    """A trial's settings, its RMSE on the validation rows and, if there are any, the test rows."""

    settings: Settings
    validation: float
    validation_sd: float
    test: NotRequired[float]


class TrialScorer:
    """Scores a model's settings by the mean RMSE on validation rows.

    Parameters
    ----------
    frame : pandas.DataFrame
        The inputs and the target.
    target : str
        The column to predict.
    splits : sequence of tuple
        The positions of the training and validation rows, for each split.
    test : numpy.ndarray, optional
        The positions of test rows. Their RMSE is reported, but never guides a search.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        target: str,
        splits: Sequence[Split],
        test: np.ndarray | None = None,
    ) -> None:
        self._inputs = SplitInputs(frame, target)
        self.splits = splits
        self.test = test

    def score_settings(self, model: BaseEstimator, settings: Settings) -> TrialScores:
        """Fit a clone of a model on each split.

        Parameters
        ----------
        model : estimator
            The regressor.
        settings : mapping
            The settings to give its clone.

        Returns
        -------
        dict
            `settings`, the RMSE's mean `validation` and standard deviation `validation_sd` over
            the splits, and its mean on the `test` rows.
        """
        model = clone(model).set_params(**settings)
        inputs = self._inputs

        def score_split(split: Split) -> list[float]:
            train, validation = split
            fitted = fit_cached(model, inputs.select_rows(model, train), inputs.y[train])
            parts = [validation] if self.test is None else [validation, self.test]
            return [
                compute_rmse(
                    inputs.y[rows], predict_cached(fitted, inputs.select_rows(model, rows))
                )
                for rows in parts
            ]

        try:
            errors = np.array(map_threads(score_split, self.splits))
        except Exception as error:
            raise CopolylibError(f"The trial {settings} failed: {error}") from error
        scores = TrialScores(
            settings=settings, validation=errors[:, 0].mean(), validation_sd=errors[:, 0].std()
        )
        if self.test is not None:
            scores["test"] = errors[:, 1].mean()
        return scores


def _run_tuner(
    tuner_name: str,
    space: SearchSpace,
    objective: Callable[[Settings], float],
    seed: int,
    **options: int,
) -> None:
    # TensorFlow must be configured before keras-tuner imports it.
    import_module("copolylib.models.neural")
    import keras_tuner

    hyperparameters = keras_tuner.HyperParameters()
    space(hyperparameters)

    class Tuner(getattr(keras_tuner, tuner_name)):  # type: ignore[misc]
        def run_trial(self, trial: Trial, verbose: int) -> float:
            try:
                return objective(space(trial.hyperparameters))
            except Exception as error:
                # keras-tuner prints any other exception and continues the search.
                raise keras_tuner.errors.FatalError from error

    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings():
        # With few trials, the tuner's Gaussian process often ends at a bound of its length scale.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # keras-tuner treats seed=0 as no seed.
        tuner = Tuner(
            hyperparameters=hyperparameters, seed=seed + 1, directory=directory, **options
        )
        try:
            tuner.search(verbose=0)
        except keras_tuner.errors.FatalError as error:
            raise error.__cause__ or error from None
    if failed := [trial for trial in tuner.oracle.trials.values() if trial.status != "COMPLETED"]:
        raise CopolylibError(f"{len(failed)} trials failed. The first: {failed[0].message}")


def _sample_settings(space: SearchSpace, count: int, seed: int) -> list[Settings]:
    proposals: list[Settings] = []

    def collect_settings(settings: Settings) -> float:
        proposals.append(settings)
        return 0.0

    _run_tuner("RandomSearch", space, collect_settings, seed, max_trials=count)
    return proposals


def run_random_search(
    scorer: TrialScorer,
    models: Mapping[str, BaseEstimator],
    spaces: Mapping[str, SearchSpace],
    count: int,
    seed: int,
) -> pd.DataFrame:
    """Score random settings of several models, in parallel.

    Parameters
    ----------
    scorer : TrialScorer
        Holds the data and the splits.
    models : mapping of str to estimator
        The regressors, by name.
    spaces : mapping of str to callable
        For each name, a function from keras-tuner's `hp` to settings.
    count : int
        Trials per model. A space with fewer points gives fewer trials.
    seed : int
        Seeds the draws.

    Returns
    -------
    pandas.DataFrame
        One row per `model` and `trial`, with the entries of `TrialScorer.score_settings`.
    """

    def score_trial(task: tuple[str, int, Settings]) -> dict[str, object]:
        name, number, settings = task
        return {"model": name, "trial": number, **scorer.score_settings(models[name], settings)}

    tasks = [
        (name, number, settings)
        for name in models
        for number, settings in enumerate(_sample_settings(spaces[name], count, seed), start=1)
    ]
    return pd.DataFrame(map_threads(score_trial, tasks, "searching"))


def run_bayesian_search(
    scorer: TrialScorer,
    model: BaseEstimator,
    space: SearchSpace,
    count: int,
    random_starts: int,
    seed: int,
) -> pd.DataFrame:
    """Score the settings that a Gaussian process proposes, one after another.

    Parameters
    ----------
    scorer : TrialScorer
        Holds the data and the splits.
    model : estimator
        The regressor.
    space : callable
        A function from keras-tuner's `hp` to settings.
    count : int
        The number of trials.
    random_starts : int
        How many of the first trials are drawn at random.
    seed : int
        Seeds the draws.

    Returns
    -------
    pandas.DataFrame
        One row per `trial`, with the entries of `TrialScorer.score_settings`.
    """
    rows: list[dict[str, object]] = []

    def score_trial(settings: Settings) -> float:
        scores = scorer.score_settings(model, settings)
        rows.append({"trial": len(rows) + 1, **scores})
        return float(scores["validation"])

    options = {"max_trials": count, "num_initial_points": random_starts}
    _run_tuner("BayesianOptimization", space, score_trial, seed, **options)
    return pd.DataFrame(rows)
