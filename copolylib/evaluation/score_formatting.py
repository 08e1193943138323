"""Scores as text, for tables and for the ledger."""

from collections.abc import Mapping
from functools import partial

import pandas as pd


def _format_mean(values: pd.Series, digits: int) -> str:
    if not values.count():
        return "–"
    spread = f" ± {values.std():.{digits}f}" if values.count() > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def summarize_scores(
    scores: pd.DataFrame, digits: Mapping[str, int], by: str | list[str] = "model"
) -> pd.DataFrame:
    """Format each metric as mean ± standard deviation over splits.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of `score_groups`.
    digits : mapping of str to int
        The metrics to show, each with its number of decimals.
    by : str or list of str, default="model"
        The columns to group by.

    Returns
    -------
    pandas.DataFrame
        One row per group, and one column of text per metric.
    """
    formatters = {metric: partial(_format_mean, digits=count) for metric, count in digits.items()}
    return scores.groupby(by, sort=False).agg(formatters)


def format_values(values: Mapping[str, float] | pd.Series, digits: int) -> str:
    """Format named values on one line.

    Parameters
    ----------
    values : mapping or pandas.Series
        The values, by name.
    digits : int
        The number of decimals.

    Returns
    -------
    str
        Text such as "ffnn 0.71, cnn 0.77".
    """
    return ", ".join(f"{name} {value:.{digits}f}" for name, value in values.items())
