"""The applicability domain: the polymers for which a model's interval can be trusted."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy import sparse

from copolylib.models.bead_domain import BeadDomain
from copolylib.models.extrapolation import (
    RANGE_MARGIN,
    clip_extrapolation,
    combine_reasons,
    compute_range,
    compute_range_excess,
)
from copolylib.models.monomer_similarity import count_atom_types
from copolylib.models.novelty import NOVELTY_LABELS, Comparison, Novelty, TrainingPolymers
from copolylib.polymers import Copolymers
from copolylib.polymers.schema import ARCHITECTURES

# The fraction of a polymer that may be in excess of training, or of dissimilar monomers.
MAX_NOVEL_FRACTION = 0.15
# A unit is novel, at any mole fraction, if this fraction of it or of its backbone is of new types.
NOVEL_UNIT_FRACTION = 0.5


def _get_element(atom_type: str) -> str:
    return atom_type.partition(" ")[0]


def _compute_type_fractions(polymers: Copolymers) -> tuple[list[str], sparse.csr_array]:
    """Return the atom types that occur, and the fraction of each polymer's atoms of each type."""
    column_by_type: dict[str, int] = {}
    entries = [
        (unit_index, column_by_type.setdefault(atom_type, len(column_by_type)), count)
        for unit_index, unit in enumerate(polymers.units)
        for atom_type, count in count_atom_types(unit).items()
    ]
    unit_indices, columns, counts = np.array(entries).T
    counts_by_unit = sparse.csr_array((counts, (unit_indices, columns)))
    atom_counts = (polymers.fractions * counts_by_unit.sum(axis=1)[polymers.members]).sum(axis=1)
    rows, slots = np.nonzero(polymers.fractions)
    unit_weights = sparse.csr_array(
        (
            polymers.fractions[rows, slots] / atom_counts[rows],
            (rows, polymers.members[rows, slots]),
        ),
        shape=(len(polymers), len(polymers.units)),
    )
    return list(column_by_type), unit_weights @ counts_by_unit


def _contains_unit(polymers: Copolymers, unit_mask: list[bool]) -> np.ndarray:
    return (np.array(unit_mask)[polymers.members] & (polymers.fractions > 0)).any(axis=1)


def _contains_element(polymers: Copolymers, element: str) -> np.ndarray:
    unit_mask = [element in map(_get_element, count_atom_types(unit)) for unit in polymers.units]
    return _contains_unit(polymers, unit_mask)


def _format_block_pattern(members: list[int]) -> str:
    """Return "ABA" for a symmetric triblock, and so on, whichever end comes first."""
    return min(
        "".join(ascii_uppercase[code] for code in pd.factorize(np.array(chain))[0])
        for chain in (members, members[::-1])
    )


def _label_architectures(polymers: Copolymers) -> np.ndarray:
    """Return each row's architecture, with its pattern if it has more than two blocks."""
    labels = np.empty(len(polymers), object)
    for architecture in ARCHITECTURES:
        labels[polymers.architecture == architecture] = architecture
    is_ordered = np.isin(polymers.architecture, ("block", "gradient"))
    rows = np.flatnonzero(is_ordered & ((polymers.fractions > 0).sum(axis=1) > 2))
    members = np.where(polymers.fractions[rows] > 0, polymers.members[rows], -1)
    chains, chain_indices = np.unique(members, axis=0, return_inverse=True)
    patterns = [f" {_format_block_pattern(chain[chain >= 0].tolist())}" for chain in chains]
    labels[rows] += np.array(patterns, object)[chain_indices]
    return labels


