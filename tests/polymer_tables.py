"""Small made-up tables for the tests of `Predictor` and its parts."""

from itertools import combinations

import numpy as np
import pandas as pd

PHB, PHV, P4HB = "*OC(C)CC(*)=O", "*OC(CC)CC(*)=O", "*OCCCC(*)=O"
STYRENE, ACRYLONITRILE, SILOXANE = "*CC(*)c1ccccc1", "*CC(*)C#N", "*O[Si](*)(C)C"
MMA = "*CC(*)(C)C(=O)OC"


def make_table(*rows):
    columns = ["smiles_a", "smiles_b", "fraction_a", "architecture"]
    return pd.DataFrame([[*row, *[None] * (4 - len(row))] for row in rows], columns=columns)


def make_acrylate(length, methyl=""):
    return f"*CC(*){methyl}C(=O)O{'C' * length}"


def make_acrylic_table(monomer_count=8, seed=0):
    """Every pair of some monomers, whose `y` has independent monomer, pair and row effects."""
    rng = np.random.default_rng(seed)
    units = [make_acrylate(1 + i // 2, "(C)" * (i % 2)) for i in range(monomer_count)]
    values = rng.normal(20, 30, monomer_count)
    rows, y = [[unit, None, 1.0] for unit in units], values.tolist()
    for first, second in combinations(range(monomer_count), 2):
        interaction = rng.normal(0, 8)
        for fraction in (0.25, 0.5, 0.75):
            rows.append([units[first], units[second], fraction])
            mixture = fraction * values[first] + (1 - fraction) * values[second]
            y.append(mixture + interaction * fraction * (1 - fraction) + rng.normal())
    return make_table(*rows).assign(y=y)
