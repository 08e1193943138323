"""What is new about a polymer, compared with the training polymers, and which one is nearest."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.util import hash_array
from scipy import linalg, sparse
from scipy.spatial import KDTree

from copolylib.models.monomer_similarity import (
    Monomer,
    build_composition_matrix,
    describe_backbone,
    encode_monomer_sets,
    iter_similarities,
    remove_stereochemistry,
)
from copolylib.polymers import Copolymers
from copolylib.polymers.schema import ARCHITECTURES
from copolylib.polymers.stereochemistry import count_stereo_features

# Similarities are measured to this many of the most frequent training monomers.
MAX_REFERENCE_MONOMERS = 1000
EMBEDDING_SIZE = 24
QUERY_BATCH_SIZE = 20_000
# The neighbor found may be this fraction farther than the nearest, which halves the search time.
SEARCH_TOLERANCE = 0.5
# A monomer's added similarity to itself separates stereoisomers, whose fingerprints are equal.
IDENTITY_WEIGHT = 0.05
# Among polymers of one composition, the nearest is that of the same architecture.
ARCHITECTURE_OFFSET = 1e-3
# A monomer has no close analog in training beyond this Tanimoto distance.
MAX_MONOMER_DISTANCE = 0.55
# A training monomer's mole fraction is in range up to SLOPE × its training maximum + OFFSET.
FRACTION_LIMIT_SLOPE, FRACTION_LIMIT_OFFSET = 1.5, 0.05


class Novelty(IntEnum):
    """How much of a polymer is absent from the training rows. The values are stored in files."""

    NONE = 0
    COMPOSITION = 1
    PAIR = 2
    MONOMER = 3
    BACKBONE = 4


NOVELTY_LABELS = (
    "none",
    "new composition",
    "new monomer combination",
    "new monomer",
    "new backbone",
)


class Comparison(NamedTuple):
    """Arrays with one entry per polymer.

    Attributes
    ----------
    novelty
        A value of `Novelty`.
    distance
        The mole-weighted distance of its monomers from the nearest training monomers, 0 to 1.
    dissimilar_fraction, stereoisomer_fraction
        The mole fraction of monomers without a close analog, and with new stereochemistry.
    out_of_range_fraction
        The mole fraction by which training monomers exceed their training maximum, if any of
        them is out of range.
    """

    novelty: np.ndarray
    distance: np.ndarray
    dissimilar_fraction: np.ndarray
    stereoisomer_fraction: np.ndarray
    out_of_range_fraction: np.ndarray


def _hash_polymers(polymers: Copolymers) -> np.ndarray:
    """Return a 64-bit hash for each canonical row that is equal for equal rows of any table."""
    unit_hashes = hash_array(np.array(polymers.units, object))
    hashes = hash_array(np.nan_to_num(polymers.steepness, nan=-1))
    for code, architecture in enumerate(ARCHITECTURES):
        hashes[polymers.architecture == architecture] += code
    has_sequence = polymers.architecture == "sequence"
    hashes[has_sequence] += hash_array(polymers.sequence[has_sequence])
    for members, fractions in zip(polymers.members.T, polymers.fractions.T, strict=True):
        combined = hash_array(hashes) + unit_hashes[members] + fractions.round(9).view(np.uint64)
        hashes = np.where(fractions > 0, combined, hashes)
    return hashes


@dataclass(frozen=True, eq=False)
class TrainingPolymers:
    """The canonical polymers that a model was fitted to."""

    polymers: Copolymers

    @cached_property
    def _composition(self) -> tuple[list[Monomer], sparse.csr_array]:
        column_by_monomer: dict[Monomer, int] = {}
        composition = build_composition_matrix(self.polymers, column_by_monomer)
        return list(column_by_monomer), composition

    @cached_property
    def _distinct_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The hash and the first position of each different polymer."""
        return np.unique(_hash_polymers(self.polymers), return_index=True)

    @cached_property
    def _references(self) -> list[Monomer]:
        monomers, composition = self._composition
        by_frequency = np.argsort(-np.bincount(composition.indices), kind="stable")
        return [monomers[column] for column in by_frequency[:MAX_REFERENCE_MONOMERS]]

    def _build_composition(self, polymers: Copolymers) -> tuple[list[Monomer], sparse.csr_array]:
        """Return the monomers and mole fractions of `polymers`, training monomers first."""
        column_by_monomer = {monomer: column for column, monomer in enumerate(self._composition[0])}
        composition = build_composition_matrix(polymers, column_by_monomer)
        return list(column_by_monomer), composition

    def _find_equal_rows(self, polymers: Copolymers) -> np.ndarray:
        """Return the position of an equal training polymer for each polymer, or -1."""
        hashes, positions = self._distinct_rows
        matches = pd.Index(hashes).get_indexer(_hash_polymers(polymers))
        return np.where(matches < 0, -1, positions[matches])

    def _compute_distances(self, new_monomers: list[Monomer]) -> np.ndarray:
        if not new_monomers:
            return np.empty(0)
        batches = iter_similarities(new_monomers, self._references)
        distances = 1 - np.concatenate([batch.max(axis=1) for batch in batches])
        # A change at the backbone alters a fingerprint little, and a chain's properties a lot.
        families = {describe_backbone(unit).family for unit, _ in self._composition[0]}
        is_known = [describe_backbone(unit).family in families for unit, _ in new_monomers]
        return np.where(is_known, distances, 1)

    def _detect_new_skeletons(self, new_monomers: list[Monomer]) -> np.ndarray:
        skeletons = {describe_backbone(unit).skeleton for unit, _ in self._composition[0]}
        is_new = [describe_backbone(unit).skeleton not in skeletons for unit, _ in new_monomers]
        return np.array(is_new, bool)

    def _detect_new_stereochemistry(self, new_monomers: list[Monomer]) -> np.ndarray:
        """Flag stereoisomers of training monomers, and stereo features that training lacks."""
        homopolymers = {monomer.homopolymer for monomer in self._composition[0]}
        constitutions = set(map(remove_stereochemistry, homopolymers))
        features = {name for unit in homopolymers for name in count_stereo_features(unit)}
        is_new = [
            (unit not in homopolymers and remove_stereochemistry(unit) in constitutions)
            or not features.issuperset(count_stereo_features(unit))
            for unit, _ in new_monomers
        ]
        return np.array(is_new, bool)

    def compare_polymers(self, polymers: Copolymers) -> Comparison:
        """Measure what is new about each of the canonical `polymers`."""
        training_monomers, training_composition = self._composition
        monomers, composition = self._build_composition(polymers)
        known_count = len(training_monomers)
        new_monomers = monomers[known_count:]
        known, new = composition[:, :known_count], composition[:, known_count:]

        training_sets = encode_monomer_sets(training_composition)
        novelty = np.select(
            [
                new @ self._detect_new_skeletons(new_monomers) > 0,
                new.sum(axis=1) > 0,
                ~np.isin(encode_monomer_sets(composition), training_sets),
                self._find_equal_rows(polymers) < 0,
            ],
            [Novelty.BACKBONE, Novelty.MONOMER, Novelty.PAIR, Novelty.COMPOSITION],
            Novelty.NONE,
        )
        maxima = training_composition.max(axis=0).toarray()[known.indices]
        is_out_of_range = known.data > FRACTION_LIMIT_SLOPE * maxima + FRACTION_LIMIT_OFFSET
        known.data = np.where(is_out_of_range, known.data - maxima, 0)

        distances = self._compute_distances(new_monomers)
        return Comparison(
            novelty=novelty,
            distance=new @ distances,
            dissimilar_fraction=new @ (distances > MAX_MONOMER_DISTANCE),
            stereoisomer_fraction=new @ self._detect_new_stereochemistry(new_monomers),
            out_of_range_fraction=known.sum(axis=1),
        )

    @cached_property
    def _reference_coordinates(self) -> np.ndarray:
        """The principal components of the reference monomers' similarity matrix."""
        similarities = np.vstack(list(iter_similarities(self._references, self._references)))
        variances, axes = linalg.eigh(similarities + IDENTITY_WEIGHT * np.eye(len(similarities)))
        return (axes * np.sqrt(variances))[:, -EMBEDDING_SIZE:]

    def _embed_polymers(self, polymers: Copolymers) -> np.ndarray:
        """Return mole-weighted monomer coordinates, and one that encodes the architecture."""
        column_by_monomer = {monomer: column for column, monomer in enumerate(self._references)}
        composition = build_composition_matrix(polymers, column_by_monomer)
        # Any other monomer takes the coordinates of the most similar reference.
        others = list(column_by_monomer)[len(self._references) :]
        analogs = [batch.argmax(axis=1) for batch in iter_similarities(others, self._references)]
        coordinates = self._reference_coordinates
        coordinates = np.vstack([coordinates, *(coordinates[batch] for batch in analogs)])
        codes = np.searchsorted(np.unique(self.polymers.architecture), polymers.architecture)
        return np.column_stack([composition @ coordinates, ARCHITECTURE_OFFSET * codes])

    @cached_property
    def _tree(self) -> KDTree:
        points = self._embed_polymers(self.polymers.select_rows(self._distinct_rows[1]))
        return KDTree(points, balanced_tree=False)

    def find_nearest_rows(self, polymers: Copolymers) -> np.ndarray:
        """Return the position of the most similar training polymer for each of `polymers`."""
        nearest = self._find_equal_rows(polymers)
        new_rows = np.flatnonzero(nearest < 0)
        for start in range(0, len(new_rows), QUERY_BATCH_SIZE):
            rows = new_rows[start : start + QUERY_BATCH_SIZE]
            points = self._embed_polymers(polymers.select_rows(rows))
            _, neighbors = self._tree.query(points, eps=SEARCH_TOLERANCE)
            nearest[rows] = self._distinct_rows[1][neighbors]
        return nearest
