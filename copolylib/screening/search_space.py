"""The compositions that a screen may try, as points of a grid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np

from copolylib.errors import InputError

# 30 monomers form 4,495 pairs and triples, and 100 form 4,950 pairs.
MAX_SET_COUNT = 5000
# A larger space is sampled at this many points, and then searched around each set's best one.
MAX_GRID_POINTS = 15_000
MIN_POINTS_PER_SET = 8
SLOT_COUNT = 3

# The least and the greatest number of steps of each slot.
type Limits = tuple[tuple[int, int], ...]


@lru_cache(maxsize=256)
def _list_points(limits: Limits, step_count: int) -> np.ndarray:
    """Return every composition within `limits`, of shape (n_points, SLOT_COUNT)."""
    second, third = np.meshgrid(*(np.arange(low, high + 1) for low, high in limits[1:]))
    points = np.stack([step_count - second - third, second, third], axis=-1).reshape(-1, SLOT_COUNT)
    return points[(limits[0][0] <= points[:, 0]) & (points[:, 0] <= limits[0][1])]


@lru_cache(maxsize=256)
def _sample_points(limits: Limits, step_count: int, max_count: int) -> tuple[np.ndarray, int]:
    """Return at most `max_count` compositions that cover `limits`, and their spacing in steps."""
    points = _list_points(limits, step_count)
    dimension = max(1, int(np.count_nonzero(np.ptp(points, axis=0))) - 1)
    spacing = max(1, int((len(points) / max_count) ** (1 / dimension)))
    while True:
        # One point stands for each cell, so even a thin region between the limits has points.
        cells = np.round(points[:, 1:] / spacing)
        order = np.argsort(np.abs(points[:, 1:] - spacing * cells).sum(axis=1), kind="stable")
        first_indices = np.unique((cells @ [step_count + 1, 1])[order], return_index=True)[1]
        if len(first_indices) <= max_count:
            return points[order[first_indices]], spacing
        spacing += 1


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """Sets of two or three monomers, each with limits on its composition.

    A candidate is a row of four integers: the index of its set, and the steps in each slot.

    Attributes
    ----------
    members : ndarray of int, shape (n_sets, 3)
        The index of the monomer in each slot; -1 in the last slot of a pair.
    limits : list of tuple
        For each set and slot, the least and the greatest number of steps.
    step_count : int
        The number of steps in 100%.
    """

    members: np.ndarray
    limits: list[Limits]
    step_count: int

    @classmethod
    def from_bounds(
        cls,
        monomer_count: int,
        sizes: Sequence[int],
        bounds: Mapping[int, tuple[float, float]],
        min_percent: float,
        step_count: int,
    ) -> SearchSpace:
        """List the sets that have a composition within `bounds`, which are in percent by index."""
        required = [index for index, (low, _) in sorted(bounds.items()) if low > 0]
        optional = [index for index in range(monomer_count) if index not in required]
        free_counts = [size - len(required) for size in sizes if size >= len(required)]
        if (count := sum(math.comb(len(optional), n) for n in free_counts)) > MAX_SET_COUNT:
            raise InputError(
                f"{monomer_count} monomers form {count:,} sets, and the limit is {MAX_SET_COUNT:,}."
                " Name fewer monomers, require one with a lower bound, or screen pairs alone."
            )

        def get_limits(index: int) -> tuple[int, int]:
            low, high = bounds.get(index, (0, 100))
            if low == 0 and high > min_percent:
                low = min_percent
            scale = step_count / 100
            return max(1, math.ceil(low * scale - 1e-9)), math.floor(high * scale + 1e-9)

        limits_by_index = [*map(get_limits, range(monomer_count)), (0, 0)]
        members, limits = [], []
        for free_count in free_counts:
            for chosen in combinations(optional, free_count):
                indices = [*sorted([*required, *chosen]), -1][:SLOT_COUNT]
                lows, highs = zip(*(limits_by_index[index] for index in indices), strict=True)
                if sum(lows) <= step_count <= sum(highs) and np.less_equal(lows, highs).all():
                    members.append(indices)
                    limits.append(tuple(zip(lows, highs, strict=True)))
        if not members:
            raise InputError(
                f"No composition of {' or '.join(map(str, sizes))} monomers lies within the "
                f"bounds, in steps of {100 / step_count:g}% and with at least {min_percent:g}% of "
                "each. A monomer with a lower bound above 0 is in every composition."
            )
        return cls(np.array(members), limits, step_count)

    def sample_candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Return candidates that cover each set, and each set's spacing: 1 if none is skipped."""
        max_count = max(MIN_POINTS_PER_SET, MAX_GRID_POINTS // len(self.limits))
        grids, spacings = zip(
            *(_sample_points(limits, self.step_count, max_count) for limits in self.limits),
            strict=True,
        )
        set_indices = np.repeat(np.arange(len(grids)), [len(grid) for grid in grids])
        return np.column_stack([set_indices, np.vstack(grids)]), np.array(spacings)

    def list_neighbors(self, candidates: np.ndarray, spacings: np.ndarray) -> np.ndarray:
        """Return the candidates that exchange up to `spacings` steps between two monomers."""
        lows, highs = np.array(self.limits)[candidates[:, 0]].T
        steps = candidates[:, 1:].T
        neighbors = []
        for source, destination in permutations(range(SLOT_COUNT), 2):
            available = [spacings, (steps - lows)[source], (highs - steps)[destination]]
            amounts = np.min(available, axis=0)
            moved = candidates.copy()
            moved[:, 1 + source] -= amounts
            moved[:, 1 + destination] += amounts
            neighbors.append(moved[amounts > 0])
        return np.vstack(neighbors)

    def encode_candidates(self, candidates: np.ndarray) -> np.ndarray:
        """Return an integer for each candidate that is equal only for equal candidates."""
        return candidates[:, :3] @ (self.step_count + 1) ** np.array([2, 1, 0])
