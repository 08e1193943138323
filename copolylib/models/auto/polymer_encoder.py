"""From polymers to features, restricted to the kinds of variation that the training table has.

Along a direction in which its training rows never varied, a model's prediction would be arbitrary.
The encoder removes such a difference from the features, and reports it as novelty instead.
"""

from dataclasses import dataclass, replace

import numpy as np

from copolylib.models.auto.block_sequence import BlockSequenceEncoder
from copolylib.models.auto.chirality import ChiralityEncoder, remove_chirality
from copolylib.models.auto.polymer_features import PolymerFeatures
from copolylib.models.auto.sequence_order import (
    ONSET_FRACTION,
    compute_architecture_order,
    compute_onset,
)
from copolylib.polymers.copolymers import Copolymers

# Of two architectures that are equally near to a row, the earlier is chosen.
NAMED_ARCHITECTURES = ("random", "gradient", "alternating", "block")


def _find_nearest_architectures(
    features: PolymerFeatures, rows: np.ndarray, candidates: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the name and order of the candidate nearest to each of `rows` in adjacent order."""
    fractions = features.mole_fractions[rows]
    steepness = np.full(len(rows), np.nan)
    orders = np.array(
        [
            compute_architecture_order(np.full(len(rows), name), fractions, steepness)
            for name in candidates
        ]
    )
    nearest = np.abs(orders[..., 0] - features.order[rows, 0]).argmin(axis=0)
    return np.array(candidates)[nearest], orders[nearest, np.arange(len(rows))]


def _classify_architectures(polymers: Copolymers, features: PolymerFeatures) -> np.ndarray:
    """Return each row's architecture, with each sequence counted as the nearest named one."""
    classes = polymers.architecture.astype(object)
    rows = np.flatnonzero(classes == "sequence")
    classes[rows], _ = _find_nearest_architectures(features, rows, list(NAMED_ARCHITECTURES))
    return classes


@dataclass(frozen=True)
class PolymerEncoder:
    """The architectures, block sequences and stereochemistry of a training table.

    Attributes
    ----------
    architectures : list of str
        Those of `NAMED_ARCHITECTURES` that occur, by name or as sequences.
    has_sequences : bool
        Whether any copolymer was given as a sequence.
    onset_fraction : float
        The comonomer fraction below which the order tends to 0.
    block_encoder, chirality_encoder : BlockSequenceEncoder, ChiralityEncoder
        None in a model from a format-1 file, which has no such inputs.
    """

    architectures: list[str]
    has_sequences: bool
    onset_fraction: float = ONSET_FRACTION
    block_encoder: BlockSequenceEncoder | None = None
    chirality_encoder: ChiralityEncoder | None = None

    @property
    def has_beads(self) -> bool:
        """False, because these features need chemical structures."""
        return False

    @classmethod
    def fit(cls, polymers: Copolymers) -> PolymerEncoder:
        """Fit the encoder to canonical `polymers`."""
        achiral = remove_chirality(polymers)
        features = PolymerFeatures.from_polymers(achiral)
        classes = set(_classify_architectures(achiral, features))
        return cls(
            architectures=[name for name in NAMED_ARCHITECTURES if name in classes] or ["random"],
            has_sequences="sequence" in achiral.architecture,
            block_encoder=BlockSequenceEncoder.fit(achiral, features.units),
            chirality_encoder=ChiralityEncoder.fit(polymers),
        )

    def encode_polymers(
        self, polymers: Copolymers, extra: np.ndarray
    ) -> tuple[PolymerFeatures, np.ndarray]:
        """Return the features of canonical `polymers`, and each row's novelty from 0 to 1."""
        encodings = []
        if self.chirality_encoder is not None:
            encodings.append(self.chirality_encoder.encode_polymers(polymers))
            polymers = remove_chirality(polymers)
        features = PolymerFeatures.from_polymers(polymers)
        if self.block_encoder is not None:
            encodings.append(self.block_encoder.encode_polymers(polymers, features.units))
        features, novelty = self._replace_unseen_order(polymers, features)
        for columns, group_novelty in encodings:
            extra = np.hstack([extra, columns])
            novelty = np.maximum(novelty, group_novelty)
        return replace(features, extra=extra), novelty

    def _replace_unseen_order(
        self, polymers: Copolymers, features: PolymerFeatures
    ) -> tuple[PolymerFeatures, np.ndarray]:
        """Give each row of an unseen architecture the order of the nearest training one."""
        classes = _classify_architectures(polymers, features)
        is_seen = np.isin(classes, ["homopolymer", *self.architectures])
        if not self.has_sequences:
            is_seen &= polymers.architecture != "sequence"
        rows = np.flatnonzero(~is_seen)
        order, pair_order = features.order.copy(), features.pair_order.copy()
        _, order[rows] = _find_nearest_architectures(features, rows, self.architectures)
        pair_order[rows] = order[rows, :1]
        # The pair terms vanish at the homopolymer by themselves, but the order doesn't.
        onset = compute_onset(1 - features.mole_fractions[:, 0], self.onset_fraction)
        novelty = np.abs(order - features.order).max(axis=1).clip(max=1) * onset
        return replace(features, order=order * onset[:, None], pair_order=pair_order), novelty
