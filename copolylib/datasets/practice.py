"""Practice twins: synthetic tables in the published formats, each from a stated rule and a seed.

The rules have physically plausible forms, but their constants are invented. Nothing was measured.
"""

from itertools import combinations, product

import numpy as np
import pandas as pd

from copolylib.datasets.loaders import ENZYME_HYBRID_UNITS, MRI_UNITS, build_random_copolymers
from copolylib.datasets.trimers import build_trimers
from copolylib.polymers.repeat_units import compute_molar_mass

FLUORINE_MASS = 18.998

# Side chain, and how far it moves Tg (K) from that of the methyl compound.
SIDE_CHAINS = {
    "C": 0, "CC": -25, "CCC": -42, "CCCC": -55, "CCCCC": -64, "CCCCCC": -70, "C(C)C": -8,
    "CC(C)C": -30, "C(C)(C)C": 25, "C1CCCCC1": 15, "Cc1ccccc1": -5, "CCc1ccccc1": -15,
}  # fmt: skip
# Backbone, and the Tg (K) of its methyl compound.
VINYL_BACKBONES = {
    "*CC(*)C(=O)O{}": 285, "*CC(*)(C)C(=O)O{}": 375, "*CC(*)c2ccc({})cc2": 370, "*CC(*)O{}": 250,
}  # fmt: skip
# Ring or substituent, and its contribution (eV) to a unit's frontier levels.
RINGS = {
    "*c1ccc(*)c({})c1": 0.0, "*c1cc({})c(*)s1": -0.35, "*c1cc({})c(*)o1": -0.45,
    "*c1cc({})c(*)cn1": 0.4, "*c1cc({})c(*)[nH]1": -0.8, "*c1cc({})c(*)c2nsnc12": 0.5,
}  # fmt: skip
SUBSTITUENTS = {"C": -0.1, "OC": -0.3, "N": -0.6, "F": 0.15, "Cl": 0.2, "C#N": 0.6, "C(C)=O": 0.4}


def simulate_mri(seed: int) -> pd.DataFrame:
    """The signal grows with the mass fraction of fluorine, until the chains aggregate."""
    rng = np.random.default_rng(seed)
    mean_fractions = rng.dirichlet([0.8, 0.5, 0.5, 0.8, 0.8, 0.8], size=200)
    distinct = rng.multinomial(20, mean_fractions) / 20
    fractions = np.vstack([distinct, distinct[rng.integers(len(distinct), size=71)]])
    fluorine_masses = np.array([unit.count("F") * FLUORINE_MASS for unit in MRI_UNITS.values()])
    masses = np.array([compute_molar_mass(unit) for unit in MRI_UNITS.values()])
    fluorine_fraction = fractions @ fluorine_masses / (fractions @ masses)
    snr = 480 * fluorine_fraction / (1 + (fluorine_fraction / 0.33) ** 4) + rng.normal(
        0, 6, len(fractions)
    )
    return build_random_copolymers(MRI_UNITS.values(), fractions).assign(snr=snr.clip(0).round())


def _build_fox_table(
    homopolymer_tg: dict[str, float], pairs: list[tuple[str, str]], fraction_a: np.ndarray
) -> pd.DataFrame:
    frame = pd.DataFrame(pairs, columns=["smiles_a", "smiles_b"])
    names = {unit: f"M{number}" for number, unit in enumerate(homopolymer_tg, 1)}
    mass_a = fraction_a * frame["smiles_a"].map(compute_molar_mass)
    weight_a = mass_a / (mass_a + (1 - fraction_a) * frame["smiles_b"].map(compute_molar_mass))
    tg_a, tg_b = (frame[column].map(homopolymer_tg) for column in frame)
    is_copolymer = fraction_a < 1
    frame["smiles_b"] = frame["smiles_b"].where(is_copolymer)
    return frame.assign(
        name_a=frame["smiles_a"].map(names),
        name_b=frame["smiles_b"].map(names),
        fraction_a=fraction_a,
        fraction_b=1 - fraction_a,
        architecture=np.where(is_copolymer, "random", "homopolymer"),
        tg_k=1 / (weight_a / tg_a + (1 - weight_a) / tg_b),
    )


def simulate_pha(seed: int) -> pd.DataFrame:
    """Fox's equation, a Flory–Fox decrease at low molar mass, and an offset per laboratory."""
    rng = np.random.default_rng(seed)
    tg = {f"*OC({side})CC(*)=O": 277 + 0.6 * shift for side, shift in SIDE_CHAINS.items()}
    first, *others = tg
    comonomers = rng.choice(others, size=131 - len(tg))
    pairs = [(unit, unit) for unit in tg] + [(first, str(unit)) for unit in comonomers]
    fraction_a = np.r_[np.ones(len(tg)), rng.uniform(0.05, 0.95, len(comonomers)).round(2)]
    frame = _build_fox_table(tg, pairs, fraction_a)
    frame.loc[frame.index[-8:], "architecture"] = "block"
    laboratory = rng.integers(20, size=len(frame))
    mw = rng.lognormal(6.3, 0.9, len(frame)).round()
    pdi = rng.uniform(1.2, 4, len(frame)).round(2)
    error = rng.normal(0, 2, 20)[laboratory] + rng.normal(0, 2, len(frame))
    return frame.assign(
        mw_kg_per_mol=mw,
        pdi=pdi,
        reference=[f"practice-{number}" for number in laboratory],
        tg_k=(frame["tg_k"] - 100 * pdi / mw + error).round(1),
    )


