"""Practice twins of the bead data sets. The rules are invented, and symmetric under reversal."""

import numpy as np
import pandas as pd

from copolylib.datasets.beads import ADHESION_SURFACES, drop_mirror_images, format_sequences

CHAIN_LENGTH = 20
# Per surface: the weights of the fraction of B, of like neighbours, and of long runs of B.
SURFACE_WEIGHTS = {2: (0.0, 4.0, 3.0), 3: (3.0, -1.0, 1.0), 4: (-1.5, 0.6, 0.6)}
# Per bead A to D: its contribution to the repulsion between two chains.
BEAD_REPULSIONS = np.array([0.02, 0.06, 0.04, 0.08])


def _draw_two_bead_chains(rng: np.random.Generator) -> np.ndarray:
    """Draw chains as rows of 0 and 1: independent beads, composition drifts, and long runs."""
    position = np.linspace(-1, 1, CHAIN_LENGTH)
    mean_fraction = rng.uniform(0.15, 0.85, (1500, 1))
    slope = np.r_[np.zeros(1200), rng.choice([-0.5, 0.5], 300)][:, None]
    independent = rng.random((1500, CHAIN_LENGTH)) < mean_fraction + slope * position
    is_junction = rng.random((150, CHAIN_LENGTH)) < 0.14
    is_junction[:, 0] = rng.random(150) < 0.5
    return rng.permutation(np.vstack([independent, is_junction.cumsum(axis=1) % 2]))


def simulate_adhesion(seed: int) -> pd.DataFrame:
    """Terms for the composition, for like neighbours, and for the best stretch of five beads."""
    rng = np.random.default_rng(seed)
    chains = _draw_two_bead_chains(rng)
    windows = np.lib.stride_tricks.sliding_window_view(chains, 5, axis=1)
    terms = np.column_stack(
        [
            chains.mean(axis=1),
            (chains[:, 1:] == chains[:, :-1]).mean(axis=1),
            windows.mean(axis=2).max(axis=1) ** 2,
        ]
    )
    frames = [
        pd.DataFrame(
            {
                "sequence": format_sequences(chains),
                "surface": surface,
                "free_energy": 8
                + terms @ SURFACE_WEIGHTS[surface]
                + rng.normal(0, 0.08, len(chains)),
            }
        )
        for surface in ADHESION_SURFACES
    ]
    return pd.concat(map(drop_mirror_images, frames), ignore_index=True)


def simulate_dispersant(seed: int) -> pd.DataFrame:
    """A sum over the beads, in which those at the chain's ends count most."""
    rng = np.random.default_rng(seed)
    rows = []
    for bead_counts in rng.choice([4, 6, 8, 10, 12], size=(600, 4)):
        chain = rng.permutation(np.repeat(np.arange(4), bead_counts))
        exposure = 0.5 + 1.5 * np.linspace(-1, 1, len(chain)) ** 2
        barrier = BEAD_REPULSIONS[chain] @ exposure + rng.normal(0, 0.05)
        rows.append((*format_sequences(chain[None]), barrier))
    return pd.DataFrame(rows, columns=["sequence", "free_energy"])
