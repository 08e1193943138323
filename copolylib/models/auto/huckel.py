"""Frontier bands of an infinite chain of one repeat unit, by the Hückel method."""

from typing import NamedTuple

import numpy as np
from rdkit import Chem

# By (atomic number, π electrons): the shift of α and the factor on β, in units of carbon's β.
HUCKEL_PARAMETERS = {
    (6, 1): (0.0, 1.0),
    (7, 1): (0.5, 1.0),
    (7, 2): (1.4, 0.9),
    (8, 1): (1.0, 1.05),
    (8, 2): (2.1, 0.65),
    (9, 2): (2.7, 0.5),
    (16, 1): (0.5, 0.8),
    (16, 2): (1.1, 0.7),
}
DEFAULT_PARAMETERS = (1.5, 0.5)
LONE_PAIR_ELEMENTS = (7, 8, 9, 16, 17, 34, 35, 53)
SINGLE_BOND_FACTOR = 0.8
# The band edge of a chain without a π system, and the bound on every other band edge.
SATURATED_BAND_EDGE = 1.5


class Bond(NamedTuple):
    """A bond between two atoms, given by their indices in the unit's atom list."""

    begin: int
    end: int
    order: float


class FrontierBands(NamedTuple):
    """Edges and widths of the highest occupied and lowest unoccupied bands, in units of β."""

    valence_edge: float
    conduction_edge: float
    valence_width: float
    conduction_width: float


def _count_pi_electrons(atoms: list[Chem.Atom], bonds: list[Bond]) -> dict[int, int]:
    """Return the number of π electrons of each atom of the π system, by atom index."""
    unsaturated = {index for bond in bonds if bond.order > 1 for index in (bond.begin, bond.end)}
    candidates: set[int] = set()
    for bond in bonds:
        if bond.begin in unsaturated or bond.end in unsaturated:
            candidates.update((bond.begin, bond.end))
    electrons = {}
    for index in sorted(candidates):
        atom = atoms[index]
        if index in unsaturated and atom.GetTotalValence() > atom.GetTotalDegree():
            electrons[index] = 1
        elif atom.GetAtomicNum() in LONE_PAIR_ELEMENTS and atom.GetFormalCharge() <= 0:
            electrons[index] = 2
    return electrons


def compute_frontier_bands(atoms: list[Chem.Atom], bonds: list[Bond]) -> FrontierBands:
    """Compute the frontier bands. The last of `bonds` joins the unit to its next copy."""
    electrons = _count_pi_electrons(atoms, bonds)
    occupied_count = sum(electrons.values()) // 2
    if not 0 < occupied_count < len(electrons):
        return FrontierBands(SATURATED_BAND_EDGE, -SATURATED_BAND_EDGE, 0, 0)

    site_energies, couplings = [], []
    for index, count in electrons.items():
        atom = atoms[index]
        shift, coupling = HUCKEL_PARAMETERS.get((atom.GetAtomicNum(), count), DEFAULT_PARAMETERS)
        site_energies.append(shift + 1 if atom.GetFormalCharge() > 0 else shift)
        couplings.append(coupling)

    # Band edges lie at wave vectors 0 and π, where adjacent units are in phase or in antiphase.
    hamiltonians = np.array([np.diag(site_energies)] * 2)
    site_by_atom = {index: site for site, index in enumerate(electrons)}
    for bond_index, bond in enumerate(bonds):
        if bond.begin not in site_by_atom or bond.end not in site_by_atom:
            continue
        begin, end = site_by_atom[bond.begin], site_by_atom[bond.end]
        order_factor = SINGLE_BOND_FACTOR if bond.order == 1 else 1.0
        resonance = couplings[begin] * couplings[end] * order_factor
        phases = np.array([1, -1] if bond_index == len(bonds) - 1 else [1, 1])
        hamiltonians[:, begin, end] += resonance * phases
        hamiltonians[:, end, begin] += resonance * phases
    levels = np.linalg.eigvalsh(hamiltonians)[:, ::-1]
    valence, conduction = levels[:, occupied_count - 1], levels[:, occupied_count]
    edges = np.clip([valence.min(), conduction.max()], -SATURATED_BAND_EDGE, SATURATED_BAND_EDGE)
    return FrontierBands(edges[0], edges[1], np.ptp(valence), np.ptp(conduction))
