"""The small molecule that stands for a repeat unit: for a polyester, its hydroxy acid."""

from functools import lru_cache

from rdkit import Chem

from copolylib.errors import InputError

_ACYL_END = Chem.MolFromSmarts("[#0]-[CX3]=O")
_HETEROATOM_END = Chem.MolFromSmarts("[#0]-[O,N]")
_ESTER_OR_AMIDE = Chem.MolFromSmarts("[O,N;!$(*=*)]-!@[CX3]=O")


def _find_ends(molecule: Chem.Mol) -> list[int]:
    return [atom.GetIdx() for atom in molecule.GetAtoms() if atom.GetAtomicNum() == 0]


def _move_cut_to_acyl_bond(unit: Chem.Mol) -> Chem.Mol:
    """Return `unit` cut at an ester or amide bond of its backbone, if it has one."""
    ends = _find_ends(unit)
    if len(ends) != 2:
        return unit
    backbone = Chem.GetShortestPath(unit, *ends)
    bonds = [
        unit.GetBondBetweenAtoms(heteroatom, carbon).GetIdx()
        for heteroatom, carbon, _ in unit.GetSubstructMatches(_ESTER_OR_AMIDE)
        if heteroatom in backbone and carbon in backbone
    ]
    is_cut_there = unit.HasSubstructMatch(_ACYL_END) and unit.HasSubstructMatch(_HETEROATOM_END)
    if is_cut_there or not bonds:
        return unit
    # molzip joins the two ends that share a map number.
    for end in ends:
        unit.GetAtomWithIdx(end).SetAtomMapNum(1)
    return Chem.molzip(Chem.FragmentOnBonds(unit, bonds[:1], dummyLabels=[(0, 0)]))


@lru_cache(maxsize=100_000)
def hydrolyze_unit(smiles: str) -> str:
    """Convert a repeat unit to a molecule with no ``*``, as hydrolysis of one chain bond would.

    An acyl end gets a hydroxy group, and any other end a hydrogen atom. The unit of a
    polyhydroxyalkanoate thus gives its hydroxy acid, wherever it was cut.

    Parameters
    ----------
    smiles : str
        The repeat unit.

    Returns
    -------
    str
        Canonical SMILES.

    Examples
    --------
    >>> hydrolyze_unit("*OC(C)CC(*)=O")
    'CC(O)CC(=O)O'
    """
    if (unit := Chem.MolFromSmiles(smiles)) is None:
        raise InputError(f"{smiles!r} isn't a valid SMILES string.")
    molecule = _move_cut_to_acyl_bond(unit)
    acyl_ends = {match[0] for match in molecule.GetSubstructMatches(_ACYL_END)}
    for end in _find_ends(molecule):
        atom = molecule.GetAtomWithIdx(end)
        atom.SetAtomicNum(8 if end in acyl_ends else 1)
        atom.SetAtomMapNum(0)
        atom.SetIsotope(0)
        atom.SetNoImplicit(False)
    # Parsing again removes the explicit hydrogen atoms, and stereocenters that the caps abolish.
    return Chem.CanonSmiles(Chem.MolToSmiles(molecule))