@dataclass(frozen=True)
class ApplicabilityDomain:
    """A summary of a model's training polymers. Create one with `from_training_rows`.

    Attributes
    ----------
    max_type_fractions : dict of str to float
        The largest fraction of each atom type in any training polymer.
    required_elements : list of str
        The elements that every training polymer has.
    architectures : list of str
        The training architectures.
    extra_range : numpy.ndarray of shape (2, extra_count)
        The minimum and maximum of each extra column.
    training : TrainingPolymers or None
        None in a model from a file of format 1, which doesn't list them.
    """

    max_type_fractions: dict[str, float]
    required_elements: list[str]
    architectures: list[str]
    extra_range: np.ndarray
    training: TrainingPolymers | None = None

    @classmethod
    def from_training_rows(cls, polymers: Copolymers, extra: np.ndarray) -> ApplicabilityDomain:
        """Summarize canonical `polymers` and their `extra` columns."""
        atom_types, fractions = _compute_type_fractions(polymers)
        elements = sorted(set(map(_get_element, atom_types)))
        return cls(
            dict(zip(atom_types, fractions.max(axis=0).toarray().tolist(), strict=True)),
            required_elements=[
                name for name in elements if _contains_element(polymers, name).all()
            ],
            architectures=sorted({"homopolymer", *_label_architectures(polymers)}),
            extra_range=compute_range(extra),
            training=TrainingPolymers(polymers),
        )

    def assess_rows(self, polymers: Copolymers, extra: np.ndarray) -> pd.DataFrame:
        """Compare canonical `polymers` and their `extra` columns with the training rows.

        Returns
        -------
        pandas.DataFrame
            `kind` (a `Novelty`), `in_domain`, and `novelty` (the kind as text or, out of domain,
            the reason). `distance`, in standard deviations of the target, enlarges the error
            scale. `extrapolation` is the interval's least width, as a fraction of the range of
            the training target.
        """
        if self.training is None:
            zeros = np.zeros(len(polymers))
            comparison = Comparison(np.full(len(polymers), Novelty.NONE), *[zeros] * 4)
            novelty = np.array(["not recorded"], object).repeat(len(polymers))
        else:
            comparison = self.training.compare_polymers(polymers)
            novelty = np.array(NOVELTY_LABELS, object)[comparison.novelty]
        type_excess = self._compute_type_excess(polymers)
        extra_excess = compute_range_excess(extra, self.extra_range)
        is_new_architecture = ~pd.Index(_label_architectures(polymers), object).isin(
            self.architectures
        )

        is_atypical = (type_excess > MAX_NOVEL_FRACTION + 1e-9) | self._is_missing_element(polymers)
        # The architecture has no effect in the limit of a homopolymer.
        minority_fraction = np.maximum(1 - polymers.fractions.max(axis=1), 1e-12)
        architecture_weight = np.minimum(minority_fraction / MAX_NOVEL_FRACTION, 1)

        # Each is 0 where its reason doesn't apply. The first reason that applies is reported.
        extrapolation_by_reason = {
            "new stereochemistry": clip_extrapolation(comparison.stereoisomer_fraction),
            "new chemistry": clip_extrapolation(type_excess, self._contains_novel_unit(polymers)),
            "new architecture": np.where(is_new_architecture, architecture_weight, 0),
            "composition out of range": clip_extrapolation(comparison.out_of_range_fraction),
            "atom types out of range": clip_extrapolation(type_excess, is_atypical),
            "extra column out of range": clip_extrapolation(
                extra_excess, extra_excess > RANGE_MARGIN
            ),
        }
        # Held-out monomers do show how the error grows with distance, so this has no lower limit.
        is_dissimilar = comparison.dissimilar_fraction > MAX_NOVEL_FRACTION
        is_monomer = comparison.novelty == Novelty.MONOMER
        novelty[is_dissimilar & is_monomer] = "new monomer with no close analog"
        novelty, extrapolation = combine_reasons(novelty, extrapolation_by_reason)
        return pd.DataFrame(
            {
                "kind": comparison.novelty,
                "in_domain": (extrapolation == 0) & ~is_dissimilar,
                "novelty": pd.Series(novelty, dtype=object),
                "distance": np.maximum(comparison.distance, type_excess + extra_excess).clip(max=1),
                "extrapolation": extrapolation,
            }
        )

    def find_nearest_rows(self, polymers: Copolymers) -> np.ndarray:
        """Return the position of the nearest training row for each of the canonical `polymers`."""
        if self.training is None:
            return np.zeros(len(polymers), int)
        return self.training.find_nearest_rows(polymers)

    def _compute_type_excess(self, polymers: Copolymers) -> np.ndarray:
        """Return the fraction of each polymer's atoms in excess of their type's maximum."""
        atom_types, excess = _compute_type_fractions(polymers)
        maxima = np.array([self.max_type_fractions.get(name, 0) for name in atom_types])
        excess.data = np.maximum(excess.data - maxima[excess.indices], 0)
        return excess.sum(axis=1)

    def _is_missing_element(self, polymers: Copolymers) -> np.ndarray:
        is_missing = np.zeros(len(polymers), bool)
        for element in self.required_elements:
            is_missing |= ~_contains_element(polymers, element)
        return is_missing

    def _contains_novel_unit(self, polymers: Copolymers) -> np.ndarray:
        elements = set(map(_get_element, self.max_type_fractions))

        def is_mostly_new(atom_types: list[str]) -> bool:
            new_count = sum(name not in self.max_type_fractions for name in atom_types)
            return new_count >= NOVEL_UNIT_FRACTION * len(atom_types)

        def is_novel_unit(unit: str) -> bool:
            atom_types = list(count_atom_types(unit).elements())
            backbone_types = [name for name in atom_types if "backbone" in name]
            has_new_element = not elements.issuperset(map(_get_element, atom_types))
            return has_new_element or is_mostly_new(atom_types) or is_mostly_new(backbone_types)

        return _contains_unit(polymers, [is_novel_unit(unit) for unit in polymers.units])


# Not a `type` statement, because `isinstance` must accept it.
PolymerDomain = ApplicabilityDomain | BeadDomain


def fit_polymer_domain(polymers: Copolymers, extra: np.ndarray) -> PolymerDomain:
    """Return the domain of canonical `polymers`, of beads or of SMILES, and `extra` columns."""
    domain_class = BeadDomain if polymers.has_beads else ApplicabilityDomain
    return domain_class.from_training_rows(polymers, extra)


def find_supported_rows(polymers: Copolymers, extra: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Tell, for each row in `mask`, whether it is in the applicability domain of the other rows."""
    domain = fit_polymer_domain(polymers.select_rows(~mask), extra[~mask])
    return domain.assess_rows(polymers.select_rows(mask), extra[mask])["in_domain"].to_numpy()
