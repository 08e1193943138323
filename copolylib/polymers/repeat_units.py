"""Repeat units: validation, molar mass and concatenation.

A unit is a SMILES string with two `*`. The one written first is its head, the other its tail.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rdkit import Chem, rdBase

from copolylib.errors import InputError
from copolylib.polymers.monomers import describe_monomer

MAX_ATOMS = 500
# Far more than MAX_ATOMS atoms need, and refused before RDKit spends time on it.
_MAX_CHARACTERS = 20 * MAX_ATOMS
_FORMAT_ADVICE = "Write the repeat unit as SMILES with two *, such as *CC(*)c1ccccc1 for styrene."
_ATTACHMENT_POINT = re.compile(r"\[\d*\*(?::\d+)?\]")
_BRACKETED_WILDCARD = re.compile(r"\[\d*(\*|#0)")
_ATOM_MAP_NUMBER = re.compile(r":\d+(?=\])")
# RDKit's E and Z also refer to a bond's stereo atoms.
_CIS_OR_TRANS = {
    Chem.BondStereo.STEREOZ: Chem.BondStereo.STEREOCIS,
    Chem.BondStereo.STEREOCIS: Chem.BondStereo.STEREOCIS,
    Chem.BondStereo.STEREOE: Chem.BondStereo.STEREOTRANS,
    Chem.BondStereo.STEREOTRANS: Chem.BondStereo.STEREOTRANS,
}
_WILDCARD_ATOM = Chem.MolFromSmarts("[#0]")


def find_attachment_points(molecule: Chem.Mol) -> list[int]:
    """Return the indices of the `*` atoms, in the order written."""
    return [index for (index,) in molecule.GetSubstructMatches(_WILDCARD_ATOM)]


def _find_unit_error(smiles: str) -> str | None:
    if len(smiles) > _MAX_CHARACTERS:
        return f"is too long: a repeat unit may have up to {MAX_ATOMS} atoms."
    if "{" in smiles:
        return f"is BigSMILES. Give each unit a column of its own. {_FORMAT_ADVICE}"
    # RDKit would take what follows a space for a name, and stop at a foreign character.
    if not re.fullmatch(r"[!-~]+", smiles):
        return f"holds a space or another character that SMILES doesn't use. {_FORMAT_ADVICE}"
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        return f"isn't valid SMILES. {_FORMAT_ADVICE}"
    ends = [molecule.GetAtomWithIdx(index) for index in find_attachment_points(molecule)]
    if (atoms := molecule.GetNumAtoms() - len(ends)) > MAX_ATOMS:
        return f"has {atoms} atoms besides hydrogen; the limit is {MAX_ATOMS}."
    if not ends:
        message = describe_monomer(molecule)
        return message or f"has no *, so it is a name or a whole molecule. {_FORMAT_ADVICE}"
    if _BRACKETED_WILDCARD.search(smiles):
        return f"has a * with hydrogens, a charge or another attribute. {_FORMAT_ADVICE}"
    if len(ends) != 2:
        return f"has {len(ends)} * where a unit of a linear chain has two, one at each end."
    if any(
        [bond.GetBondType() for bond in end.GetBonds()] != [Chem.BondType.SINGLE] for end in ends
    ):
        return "has a * that isn't held by exactly one single bond."
    if molecule.GetBondBetweenAtoms(ends[0].GetIdx(), ends[1].GetIdx()):
        return "has no atom between its two *."
    if not Chem.GetShortestPath(molecule, ends[0].GetIdx(), ends[1].GetIdx()):
        return "has its two * on separate fragments."
    fragments = Chem.GetMolFrags(molecule, asMols=True)
    if any(
        not find_attachment_points(fragment) and not Chem.GetFormalCharge(fragment)
        for fragment in fragments
    ):
        return "holds a separate molecule after a dot; only counter-ions may stand there."
    return None


@lru_cache(maxsize=200_000)
def validate_unit(text: str) -> str:
    """Validate a repeat unit.

    Parameters
    ----------
    text : str
        SMILES with two attachment points: ``*``, ``[*]``, ``[*:1]`` or ``[1*]``.

    Returns
    -------
    str
        The unit as written, but with plain ``*`` and no atom map numbers.

    Raises
    ------
    InputError
        Names the cause if `text` isn't a repeat unit of a linear chain.
    """
    smiles = _ATOM_MAP_NUMBER.sub("", _ATTACHMENT_POINT.sub("*", text.strip()))
    with rdBase.BlockLogs():
        message = _find_unit_error(smiles)
    if message:
        excerpt = text if len(text) <= 80 else text[:77] + "..."
        raise InputError(f"{excerpt!r} {message}")
    return smiles


@lru_cache(maxsize=200_000)
def compute_molar_mass(smiles: str) -> float:
    """Compute the molar mass of a repeat unit.

    Parameters
    ----------
    smiles : str
        The repeat unit, with any counter-ions.

    Returns
    -------
    float
        In g/mol.
    """
    from rdkit.Chem import Descriptors

    return Descriptors.MolWt(Chem.MolFromSmiles(validate_unit(smiles)))


def connect_fragments(fragments: Sequence[Chem.Mol]) -> Chem.Mol:
    """Bond fragments whose heads are `[1*]` and tails `[2*]` into one molecule."""
    chain = Chem.RWMol()
    last = len(fragments) - 1
    ends_by_link = defaultdict(list)
    for position, fragment in enumerate(fragments):
        offset = chain.GetNumAtoms()
        chain.InsertMol(fragment)
        for index in find_attachment_points(fragment):
            end = chain.GetAtomWithIdx(offset + index)
            is_head = end.GetIsotope() == 1
            is_terminal = position == (0 if is_head else last)
            if not is_terminal:
                link = position if is_head else position + 1
                end.SetIsotope(0)
                end.SetAtomMapNum(link)
                ends_by_link[link].append(end)
    if not last:
        return chain
    # molzip keeps stereocenters, but loses the geometry of a double bond next to a link.
    geometries = _extract_geometries(chain, ends_by_link.values())
    joined = Chem.molzip(chain)
    Chem.SanitizeMol(joined)
    if geometries:
        _restore_geometries(joined, geometries)
    return joined


class _Geometry(NamedTuple):
    """A double bond's geometry. Atoms are identified by their property `source_index`."""

    atoms: tuple[int, int]
    reference_atoms: tuple[int, ...]
    stereo: Chem.BondStereo


