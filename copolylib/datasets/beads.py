"""Loaders of coarse-grained chains: a `sequence` of bead letters, and no SMILES."""

import numpy as np
import pandas as pd

from copolylib.datasets.download import fetch_files

ADHESION_SURFACES = (2, 3, 4)
DISPERSANT_BEADS = {"[W]": "A", "[Ta]": "B", "[Tr]": "C", "[R]": "D"}


def format_sequences(bead_indices: np.ndarray) -> list[str]:
    """Return one string per row of `bead_indices`, with A for 0, B for 1, and so on."""
    return [row.tobytes().decode() for row in (bead_indices + ord("A")).astype(np.uint8)]


def drop_mirror_images(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep the first row of each `sequence` and its reverse."""
    canonical = frame["sequence"].map(lambda sequence: min(sequence, sequence[::-1]))
    return frame[~canonical.duplicated()]


def load_adhesion() -> pd.DataFrame:
    """Load the adhesion free energies of Shi et al., one row per surface and distinct chain."""
    paths = {(path.parent.name, path.name): path for path in fetch_files("adhesion")}
    frames = []
    for surface in ADHESION_SURFACES:
        directory = f"PS_1_{surface}_size_0.010"
        frame = pd.DataFrame(
            {
                "sequence": format_sequences(np.load(paths[directory, "chain_double_clean.npy"])),
                "surface": surface,
                "free_energy": np.load(paths[directory, "F_double_clean.npy"]),
            }
        )
        frames.append(drop_mirror_images(frame))
    return pd.concat(frames, ignore_index=True)


def load_dispersant() -> pd.DataFrame:
    """Load the chains of Jablonka et al. The two files share their row order."""
    paths = {path.name: path for path in fetch_files("dispersant")}
    sequences = pd.read_csv(paths["X_full_random.csv"])["smiles"]
    for bead, letter in DISPERSANT_BEADS.items():
        sequences = sequences.str.replace(bead, letter, regex=False)
    results = pd.read_csv(paths["b1-b21_random_virial_large_new.csv"])
    return pd.DataFrame({"sequence": sequences, "free_energy": results["deltaGmax"]})
