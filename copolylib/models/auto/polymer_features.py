"""The inputs of both methods: each polymer's units, composition, order and extra columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from copolylib.models.auto.sequence_order import compute_architecture_order, compute_sequence_order
from copolylib.models.auto.unit_features import UnitFeatures
from copolylib.polymers.copolymers import Copolymers

# Only a polymer's most abundant units have pair terms, which bounds the work per row.
MAX_INTERACTING_UNITS = 6
# Shuffling keeps runs of rows with the same units together: they share most of their computation.
RUN_LENGTH = 8
# Which rows of `PairTerms.values` keep their sign when the two units are swapped.
IS_SYMMETRIC_TERM = np.array([True] * 6 + [False] * 2)
PAIR_TERM_COUNT = len(IS_SYMMETRIC_TERM)


class Compositions(NamedTuple):
    """Sparse matrices of rows × units."""

    mole_fractions: sparse.csr_array
    weight_fractions: sparse.csr_array


class HeldOutSet(NamedTuple):
    """The rows that are excluded from training, ascending, and those among them to predict."""

    excluded: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class PairTerms:
    """The Redlich–Kister terms of the pairs of unlike units in some rows.

    Attributes
    ----------
    first_units, second_units : ndarray of shape (pairs,)
        The unit indices of each distinct pair.
    row_indices, pair_indices : ndarray of shape (entries,)
        The row and the pair of each occurrence of a pair in a row.
    values : ndarray of shape (PAIR_TERM_COUNT, entries)
        The terms of each occurrence.
    """

    first_units: np.ndarray
    second_units: np.ndarray
    row_indices: np.ndarray
    pair_indices: np.ndarray
    values: np.ndarray

    @property
    def dyad_fractions(self) -> np.ndarray:
        """The fraction of the chain's dyads that each occurrence of a pair makes up."""
        return self.values[0] / 2


