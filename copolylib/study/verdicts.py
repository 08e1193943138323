"""The rule that turns an interval into a verdict. Every verdict of the project comes from here."""

import math
from collections.abc import Iterable
from typing import Literal, get_args

from copolylib.errors import InputError

type Relation = Literal["equal", "at most", "at least", "above", "below", "single run"]
type Interval = tuple[float, float]

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, NOT_TESTABLE = VERDICTS = (
    "reproduced",
    "not reproduced",
    "inconclusive",
    "not testable",
)


def get_tolerated_range(relation: Relation, value: float, margin: float) -> Interval:
    """Return the values of the statistic that agree with a claim, to within its margin."""
    low = -math.inf if relation in ("at most", "below") else value - margin
    high = math.inf if relation in ("at least", "above") else value + margin
    return low, high


def judge_interval(
    interval: Interval,
    relation: Relation,
    value: float,
    margin: float,
    baseline: float | None = None,
) -> str:
    """Judge by a 95% interval the claim that a statistic has `relation` to `value`.

    Parameters
    ----------
    interval : tuple of float
        Its limits. NaN, as from too few repeats, is inconclusive.
    relation : {"equal", "at most", "at least", "above", "below", "single run"}
        The form of the claim. For "single run", `interval` is a prediction interval.
    value, margin : float
        The claimed value, and the largest difference from it that doesn't matter.
    baseline : float, optional
        The score of a trivial model, for "single run".

    Returns
    -------
    {"reproduced", "not reproduced", "inconclusive"}
    """
    low, high = interval
    if relation not in (relations := get_args(Relation.__value__)):
        raise InputError(f"relation must be one of {', '.join(relations)}; got {relation!r}.")
    if low > high or margin < 0:
        raise InputError(
            f"interval must be (low, high), and margin >= 0; got {interval} and {margin}."
        )
    tolerated_low, tolerated_high = get_tolerated_range(relation, value, margin)
    if high < tolerated_low or low > tolerated_high:
        return NOT_REPRODUCED
    if relation == "above":
        holds = low > value
    elif relation == "below":
        holds = high < value
    else:
        holds = tolerated_low <= low and high <= tolerated_high
    if relation == "single run" and baseline is not None:
        # An interval that also holds the trivial score would hold any published value.
        holds |= low <= value <= high and not low <= baseline <= high
    return REPRODUCED if holds else INCONCLUSIVE


def combine_verdicts(verdict: str, alternative_verdicts: Iterable[str]) -> str:
    """Return the verdict of the planned analysis, given those of the other plausible choices.

    An alternative can only withhold a rejection. If it could pass a claim, trying enough of them
    would pass any.
    """
    if verdict == NOT_REPRODUCED and any(other != NOT_REPRODUCED for other in alternative_verdicts):
        return INCONCLUSIVE
    return verdict
