"""Tacticity and chirality, as features of a whole polymer.

The other features describe the polymer without its stereocenters, so that stereoisomers share
everything that is learnt about their constitution.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from rdkit import Chem

from copolylib.models.auto.polymer_features import PolymerFeatures
from copolylib.models.auto.projection import MAX_COMPONENT_COUNT, BoundedProjection
from copolylib.polymers.canonicalization import canonicalize_homopolymer
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.stereochemistry import count_stereo_features

# Double-bond geometry is a descriptor of the unit, and so isn't listed.
SITE_NAMES = ("R center", "S center", "meso dyad", "racemo dyad", "r center", "s center")
# Sites are counted per this molar mass, which is about that of a repeat unit.
REFERENCE_MOLAR_MASS = 100


@lru_cache(maxsize=20_000)
def _remove_centers(unit: str) -> str:
    if "@" not in unit:
        return unit
    molecule = Chem.MolFromSmiles(unit)
    for atom in molecule.GetAtoms():
        atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    return Chem.CanonSmiles(Chem.MolToSmiles(molecule))


def _has_centers(polymers: Copolymers) -> bool:
    return any("@" in unit for unit in polymers.units)


def remove_chirality(polymers: Copolymers) -> Copolymers:
    """Return canonical `polymers` without stereocenters. Stereoisomers merge into one unit."""
    if not _has_centers(polymers):
        return polymers
    return replace(polymers, units=tuple(map(_remove_centers, polymers.units))).canonicalize()


def _list_constitutions(polymers: Copolymers) -> list[str]:
    return [canonicalize_homopolymer(_remove_centers(unit)) for unit in polymers.units]


def _has_stereoisomers(polymers: Copolymers) -> bool:
    """Return whether one constitution occurs in several configurations, unspecified included."""
    if not _has_centers(polymers):
        return False
    configurations = set(map(canonicalize_homopolymer, polymers.units))
    return len(set(_list_constitutions(polymers))) < len(configurations)


def _compute_site_densities(polymers: Copolymers) -> np.ndarray:
    """Return the densities of `SITE_NAMES`, then the fraction of dyads between stereoisomers."""
    if not _has_centers(polymers):
        return np.zeros((len(polymers), len(SITE_NAMES) + 1))
    features = PolymerFeatures.from_polymers(polymers)
    unit_sites = [count_stereo_features(unit) for unit in polymers.units]
    counts = np.array([[sites.get(name, 0) for name in SITE_NAMES] for sites in unit_sites])
    unit_densities = counts * REFERENCE_MOLAR_MASS / features.units.molar_masses[:, None]
    densities = features.compute_compositions().weight_fractions @ unit_densities

    # These dyads distinguish a stereoblock copolymer from a random one.
    pairs, constitutions = features.compute_pair_terms(), np.array(_list_constitutions(polymers))
    is_isomer_pair = constitutions[pairs.first_units] == constitutions[pairs.second_units]
    dyads = np.where(is_isomer_pair[pairs.pair_indices], pairs.dyad_fractions, 0)
    return np.c_[densities, np.bincount(pairs.row_indices, dyads, minlength=len(polymers))]


def _compute_chiral_features(densities: np.ndarray, is_r_dominant: bool) -> np.ndarray:
    """Replace the R and S densities by features of which only one tells mirror images apart.

    That one is 0 for the dominant handedness, so mirror images have equal predictions unless the
    training table has both.
    """
    r_density, s_density, *others = densities.T
    excess = r_density - s_density if is_r_dominant else s_density - r_density
    return np.column_stack([r_density + s_density, np.abs(excess), np.minimum(excess, 0), *others])


@dataclass(frozen=True)
class ChiralityEncoder:
    """The training table's dominant handedness, and the projection of its chiral features."""

    is_r_dominant: bool
    projection: BoundedProjection

    @classmethod
    def fit(cls, polymers: Copolymers) -> ChiralityEncoder:
        """Fit the encoder to canonical `polymers`."""
        densities = _compute_site_densities(polymers)
        r_total, s_total, *_ = densities.sum(axis=0)
        is_r_dominant = bool(r_total >= s_total)
        # Without stereoisomers, an effect of configuration is confounded with that of constitution.
        max_component_count = MAX_COMPONENT_COUNT if _has_stereoisomers(polymers) else 0
        features = _compute_chiral_features(densities, is_r_dominant)
        return cls(is_r_dominant, BoundedProjection.fit(features, max_component_count))

    def encode_polymers(self, polymers: Copolymers) -> tuple[np.ndarray, np.ndarray]:
        """Return the input columns, of which there may be none, and each row's novelty."""
        features = _compute_chiral_features(_compute_site_densities(polymers), self.is_r_dominant)
        return self.projection.project_features(features)
