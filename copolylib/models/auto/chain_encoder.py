"""From polymers to finite chains of points: the input of the method for tables of sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from copolylib.models.auto.projection import BoundedProjection
from copolylib.models.auto.sequence_order import compute_onset
from copolylib.models.auto.unit_features import UnitFeatures
from copolylib.polymers.beads import get_chain_lengths, is_bead
from copolylib.polymers.canonicalization import canonicalize_homopolymer
from copolylib.polymers.chains import build_chains
from copolylib.polymers.copolymers import Copolymers

# Units are located by their similarity to this many of the most abundant training units.
MAX_REFERENCE_UNITS = 128
# The similarity of two stereoisomers, whose descriptors and substructures are equal.
ISOMER_SIMILARITY = 0.8
# The largest coordinate of a training unit. Motifs multiply up to six coordinates.
MAX_COORDINATE = 3
# A polymer without a sequence is represented by this many chains of its architecture.
DRAW_COUNT = 8
DEFAULT_CHAIN_LENGTH = 100
# The novelty of a copolymer without a sequence, if every training copolymer has one.
NAMED_ARCHITECTURE_NOVELTY = 0.5
# A chunk has about this many units. A row counts as at least `MIN_ROW_SIZE` units.
CHUNK_SIZE = 32_000
MIN_ROW_SIZE = 32


def compute_unit_similarities(units: Sequence[str], references: Sequence[str]) -> np.ndarray:
    """Return a kernel matrix of `units` × `references`, which is 1 for equal units."""
    if is_bead(references[0]):
        return np.equal.outer(np.array(units), np.array(references)).astype(float)
    left, right = UnitFeatures.from_smiles(units), UnitFeatures.from_smiles(references)
    *bounded, _ = left.compute_similarities(right, right.compute_descriptor_scaling())
    # The cut of a canonical unit depends on its comonomers, but its homopolymer doesn't.
    left_keys, right_keys = (
        np.array([canonicalize_homopolymer(unit) for unit in side]) for side in (units, references)
    )
    is_equal = np.equal.outer(left_keys, right_keys)
    is_equal &= np.isclose(left.molar_masses[:, None], right.molar_masses)
    return np.mean(bounded, axis=0) * np.where(is_equal, 1, ISOMER_SIMILARITY)


def compute_nystrom_projection(kernel_matrix: np.ndarray) -> np.ndarray:
    """Return the matrix that maps kernel values to features whose dot products are the kernel."""
    eigenvalues, eigenvectors = linalg.eigh(kernel_matrix)
    is_retained = eigenvalues > 1e-8 * eigenvalues[-1]
    return eigenvectors[:, is_retained] / np.sqrt(eigenvalues[is_retained])


@dataclass(frozen=True)
class Chains:
    """Canonical polymers as finite chains. Units are expanded on demand, which bounds the memory.

    Attributes
    ----------
    polymers : Copolymers
        The polymers.
    unit_coordinates : ndarray of shape (units, axes)
        The point of each of `polymers.units`. The mean unit of the training table is at 0.
    lengths : ndarray of int, shape (rows,)
        The number of units in each chain.
    covariates : ndarray of shape (rows, columns)
        Standardized inputs of the whole chain: any functions of its length, then the extra columns.
    """

    polymers: Copolymers
    unit_coordinates: np.ndarray
    lengths: np.ndarray
    covariates: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def split_into_chunks(self, rows: np.ndarray) -> list[np.ndarray]:
        """Split `rows` into chunks of similar length, in which all or no rows have a sequence."""
        has_sequence, lengths = self.polymers.sequence[rows] != "", self.lengths[rows]
        order = np.lexsort([lengths, has_sequence])
        sizes = np.maximum(lengths * np.where(has_sequence, 1, DRAW_COUNT), MIN_ROW_SIZE)
        keys = [
            has_sequence[order],
            np.log2(lengths[order]).astype(int),
            np.cumsum(sizes[order]) // CHUNK_SIZE,
        ]
        return np.split(rows[order], np.flatnonzero(np.diff(keys).any(axis=0)) + 1)

    def build_unit_indices(self, chunk: np.ndarray) -> np.ndarray:
        """Return the units of a chunk's chains, as draws × rows × positions, padded with -1."""
        lengths, sequences = self.lengths[chunk], self.polymers.sequence[chunk]
        width = int(lengths.max())
        if sequences[0]:
            # "@" precedes "A", so it decodes to -1.
            letters = "".join(
                (sequence * (length // len(sequence))).ljust(width, "@")
                for sequence, length in zip(sequences, lengths.tolist(), strict=True)
            )
            slots = np.frombuffer(letters.encode(), np.int8).reshape(1, -1, width) - ord("A")
        else:
            polymers = self.polymers.select_rows(chunk)
            slots = np.array([build_chains(polymers, width, draw) for draw in range(DRAW_COUNT)])
        return np.where(slots < 0, -1, self.polymers.members[chunk[:, None], slots])


def _compute_length_features(lengths: np.ndarray, median_length: int) -> np.ndarray:
    ratios = lengths / median_length
    return np.column_stack([np.log(ratios), ratios])


def _lacks_sequence(polymers: Copolymers) -> np.ndarray:
    return ~np.isin(polymers.architecture, ["sequence", "homopolymer"])


@dataclass(frozen=True)
class ChainEncoder:
    """The units and chain lengths of a training table of sequences.

    Attributes
    ----------
    reference_units : list of str
        The most abundant training units.
    unit_projection, unit_offset : ndarray of shapes (reference units, axes) and (axes,)
        A kernel PCA: from a unit's similarities to `reference_units`, to its coordinates.
    min_length, median_length : int
        Of the training sequences. A polymer without a sequence gets the median.
    length_projection : BoundedProjection
        From the logarithmic and linear length to covariates: none, if the length is constant.
    has_named_architectures : bool
        Whether any training copolymer lacks a sequence.
    """

    reference_units: list[str]
    unit_projection: np.ndarray
    unit_offset: np.ndarray
    min_length: int
    median_length: int
    length_projection: BoundedProjection
    has_named_architectures: bool

    @property
    def has_beads(self) -> bool:
        """Whether the training units are beads rather than SMILES."""
        return is_bead(self.reference_units[0])

    @classmethod
    def fit(cls, polymers: Copolymers) -> ChainEncoder:
        """Fit the encoder to canonical `polymers`."""
        amounts = np.bincount(polymers.members.ravel(), polymers.fractions.ravel())
        indices = np.argsort(-amounts, kind="stable")[:MAX_REFERENCE_UNITS]
        units, shares = [polymers.units[index] for index in indices], amounts[indices]
        shares = shares / shares.sum()
        similarities = compute_unit_similarities(units, units)
        projection = compute_nystrom_projection(similarities)
        centered = (similarities - shares @ similarities) @ projection
        variances, axes = linalg.eigh(centered.T * shares @ centered)
        axis_count = max(int((variances > 1e-10).sum()), 1)
        axes = axes[:, ::-1][:, :axis_count]
        max_coordinate = np.linalg.norm(centered @ axes, axis=1).max()
        scale = max(np.sqrt(abs(variances[-1])), max_coordinate / MAX_COORDINATE)
        # The only unit of a table is at 0, and so is every other unit.
        projection = projection @ axes / (scale if variances[-1] > 1e-10 else np.inf)

        lengths = get_chain_lengths(polymers)
        lengths = lengths[lengths > 0] if lengths.any() else np.array([DEFAULT_CHAIN_LENGTH])
        median_length = int(np.median(lengths))
        return cls(
            reference_units=units,
            unit_projection=projection,
            unit_offset=shares @ similarities @ projection,
            min_length=int(lengths.min()),
            median_length=median_length,
            length_projection=BoundedProjection.fit(
                _compute_length_features(lengths, median_length)
            ),
            has_named_architectures=bool(_lacks_sequence(polymers).any()),
        )

    def encode_polymers(self, polymers: Copolymers, extra: np.ndarray) -> tuple[Chains, np.ndarray]:
        """Return the chains of canonical `polymers`, and each row's novelty from 0 to 1."""
        lengths = get_chain_lengths(polymers)
        lengths[lengths == 0] = self.median_length
        if not self.has_beads:
            # A sequence of repeat units can be a motif, such as "AB" for an alternating chain.
            lengths *= np.maximum(self.min_length // lengths, 1)
        length_columns, novelty = self.length_projection.project_features(
            _compute_length_features(lengths, self.median_length)
        )

        similarities = compute_unit_similarities(polymers.units, self.reference_units)
        dissimilarities = (1 - similarities.max(axis=1)).clip(0)[polymers.members]
        unit_novelty = 2 * np.sqrt((polymers.fractions * dissimilarities).sum(axis=1))
        novelty = np.maximum(novelty, unit_novelty.clip(max=1))
        if not self.has_named_architectures:
            onset = compute_onset(1 - polymers.fractions.max(axis=1)) * _lacks_sequence(polymers)
            novelty = np.maximum(novelty, NAMED_ARCHITECTURE_NOVELTY * onset)
        coordinates = similarities @ self.unit_projection - self.unit_offset
        return Chains(polymers, coordinates, lengths, np.hstack([length_columns, extra])), novelty
