"""Splits of a table into training and test rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

# The positions of the training rows and of the test rows.
type Split = tuple[np.ndarray, np.ndarray]
# One sequence for all models, or each model's own sequence under its name.
type Splits = Sequence[Split] | Mapping[str, Sequence[Split]]


def make_random_splits(
    frame: pd.DataFrame, count: int, test_share: float, seed: int
) -> list[Split]:
    """Make independent random splits. The first is that of `train_test_split` for `seed`.

    Parameters
    ----------
    frame : pandas.DataFrame
        The rows to split.
    count : int
        The number of splits.
    test_share : float
        The share of the rows that each split tests on.
    seed : int
        Seeds the shuffles.

    Returns
    -------
    list of tuple
        The positions of the training rows and of the test rows, for each split.
    """
    return list(ShuffleSplit(count, test_size=test_share, random_state=seed).split(frame))


def make_fold_splits(
    frame: pd.DataFrame, count: int, seed: int, groups: ArrayLike | None = None
) -> list[Split]:
    """Make cross-validation folds, which test every row once.

    Parameters
    ----------
    frame : pandas.DataFrame
        The rows to split.
    count : int
        The number of folds.
    seed : int
        Seeds the shuffle.
    groups : array-like of shape (rows,), optional
        Rows with one label are tested together.

    Returns
    -------
    list of tuple
        The positions of the training rows and of the test rows, for each fold.
    """
    splitter = KFold if groups is None else GroupKFold
    return list(splitter(count, shuffle=True, random_state=seed).split(frame, groups=groups))


def make_repeat_seeds(seed: int, count: int) -> list[int]:
    """Derive independent seeds. A larger `count` extends the list without changing its start.

    Parameters
    ----------
    seed : int
        The seed of the whole study. Different values share no repeat, unlike `seed + index`.
    count : int
        The number of repeats.

    Returns
    -------
    list of int
        One seed per repeat.
    """
    return (np.random.SeedSequence(seed).generate_state(count) // 4).tolist()
