"""Descriptors and circular substructures of one repeat unit.

Both describe the unit within an infinite chain of its copies, so they don't depend on where that
chain was cut.
"""

import zlib
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from copolylib.models.auto.huckel import Bond, compute_frontier_bands
from copolylib.polymers.repeat_units import compute_molar_mass, join_units

# The substructure radii of each Tanimoto similarity. The largest radius distinguishes isomers.
RADIUS_GROUPS = ((0, 1), (2, 3), (8,))
HEAVY_HALOGENS = (17, 35, 53)
COMMON_ELEMENTS = (6, 7, 8, 9, 16, *HEAVY_HALOGENS)


class UnitDescription(NamedTuple):
    """A unit's molar mass, descriptor vector and rows of (radius group, hash, count)."""

    molar_mass: float
    descriptors: np.ndarray
    substructures: np.ndarray


class UnitGraph(NamedTuple):
    """A unit without its attachment points. The last bond joins it to its next copy."""

    atoms: list[Chem.Atom]
    bonds: list[Bond]
    is_ring_bond: np.ndarray
    is_backbone_atom: np.ndarray
    backbone_length: float
    side_chain_length: float


class AdditiveProperties(NamedTuple):
    """Properties that are sums over a molecule's atoms or bonds."""

    log_p: float
    refractivity: float
    polar_area: float
    donor_count: float
    acceptor_count: float
    cis_count: float
    trans_count: float


@lru_cache(maxsize=20_000)
def describe_unit(unit: str) -> UnitDescription:
    """Describe the repeat unit with the SMILES string `unit`."""
    graph = _build_graph(Chem.MolFromSmiles(unit))
    molar_mass = compute_molar_mass(unit)
    # Each descriptor is scaled so that common polymers differ by about 1. Model files store them
    # by position.
    descriptors = {
        **_compute_shape_descriptors(graph, molar_mass),
        **_compute_element_descriptors(graph, molar_mass),
        **_compute_additive_descriptors(unit, molar_mass, graph.backbone_length),
        **_compute_band_descriptors(graph),
    }
    return UnitDescription(
        molar_mass, np.array(list(descriptors.values())), _count_substructures(graph)
    )


def _build_graph(molecule: Chem.Mol) -> UnitGraph:
    attachment_points = [atom for atom in molecule.GetAtoms() if atom.GetAtomicNum() == 0]
    atoms = [atom for atom in molecule.GetAtoms() if atom.GetAtomicNum() > 0]
    new_indices = {atom.GetIdx(): index for index, atom in enumerate(atoms)}
    head, tail = (new_indices[point.GetNeighbors()[0].GetIdx()] for point in attachment_points)
    bonds, is_ring_bond = [], []
    for bond in molecule.GetBonds():
        begin, end = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        if begin in new_indices and end in new_indices:
            bonds.append(Bond(new_indices[begin], new_indices[end], bond.GetBondTypeAsDouble()))
            is_ring_bond.append(bond.IsInRing())
    distances = Chem.GetDistanceMatrix(molecule)[np.ix_(list(new_indices), list(new_indices))]
    is_backbone_atom = distances[head] + distances[tail] == distances[head, tail]
    backbone_distances = distances[is_backbone_atom].min(axis=0)
    # RDKit gives a counter-ion a distance of 1e8.
    is_connected = backbone_distances < len(atoms)
    return UnitGraph(
        atoms=atoms,
        bonds=[*bonds, Bond(tail, head, 1.0)],
        is_ring_bond=np.array([*is_ring_bond, False]),
        is_backbone_atom=is_backbone_atom,
        backbone_length=distances[head, tail] + 1,
        side_chain_length=backbone_distances[is_connected].max(),
    )


def _compute_shape_descriptors(graph: UnitGraph, molar_mass: float) -> dict[str, float]:
    atom_count, length, is_backbone = (
        len(graph.atoms),
        graph.backbone_length,
        graph.is_backbone_atom,
    )
    degrees = np.array([atom.GetDegree() for atom in graph.atoms])
    is_aromatic = np.array([atom.GetIsAromatic() for atom in graph.atoms])
    is_ring_atom = np.array([atom.IsInRing() for atom in graph.atoms])
    begins, ends, orders = (np.array(column) for column in zip(*graph.bonds, strict=True))
    is_rotatable = (orders == 1) & ~graph.is_ring_bond & (degrees[begins] > 1) & (degrees[ends] > 1)
    is_backbone_bond = is_backbone[begins] & is_backbone[ends]
    is_backbone_rotor = is_rotatable & is_backbone_bond
    branched_neighbor_counts = np.bincount(
        np.r_[begins, ends], weights=degrees[np.r_[ends, begins]] > 2, minlength=atom_count
    )
    bond_hindrance = branched_neighbor_counts[begins] + branched_neighbor_counts[ends]
    return {
        "mass_per_backbone_atom": np.log(molar_mass / length) * 2,
        "side_chain_length": np.log1p(graph.side_chain_length) * 1.5,
        "backbone_atom_fraction": is_backbone.mean() * 4,
        "backbone_rotors_per_atom": is_backbone_rotor.sum() / atom_count * 4,
        "side_chain_rotors_per_atom": (is_rotatable & ~is_backbone_bond).sum() / atom_count * 6,
        "backbone_rotor_fraction": is_backbone_rotor.sum() / length * 3,
        "backbone_steric_hindrance": bond_hindrance[is_backbone_rotor].sum() / length,
        "quaternary_backbone_fraction": (is_backbone & (degrees == 4)).sum() / length * 5,
        "side_chain_branching": (~is_backbone & (degrees > 2) & ~is_aromatic).mean() * 8,
        "aromatic_fraction": is_aromatic.mean() * 3,
        "aliphatic_ring_fraction": (is_ring_atom & ~is_aromatic).mean() * 5,
    }


