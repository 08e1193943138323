"""Fingerprints: Morgan counts with one column per substructure, and bits hashed to a length."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from copolylib.errors import InputError
from copolylib.polymers.beads import get_bead_index, is_bead
from copolylib.polymers.stereochemistry import find_stereo_sites


def _parse_smiles(smiles: str) -> Chem.Mol:
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        raise InputError(f"{smiles!r} isn't a valid SMILES string.")
    return molecule


def _hash_text(text: str) -> int:
    return zlib.crc32(text.encode())


def _list_stereo_ids(smiles: str) -> list[int]:
    """Return two ids for each stereochemical feature: one generic, and one for its fragment."""
    ids = []
    for site in find_stereo_sites(smiles):
        ids += [_hash_text(site.feature), _hash_text(f"{site.feature} in {site.fragment}")]
    return ids


@lru_cache(maxsize=100_000)
def count_substructures(smiles: str, radius: int = 3, *, stereo: bool = True) -> dict[int, int]:
    """Count the circular substructures (Morgan environments) of a repeat unit or molecule.

    Parameters
    ----------
    smiles : str
        The repeat unit or molecule. A bead is one substructure, with the id -1 for A, -2 for B
        and so on, which makes its fingerprint one-hot.
    radius : int, default=3
        The largest radius of a substructure, in bonds.
    stereo : bool, default=True
        If true, stereochemistry (see `count_stereo_features`) adds substructures. The others
        keep RDKit's ids, so a unit without stereochemistry is unaffected.

    Returns
    -------
    dict of int to int
        The count of each substructure id. The result is cached, so don't modify it.
    """
    if is_bead(smiles):
        return {-1 - get_bead_index(smiles): 1}
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=int(radius))
    counts = Counter(
        generator.GetSparseCountFingerprint(_parse_smiles(smiles)).GetNonzeroElements()
    )
    if stereo:
        counts.update(_list_stereo_ids(smiles))
    return dict(counts)


def select_substructures(
    units: Sequence[str],
    rows_per_unit: np.ndarray,
    radius: int,
    max_features: int | None,
    skip_copies: bool = False,
    *,
    stereo: bool = True,
) -> np.ndarray:
    """Select the substructures that occur in the most rows of a table.

    Parameters
    ----------
    units : sequence of str
        The table's distinct repeat units.
    rows_per_unit : ndarray of int, shape (n_units,)
        The number of rows that contain each unit.
    radius : int
        The largest radius of a substructure, in bonds.
    max_features : int or None
        The number of substructures to keep. None keeps all. Stereochemical features are kept first.
    skip_copies : bool, default=False
        If true, substructures whose counts duplicate another's column are dropped first. A
        frequent monomer has many, because they occur in no other unit.
    stereo : bool, default=True
        If true, stereochemistry (see `count_stereo_features`) adds substructures. The others
        keep RDKit's ids, so a unit without stereochemistry is unaffected.

    Returns
    -------
    ndarray of int64
        Substructure ids, most frequent first.
    """
    row_counts: Counter[int] = Counter()
    columns = defaultdict(list)
    for index, (unit, row_count) in enumerate(zip(units, rows_per_unit.tolist(), strict=True)):
        if not row_count:
            continue
        for substructure, count in count_substructures(unit, radius, stereo=stereo).items():
            row_counts[substructure] += row_count
            columns[substructure].append((index, count))
    # Ties are broken by id, so that the order of the rows doesn't matter.
    ranked = sorted(row_counts, key=lambda substructure: (-row_counts[substructure], substructure))
    preferred = ranked
    if skip_copies:
        first_by_column: dict[tuple[tuple[int, int], ...], int] = {}
        for substructure in ranked:
            first_by_column.setdefault(tuple(columns[substructure]), substructure)
        originals = set(first_by_column.values())
        preferred = sorted(ranked, key=lambda substructure: substructure not in originals)
    if stereo:
        # However rare they are, these few ids are all that distinguishes stereoisomers.
        generic_ids = {
            _hash_text(site.feature) for unit in units for site in find_stereo_sites(unit)
        }
        preferred = sorted(preferred, key=lambda substructure: substructure not in generic_ids)
    kept = set(preferred[:max_features])
    return np.array([substructure for substructure in ranked if substructure in kept], np.int64)


def compute_count_fingerprints(
    units: Sequence[str], vocabulary: np.ndarray, radius: int = 3, *, stereo: bool = True
) -> np.ndarray:
    """Count the substructures of a vocabulary in each repeat unit.

    Parameters
    ----------
    units : sequence of str
        Repeat units or molecules.
    vocabulary : ndarray of int
        Substructure ids, as from `select_substructures`. Other substructures are ignored.
    radius : int, default=3
        The largest radius of a substructure, in bonds.
    stereo : bool, default=True
        If true, stereochemistry (see `count_stereo_features`) adds substructures. The others
        keep RDKit's ids, so a unit without stereochemistry is unaffected.

    Returns
    -------
    ndarray of float32, shape (n_units, n_substructures)
    """
    columns = {substructure: column for column, substructure in enumerate(vocabulary.tolist())}
    fingerprints = np.zeros((len(units), len(columns)), dtype=np.float32)
    for row, unit in enumerate(units):
        for substructure, count in count_substructures(unit, radius, stereo=stereo).items():
            if substructure in columns:
                fingerprints[row, columns[substructure]] = count
    return fingerprints


def compute_bit_fingerprints(
    units: Sequence[str], length: int, radius: int, *, stereo: bool = True
) -> np.ndarray:
    """Hash the substructures of each repeat unit to a bit vector.

    Parameters
    ----------
    units : sequence of str
        Repeat units or molecules.
    length : int
        The number of bits. Different substructures can collide in one bit.
    radius : int
        The largest radius of a substructure, in bonds.
    stereo : bool, default=True
        If true, stereochemistry (see `count_stereo_features`) adds substructures. The others
        keep RDKit's ids, so a unit without stereochemistry is unaffected.

    Returns
    -------
    ndarray of float32, shape (n_units, length)
    """
    if any(map(is_bead, units)):
        return np.eye(length, dtype=np.float32)[[get_bead_index(unit) % length for unit in units]]
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=int(radius), fpSize=int(length))
    return _generate_bits(generator, units, length, stereo)


def compute_topological_fingerprints(
    units: Sequence[str], length: int, *, stereo: bool = True
) -> np.ndarray:
    """Hash the subgraphs of one to seven bonds to a bit vector, as ``Chem.RDKFingerprint`` does.

    Parameters
    ----------
    units : sequence of str
        Repeat units or molecules.
    length : int
        The number of bits. Each subgraph sets two.
    stereo : bool, default=True
        If true, stereochemistry (see `count_stereo_features`) sets further bits.

    Returns
    -------
    ndarray of float32, shape (n_units, length)
    """
    generator = rdFingerprintGenerator.GetRDKitFPGenerator(fpSize=int(length))
    return _generate_bits(generator, units, length, stereo)


def _generate_bits(
    generator: rdFingerprintGenerator.FingerprintGenerator64,
    units: Sequence[str],
    length: int,
    stereo: bool,
) -> np.ndarray:
    bits = [generator.GetFingerprintAsNumPy(_parse_smiles(unit)) for unit in units]
    fingerprints = np.array(bits, np.float32)
    if stereo:
        for fingerprint, unit in zip(fingerprints, units, strict=True):
            ids = np.array(_list_stereo_ids(unit), dtype=np.int64)
            # Two bits for each id make it unlikely that collisions hide a stereoisomer.
            fingerprint[ids % length] = 1
            fingerprint[ids // length % length] = 1
    return fingerprints
