"""Synthetic tables and cached models for the tests of `auto`."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from copolylib import make_model
from copolylib.models.auto.polymer_features import PolymerFeatures
from copolylib.polymers.copolymers import Copolymers

STYRENE, NITRILE, CHLORIDE = "*CC(*)c1ccccc1", "*CC(*)C#N", "*CC(*)Cl"
BUTYRATE, THIOPHENE = "*OC(C)CC(*)=O", "*c1ccc(*)s1"
HOMOPOLYMER_VALUES = {
    STYRENE: 100,
    NITRILE: 60,
    CHLORIDE: 20,
    "*CC(*)C(=O)OC": 0,
    "*CC(*)C(=O)OCCCC": -50,
}
METHODS = ("processes", "networks")


def make_terpolymers(row_count, seed):
    """Return a table and its target: linear mixing, less a cost per unlike dyad, plus log(mw)."""
    rng = np.random.default_rng(seed)
    choices = list(HOMOPOLYMER_VALUES)
    units = np.array([rng.choice(choices, 3, replace=False) for _ in range(row_count)])
    fractions = rng.dirichlet([1, 1, 1], row_count)
    frame = pd.DataFrame(units, columns=["smiles_a", "smiles_b", "smiles_c"])
    frame[["fraction_a", "fraction_b", "fraction_c"]] = fractions
    frame["architecture"] = rng.choice(["block", "random"], row_count)
    frame["mw"] = 10 ** rng.uniform(1, 3, row_count)
    unlike_dyads = np.where(frame["architecture"] == "random", 1 - (fractions**2).sum(axis=1), 0)
    mixing = (fractions * np.vectorize(HOMOPOLYMER_VALUES.get)(units)).sum(axis=1)
    return frame, mixing - 30 * unlike_dyads + 10 * np.log10(frame["mw"].to_numpy())


def add_noise(y, std, seed):
    return y + np.random.default_rng(seed).normal(0, std, len(y))


def make_training_table(method):
    frame, y = make_terpolymers(150 if method == "processes" else 400, seed=0)
    return frame, add_noise(y, std=1, seed=1)


@cache
def fit_model(method):
    return make_model("auto", extra=("mw",), method=method).fit(*make_training_table(method))


def make_row(*components, **columns):
    """Return a table of one polymer, from (unit, fraction) pairs."""
    for slot, (unit, fraction) in zip("abcdefgh", components, strict=False):
        columns |= {f"smiles_{slot}": unit, f"fraction_{slot}": fraction}
    return pd.DataFrame([{"mw": 100.0} | columns])


def join_rows(rows):
    return pd.concat(rows, ignore_index=True)


def compute_features(frame):
    extra = np.log(frame[["mw"]].to_numpy())
    return replace(PolymerFeatures.from_polymers(Copolymers.from_frame(frame)), extra=extra)