@dataclass(frozen=True)
class PolymerFeatures:
    """The features of a table of polymers. A row's slots are in order of descending mole fraction.

    Attributes
    ----------
    units : UnitFeatures
        The distinct repeat units.
    unit_indices, mole_fractions : ndarray of shape (rows, slots)
        The unit in each slot, and its mole fraction.
    order : ndarray of shape (rows, lags)
        The order parameter at each lag.
    pair_order : ndarray of shape (rows, slot pairs)
        The order parameter of adjacent units, for each pair of `list_slot_pairs`.
    extra : ndarray of shape (rows, columns)
        The standardized extra columns, then any inputs for stereochemistry and block sequence.
    """

    units: UnitFeatures
    unit_indices: np.ndarray
    mole_fractions: np.ndarray
    order: np.ndarray
    pair_order: np.ndarray
    extra: np.ndarray

    @classmethod
    def from_polymers(cls, polymers: Copolymers) -> PolymerFeatures:
        """Compute the features of canonical `polymers`, with no extra columns."""
        fractions = polymers.fractions.copy()
        # A unit that recurs in a chain, as in a triblock, occupies several slots: merge them.
        for first, second in combinations(range(fractions.shape[1]), 2):
            is_same = polymers.members[:, first] == polymers.members[:, second]
            fractions[is_same, first] += fractions[is_same, second]
            fractions[is_same, second] = 0
        sorted_slots = np.argsort(-fractions, axis=1, kind="stable")
        fractions = np.take_along_axis(fractions, sorted_slots, axis=1)

        order = compute_architecture_order(polymers.architecture, fractions, polymers.steepness)
        slot_pairs = list_slot_pairs(fractions.shape[1])
        pair_order = np.repeat(order[:, :1], len(slot_pairs), axis=1)
        for row in np.flatnonzero((polymers.architecture == "sequence") & (fractions[:, 0] < 1)):
            letters = np.frombuffer(polymers.sequence[row].encode(), np.uint8) - ord("A")
            chain = np.argsort(sorted_slots[row])[letters]
            order[row], pair_order[row] = compute_sequence_order(chain, slot_pairs)
        return cls(
            units=UnitFeatures.from_smiles(polymers.units),
            unit_indices=np.take_along_axis(polymers.members, sorted_slots, axis=1),
            mole_fractions=fractions,
            order=order,
            pair_order=pair_order,
            extra=np.empty((len(polymers), 0)),
        )

    def __len__(self) -> int:
        return len(self.unit_indices)

    def select_rows(self, rows: np.ndarray) -> PolymerFeatures:
        """Return the rows at the indices `rows`, with only the units that they refer to."""
        used_units, unit_indices = np.unique(self.unit_indices[rows], return_inverse=True)
        return PolymerFeatures(
            units=self.units.select_units(used_units),
            unit_indices=unit_indices,
            mole_fractions=self.mole_fractions[rows],
            order=self.order[rows],
            pair_order=self.pair_order[rows],
            extra=self.extra[rows],
        )

    @cached_property
    def unit_frequencies(self) -> np.ndarray:
        """The number of rows that contain each unit."""
        return np.bincount(self.unit_indices[self.mole_fractions > 0], minlength=len(self.units))

    def split_into_chunks(self, max_size: int) -> list[np.ndarray]:
        """Return all row indices, in chunks that each contain few distinct units and pairs."""
        rows = np.lexsort(np.sort(self.unit_indices).T)
        return np.array_split(rows, len(self) // max_size + 1)

    def shuffle_rows(self, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Return the row indices, shuffled in runs with the same units, and the number of runs."""
        unit_sets = np.sort(np.where(self.mole_fractions > 0, self.unit_indices, -1), axis=1)
        rows = np.lexsort([rng.random(len(self)), *unit_sets.T])
        starts_group = np.r_[True, np.diff(unit_sets[rows], axis=0).any(axis=1)]
        positions = np.arange(len(self))
        group_starts = np.maximum.accumulate(np.where(starts_group, positions, 0))
        run_indices = np.cumsum((positions - group_starts) % RUN_LENGTH == 0) - 1
        run_count = int(run_indices[-1]) + 1
        run_ranks = rng.permutation(run_count)[run_indices]
        return rows[np.argsort(run_ranks, kind="stable")], run_count

    def compute_weight_fractions(self) -> np.ndarray:
        """Return the weight fractions, as rows × slots."""
        masses = self.mole_fractions * self.units.molar_masses[self.unit_indices]
        return masses / masses.sum(axis=1, keepdims=True)

    def compute_compositions(self) -> Compositions:
        """Return the mole and weight fractions, as rows × units."""
        rows, slots = np.nonzero(self.mole_fractions)
        coordinates, shape = (rows, self.unit_indices[rows, slots]), (len(self), len(self.units))
        by_mole, by_weight = (
            sparse.csr_array((fractions[rows, slots], coordinates), shape=shape)
            for fractions in (self.mole_fractions, self.compute_weight_fractions())
        )
        return Compositions(by_mole, by_weight)

    def compute_pair_terms(self) -> PairTerms:
        """Expand the excess property of each pair of units in its fractions and its order."""
        slot_pairs = list_slot_pairs(self.mole_fractions.shape[1])
        rows, columns = np.nonzero(self.mole_fractions[:, slot_pairs[:, 1]])
        entries = rows[:, None], slot_pairs[columns]
        units, fractions = self.unit_indices[entries], self.mole_fractions[entries]
        order = self.pair_order[rows, columns]
        mole_product = 4 * fractions.prod(axis=1)
        weight_product = 4 * self.compute_weight_fractions()[entries].prod(axis=1)
        # The unit with the lower index comes first in a pair, whichever is more abundant.
        signs = np.where(units[:, 0] <= units[:, 1], 1, -1)
        asymmetry = (fractions[:, 0] - fractions[:, 1]) * signs
        dyad_ratio = 1 + order
        values = [
            mole_product * dyad_ratio,
            weight_product * dyad_ratio,
            mole_product,
            mole_product * order**2,
            mole_product * asymmetry**2,
            mole_product * asymmetry**2 * order,
            mole_product * asymmetry * dyad_ratio,
            mole_product * asymmetry,
        ]
        pair_codes = units.min(axis=1) * len(self.units) + units.max(axis=1)
        distinct_codes, pair_indices = np.unique(pair_codes, return_inverse=True)
        first_units, second_units = np.divmod(distinct_codes, len(self.units))
        return PairTerms(first_units, second_units, rows, pair_indices, np.array(values))


def list_slot_pairs(slot_count: int) -> np.ndarray:
    """Return the pairs of slots that have pair terms, as pairs × 2."""
    pairs = list(combinations(range(min(slot_count, MAX_INTERACTING_UNITS)), 2))
    return np.array(pairs, dtype=int).reshape(-1, 2)
