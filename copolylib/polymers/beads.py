"""Coarse-grained beads: the units of a table that has a `sequence` column and no SMILES.

The letter A of such a table is the unit "bead A" in every row. A bead has no chemical structure.
"""

from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np

# A public function quotes it, so that `inspect.signature` works without this circular import.
if TYPE_CHECKING:
    from copolylib.polymers.copolymers import Copolymers

BEADS = tuple(f"bead {letter}" for letter in ascii_uppercase)
_INDEX_BY_BEAD = {bead: index for index, bead in enumerate(BEADS)}


def is_bead(unit: str) -> bool:
    """Return whether `unit` is a bead, such as "bead A", rather than SMILES.

    Parameters
    ----------
    unit : str
        A member of `Copolymers.units`.

    Returns
    -------
    bool
    """
    return unit in _INDEX_BY_BEAD


def get_bead_index(unit: str) -> int:
    """Return the index of a bead's letter in the alphabet: 0 for "bead A"."""
    return _INDEX_BY_BEAD[unit]


def get_slot_beads(polymers: Copolymers) -> np.ndarray:
    """Return the index of the bead in each slot, of shape (n_rows, n_slots)."""
    return np.array([get_bead_index(unit) for unit in polymers.units])[polymers.members]


def get_bead_sequences(polymers: "Copolymers") -> np.ndarray:  # noqa: UP037
    """Return each chain in the table's own letters, which differ from a canonical form's slots.

    Parameters
    ----------
    polymers : Copolymers
        The polymers of a bead table, as written or canonical.

    Returns
    -------
    ndarray of str, shape (n_rows,)
    """
    code_points = (get_slot_beads(polymers) + ord("A")).tolist()
    sequences = [
        sequence.translate(dict(enumerate(row, ord("A"))))
        for sequence, row in zip(polymers.sequence, code_points, strict=True)
    ]
    return np.array(sequences, dtype=object)


def get_chain_lengths(polymers: Copolymers) -> np.ndarray:
    """Return the number of units in each explicit sequence, and 0 for a polymer without one."""
    return np.fromiter(map(len, polymers.sequence), np.int64, len(polymers))