def _extract_geometries(chain: Chem.Mol, links: Iterable[list[Chem.Atom]]) -> list[_Geometry]:
    """Remove and return the geometry of each double bond, as it is once `links` are bonded."""
    stereo_bonds = [bond for bond in chain.GetBonds() if bond.GetStereo() in _CIS_OR_TRANS]
    if not stereo_bonds:
        return []
    replacements = {}
    for first, second in links:
        replacements[first.GetIdx()] = second.GetNeighbors()[0].GetIdx()
        replacements[second.GetIdx()] = first.GetNeighbors()[0].GetIdx()
    geometries = []
    for bond in stereo_bonds:
        atoms = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        reference_atoms = tuple(replacements.get(index, index) for index in bond.GetStereoAtoms())
        geometries.append(_Geometry(atoms, reference_atoms, _CIS_OR_TRANS[bond.GetStereo()]))
        bond.SetStereo(Chem.BondStereo.STEREONONE)
    for bond in chain.GetBonds():
        bond.SetBondDir(Chem.BondDir.NONE)
    for atom in chain.GetAtoms():
        atom.SetIntProp("source_index", atom.GetIdx())
    return geometries


def _restore_geometries(molecule: Chem.Mol, geometries: list[_Geometry]) -> None:
    new_indices = {atom.GetIntProp("source_index"): atom.GetIdx() for atom in molecule.GetAtoms()}
    for geometry in geometries:
        bond = molecule.GetBondBetweenAtoms(*(new_indices[index] for index in geometry.atoms))
        bond.SetStereoAtoms(*(new_indices[index] for index in geometry.reference_atoms))
        bond.SetStereo(geometry.stereo)
    Chem.SetDoubleBondNeighborDirections(molecule)


def join_fragments(fragments: Sequence[Chem.Mol]) -> str:
    """Return the SMILES of the linked `fragments`, head first and with plain `*`."""
    # A round trip through SMILES makes the result independent of the order of the atoms.
    joined = Chem.MolFromSmiles(Chem.MolToSmiles(connect_fragments(fragments)))
    ends = [joined.GetAtomWithIdx(index) for index in find_attachment_points(joined)]
    head = min(ends, key=lambda end: end.GetIsotope())
    return _ATTACHMENT_POINT.sub("*", Chem.MolToSmiles(joined, rootedAtAtom=head.GetIdx()))


def label_ends(smiles: str) -> Chem.Mol:
    """Return the unit as a molecule whose head is `[1*]` and whose tail is `[2*]`."""
    before, between, after = validate_unit(smiles).split("*")
    return Chem.MolFromSmiles(f"{before}[1*]{between}[2*]{after}")


def join_units(units: Sequence[str]) -> str:
    """Join each unit's tail to the next unit's head.

    Parameters
    ----------
    units : sequence of str
        Repeat units. The ``*`` written first is the head.

    Returns
    -------
    str
        A repeat unit, written head first.
    """
    if not len(units):
        raise InputError("There are no units to join.")
    return join_fragments([label_ends(unit) for unit in units])


def cap_ends(smiles: str) -> str:
    """Replace each attachment point by a hydrogen atom.

    Parameters
    ----------
    smiles : str
        A repeat unit or an oligomer.

    Returns
    -------
    str
        The canonical SMILES of the molecule.
    """
    molecule = Chem.MolFromSmiles(_ATTACHMENT_POINT.sub("*", smiles).replace("*", "[H]"))
    if molecule is None:
        raise InputError(f"{smiles!r} isn't valid SMILES.")
    # RDKit would keep a capping hydrogen that defines the geometry of a double bond.
    return Chem.MolToSmiles(Chem.RemoveAllHs(molecule) if "*" in smiles else molecule)
