"""The statistic of each of Jiang's claims, from the notebook's tables of scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from copolylib.evaluation import (
    Estimate,
    estimate_difference,
    estimate_exact,
    estimate_mean,
    estimate_single_run,
)
from copolylib.study.jiang_protocol import INPUT_STATISTICS, MISSING_INPUTS, POOLED

_COMPLETE = ("complete", "none")
# A model, and perhaps its condition.
type _Selection = tuple[str] | tuple[str, str | None]

# For each claim: the experiment, then the model and condition of the minuend and the subtrahend.
_RMSE_DIFFERENCES: dict[str, tuple[str, _Selection, _Selection]] = {
    "J2": ("plain", ("pha-dnn", "swapped"), ("pha-dnn",)),
    "J3b": ("copies", ("split, then copies",), ("no copies",)),
    "J3d": ("copies", ("copies, then split",), ("no copies",)),
    "J4": ("search", ("published", None), ("winner", None)),
    "J6a": ("baselines", ("pha-dnn",), ("SVM",)),
    "J6b": ("baselines", ("pha-dnn",), ("SVM, kernel tuned",)),
    "J6c": ("baselines", ("pha-dnn",), ("LASSO",)),
    "J7a": ("missing", ("removed", "fraction"), _COMPLETE),
    "J7b": ("missing", ("removed", "Mw and PDI"), _COMPLETE),
    "J9a": ("missing", ("mean", "Mw and PDI"), _COMPLETE),
    "J9c": ("missing", ("mean", "fraction"), _COMPLETE),
    "J9d": ("missing", ("maximum", "Mw and PDI"), ("minimum", "Mw and PDI")),
}


class _ClaimEstimate(NamedTuple):
    claim_id: str
    experiment: str
    estimate: Estimate
    alternatives: tuple[Estimate, ...] = ()


def estimate_unreplicated_run(value: float, replicated_values: ArrayLike) -> Estimate:
    """Estimate what another run gives, for a configuration that was run once.

    As is usual in a factorial experiment, the variance is that of a replicated configuration.

    Parameters
    ----------
    value : float
        The score of the one run.
    replicated_values : array-like of shape (repeats,)
        The scores of the replicated configuration.

    Returns
    -------
    copolylib.evaluation.Estimate
        `value`, with the 95% prediction interval of a second run.
    """
    replicated = estimate_single_run(replicated_values)
    # The variance of the difference of two runs is 2 s², in place of (1 + 1/n) s².
    half_width = (replicated.high - replicated.value) * sqrt(2 / (1 + 1 / replicated.repeats))
    low, high = value - half_width, value + half_width
    return replace(
        replicated, value=value, low=low, high=high, repeats=1, range_low=low, range_high=high
    )


def _get_rmse(scores: pd.DataFrame, model: str, condition: str | None = "as written") -> np.ndarray:
    rows = scores[scores["model"] == model]
    return (rows[rows["condition"] == condition] if condition else rows)["rmse"].to_numpy()


def _iter_fold_statistics(
    scores: Mapping[str, pd.DataFrame],
) -> Iterator[tuple[str, str, ArrayLike]]:
    """Yield the id, the experiment and the value in each fold, for the claims judged by fold."""
    for claim_id, (experiment, first, second) in _RMSE_DIFFERENCES.items():
        errors = _get_rmse(scores[experiment], *first)
        # The first model may have been run on the first shuffles alone.
        yield claim_id, experiment, errors - _get_rmse(scores[experiment], *second)[: len(errors)]

    importance = scores["shap"].pivot(index="split", columns="model", values="importance")
    monomer_gap = importance[["Monomer A", "Monomer B"]].min(axis=1) - importance["Fraction of A"]
    fraction_gap = importance["Fraction of A"] - importance[["Mw", "PDI"]].max(axis=1)
    yield "J5a", "shap", np.minimum(monomer_gap, fraction_gap)
    yield "J5b", "shap", importance["Monomer A"] - importance["Monomer B"]

    rows = scores["missing"][scores["missing"]["condition"].isin(["none", *MISSING_INPUTS])]
    bias = rows.pivot(index="split", columns=["model", "condition"], values="bias")
    shifts = bias.sub(bias[_COMPLETE], axis=0)
    claimed_shifts = pd.concat([-shifts["minimum"], shifts["maximum"]], axis=1)
    yield "J9b", "missing", claimed_shifts.median(axis=1)


def estimate_claims(
    scores: Mapping[str, pd.DataFrame], input_statistics: pd.DataFrame
) -> list[_ClaimEstimate]:
    """Estimate the statistics that ``data/claims/06_pha_dnn.toml`` names.

    Parameters
    ----------
    scores : mapping of str to pandas.DataFrame
        The tables of the experiments "plain", "factorial", "copies", "search", "shap", "missing"
        and "baselines".
    input_statistics : pandas.DataFrame
        Our version of `jiang_protocol.INPUT_STATISTICS`.

    Returns
    -------
    list of tuple
        For each claim: its id, the experiment, the estimate, and the alternatives' estimates.
    """
    pooled = f"as written{POOLED}"
    plain = _get_rmse(scores["plain"], "pha-dnn", pooled)
    factorial = scores["factorial"].groupby("model")["test_rmse"].last()
    copies = _get_rmse(scores["copies"], "copies, then split", pooled)
    best_copies = _get_rmse(scores["copies"], "the same, best choices", pooled)
    results = []
    for claim_id, experiment, errors, others in [
        ("J1", "plain", plain, factorial.to_numpy()),
        ("J3a", "copies", copies, best_copies),
    ]:
        alternatives = tuple(estimate_unreplicated_run(error, errors) for error in others)
        results.append(
            _ClaimEstimate(claim_id, experiment, estimate_single_run(errors), alternatives)
        )

    swapped = _get_rmse(scores["copies"], "copies, then split", f"swapped{POOLED}")
    results.append(_ClaimEstimate("J3c", "copies", estimate_difference(swapped, copies)))
    gaps = (input_statistics - INPUT_STATISTICS).div(INPUT_STATISTICS["std"], axis=0)
    results.append(_ClaimEstimate("J8", "plain", estimate_exact(np.abs(gaps.to_numpy()).max())))

    # The side tests may be those of the reference run, with another number of folds.
    plain_fold_count = len(_get_rmse(scores["plain"], "pha-dnn")) // len(plain)
    side_fold_count = scores["search"]["split"].nunique()
    for claim_id, experiment, values in _iter_fold_statistics(scores):
        fold_count = plain_fold_count if experiment == "plain" else side_fold_count
        results.append(_ClaimEstimate(claim_id, experiment, estimate_mean(values, 1 / fold_count)))
    return results