def simulate_tg(seed: int) -> pd.DataFrame:
    """Fox's equation, plus an interaction term per pair of monomers that is largest at 50:50."""
    rng = np.random.default_rng(seed)
    tg = {
        backbone.format(side): float(methyl + shift)
        for (backbone, methyl), (side, shift) in product(
            VINYL_BACKBONES.items(), SIDE_CHAINS.items()
        )
    }
    monomer_pairs = list(combinations(list(tg)[::4], 2))
    pairs = [(unit, unit) for unit in tg] + [pair for pair in monomer_pairs for _ in range(4)]
    frame = _build_fox_table(
        tg, pairs, np.r_[np.ones(len(tg)), np.tile([0.2, 0.4, 0.6, 0.8], len(monomer_pairs))]
    )
    interaction = np.r_[np.zeros(len(tg)), np.repeat(rng.normal(0, 6, len(monomer_pairs)), 4)]
    shift = 4 * interaction * frame["fraction_a"] * frame["fraction_b"] + rng.normal(
        0, 2, len(frame)
    )
    return frame.assign(tg_k=(frame["tg_k"] + shift).round(1))


def simulate_tg_vinyl(seed: int) -> pd.DataFrame:
    """The copolymers of the `tg` twin, and the homopolymers of their monomers."""
    frame = simulate_tg(seed)
    comonomers = frame.loc[frame["fraction_a"] < 1, ["smiles_a", "smiles_b"]].stack()
    return frame[frame["smiles_a"].isin(comonomers)].reset_index(drop=True)


def simulate_ip_ea(seed: int) -> pd.DataFrame:
    """Mole-weighted unit levels, shifted towards the better donor or acceptor in long runs."""
    rng = np.random.default_rng(seed)
    level = {
        ring.format(group): base + shift
        for (ring, base), (group, shift) in product(RINGS.items(), SUBSTITUENTS.items())
    }
    chains = [("alternating", 0.5), *product(["random", "block"], [0.25, 0.5, 0.75])]
    frame = pd.DataFrame(
        [
            (a, b, fraction, 1 - fraction, architecture)
            for a in list(level)[::5]
            for b in level
            for architecture, fraction in chains
            if a != b
        ],
        columns=["smiles_a", "smiles_b", "fraction_a", "fraction_b", "architecture"],
    )
    level_a, level_b = frame["smiles_a"].map(level), frame["smiles_b"].map(level)
    mean = frame["fraction_a"] * level_a + frame["fraction_b"] * level_b
    shift_weight = frame["architecture"].map({"alternating": 0.2, "random": 0.5, "block": 0.8})
    noise = rng.normal(0, 0.02, (2, len(frame)))
    return frame.assign(
        fold=rng.permutation(len(frame)) % 10,
        ea_ev=-2.6 + mean + shift_weight * (np.maximum(level_a, level_b) - mean) + noise[0],
        ip_ev=1.5 + mean + shift_weight * (np.minimum(level_a, level_b) - mean) + noise[1],
    )


def simulate_ip_ea_trimers(seed: int) -> pd.DataFrame:
    """The alternating rows of the `ip-ea` twin, as A-B-A molecules."""
    frame = simulate_ip_ea(seed)
    return build_trimers(frame[frame["architecture"] == "alternating"]).reset_index(drop=True)


def simulate_enzyme_hybrids(seed: int) -> pd.DataFrame:
    """Activity peaks at one composition per enzyme, which each generation approaches further."""
    rng = np.random.default_rng(seed)
    generation = np.repeat(np.arange(6), [150, 10, 10, 10, 10, 10])
    frames = []
    for enzyme in ("gox", "hrp"):
        optimum = rng.dirichlet(np.ones(len(ENZYME_HYBRID_UNITS)))
        fractions = np.array([rng.dirichlet(0.5 + 3 * number * optimum) for number in generation])
        dp = rng.choice([50, 100, 200], len(generation))
        activity = 70 * np.exp(-5 * ((fractions - optimum) ** 2).sum(axis=1)) * (dp / 200) ** 0.2
        frames.append(
            build_random_copolymers(ENZYME_HYBRID_UNITS.values(), fractions).assign(
                enzyme=enzyme,
                dp=dp,
                generation=generation,
                retained_activity=activity + rng.normal(0, 4, len(generation)),
            )
        )
    return pd.concat(frames, ignore_index=True)
