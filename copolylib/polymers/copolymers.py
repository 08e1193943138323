"""Copolymers as arrays, and the canonical form in which equal polymers have equal rows."""

from dataclasses import dataclass, replace
from itertools import combinations, groupby
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from copolylib.polymers.beads import is_bead
from copolylib.polymers.canonicalization import canonicalize_units
from copolylib.polymers.parsing import ParsedRows, parse_valid_rows
from copolylib.polymers.stereochemistry import combine_mirror_units

# Rounding to this many decimals makes 1 - 0.7 equal to 0.3.
FRACTION_DECIMALS = 12


@dataclass(frozen=True, eq=False)
class Copolymers:
    """Polymers as arrays, with one row per polymer and one slot (A, B, ...) per repeat unit.

    Attributes
    ----------
    units : tuple of str
        The distinct repeat units, as SMILES with plain ``*``; or beads, such as "bead A".
    members : ndarray of int, shape (n_rows, n_slots)
        Indices into `units`; 0 in unused slots.
    fractions : ndarray of float, shape (n_rows, n_slots)
        Mole fractions; 0 in unused slots.
    architecture : ndarray of str, shape (n_rows,)
        "random", "alternating", "block", "gradient", "homopolymer" or "sequence".
    sequence : ndarray of str, shape (n_rows,)
        The chain as slot letters, or "".
    steepness : ndarray of float, shape (n_rows,)
        NaN for a linear gradient and for other architectures.
    """

    units: tuple[str, ...]
    members: np.ndarray
    fractions: np.ndarray
    architecture: np.ndarray
    sequence: np.ndarray
    steepness: np.ndarray

    def __len__(self) -> int:
        return len(self.members)

    @property
    def has_beads(self) -> bool:
        """Whether the units are beads. Each row then has its whole chain in `sequence`."""
        return any(map(is_bead, self.units[:1]))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, canonical: bool = True) -> Copolymers:
        """Parse and validate a table of copolymers.

        Parameters
        ----------
        frame : pandas.DataFrame
            One polymer per row, in the columns ``smiles_a``, ``fraction_a`` and so on.
        canonical : bool, default=True
            If true, return the canonical form (see `canonicalize`). Otherwise units keep their
            cut and their slot, even at 0%.

        Returns
        -------
        Copolymers

        Raises
        ------
        InputError
            Lists every invalid row by its index label.
        """
        written = cls.from_parsed_rows(parse_valid_rows(frame))
        return written.canonicalize() if canonical else written

    @classmethod
    def from_parsed_rows(cls, rows: ParsedRows) -> Copolymers:
        """Return the polymers of `rows` as written."""
        return cls(
            units=rows.units,
            members=rows.members,
            fractions=rows.fractions,
            architecture=rows.architecture,
            sequence=rows.sequence,
            steepness=rows.steepness,
        )

    def canonicalize(self) -> Copolymers:
        """Return the same polymers in the form in which equal polymers have equal rows.

        Used slots come first. A block or gradient chain that returns to a unit (A, B, A) has it
        in two slots. A random or alternating copolymer of two mirror-image vinyl units is written
        with the units of its tacticity.

        Returns
        -------
        Copolymers
        """
        return self._replace_mirror_units()._canonicalize_slots()

    def _replace_mirror_units(self) -> Copolymers:
        """Rewrite pairs of mirror-image vinyl units, each of which alone would look isotactic."""
        is_chiral = np.array(["@" in unit for unit in self.units])[self.members]
        is_chiral &= self.fractions > 0
        is_random = self.architecture == "random"
        is_alternating = (self.architecture == "alternating") & (
            (self.fractions == 0.5).sum(axis=1) == 2
        )
        rows = np.flatnonzero((is_chiral.sum(axis=1) > 1) & (is_random | is_alternating))
        if not rows.size:
            return self
        index_by_unit = {unit: index for index, unit in enumerate(self.units)}
        members, fractions = self.members.copy(), self.fractions.copy()
        for row in rows:
            for pair in combinations(np.flatnonzero(is_chiral[row]), 2):
                # The more abundant unit stands for the isotactic part.
                slots = sorted(pair, key=fractions[row].__getitem__, reverse=True)
                if not is_chiral[row, slots].all():
                    continue
                combined = combine_mirror_units(*(self.units[i] for i in members[row, slots]))
                if combined is None:
                    continue
                unit = combined[0] if is_random[row] else combined[1]
                members[row, slots[1]] = index_by_unit.setdefault(unit, len(index_by_unit))
                is_chiral[row, slots[1]] = False
                # With shares p and q, the meso dyads exceed an atactic chain's by (p - q)² / 2.
                first, second = fractions[row, slots]
                isotactic_fraction = (first - second) ** 2 / (first + second)
                fractions[row, slots] = isotactic_fraction, first + second - isotactic_fraction
        return replace(self, units=tuple(index_by_unit), members=members, fractions=fractions)

    def _canonicalize_slots(self) -> Copolymers:
        is_ordered = np.isin(self.architecture, ("block", "gradient"))
        members = np.where(self.fractions > 0, self.members, -1)
        # The slots are assigned once for each distinct list of units.
        layout_of_row = _encode_rows(*members.T, is_ordered)
        layouts = []
        for row in np.unique(layout_of_row, return_index=True)[1]:
            written = [self.units[member] if member >= 0 else "" for member in members[row]]
            layouts.append(_assign_slots(written, is_ordered[row]))

        units = tuple(sorted({unit for layout in layouts for unit in layout.units}))
        index_by_unit = {unit: index for index, unit in enumerate(units)}
        width = max(len(layout.units) for layout in layouts)
        layout_members = np.zeros((len(layouts), width), dtype=np.int64)
        for indices, layout in zip(layout_members, layouts, strict=True):
            indices[: len(layout.units)] = [index_by_unit[unit] for unit in layout.units]
        new_slots = np.array([layout.new_slots for layout in layouts])[layout_of_row]
        fractions = np.zeros((len(self), width))
        np.add.at(fractions, (np.arange(len(self))[:, None], new_slots), self.fractions)
        fractions = fractions.round(FRACTION_DECIMALS)

        slot_counts = np.array([len(layout.units) for layout in layouts])[layout_of_row]
        is_palindrome = np.array([layout.units == layout.units[::-1] for layout in layouts])
        for row in np.flatnonzero(is_palindrome[layout_of_row] & (slot_counts > 1)):
            forward = fractions[row, : slot_counts[row]].tolist()
            fractions[row, : slot_counts[row]] = min(forward, forward[::-1])
        # A chain of one bead type keeps its sequence, and so its length.
        is_homopolymer = (slot_counts == 1) & (not self.has_beads)
        architecture = np.where(is_homopolymer, "homopolymer", self.architecture)
        sequence = np.full(len(self), "", dtype=object)
        for row in np.flatnonzero(architecture == "sequence"):
            new_letters = [ascii_uppercase[slot] for slot in new_slots[row]]
            letters = self.sequence[row].translate(dict(enumerate(new_letters, ord("A"))))
            sequence[row] = min(letters, letters[::-1])
        return Copolymers(
            units=units,
            members=layout_members[layout_of_row],
            fractions=fractions,
            architecture=architecture,
            sequence=sequence,
            steepness=np.where(architecture == "gradient", self.steepness, np.nan),
        )

    def select_rows(self, rows: np.ndarray, has_unit: np.ndarray | None = None) -> Copolymers:
        """Return a subset of the polymers, with only the units that it uses.

        Parameters
        ----------
        rows : ndarray of int or bool
            Row positions, or a mask.
        has_unit : ndarray of bool, shape (n_rows, n_slots), optional
            The slots to keep, for polymers as written. By default the polymers are taken to be
            canonical: slots at 0% are unused, and trailing unused slots are dropped.

        Returns
        -------
        Copolymers
        """
        members, fractions = self.members[rows], self.fractions[rows]
        if has_unit is None:
            is_used = fractions > 0
            width = np.flatnonzero(is_used.any(axis=0)).max(initial=0) + 1
            members, fractions, is_used = (
                members[:, :width],
                fractions[:, :width],
                is_used[:, :width],
            )
            kept_units = np.unique(members[is_used])
        else:
            is_used = has_unit[rows]
            # The parser numbers units in order of first appearance, column by column.
            kept_units = pd.unique(members.T[is_used.T])
        new_indices = np.zeros(len(self.units), dtype=np.int64)
        new_indices[kept_units] = np.arange(len(kept_units))
        return Copolymers(
            units=tuple(self.units[index] for index in kept_units),
            members=np.where(is_used, new_indices[members], 0),
            fractions=np.ascontiguousarray(fractions),
            architecture=self.architecture[rows],
            sequence=self.sequence[rows],
            steepness=self.steepness[rows],
        )

    def get_polymer_ids(self) -> np.ndarray:
        """Return an id for each row that is equal for equal polymers.

        Returns
        -------
        ndarray of int, shape (n_rows,)
            Numbered from 0 in order of first appearance.
        """
        return encode_canonical_rows(self.canonicalize())


