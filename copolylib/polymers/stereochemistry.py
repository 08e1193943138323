"""Stereochemical features of a repeat unit's chain, independent of its spelling and cut.

RDKit sees a unit as a molecule that ends in two `*`. Its R/S and E/Z labels then depend on the
cut, and it knows nothing of tacticity, so the features are derived from the periodic chain.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import cycle, pairwise
from typing import NamedTuple

from rdkit import Chem
from rdkit.Chem import rdCIPLabeler

from copolylib.errors import InputError
from copolylib.polymers.canonicalization import (
    Backbone,
    Segment,
    canonicalize_homopolymer,
    canonicalize_units,
    reverse_backbone,
    split_unit,
)
from copolylib.polymers.repeat_units import (
    connect_fragments,
    find_attachment_points,
    join_fragments,
    validate_unit,
)

_STEREO_SYMBOL = re.compile(r"[@/\\]")
# CIP priorities are assigned with this much of the chain on each side of a segment.
_MIN_CONTEXT_ATOMS = 12
# About a second of RDKit's CIP labeler, which can otherwise run for hours on symmetric cages.
_MAX_CIP_ITERATIONS = 1_250_000
_SAME_SIDE = (Chem.BondStereo.STEREOZ, Chem.BondStereo.STEREOCIS)


class StereoSite(NamedTuple):
    """One stereochemical feature, and the SMILES of the fragment that has it."""

    feature: str
    fragment: str


def count_stereo_features(unit: str) -> dict[str, int]:
    """Count the stereochemical features of the chain that a repeat unit forms.

    The result is the same for every spelling and cut of the unit, and doubles if the unit is
    written out twice.

    Parameters
    ----------
    unit : str
        A repeat unit. For a molecule without ``*``, only CIP labels are counted.

    Returns
    -------
    dict of str to int
        Occurrences per unit; empty if no stereochemistry is specified. The keys are:

        - "cis backbone double bond" and "trans backbone double bond";
        - "Z double bond" and "E double bond", elsewhere;
        - "meso dyad" (isotactic) and "racemo dyad" (syndiotactic), for consecutive backbone
          stereocenters with the same substituents;
        - "R center" and "S center", or "r center" and "s center" if pseudoasymmetric, as in
          1,4-cyclohexylene. A vinyl polymer's backbone has dyads but no such labels.

    Examples
    --------
    >>> count_stereo_features("*O[C@@H](C)C(*)=O")
    {'S center': 1, 'meso dyad': 1}
    """
    return dict(sorted(Counter(site.feature for site in find_stereo_sites(unit)).items()))


@lru_cache(maxsize=100_000)
def find_stereo_sites(smiles: str) -> tuple[StereoSite, ...]:
    """Return each occurrence of a stereochemical feature in a repeat unit or molecule."""
    if not _STEREO_SYMBOL.search(smiles):
        return ()
    try:
        unit = validate_unit(smiles)
    except InputError:
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is None:
            raise
        fragment = Chem.MolToSmiles(molecule)
        return tuple(StereoSite(feature, fragment) for _, feature in _find_cip_labels(molecule))
    # Starting from the canonical unit makes the result independent of the spelling.
    repeat = split_unit(canonicalize_homopolymer(unit))
    sites = _find_dyads(repeat)
    for position, segment in enumerate(repeat):
        if _STEREO_SYMBOL.search(segment.smiles):
            sites += _find_configurations(repeat[position:] + repeat[:position])
    # The canonical unit of a one-atom repeat holds it twice, and so has every site twice.
    counts = Counter(sites * len(split_unit(unit)))
    return tuple(site for site in sorted(counts) for _ in range(counts[site] // len(repeat)))


@lru_cache(maxsize=100_000)
def _remove_stereo(smiles: str) -> str:
    molecule = Chem.MolFromSmiles(smiles)
    Chem.RemoveStereochemistry(molecule)
    return Chem.CanonSmiles(Chem.MolToSmiles(molecule))


def _invert_centers(smiles: str) -> str:
    molecule = Chem.MolFromSmiles(smiles)
    for atom in molecule.GetAtoms():
        atom.InvertChirality()
    return Chem.CanonSmiles(Chem.MolToSmiles(molecule))


@lru_cache(maxsize=100_000)
def combine_mirror_units(first: str, second: str) -> tuple[str, str] | None:
    """Return the atactic and the syndiotactic unit of two mirror-image vinyl units, else None.

    Each of the two forms the same isotactic homopolymer, so only their sequence sets the tacticity.
    """
    if not count_stereo_features(first) == count_stereo_features(second) == {"meso dyad": 1}:
        return None
    units = canonicalize_units((first, second))
    if units[0] == units[1] or canonicalize_homopolymer(first) != canonicalize_homopolymer(second):
        return None
    segments = [*split_unit(units[0]), *split_unit(units[1])]
    syndiotactic_unit = join_fragments([Chem.MolFromSmiles(part.smiles) for part in segments])
    return _remove_stereo(first), syndiotactic_unit


def _find_backbone_atoms(molecule: Chem.Mol) -> tuple[int, ...]:
    return Chem.GetShortestPath(molecule, *find_attachment_points(molecule))


def _has_backbone_center(smiles: str) -> bool:
    """Return whether a segment has a backbone stereocenter and differs from its mirror image."""
    molecule = Chem.MolFromSmiles(smiles)
    tags = {
        molecule.GetAtomWithIdx(index).GetChiralTag() for index in _find_backbone_atoms(molecule)
    }
    return tags != {Chem.ChiralType.CHI_UNSPECIFIED} and _invert_centers(smiles) != smiles


def _find_dyads(repeat: Backbone) -> list[StereoSite]:
    segments_by_constitution = defaultdict(list)
    for segment in repeat:
        if "@" in segment.smiles and _has_backbone_center(segment.smiles):
            segments_by_constitution[_remove_stereo(segment.smiles)].append(segment.smiles)
    sites = []
    for constitution, segments in segments_by_constitution.items():
        for first, second in pairwise([*segments, segments[0]]):
            sites.append(
                StereoSite("meso dyad" if first == second else "racemo dyad", constitution)
            )
    return sites


def _find_cip_labels(molecule: Chem.Mol) -> list[tuple[tuple[int, ...], str]]:
    """Return the atom indices and the feature name of each CIP label."""
    try:
        rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=_MAX_CIP_ITERATIONS)
    except RuntimeError:
        return [((), "unassigned center")]
    labels: list[tuple[tuple[int, ...], str]] = []
    for atom in molecule.GetAtoms():
        if atom.HasProp("_CIPCode"):
            labels.append(((atom.GetIdx(),), f"{atom.GetProp('_CIPCode')} center"))
    for bond in molecule.GetBonds():
        if bond.HasProp("_CIPCode"):
            atoms = (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())
            labels.append((atoms, f"{bond.GetProp('_CIPCode').upper()} double bond"))
    return labels


def _describe_backbone_double_bond(bond: Chem.Bond, backbone_atoms: set[int]) -> str:
    """Name the geometry by the chain's path: the Z isomer of polychloroprene is trans."""
    is_cis = bond.GetStereo() in _SAME_SIDE
    for reference_atom in bond.GetStereoAtoms():
        if reference_atom not in backbone_atoms:
            is_cis = not is_cis
    return f"{'cis' if is_cis else 'trans'} backbone double bond"


