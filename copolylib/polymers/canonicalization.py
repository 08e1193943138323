"""Canonical SMILES for repeat units that give the same chain, wherever it was cut into units.

A unit is split at every acyclic single bond of its backbone into a tuple of *segments*. Cutting
the chain elsewhere rotates that tuple, and writing the unit from its other end reverses it.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rdkit import Chem

from copolylib.polymers.beads import is_bead
from copolylib.polymers.repeat_units import find_attachment_points, join_fragments, label_ends

# The conventional order of a unit's first atom: O, N or S first, CH2 before CHR, C=O last.
_HETEROATOM, _ACYL = 0, 9
_ACYL_CARBON = Chem.MolFromSmarts("[#6]=[O,S]")


class Segment(NamedTuple):
    """A backbone fragment with its side groups, from `[1*]` to `[2*]`."""

    smiles: str
    reversed_smiles: str
    head_rank: int
    tail_rank: int
    is_one_atom: bool


type Backbone = tuple[Segment, ...]


def _rank_atom(atom: Chem.Atom) -> int:
    if atom.GetSymbol() in ("O", "N", "S"):
        return _HETEROATOM
    acyl_groups = atom.GetOwningMol().GetSubstructMatches(_ACYL_CARBON)
    if any(carbon == atom.GetIdx() for carbon, _ in acyl_groups):
        return _ACYL
    return 4 - min(atom.GetTotalNumHs(), 3)


@lru_cache(maxsize=200_000)
def _parse_segment(smiles: str) -> Segment:
    fragment = Chem.MolFromSmiles(smiles)
    ends = [fragment.GetAtomWithIdx(index) for index in find_attachment_points(fragment)]
    head, tail = (end.GetNeighbors()[0] for end in sorted(ends, key=lambda end: end.GetIsotope()))
    swapped = smiles.replace("[1*]", "[3*]").replace("[2*]", "[1*]").replace("[3*]", "[2*]")
    return Segment(
        smiles=Chem.MolToSmiles(fragment),
        reversed_smiles=Chem.CanonSmiles(swapped),
        head_rank=_rank_atom(head),
        tail_rank=_rank_atom(tail),
        is_one_atom=head.GetIdx() == tail.GetIdx(),
    )


@lru_cache(maxsize=200_000)
def reverse_backbone(backbone: Backbone) -> Backbone:
    """Return the same unit read from its other end."""
    return tuple(
        segment._replace(
            smiles=segment.reversed_smiles,
            reversed_smiles=segment.smiles,
            head_rank=segment.tail_rank,
            tail_rank=segment.head_rank,
        )
        for segment in reversed(backbone)
    )


def _rank_cut(backbone: Backbone) -> tuple[bool, int, int]:
    """Return a key that is lowest for the conventional cut, through an ester or amide link."""
    head, tail = backbone[0].head_rank, backbone[-1].tail_rank
    return (head, tail) != (_HETEROATOM, _ACYL), head, tail


def _get_sort_key(backbones: tuple[Backbone, ...]) -> tuple[list[int], list[Backbone]]:
    total_ranks = [sum(ranks) for ranks in zip(*map(_rank_cut, backbones), strict=True)]
    return total_ranks, sorted(backbones)


@lru_cache(maxsize=200_000)
def split_unit(smiles: str) -> Backbone:
    """Return the unit's segments, in the same direction whichever end was written first."""
    unit = label_ends(smiles)
    path = Chem.GetShortestPath(unit, *find_attachment_points(unit))
    bonds, labels, starts = [], [], [path[0]]
    for before, after in pairwise(path[1:-1]):
        bond = unit.GetBondBetweenAtoms(before, after)
        if bond.GetBondType() == Chem.BondType.SINGLE and not bond.IsInRing():
            bonds.append(bond.GetIdx())
            labels.append((1, 2) if bond.GetBeginAtomIdx() == before else (2, 1))
            starts.append(after)
    if bonds:
        unit = Chem.FragmentOnBonds(unit, bonds, dummyLabels=labels)
    atoms: list[tuple[int, ...]] = []
    fragments = Chem.GetMolFrags(unit, asMols=True, fragsMolAtomMapping=atoms)
    fragment_by_atom = {
        atom: fragment for fragment, members in enumerate(atoms) for atom in members
    }
    chain = [fragments[fragment_by_atom[start]] for start in starts]
    texts = [Chem.MolToSmiles(fragment) for fragment in chain]
    if ions := [
        Chem.MolToSmiles(fragment) for fragment in fragments if not find_attachment_points(fragment)
    ]:
        texts = _attach_ions(texts, [Chem.GetFormalCharge(fragment) for fragment in chain], ions)
    backbone = tuple(map(_parse_segment, texts))
    return min(
        backbone, reverse_backbone(backbone), key=lambda backbone: _get_sort_key((backbone,))
    )


