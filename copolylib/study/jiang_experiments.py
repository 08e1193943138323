"""The loops of the side tests on Jiang's network: loss curves, searches and imputation."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from copolylib.evaluation import (
    Split,
    TrialScorer,
    fit_models,
    make_fold_splits,
    run_bayesian_search,
)
from copolylib.evaluation.search import SearchSpace

CURVE_POINT_COUNT = 25
INNER_FOLD_COUNT = 3
# A trial trains for this many times fewer epochs than the winner.
TRIAL_EPOCH_DIVISOR = 5
# The features end with the fraction of A, Mw and PDI.
_COLUMNS_BY_INPUT = {"fraction": [-3], "Mw": [-2], "PDI": [-1], "Mw and PDI": [-2, -1]}
_IMPUTERS = {"mean": "mean", "minimum": "min", "maximum": "max"}


def compute_loss_curves(
    models: Mapping[str, BaseEstimator],
    frame: pd.DataFrame,
    target: str,
    folds: Sequence[Split],
    seeds: Sequence[int],
) -> pd.DataFrame:
    """Cross-validate networks, and score the test rows after each epoch.

    Parameters
    ----------
    models : mapping of str to estimator
        Unfitted networks with the loss "mse", by name.
    frame : pandas.DataFrame
        The inputs and the target.
    target : str
        The column to predict.
    folds : sequence of tuple
        The positions of the training and test rows, for each fold of one shuffle.
    seeds : sequence of int
        The seed of each fold's networks.

    Returns
    -------
    pandas.DataFrame
        `model`, `split`, and three errors pooled over the folds: `training_rmse`, `test_rmse`, and
        `best_epoch_rmse`, which takes each fold's lowest test error so far. `split` holds the
        epoch, at up to `CURVE_POINT_COUNT` points that end with the last.
    """
    tables = []
    for (train, test), seed in zip(folds, seeds, strict=False):
        rows = np.r_[train, test]
        # validation_split holds out the last rows. Half a row keeps rounding from adding one.
        share = (len(test) - 0.5) / len(rows)
        validated = {
            name: clone(model).set_params(validation_split=share) for name, model in models.items()
        }
        fitted = fit_models(validated, frame, target, [(rows, test)], [seed])
        for name, (network,) in fitted.items():
            history = network.history_.set_index("epoch")[["loss", "val_loss"]]
            history["best_loss"] = history["val_loss"].cummin()
            weight = len(test) / sum(len(fold_test) for _, fold_test in folds)
            tables.append((weight * network.target_scaling_[1] ** 2 * history).assign(model=name))
    curves = pd.concat(tables).groupby(["model", "epoch"], sort=False).sum() ** 0.5
    curves.columns = ["training_rmse", "test_rmse", "best_epoch_rmse"]
    curves = curves.reset_index()
    last_epoch = curves["epoch"].max()
    epochs = np.ceil(np.arange(1, CURVE_POINT_COUNT + 1) * last_epoch / CURVE_POINT_COUNT)
    return curves[curves["epoch"].isin(epochs)].rename(columns={"epoch": "split"})


def _format_settings(settings: Mapping) -> str:
    if not settings:
        return "as published"
    layers = f"{len(settings['widths'])} × {settings['widths'][0]} units"
    return f"{settings['bits']} bits, {layers}, dropout {settings['dropout']:g}"


def run_nested_searches(
    model: BaseEstimator,
    space: SearchSpace,
    trial_count: int,
    frame: pd.DataFrame,
    target: str,
    folds: Sequence[Split],
    seeds: Sequence[int],
) -> pd.DataFrame:
    """Run a Bayesian search within each fold's training rows, and test its winner.

    Parameters
    ----------
    model : estimator
        The unfitted network, with the published settings.
    space : callable
        A function from keras-tuner's `hp` to the settings `bits`, `widths` and `dropout`.
    trial_count : int
        The trials of each search. The first half are random.
    frame : pandas.DataFrame
        The inputs and the target.
    target : str
        The column to predict.
    folds : sequence of tuple
        The positions of the training and test rows, for each outer fold.
    seeds : sequence of int
        The seed of each fold.

    Returns
    -------
    pandas.DataFrame
        `model`, `condition` (the settings), `split` and `rmse`. For the model "trial" that is the
        error on the inner folds, and for "published" and "winner" the error on the test rows.
    """
    trial_model = clone(model).set_params(epochs=max(1, model.epochs // TRIAL_EPOCH_DIVISOR))
    random_count = max(2, trial_count // 2)
    rows = []
    for split, ((train, test), seed) in enumerate(zip(folds, seeds, strict=False)):
        training_rows = frame.iloc[train]
        inner_folds = make_fold_splits(training_rows, INNER_FOLD_COUNT, seed)
        scorer = TrialScorer(training_rows, target, inner_folds)
        trials = run_bayesian_search(scorer, trial_model, space, trial_count, random_count, seed)
        for settings, error in zip(trials["settings"], trials["validation"], strict=True):
            rows.append(("trial", _format_settings(settings), split, error))
        winner = trials["settings"].iloc[int(trials["validation"].argmin())]
        scorer = TrialScorer(frame, target, [(train, test)])
        for name, settings in {"published": {}, "winner": winner}.items():
            error = scorer.score_settings(model, {**settings, "seed": seed})["validation"]
            rows.append((name, _format_settings(settings), split, error))
    return pd.DataFrame(rows, columns=["model", "condition", "split", "rmse"])


def predict_with_imputation(
    networks: Sequence[BaseEstimator],
    features: np.ndarray,
    measured: ArrayLike,
    folds: Sequence[Split],
) -> pd.DataFrame:
    """Predict the test rows with inputs replaced by their training mean, minimum or maximum.

    Parameters
    ----------
    networks : sequence of PhaDNN
        The fitted networks of the first folds.
    features : ndarray of shape (n_rows, n_features)
        The output of their featurizer, which ends with the fraction of A, Mw and PDI.
    measured : array-like of shape (n_rows,)
        The target.
    folds : sequence of tuple
        The positions of the training and test rows, for each fold.

    Returns
    -------
    pandas.DataFrame
        `model` (the imputed statistic, or "complete"), `condition` (the missing input, or "none"),
        `split`, `measured` and `predicted`.
    """
    tables = []
    for split, (network, (train, test)) in enumerate(zip(networks, folds, strict=False)):
        cases = {("complete", "none"): features[test]}
        for remedy, missing in product(_IMPUTERS, _COLUMNS_BY_INPUT):
            columns, imputed = _COLUMNS_BY_INPUT[missing], features[test]
            imputed[:, columns] = pd.DataFrame(features[train][:, columns]).agg(_IMPUTERS[remedy])
            cases[remedy, missing] = imputed
        for (remedy, missing), rows in cases.items():
            values = {
                "measured": np.asarray(measured)[test],
                "predicted": network.predict_features(rows),
            }
            tables.append(pd.DataFrame(values).assign(model=remedy, condition=missing, split=split))
    return pd.concat(tables, ignore_index=True)