def _build_context(segments: Iterable[Segment]) -> list[Chem.Mol]:
    """Return enough of the repeating `segments`, without stereochemistry, to rank substituents."""
    fragments: list[Chem.Mol] = []
    for segment in cycle(segments):
        fragments.append(Chem.MolFromSmiles(_remove_stereo(segment.smiles)))
        if sum(fragment.GetNumHeavyAtoms() for fragment in fragments) >= _MIN_CONTEXT_ATOMS:
            break
    return fragments


def _find_configurations(repeat: Backbone) -> list[StereoSite]:
    """Return the stereocenters and double bonds of the first segment of `repeat`."""
    segment = repeat[0]
    fragment = Chem.MolFromSmiles(segment.smiles)
    preceding = _build_context(reversed(repeat))[::-1]
    following = _build_context(repeat[1:] + repeat[:1])
    oligomer = connect_fragments([*preceding, fragment, *following])
    backbone_atoms = set(_find_backbone_atoms(oligomer))
    sites = []
    for atoms, feature in _find_cip_labels(oligomer):
        backbone_atom_count = len(backbone_atoms.intersection(atoms))
        if backbone_atom_count == 2:
            bond = oligomer.GetBondBetweenAtoms(*atoms)
            feature = _describe_backbone_double_bond(bond, backbone_atoms)
        elif backbone_atom_count and segment.is_one_atom and _is_symmetric(repeat[1:]):
            # Only the oligomer's ends distinguish the two directions of the chain.
            continue
        sites.append(StereoSite(feature, min(segment.smiles, segment.reversed_smiles)))
    return sites


def _is_symmetric(segments: Backbone) -> bool:
    """Return whether `segments` have the same constitution when read from either end."""
    return all(
        _remove_stereo(forward.smiles) == _remove_stereo(backward.smiles)
        for forward, backward in zip(segments, reverse_backbone(segments), strict=True)
    )