def _attach_ions(segments: list[str], charges: list[int], ions: list[str]) -> list[str]:
    """Attach the counter-ions to the charged segments, so that rotations keep them together."""
    hosts = [position for position, charge in enumerate(charges) for _ in range(abs(charge))] or [0]
    for index, ion in enumerate(sorted(ions)):
        segments[hosts[index % len(hosts)]] += f".{ion}"
    return segments


@lru_cache(maxsize=200_000)
def _join_segments(backbone: Backbone) -> str:
    return join_fragments([Chem.MolFromSmiles(segment.smiles) for segment in backbone])


@lru_cache(maxsize=200_000)
def _find_shortest_repeat(backbone: Backbone) -> Backbone:
    length = next(n for n in range(1, len(backbone) + 1) if backbone == backbone[n:] + backbone[:n])
    return backbone[:length]


def _count_shared_segments(first: Backbone, second: Backbone) -> int:
    """Return the length of the common prefix plus that of the common suffix."""
    shared = 0
    for one, other in ((first, second), (first[::-1], second[::-1])):
        for a, b in zip(one, other, strict=False):
            if a != b:
                break
            shared += 1
    return shared


def _orient_backbones(backbones: list[Backbone]) -> tuple[Backbone, ...]:
    """Orient the units so that similar ends point the same way, giving head-to-tail links."""
    first, *remaining = sorted(set(backbones))
    oriented = {first: first}
    agreement = dict.fromkeys(remaining, 0)
    latest = first
    while agreement:
        for backbone in agreement:
            agreement[backbone] += _count_shared_segments(
                backbone, latest
            ) - _count_shared_segments(reverse_backbone(backbone), latest)
        best_match = max(agreement, key=lambda backbone: abs(agreement[backbone]))
        latest = best_match if agreement.pop(best_match) >= 0 else reverse_backbone(best_match)
        oriented[best_match] = latest
    return tuple(oriented[backbone] for backbone in backbones)


def _enumerate_cuts(backbones: tuple[Backbone, ...]) -> set[tuple[Backbone, ...]]:
    """Return every cut of the same chain: a segment that starts every unit can also end it."""
    cuts = {backbones}
    for end, step in ((0, 1), (-1, -1)):
        cut = backbones
        while all(backbone[end] == cut[0][end] for backbone in cut):
            cut = tuple(backbone[step:] + backbone[:step] for backbone in cut)
            if cut in cuts:
                break
            cuts.add(cut)
    return cuts | {tuple(map(reverse_backbone, cut)) for cut in cuts}


@lru_cache(maxsize=200_000)
def canonicalize_units(units: tuple[str, ...]) -> tuple[str, ...]:
    """Rewrite the units of one polymer so that equal chains have equal SMILES.

    Parameters
    ----------
    units : tuple of str
        The polymer's repeat units.

    Returns
    -------
    tuple of str
        The units in the same order, written head first and oriented head to tail. If they all
        give the same chain, each is that homopolymer's shortest repeat unit. Beads are unchanged.
    """
    if any(map(is_bead, units)):
        return units
    backbones = _orient_backbones([split_unit(unit) for unit in units])
    repeats = set(map(_find_shortest_repeat, backbones))
    if len(repeats) == 1:
        (repeat,) = repeats
        # Polyethylene stays *CC*, as it is in its copolymers, rather than *C*.
        if len(repeat) == 1 and repeat[0].is_one_atom:
            repeat *= 2
        backbones = (repeat,) * len(units)
    return tuple(map(_join_segments, min(_enumerate_cuts(backbones), key=_get_sort_key)))


def canonicalize_homopolymer(smiles: str) -> str:
    """Return the canonical repeat unit of a homopolymer.

    Parameters
    ----------
    smiles : str
        A repeat unit, cut anywhere and written out any number of times.

    Returns
    -------
    str
    """
    return canonicalize_units((smiles,))[0]