def encode_canonical_rows(polymers: Copolymers) -> np.ndarray:
    """Return `Copolymers.get_polymer_ids` for polymers that are already canonical."""
    return _encode_rows(
        *polymers.members.T,
        *polymers.fractions.round(9).T,
        polymers.architecture,
        polymers.sequence,
        polymers.steepness,
    )


def _encode_rows(*columns: np.ndarray) -> np.ndarray:
    table = pd.DataFrame(dict(enumerate(columns)))
    return table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()


class _SlotLayout(NamedTuple):
    units: list[str]  # the canonical unit in each new slot
    new_slots: list[int]  # the new slot of each written slot


def _assign_slots(written: list[str], is_ordered: bool) -> _SlotLayout:
    """Sort and merge the slots of one polymer. `written` has "" in its unused slots."""
    distinct = tuple(sorted(set(written) - {""}))
    canonical_by_written = dict(zip(distinct, canonicalize_units(distinct), strict=True))
    unit_by_slot = {slot: canonical_by_written[unit] for slot, unit in enumerate(written) if unit}
    slots = list(unit_by_slot)
    if is_ordered:
        blocks = [unit for unit, _ in groupby(unit_by_slot.values())]
        if blocks > blocks[::-1]:
            slots.reverse()
    else:
        slots.sort(key=unit_by_slot.__getitem__)
    layout = _SlotLayout([], [0] * len(written))
    for unit, merged_slots in groupby(slots, key=unit_by_slot.__getitem__):
        for slot in merged_slots:
            layout.new_slots[slot] = len(layout.units)
        layout.units.append(unit)
    return layout
