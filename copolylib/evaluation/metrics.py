"""Regression metrics."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics


def compute_rmse(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Compute the root mean squared error.

    Parameters
    ----------
    measured, predicted : array-like of shape (rows,)
        The values.

    Returns
    -------
    float
        The error, in the unit of the values.
    """
    return float(metrics.root_mean_squared_error(measured, predicted))


def compute_scores(measured: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Compute R², RMSE, MAE and Pearson's r.

    Parameters
    ----------
    measured, predicted : array-like of shape (rows,)
        The values.

    Returns
    -------
    dict of str to float
        The keys `r2`, `rmse`, `mae` and `r`. An undefined score, such as r of a constant, is NaN.
    """
    measured, predicted = np.asarray(measured, float), np.asarray(predicted, float)
    has_variance = np.ptp(measured) > 0
    has_correlation = has_variance and np.ptp(predicted) > 0
    return {
        "r2": metrics.r2_score(measured, predicted) if has_variance else np.nan,
        "rmse": compute_rmse(measured, predicted),
        "mae": metrics.mean_absolute_error(measured, predicted),
        "r": np.corrcoef(measured, predicted)[0, 1] if has_correlation else np.nan,
    }


def score_groups(predictions: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Score each group of predictions.

    Parameters
    ----------
    predictions : pandas.DataFrame
        Rows with `measured` and `predicted`, as `fit_and_predict` returns them.
    *columns : str
        The columns to group by, such as "model" and "split".

    Returns
    -------
    pandas.DataFrame
        One row per group: `columns`, then the metrics of `compute_scores`.
    """

    def score_group(rows: pd.DataFrame) -> pd.Series:
        return pd.Series(compute_scores(rows["measured"], rows["predicted"]))

    groups = predictions.groupby(list(columns), sort=False)[["measured", "predicted"]]
    return groups.apply(score_group).reset_index()
