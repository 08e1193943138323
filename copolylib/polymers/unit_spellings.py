"""SMILES that stand for a repeat unit without being one: monomers, and other marks for the ends."""

import re
from functools import lru_cache
from itertools import pairwise

from rdkit import Chem, rdBase

from copolylib.errors import InputError
from copolylib.polymers.monomers import polymerize_monomer
from copolylib.polymers.repeat_units import MAX_ATOMS, find_attachment_points, validate_unit

# A neutral bracket atom, other than the elements of organic polymers.
_METAL_ATOM = re.compile(r"\[(?!(?:Si|Se|Te|Ge|As|Cl|Br|[BCNOFPSIH])\])[A-Z][a-z]?\]")
_MAX_CHARACTERS = 4 * MAX_ATOMS


class UnresolvedUnitError(InputError):
    """Text that is recognized as a monomer or a repeat unit, but gives no single valid unit."""


def _recut_at_single_bond(molecule: Chem.Mol) -> str | None:
    """Return the unit of a chain that was cut at a multiple bond, cut at a single bond instead."""
    ends = [molecule.GetAtomWithIdx(index) for index in find_attachment_points(molecule)]
    bond_types = [bond.GetBondType() for end in ends for bond in end.GetBonds()]
    if len(ends) != 2 or bond_types not in ([Chem.BondType.DOUBLE] * 2, [Chem.BondType.TRIPLE] * 2):
        return None
    # Moving a bare =CH leaves the side groups of a copolymer's units with their own units.
    ends.sort(key=lambda end: -end.GetNeighbors()[0].GetTotalNumHs())
    path = Chem.GetShortestPath(molecule, ends[0].GetIdx(), ends[1].GetIdx())
    for pair in pairwise(path[1:-1]):
        bond = molecule.GetBondBetweenAtoms(*pair)
        if bond.GetBondType() == Chem.BondType.SINGLE and not bond.IsInRing():
            for end in ends:
                end.SetIsotope(0)
                end.SetAtomMapNum(1)
            pieces = Chem.FragmentOnBonds(molecule, [bond.GetIdx()], dummyLabels=[(0, 0)])
            return Chem.MolToSmiles(Chem.molzip(pieces))
    return None


def _check_metal_ends(text: str) -> None:
    suggestion = _METAL_ATOM.sub("*", text)
    try:
        validate_unit(suggestion)
    except InputError:
        return
    atoms = " and ".join(dict.fromkeys(_METAL_ATOM.findall(text)))
    raise UnresolvedUnitError(
        f"{text[:80]!r} has metal atoms that stand for the ends of the unit. "
        f"Replace {atoms} by *: {suggestion}"
    )


@lru_cache(maxsize=200_000)
def convert_smiles(text: str) -> str | None:
    """Return the repeat unit that a SMILES string stands for, or None if it stands for none.

    Raises `UnresolvedUnitError` if it is meant as a unit or a monomer, but is invalid or ambiguous.
    """
    try:
        return validate_unit(text)
    except InputError as error:
        message = str(error)
    with rdBase.BlockLogs():
        is_smiles = len(text) <= _MAX_CHARACTERS and re.fullmatch(r"[!-~]+", text)
        molecule = Chem.MolFromSmiles(text) if is_smiles else None
        if molecule is None:
            if text.count("*") > 1 or "{[" in text:
                raise UnresolvedUnitError(message)
            return None
        if "*" in text:
            unit, is_recognized = _recut_at_single_bond(molecule), True
        else:
            _check_metal_ends(text)
            unit, reason = polymerize_monomer(molecule)
            is_recognized = reason is not None
    if unit is None and is_recognized:
        raise UnresolvedUnitError(message)
    try:
        return unit and validate_unit(unit)
    except InputError as error:
        raise UnresolvedUnitError(str(error)) from None
