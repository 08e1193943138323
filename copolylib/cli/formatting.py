"""Lists, counts and numbers in the messages of several subcommands."""

import math
from collections.abc import Sequence

MAX_LISTED_ITEMS = 20
MAX_DECIMALS = 9


def format_list(items: Sequence[object]) -> str:
    """Join the first `MAX_LISTED_ITEMS` items with commas, and count the rest."""
    text = ", ".join(str(item) for item in items[:MAX_LISTED_ITEMS])
    if len(items) > MAX_LISTED_ITEMS:
        text += f" and {len(items) - MAX_LISTED_ITEMS:,} more"
    return text


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless `count` is 1."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_number(value: float, error: float, digit_count: int = 3) -> str:
    """Format `value` with the decimals that give `error` `digit_count` significant digits."""
    decimals = digit_count - 1 - math.floor(math.log10(error))
    if decimals > MAX_DECIMALS:
        return f"{value:.{digit_count}g}"
    return f"{value:z.{max(0, decimals)}f}"
