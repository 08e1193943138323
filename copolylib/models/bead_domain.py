"""The applicability domain of chains of coarse-grained beads, which have no chemical structure."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from copolylib.models.extrapolation import (
    RANGE_MARGIN,
    clip_extrapolation,
    combine_reasons,
    compute_range,
    compute_range_excess,
)
from copolylib.models.novelty import Novelty
from copolylib.polymers import Copolymers
from copolylib.polymers.beads import get_bead_sequences

NEW_SEQUENCE_LABEL = "new sequence"
# Longer chains are compared in this many segments.
MAX_SEGMENT_COUNT = 64
_BATCH_SIZE = 2000


def _iter_one_hot(sequences: np.ndarray, letters: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the positions of chains of one length, and their (n_rows, length, n_letters) codes."""
    lengths = np.fromiter(map(len, sequences), int, len(sequences))
    letter_codes = np.frombuffer(letters.encode(), np.uint8)
    for length in np.unique(lengths):
        positions = np.flatnonzero(lengths == length)
        for batch in gen_batches(len(positions), max(1, 50 * _BATCH_SIZE // length)):
            codes = np.frombuffer("".join(sequences[positions[batch]]).encode(), np.uint8)
            yield positions[batch], codes.reshape(-1, length, 1) == letter_codes


def _describe_chains(sequences: np.ndarray, letters: str) -> dict[str, np.ndarray]:
    """Return descriptors that ignore a chain's direction, by the reason that they give."""
    length = np.empty((len(sequences), 1))
    fractions, repeats, gradients = np.empty((3, len(sequences), len(letters)))
    for rows, beads in _iter_one_hot(sequences, letters):
        length[rows] = bead_count = beads.shape[1]
        fractions[rows] = beads.mean(axis=1)
        repeats[rows] = (beads[:, 1:] & beads[:, :-1]).sum(axis=1) / bead_count
        offsets = np.arange(bead_count) - (bead_count - 1) / 2
        gradients[rows] = np.abs(offsets @ beads) / bead_count**2
    return {
        "chain length out of range": length,
        "composition out of range": fractions,
        # A random chain has about fractions² repeats, and a blocky one more.
        "sequence out of range": np.hstack([repeats - fractions**2, gradients]),
    }


def _embed_chains(sequences: np.ndarray, letters: str, segment_count: int) -> np.ndarray:
    """Return the composition of equal segments of each chain, and then its scaled log length.

    For chains of `segment_count` beads, the squared distance is twice the Hamming distance.
    """
    points = np.empty((len(sequences), segment_count * len(letters) + 1), np.float32)
    for rows, beads in _iter_one_hot(sequences, letters):
        length = beads.shape[1]
        edges = np.linspace(0, length, segment_count + 1)
        overlaps = np.diff((edges[:, None] - np.arange(length)).clip(0, 1), axis=0)
        points[rows, :-1] = (overlaps @ beads * segment_count / length).reshape(len(rows), -1)
        points[rows, -1] = np.sqrt(2 * segment_count) * np.log(length / segment_count)
    return points


def _reverse_chains(sequences: np.ndarray) -> np.ndarray:
    return np.array([sequence[::-1] for sequence in sequences], object)


@dataclass(frozen=True, eq=False)
class BeadDomain:
    """A model's training chains, with the interface of `ApplicabilityDomain`.

    Attributes
    ----------
    sequences : numpy.ndarray of str
        The training chains, in the table's own letters.
    extra_range : numpy.ndarray of shape (2, extra_count)
        The minimum and maximum of each extra column.
    """

    sequences: np.ndarray
    extra_range: np.ndarray

    @classmethod
    def from_training_rows(cls, polymers: Copolymers, extra: np.ndarray) -> BeadDomain:
        """Summarize `polymers` and their `extra` columns."""
        return cls(get_bead_sequences(polymers), compute_range(extra))

    @cached_property
    def _letters(self) -> str:
        return "".join(sorted(set("".join(self.sequences))))

    @cached_property
    def _both_directions(self) -> np.ndarray:
        return np.concatenate([self.sequences, _reverse_chains(self.sequences)])

    @cached_property
    def _descriptor_ranges(self) -> dict[str, np.ndarray]:
        descriptors = _describe_chains(self.sequences, self._letters)
        # Padded, so that rounding alone doesn't exceed the range of a constant descriptor.
        padding = np.array([[-1e-9], [1e-9]])
        return {reason: compute_range(values) + padding for reason, values in descriptors.items()}

    def assess_rows(self, polymers: Copolymers, extra: np.ndarray) -> pd.DataFrame:
        """Return the columns of `ApplicabilityDomain.assess_rows`."""
        sequences = get_bead_sequences(polymers)
        is_known = pd.Index(sequences, object).isin(self._both_directions)
        has_new_bead = np.array([not set(chain) <= set(self._letters) for chain in sequences])
        excesses = {"new bead": has_new_bead.astype(float)}
        for reason, values in _describe_chains(sequences, self._letters).items():
            excesses[reason] = compute_range_excess(values, self._descriptor_ranges[reason])
        excesses["extra column out of range"] = compute_range_excess(extra, self.extra_range)
        novelty, extrapolation = combine_reasons(
            np.where(is_known, "none", NEW_SEQUENCE_LABEL).astype(object),
            {
                reason: clip_extrapolation(excess, excess > RANGE_MARGIN)
                for reason, excess in excesses.items()
            },
        )
        return pd.DataFrame(
            {
                "kind": np.where(is_known, Novelty.NONE, Novelty.COMPOSITION),
                "in_domain": extrapolation == 0,
                "novelty": pd.Series(novelty, dtype=object),
                "distance": np.max([*excesses.values()], axis=0).clip(max=1),
                "extrapolation": extrapolation,
            }
        )

    def find_nearest_rows(self, polymers: Copolymers) -> np.ndarray:
        """Return the position of the nearest training chain, in either direction, for each row."""
        # Imported here, because models of SMILES don't need this slow import.
        from sklearn.metrics import pairwise_distances_argmin

        segment_count = min(max(map(len, self.sequences)), MAX_SEGMENT_COUNT)
        references = _embed_chains(self._both_directions, self._letters, segment_count)
        # One direction of each chain, so that a tie has the same outcome for both.
        sequences = get_bead_sequences(polymers)
        sequences = np.minimum(sequences, _reverse_chains(sequences))
        nearest = [
            pairwise_distances_argmin(
                _embed_chains(sequences[batch], self._letters, segment_count), references
            )
            for batch in gen_batches(len(sequences), _BATCH_SIZE)
        ]
        return np.concatenate(nearest) % len(self.sequences)
