"""Features that distinguish block sequences of equal composition, such as AB, ABA and BAB."""

from dataclasses import dataclass

import numpy as np

from copolylib.models.auto.projection import BoundedProjection
from copolylib.models.auto.sequence_order import compute_onset
from copolylib.models.auto.unit_features import UnitFeatures
from copolylib.polymers.copolymers import Copolymers


def _count_blocks(polymers: Copolymers) -> np.ndarray:
    """Return the number of blocks of each block copolymer, and 0 for other architectures."""
    return np.where(polymers.architecture == "block", (polymers.fractions > 0).sum(axis=1), 0)


def _has_sequence_contrast(polymers: Copolymers) -> bool:
    """Return whether block copolymers differ in block count, or in the order of the same units."""
    slots = np.where(polymers.fractions > 0, polymers.members, -1)
    sequences = np.unique(slots[polymers.architecture == "block"], axis=0)
    unit_sets = {frozenset(sequence) for sequence in sequences.tolist()}
    return len(unit_sets) < len(sequences) or len(np.unique((sequences >= 0).sum(axis=1))) > 1


def _compute_midblock_features(polymers: Copolymers, units: UnitFeatures) -> np.ndarray:
    """Return the mole fraction in midblocks, and how their descriptors differ from the chain's."""
    fractions = polymers.fractions
    preceding = np.cumsum(fractions, axis=1) - fractions
    following = 1 - preceding - fractions
    # The onset makes ABA tend to AB as one of its end blocks vanishes.
    midblock_fractions = fractions * compute_onset(np.minimum(preceding, following))
    midblock_fractions[_count_blocks(polymers) < 3] = 0
    totals = midblock_fractions.sum(axis=1, keepdims=True)
    excess_fractions = midblock_fractions - totals * fractions
    contrasts = np.einsum("rs,rsd->rd", excess_fractions, units.descriptors[polymers.members])
    return np.hstack([totals, contrasts / np.sqrt(contrasts.shape[1])])


@dataclass(frozen=True)
class BlockSequenceEncoder:
    """The training table's block counts, and a projection if it has several block sequences."""

    block_counts: np.ndarray
    projection: BoundedProjection | None

    @classmethod
    def fit(cls, polymers: Copolymers, units: UnitFeatures) -> BlockSequenceEncoder:
        """Fit the encoder to canonical `polymers`, whose units have the features `units`."""
        block_counts = np.union1d(_count_blocks(polymers), [0])
        if not _has_sequence_contrast(polymers):
            return cls(block_counts, None)
        return cls(block_counts, BoundedProjection.fit(_compute_midblock_features(polymers, units)))

    def encode_polymers(
        self, polymers: Copolymers, units: UnitFeatures
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the input columns, of which there may be none, and each row's novelty."""
        is_unseen = ~np.isin(_count_blocks(polymers), self.block_counts)
        smallest_blocks = np.where(polymers.fractions > 0, polymers.fractions, 1).min(axis=1)
        novelty = np.where(is_unseen, compute_onset(smallest_blocks), 0)
        if self.projection is None:
            return np.empty((len(polymers), 0)), novelty
        columns, range_novelty = self.projection.project_features(
            _compute_midblock_features(polymers, units)
        )
        return columns, np.maximum(novelty, range_novelty)
