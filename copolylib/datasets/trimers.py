"""Alternating copolymers in the form of Tao's Dataset 1: one A-B-A molecule a row."""

import pandas as pd

from copolylib.polymers.repeat_units import cap_ends, join_units


def build_trimers(alternating: pd.DataFrame) -> pd.DataFrame:
    """Join each alternating copolymer's units to an A-B-A molecule.

    Parameters
    ----------
    alternating : pandas.DataFrame
        Rows with `smiles_a`, `smiles_b`, `ea_ev` and `ip_ev`.

    Returns
    -------
    pandas.DataFrame
        The columns `trimer` (SMILES), `ea_ev` and `ip_ev`.
    """
    pairs = zip(alternating["smiles_a"], alternating["smiles_b"], strict=True)
    trimers = alternating[["ea_ev", "ip_ev"]].copy()
    trimers.insert(0, "trimer", [cap_ends(join_units([a, b, a])) for a, b in pairs])
    return trimers
