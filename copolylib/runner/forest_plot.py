"""The geometry of the forest plot, which ``templates/forest.svg`` draws.

Claims have different units, so the axis is the distance from the claimed value in margins. An
arctangent compresses it, so that a wide interval needs no clipping.
"""

import math

from copolylib.study.ledger_rows import LedgerRow
from copolylib.study.verdicts import get_tolerated_range

AXIS_WIDTH = 260
# The distance, in margins, that is drawn halfway to the end of the axis.
HALFWAY_DISTANCE = 2.5


def compute_position(distance: float) -> float:
    """Return the x coordinate of a signed distance in margins, which may be infinite."""
    return round(AXIS_WIDTH * (0.5 + math.atan(distance / HALFWAY_DISTANCE) / math.pi), 1)


def compute_positions(row: LedgerRow) -> dict[str, float]:
    """Return the x coordinates of a row's estimate, interval and tolerated range."""
    if not (row["relation"] and row["estimate"]):
        return {}
    claimed, margin = float(row["claimed"]), float(row["margin"])
    values = {name: float(row[name]) for name in ("estimate", "low", "high") if row[name]}
    # Without a margin, only the side of the claimed value matters.
    unit = margin or max(abs(value - claimed) for value in values.values()) or 1.0
    tolerated = get_tolerated_range(row["relation"], claimed, margin)  # type: ignore[arg-type]
    values |= dict(zip(("tolerated_low", "tolerated_high"), tolerated, strict=True))
    return {name: compute_position((value - claimed) / unit) for name, value in values.items()}