def _compute_element_descriptors(graph: UnitGraph, molar_mass: float) -> dict[str, float]:
    elements = np.array([atom.GetAtomicNum() for atom in graph.atoms])
    hydrogen_count = sum(atom.GetTotalNumHs() for atom in graph.atoms)
    return {
        "hydrogens_per_mass": hydrogen_count / molar_mass * 30,
        "nitrogen_fraction": (elements == 7).mean() * 12,
        "oxygen_fraction": (elements == 8).mean() * 8,
        "fluorines_per_mass": (elements == 9).sum() / molar_mass * 100,
        "sulfur_fraction": (elements == 16).mean() * 15,
        "heavy_halogen_fraction": np.isin(elements, HEAVY_HALOGENS).mean() * 10,
        "other_element_fraction": np.isin(elements, COMMON_ELEMENTS, invert=True).mean() * 15,
    }


def _compute_additive_properties(unit: str, copy_count: int) -> AdditiveProperties:
    oligomer = Chem.MolFromSmiles(join_units([unit] * copy_count))
    log_p, refractivity = rdMolDescriptors.CalcCrippenDescriptors(oligomer)
    geometries = [bond.GetStereo() for bond in oligomer.GetBonds()]
    return AdditiveProperties(
        log_p=log_p,
        refractivity=refractivity,
        polar_area=rdMolDescriptors.CalcTPSA(oligomer),
        donor_count=rdMolDescriptors.CalcNumHBD(oligomer),
        acceptor_count=rdMolDescriptors.CalcNumHBA(oligomer),
        cis_count=geometries.count(Chem.BondStereo.STEREOZ),
        trans_count=geometries.count(Chem.BondStereo.STEREOE),
    )


def _compute_additive_descriptors(
    unit: str, molar_mass: float, backbone_length: float
) -> dict[str, float]:
    # The difference between trimer and dimer cancels the contribution of the chain ends.
    dimer, trimer = (_compute_additive_properties(unit, copy_count) for copy_count in (2, 3))
    increment = AdditiveProperties(*np.subtract(trimer, dimer))
    return {
        "log_p_per_mass": increment.log_p / molar_mass * 100,
        "refractivity_per_mass": increment.refractivity / molar_mass * 20,
        "polar_area_per_mass": increment.polar_area / molar_mass * 6,
        "donors_per_mass": increment.donor_count / molar_mass * 200,
        "acceptors_per_mass": increment.acceptor_count / molar_mass * 130,
        "cis_excess": (increment.cis_count - increment.trans_count) / backbone_length * 4,
    }


def _compute_band_descriptors(graph: UnitGraph) -> dict[str, float]:
    bands = compute_frontier_bands(graph.atoms, graph.bonds)
    return {name: value * 3 for name, value in bands._asdict().items()}


def _hash_value(value: object) -> int:
    # Model files store these hashes, so they must be the same in every process and release.
    return zlib.crc32(repr(value).encode())


def _count_substructures(graph: UnitGraph) -> np.ndarray:
    """Return rows of (radius group, hash, count), by Morgan's algorithm on the cyclic graph."""
    neighbors: list[list[tuple[float, int]]] = [[] for _ in graph.atoms]
    for begin, end, order in graph.bonds:
        neighbors[begin].append((order, end))
        neighbors[end].append((order, begin))
    labels = []
    for atom in graph.atoms:
        element = atom.GetAtomicNum(), atom.GetTotalNumHs(), atom.GetFormalCharge()
        labels.append(_hash_value((*element, atom.GetDegree(), atom.IsInRing())))
    is_backbone = graph.is_backbone_atom.tolist()
    counts: Counter[tuple[int, int]] = Counter()
    for radius in range(RADIUS_GROUPS[-1][-1] + 1):
        for group, radii in enumerate(RADIUS_GROUPS):
            if radius in radii:
                counts.update((group, label) for label in labels)
        environments = [
            sorted((order, labels[neighbor]) for order, neighbor in atom_neighbors)
            for atom_neighbors in neighbors
        ]
        labels = list(map(_hash_value, zip(labels, is_backbone, environments, strict=True)))
    return np.array([(*key, count) for key, count in counts.items()], dtype=np.int64)
