"""Fitting several models on several splits, in parallel and through the fit cache."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from copolylib.errors import InputError
from copolylib.evaluation.cache import fit_cached, predict_cached
from copolylib.evaluation.split_inputs import SplitInputs
from copolylib.evaluation.splits import Splits
from copolylib.parallel import map_threads


class _Task(NamedTuple):
    model_name: str
    split_index: int
    train: np.ndarray
    test: np.ndarray


def _list_tasks(model_names: Iterable[str], splits: Splits) -> list[_Task]:
    return [
        _Task(name, index, *split)
        for name in model_names
        for index, split in enumerate(splits[name] if isinstance(splits, Mapping) else splits)
    ]


def _replace_seed(model: BaseEstimator, seed: int) -> BaseEstimator:
    names = [
        name for name in model.get_params() if name.split("__")[-1] in ("seed", "random_state")
    ]
    return clone(model).set_params(**dict.fromkeys(names, seed))


def fit_models(
    models: Mapping[str, BaseEstimator],
    frame: pd.DataFrame,
    target: str,
    splits: Splits,
    seeds: Sequence[int] | None = None,
) -> dict[str, list[BaseEstimator]]:
    """Fit a clone of each model on the training rows of each split.

    Parameters
    ----------
    models : mapping of str to estimator
        The unfitted regressors, by name.
    frame : pandas.DataFrame
        The inputs and the target.
    target : str
        The column to predict. The models never see it among their inputs.
    splits : sequence of tuple, or mapping of str to such a sequence
        The splits for all models, or for each model by name.
    seeds : sequence of int, optional
        One per split. It replaces the `seed` or `random_state` of each model that has one, so that
        the initial weights vary between splits.

    Returns
    -------
    dict
        For each name, one fitted regressor per split.
    """
    inputs = SplitInputs(frame, target)

    def fit_task(task: _Task) -> BaseEstimator:
        model = models[task.model_name]
        if seeds is not None:
            model = _replace_seed(model, seeds[task.split_index])
        return fit_cached(model, inputs.select_rows(model, task.train), inputs.y[task.train])

    tasks = _list_tasks(models, splits)
    split_count = max((task.split_index + 1 for task in tasks), default=0)
    if seeds is not None and len(seeds) < split_count:
        raise InputError(
            f"seeds must have one value for each of {split_count} splits; got {len(seeds)}."
        )
    fitted: dict[str, list[BaseEstimator]] = {name: [] for name in models}
    for task, model in zip(tasks, map_threads(fit_task, tasks), strict=True):
        fitted[task.model_name].append(model)
    return fitted


def predict_splits(
    fitted: Mapping[str, Sequence[BaseEstimator]],
    frame: pd.DataFrame,
    target: str,
    splits: Splits,
    with_train: bool = False,
) -> pd.DataFrame:
    """Predict the test rows of each split.

    Parameters
    ----------
    fitted : mapping
        The result of `fit_models`.
    frame : pandas.DataFrame
        The inputs and the target.
    target : str
        The predicted column.
    splits : sequence of tuple, or mapping of str to such a sequence
        The splits that `fit_models` was given.
    with_train : bool, default=False
        Whether to predict the training rows too.

    Returns
    -------
    pandas.DataFrame
        The columns `model`, `split`, `part` ("train" or "test"), `row` (the position in `frame`),
        `measured` and `predicted`.
    """
    inputs = SplitInputs(frame, target)

    def predict_task(task: _Task) -> pd.DataFrame:
        rows = np.r_[task.test, task.train] if with_train else task.test
        model = fitted[task.model_name][task.split_index]
        return pd.DataFrame(
            {
                "model": task.model_name,
                "split": task.split_index,
                "part": np.where(np.arange(len(rows)) < len(task.test), "test", "train"),
                "row": rows,
                "measured": inputs.y[rows],
                "predicted": predict_cached(model, inputs.select_rows(model, rows)),
            }
        )

    tables = map_threads(predict_task, _list_tasks(fitted, splits), "predicting")
    return pd.concat(tables, ignore_index=True)


def fit_and_predict(
    models: Mapping[str, BaseEstimator],
    frame: pd.DataFrame,
    target: str,
    splits: Splits,
    with_train: bool = False,
    seeds: Sequence[int] | None = None,
) -> pd.DataFrame:
    """Fit each model on each split, and predict its test rows.

    Parameters
    ----------
    models : mapping of str to estimator
        The unfitted regressors, by name.
    frame : pandas.DataFrame
        The inputs and the target.
    target : str
        The column to predict.
    splits : sequence of tuple, or mapping of str to such a sequence
        The splits for all models, or for each model by name.
    with_train : bool, default=False
        Whether to predict the training rows too.
    seeds : sequence of int, optional
        One seed per split, as in `fit_models`.

    Returns
    -------
    pandas.DataFrame
        The predictions, as from `predict_splits`.
    """
    fitted = fit_models(models, frame, target, splits, seeds)
    return predict_splits(fitted, frame, target, splits, with_train)
