"""The identity, atom types and similarity of monomers, wherever their units were cut."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from scipy import sparse
from sklearn.utils import gen_batches

from copolylib.polymers import Copolymers, canonicalize_homopolymer, count_substructures
from copolylib.polymers.repeat_units import find_attachment_points

SIMILARITY_RADIUS = 2
BATCH_SIZE = 1000


class Monomer(NamedTuple):
    """A repeat unit's homopolymer, and its size, which separates thiophene from bithiophene."""

    homopolymer: str
    atom_count: int


class BackboneDescription(NamedTuple):
    """Keys at two levels: vinyl polymers share a `skeleton`, and acrylates also a `family`."""

    skeleton: str
    family: str


def _find_backbone_atoms(molecule: Chem.Mol) -> np.ndarray:
    """Return a mask of the atoms on any shortest path between the two attachment points."""
    path_lengths = Chem.GetDistanceMatrix(molecule)[find_attachment_points(molecule)].sum(axis=0)
    return path_lengths == path_lengths.min()


@lru_cache(maxsize=200_000)
def count_atom_types(unit: str) -> Counter[str]:
    """Count atoms by element, hydrogens, charge, backbone and ring membership, and neighbors.

    The unit is taken to be bonded to copies of itself, so the position of its cut has no effect.
    The type strings are stored in model files.
    """
    molecule = Chem.MolFromSmiles(unit)
    atoms = list(molecule.GetAtoms())
    symbols = [atom.GetSymbol() for atom in atoms]
    ends = [atom for atom in atoms if not atom.GetAtomicNum()]
    for end, opposite_end in zip(ends, reversed(ends), strict=True):
        symbols[end.GetIdx()] = opposite_end.GetNeighbors()[0].GetSymbol()
    locations = np.where(_find_backbone_atoms(molecule), "backbone", "side")

    def format_type(atom: Chem.Atom) -> str:
        bonds = sorted(
            f"{bond.GetBondTypeAsDouble():g}{symbols[bond.GetOtherAtomIdx(atom.GetIdx())]}"
            for bond in atom.GetBonds()
        )
        center = f"{atom.GetSymbol()} H{atom.GetTotalNumHs()} {atom.GetFormalCharge():+d}"
        topology = "ring" if atom.IsInRing() else "open"
        return " ".join([center, locations[atom.GetIdx()], topology, *bonds])

    return Counter(format_type(atom) for atom in atoms if atom.GetAtomicNum())


def identify_monomer(unit: str) -> Monomer:
    """Return a key that is equal for all cuts of one monomer's repeat unit."""
    return Monomer(canonicalize_homopolymer(unit), count_atom_types(unit).total())


@lru_cache(maxsize=200_000)
def describe_backbone(homopolymer: str) -> BackboneDescription:
    """Return the keys of a homopolymer's backbone, without and with the atoms attached to it."""
    molecule = Chem.MolFromSmiles(remove_stereochemistry(homopolymer))
    is_backbone = _find_backbone_atoms(molecule).tolist()
    atoms = []
    for index in np.flatnonzero(is_backbone).tolist():
        atom = molecule.GetAtomWithIdx(index)
        substituents = sorted(
            (neighbor.GetAtomicNum(), int(neighbor.GetHybridization()), neighbor.GetIsAromatic())
            for neighbor in atom.GetNeighbors()
            if not is_backbone[neighbor.GetIdx()]
        )
        atoms.append(((atom.GetAtomicNum(), atom.IsInRing()), substituents))
    atoms.sort()
    return BackboneDescription(skeleton=str([atom for atom, _ in atoms]), family=str(atoms))


@lru_cache(maxsize=200_000)
def remove_stereochemistry(homopolymer: str) -> str:
    """Return the canonical homopolymer without tacticity or double-bond geometry."""
    if not set(homopolymer) & set("@/\\"):
        return homopolymer
    molecule = Chem.MolFromSmiles(homopolymer)
    Chem.RemoveStereochemistry(molecule)
    return canonicalize_homopolymer(Chem.MolToSmiles(molecule))


def build_composition_matrix(
    polymers: Copolymers, column_by_monomer: dict[Monomer, int]
) -> sparse.csr_array:
    """Return the mole fractions, with one column per monomer.

    A monomer that `column_by_monomer` lacks is added to it, with the next column.
    """
    columns = np.array(
        [
            column_by_monomer.setdefault(identify_monomer(unit), len(column_by_monomer))
            for unit in polymers.units
        ]
    )
    rows, slots = np.nonzero(polymers.fractions)
    return sparse.csr_array(
        (polymers.fractions[rows, slots], (rows, columns[polymers.members[rows, slots]])),
        shape=(len(polymers), len(column_by_monomer)),
    )


def encode_monomer_sets(composition: sparse.csr_array) -> np.ndarray:
    """Return a hash for each row that is equal for rows with the same set of monomers."""
    # A fixed random integer per column; sums wrap around, and collide with probability 2**-64.
    keys = np.random.default_rng(0).integers(2**64, size=composition.shape[1], dtype=np.uint64)
    return np.add.reduceat(keys[composition.indices], composition.indptr[:-1])


def _compute_fingerprints(monomers: Sequence[Monomer]) -> sparse.csr_array:
    """Return binary fingerprints with one column for each occurrence of each substructure.

    The Tanimoto similarity of these rows equals that of the count fingerprints.
    """
    column_by_feature: dict[tuple[int, int], int] = {}
    columns: list[int] = []
    offsets = [0]
    for monomer in monomers:
        unit = remove_stereochemistry(monomer.homopolymer)
        for substructure, count in count_substructures(unit, SIMILARITY_RADIUS).items():
            for occurrence in range(count):
                feature = (substructure, occurrence)
                columns.append(column_by_feature.setdefault(feature, len(column_by_feature)))
        offsets.append(len(columns))
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, offsets))


def iter_similarities(
    monomers: Sequence[Monomer], references: Sequence[Monomer]
) -> Iterator[np.ndarray]:
    """Yield the Tanimoto similarities to `references` of successive batches of `monomers`."""
    if not monomers:
        return
    fingerprints = _compute_fingerprints([*monomers, *references])
    sizes = fingerprints.sum(axis=1)
    reference_rows = slice(len(monomers), None)
    for batch in gen_batches(len(monomers), BATCH_SIZE):
        intersections = (fingerprints[batch] @ fingerprints[reference_rows].T).toarray()
        yield intersections / (sizes[batch, None] + sizes[reference_rows] - intersections)
