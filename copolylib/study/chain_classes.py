"""Random, block and gradient chains among two-bead sequences, and a score for sequence effects."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupShuffleSplit

from copolylib.errors import InputError
from copolylib.evaluation import Split


@dataclass(frozen=True)
class ChainThresholds:
    """The definitions of the three chain classes. The defaults are those of claim T12.

    Parameters
    ----------
    min_minority_fraction : float, default=0.2
        A chain with less of its rarer bead is nearly a homopolymer, and has no class.
    max_block_junctions : int, default=3
        A block chain has at most this many junctions, which are bonds between unlike beads.
    min_gradient_drift : float, default=0.5
        A gradient chain has more junctions, and at least this drift: the absolute correlation
        between bead type and position.
    max_random_drift : float, default=0.3
        A random chain has more junctions too, and less than this drift.
    """

    min_minority_fraction: float = 0.2
    max_block_junctions: int = 3
    min_gradient_drift: float = 0.5
    max_random_drift: float = 0.3


def _describe_chain(sequence: str) -> tuple[float, int, float]:
    if not sequence or set(sequence) - {"A", "B"}:
        raise InputError(f"Chain classes need sequences of A and B; got {sequence[:40]!r}.")
    is_b = np.frombuffer(sequence.encode(), np.uint8) == ord("B")
    junction_count = int(np.count_nonzero(is_b[1:] != is_b[:-1]))
    position = np.arange(len(is_b)) - (len(is_b) - 1) / 2
    scale = is_b.std() * position.std() * len(is_b)
    return is_b.mean(), junction_count, abs(position @ is_b) / scale if junction_count else 0.0


def describe_chains(sequences: Iterable[str]) -> pd.DataFrame:
    """Compute the three statistics that define a chain's class. None changes on reversal.

    Parameters
    ----------
    sequences : iterable of str
        Chains of A and B. A Series keeps its index.

    Returns
    -------
    pandas.DataFrame
        The columns `fraction_b`, `junctions` and `drift`.
    """
    return pd.DataFrame(
        map(_describe_chain, sequences),
        columns=["fraction_b", "junctions", "drift"],
        index=sequences.index if isinstance(sequences, pd.Series) else None,
    )


def classify_chains(
    statistics: pd.DataFrame, thresholds: ChainThresholds | None = None
) -> pd.Series:
    """Assign each chain to a class, from its sequence alone.

    Parameters
    ----------
    statistics : pandas.DataFrame
        The result of `describe_chains`.
    thresholds : ChainThresholds, optional
        By default, those of claim T12.

    Returns
    -------
    pandas.Series
        "random", "block", "gradient" or "other".
    """
    thresholds = thresholds or ChainThresholds()
    # Rounded, so that a value that equals a threshold falls on one side for A and B alike.
    minority_fraction = (0.5 - (statistics["fraction_b"] - 0.5).abs()).round(9)
    drift = statistics["drift"].round(9)
    conditions = [
        minority_fraction < thresholds.min_minority_fraction,
        statistics["junctions"] <= thresholds.max_block_junctions,
        drift >= thresholds.min_gradient_drift,
        drift < thresholds.max_random_drift,
    ]
    classes = np.select(conditions, ["other", "block", "gradient", "random"], "other")
    return pd.Series(classes, index=statistics.index, name="chain_class")


def make_gradient_splits(
    classes: pd.Series, row_count: int, block_count: int, seeds: Iterable[int]
) -> list[Split]:
    """Make splits that train on a sample of random and block chains, and test on the gradients.

    Parameters
    ----------
    classes : pandas.Series
        The result of `classify_chains`.
    row_count : int
        The number of training rows. There are fewer if the random chains run out.
    block_count : int
        The number of block chains among them. There are fewer if those run out.
    seeds : iterable of int
        One per split. For one seed, a smaller sample of a class is a subset of a larger one.

    Returns
    -------
    list of tuple
        The positions of the training rows, in shuffled order, and of the test rows.
    """
    blocks, randoms, gradients = (
        np.flatnonzero(classes == name) for name in ("block", "random", "gradient")
    )
    splits = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        block_rows = rng.permutation(blocks)[: min(block_count, row_count)]
        random_rows = rng.permutation(randoms)[: row_count - len(block_rows)]
        splits.append((rng.permutation(np.r_[block_rows, random_rows]), gradients))
    return splits


def make_mirror_safe_splits(
    sequences: Iterable[str], count: int, test_share: float, seed: int
) -> list[Split]:
    """Make random splits that keep each chain on one side with its copies and its reverse.

    Parameters
    ----------
    sequences : iterable of str
        One chain per row.
    count : int
        The number of splits.
    test_share : float
        The share of the distinct chains that each split tests on.
    seed : int
        Seeds the shuffles.

    Returns
    -------
    list of tuple
        The positions of the training rows, in shuffled order, and of the test rows.
    """
    groups, _ = pd.factorize(pd.Series([min(chain, chain[::-1]) for chain in sequences]))
    splitter = GroupShuffleSplit(count, test_size=test_share, random_state=seed)
    return [
        (np.random.default_rng([seed, index]).permutation(train), test)
        for index, (train, test) in enumerate(splitter.split(groups, groups=groups))
    ]


def compute_random_baseline(statistics: pd.DataFrame, targets: ArrayLike) -> np.ndarray:
    """Compute, for each chain, the mean target of the random chains of equal composition.

    Parameters
    ----------
    statistics : pandas.DataFrame
        The result of `describe_chains`.
    targets : array-like of shape (n_rows,)
        The property of each chain.

    Returns
    -------
    ndarray of shape (n_rows,)
        NaN for a composition that no random chain has.
    """
    random_targets = pd.Series(np.asarray(targets, float), index=statistics.index).where(
        classify_chains(statistics) == "random"
    )
    return random_targets.groupby(statistics["fraction_b"]).transform("mean").to_numpy()


def compute_skill(observed: ArrayLike, predicted: ArrayLike, baseline: ArrayLike) -> float:
    """Compute the share of a baseline's squared error that a model removes.

    Parameters
    ----------
    observed, predicted, baseline : array-like of shape (n_rows,)
        The targets, the model's predictions, and the baseline's.

    Returns
    -------
    float
        1 for a perfect model, 0 for one no better than the baseline, and negative for a worse one.
    """
    observed = np.asarray(observed)
    model_error, baseline_error = (
        np.mean((observed - np.asarray(values)) ** 2) for values in (predicted, baseline)
    )
    return float(1 - model_error / baseline_error)
