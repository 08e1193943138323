"""The repeat units that a monomer's SMILES can form."""

from rdkit import Chem
from rdkit.Chem import rdChemReactions

_ALKENE = Chem.MolFromSmarts("C=C")
# A double bond inside an alkyl chain, as in an oleyl ester, doesn't polymerize.
_INERT_ALKENE = Chem.MolFromSmarts("[CH;$(C[CX4])]=!@[CH;$(C[CX4])]")
_CHAIN_GROWTH = (
    "[C;!$([CH]([CX4])=!@[CH][CX4]):1]=[C:2]>>*-[C:1]-[C:2]-*",
    # 1,4-addition of a diene.
    "[C:1]=[C:2]-[C:3]=[C:4]>>*-[C:1]-[C:2]=[C:3]-[C:4]-*",
    # Ring-opening metathesis, as of norbornene.
    "[CX4:1]-@[C:2]=@[C:3]-@[CX4:4]>>(*-[C:1].*-[C:2]=[C:3]-[C:4])",
    # Lactones and N-H lactams, but not anhydrides, imides or N-carboxyanhydrides.
    "[O,NH1;!$(*(C=O)C=O):1]-@[C;!$(C[O,N]C=O):2]=[O:3]>>(*-[*:1].*-[C:2]=[O:3])",
    # Terminal epoxides.
    "[O;r3:1]-@[CH2:2]>>(*-[O:1].*-[C:2])",
)
_LEAVING_GROUP = "[Br,I,B,Sn]"
_STEP_GROWTH = (
    # Hydroxy acids and amino acids.
    "([OH,NH2;$(*[CX4,c]):1].[C:2](=[O:3])[OH])>>(*-[*:1].*-[C:2]=[O:3])",
    # Cross-coupling of an aryl dihalide, diboronic acid or distannane.
    f"([c:1]-!@{_LEAVING_GROUP}.[c:2]-!@{_LEAVING_GROUP})>>(*-[c:1].*-[c:2])",
)


def _run_reactions(reactions: tuple[str, ...], monomer: Chem.Mol) -> set[str]:
    units = set()
    for smarts in reactions:
        for (unit,) in rdChemReactions.ReactionFromSmarts(smarts).RunReactants((monomer,)):
            if not Chem.SanitizeMol(unit, catchErrors=True):
                units.add(Chem.CanonSmiles(Chem.MolToSmiles(unit)))
    return units


def _find_repeat_units(monomer: Chem.Mol) -> set[str]:
    return _run_reactions(_CHAIN_GROWTH, monomer) or _run_reactions(_STEP_GROWTH, monomer)


def polymerize_monomer(molecule: Chem.Mol) -> tuple[str | None, str | None]:
    """Return the only repeat unit that a monomer forms, or else why there is no single one.

    The reason is the predicate of an error message. Both are None if `molecule` isn't a monomer.
    """
    monomers, counter_ions, has_other_molecule = [], [], False
    for fragment in Chem.GetMolFrags(molecule, asMols=True):
        if units := _find_repeat_units(fragment):
            monomers.append((fragment, units))
        elif Chem.GetFormalCharge(fragment):
            counter_ions.append(Chem.MolToSmiles(fragment))
        else:
            has_other_molecule = True
    if not monomers:
        return None, None
    if len(monomers) > 1:
        return None, f"holds {len(monomers)} monomers. Give each in its own column."
    ((monomer, units),) = monomers
    if has_other_molecule:
        return None, "holds a monomer and another molecule. Write the monomer alone."
    choices = [".".join([unit, *counter_ions]) for unit in sorted(units)]
    if len(choices) > 1:
        return None, (
            f"is a monomer that can polymerize in more than one way: {' or '.join(choices[:4])}. "
            "Write the repeat unit that you mean."
        )
    if len(monomer.GetSubstructMatches(_ALKENE)) > 1 + len(
        monomer.GetSubstructMatches(_INERT_ALKENE)
    ):
        return None, (
            "is a monomer that can polymerize in more than one way: it can cross-link or cyclize. "
            f"If only one double bond reacts, write {choices[0]}."
        )
    return choices[0], None


def describe_monomer(molecule: Chem.Mol) -> str | None:
    """Return the predicate of an error message about a monomer, or None if it isn't one."""
    unit, reason = polymerize_monomer(molecule)
    return f"is a monomer, not a repeat unit. Did you mean {unit}?" if unit else reason
