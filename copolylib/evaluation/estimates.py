"""A statistic with its 95% interval: from repeats, from paired repeats, or by the bootstrap."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from copolylib.errors import InputError

CONFIDENCE_LEVEL = 0.95
# Two repeats can agree by chance, and would then give a narrow interval.
MIN_REPEATS = 3
RESAMPLE_COUNT = 500


@dataclass(frozen=True)
class Estimate:
    """A statistic and its uncertainty. The limits are NaN with fewer than three repeats.

    Attributes
    ----------
    value : float
        The statistic.
    low, high : float
        Its 95% interval.
    repeats : int
        The number of repeats that it rests on.
    range_low, range_high : float
        The 95% prediction interval, in which one further repeat is expected.
    standard_deviation : float
        The standard deviation between repeats.
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    repeats: int = 1
    range_low: float = math.nan
    range_high: float = math.nan
    standard_deviation: float = math.nan

    def __repr__(self) -> str:
        if self.low == self.high:
            return f"{self.value:.3g}"
        limits = f"{self.low:.3g} to {self.high:.3g}" if self.low < self.high else "no interval"
        return f"{self.value:.3g} ({limits}; n = {self.repeats})"


def _validate_values(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if array.ndim != 1 or not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} must be one finite number per repeat; got {values!r:.80}.")
    return array


def _get_t_quantile(repeat_count: int) -> float:
    if repeat_count < MIN_REPEATS:
        return math.nan
    return float(stats.t.ppf((1 + CONFIDENCE_LEVEL) / 2, repeat_count - 1))


def estimate_mean(values: ArrayLike, test_share: float = 0.0) -> Estimate:
    """Estimate the mean of repeats, with Student's confidence interval.

    Parameters
    ----------
    values : array-like of shape (repeats,)
        The statistic in each repeat.
    test_share : float, default=0.0
        If the repeats are different splits of one table, the share of rows that each tests on.
        Such splits overlap, so the variance gets the correction of Nadeau and Bengio (Machine
        Learning 2003, 52, 239).

    Returns
    -------
    Estimate
    """
    array = _validate_values("values", values)
    if not 0 <= test_share < 1:
        raise InputError(f"test_share must be >= 0 and < 1; got {test_share!r}.")
    count, mean = len(array), float(array.mean())
    deviation = float(array.std(ddof=1)) if count > 1 else math.nan
    scale = _get_t_quantile(count) * deviation
    half_width = scale * math.sqrt(1 / count + test_share / (1 - test_share))
    half_range = max(scale * math.sqrt(1 + 1 / count), half_width)
    return Estimate(
        mean,
        mean - half_width,
        mean + half_width,
        count,
        mean - half_range,
        mean + half_range,
        deviation,
    )


def estimate_single_run(values: ArrayLike) -> Estimate:
    """Estimate what one run gives: the mean of repeats, with their prediction interval.

    Parameters
    ----------
    values : array-like of shape (repeats,)
        The statistic in each repeat.

    Returns
    -------
    Estimate
    """
    estimate = estimate_mean(values)
    return replace(estimate, low=estimate.range_low, high=estimate.range_high)


def estimate_difference(first: ArrayLike, second: ArrayLike, test_share: float = 0.0) -> Estimate:
    """Estimate the mean of `first - second` over paired repeats.

    Parameters
    ----------
    first, second : array-like of shape (repeats,)
        Two models' scores, in the same order of repeats.
    test_share : float, default=0.0
        As in `estimate_mean`.

    Returns
    -------
    Estimate
    """
    first, second = _validate_values("first", first), _validate_values("second", second)
    if len(first) != len(second):
        raise InputError(
            f"first and second must be paired; got {len(first)} and {len(second)} values."
        )
    return estimate_mean(first - second, test_share)


def estimate_exact(value: float) -> Estimate:
    """Wrap a deterministic statistic, whose interval is its value.

    Parameters
    ----------
    value : float
        The statistic.

    Returns
    -------
    Estimate
    """
    (value,) = _validate_values("value", [value]).tolist()
    return Estimate(value, value, value, 1, value, value, 0.0)


def _resample_groups(frame: pd.DataFrame, column: str, rng: np.random.Generator) -> pd.DataFrame:
    """Draw the groups of `column` with replacement. Each draw gets a label of its own."""
    groups = list(frame.groupby(column, sort=False).indices.values())
    drawn = [groups[index] for index in rng.integers(len(groups), size=len(groups))]
    labels = np.repeat(np.arange(len(drawn)), [len(rows) for rows in drawn])
    return frame.iloc[np.concatenate(drawn)].assign(**{column: labels}).reset_index(drop=True)


def estimate_by_bootstrap(
    statistic: Callable[[pd.DataFrame], float],
    frame: pd.DataFrame,
    group: str = "row",
    repeats: int | None = None,
    seed: int = 1,
) -> Estimate:
    """Estimate a ratio or a pooled error by resampling polymers or samples.

    The interval is Student's, on the bootstrap's standard error, because percentiles are too
    narrow for few groups.

    Parameters
    ----------
    statistic : callable
        Maps rows like those of `frame` to a number.
    frame : pandas.DataFrame
        The predictions. If it has the column `repeat`, the repeats are resampled too.
    group : str, default="row"
        The column that identifies a polymer or sample, whose rows are resampled together.
    repeats : int, optional
        The number of trainings behind `frame`. By default, the number of values of `repeat` or,
        without that column, of `group`.
    seed : int, default=1
        Seeds the resampling.

    Returns
    -------
    Estimate
    """
    columns = [group, "repeat"] if "repeat" in frame and group != "repeat" else [group]
    counts = [int(frame[column].nunique()) for column in columns]
    repeats = counts[-1] if repeats is None else int(repeats)
    (value,) = _validate_values("statistic(frame)", [statistic(frame)]).tolist()
    if min(repeats, *counts) < MIN_REPEATS:
        return Estimate(value, repeats=repeats)

    rng = np.random.default_rng(seed)
    resampled_values = []
    for _ in range(RESAMPLE_COUNT):
        rows = frame
        for column in columns:
            rows = _resample_groups(rows, column, rng)
        resampled_values.append(statistic(rows))
    count = min(counts)
    error = _validate_values("statistic(resample)", resampled_values).std(ddof=1)
    half_width = float(_get_t_quantile(count) * error * math.sqrt(count / (count - 1)))
    low, high = value - half_width, value + half_width
    if len(columns) == 1:
        return Estimate(value, low, high, repeats, low, high)
    single = estimate_mean([statistic(rows) for _, rows in frame.groupby("repeat")])
    range_low, range_high = min(low, single.range_low), max(high, single.range_high)
    return Estimate(value, low, high, repeats, range_low, range_high, single.standard_deviation)
