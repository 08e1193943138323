"""The same work in plain Keras: stock layers, `Model.fit`, and dense arrays built row by row."""

from collections import Counter
from collections.abc import Callable, Mapping

import keras
import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

CHAIN_LENGTH = 100
MAX_FEATURES = 128

type Arrays = dict[str, np.ndarray]


def build_dense_inputs(frame: pd.DataFrame) -> Arrays:
    """Fingerprint each row's units, build its chain, and stack one fingerprint per position."""
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=3)
    rng = np.random.default_rng(0)
    rows, frequencies = [], Counter()
    for row in frame.to_dict("records"):
        units = [row[name] for name in row if name.startswith("smiles_") or name == "trimer"]
        fractions = np.array([row[name] for name in row if name.startswith("fraction_")] or [1.0])
        counts = [
            generator.GetSparseCountFingerprint(Chem.MolFromSmiles(unit)).GetNonzeroElements()
            for unit in units
        ]
        frequencies.update(key for unit in counts for key in unit)
        chain = np.searchsorted(fractions.cumsum(), (np.arange(CHAIN_LENGTH) + 0.5) / CHAIN_LENGTH)
        if row.get("architecture") == "alternating":
            chain = np.arange(CHAIN_LENGTH) % 2
        elif row.get("architecture") == "random":
            chain = rng.permutation(chain)
        rows.append((counts, fractions, chain))
    columns = sorted(frequencies, key=lambda key: (-frequencies[key], key))[:MAX_FEATURES]
    image = np.empty((len(frame), CHAIN_LENGTH, len(columns)), "float32")
    vector = np.empty((len(frame), len(columns)), "float32")
    for index, (counts, fractions, chain) in enumerate(rows):
        table = np.array([[unit.get(key, 0) for key in columns] for unit in counts], "float32")
        image[index], vector[index] = table[chain], fractions @ table
    return {"image": image, "vector": vector}


def build_pha_inputs(frame: pd.DataFrame, train: np.ndarray) -> Arrays:
    """Build Jiang's inputs, with the numbers standardized on the rows `train`."""
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=3, fpSize=MAX_FEATURES)

    def compute_bits(unit: object) -> np.ndarray:
        if not isinstance(unit, str):
            return np.zeros(MAX_FEATURES)
        return generator.GetFingerprintAsNumPy(Chem.MolFromSmiles(unit))

    numbers = frame[["fraction_a", "mw_kg_per_mol", "pdi"]].to_numpy()
    numbers = (numbers - numbers[train].mean(axis=0)) / numbers[train].std(axis=0)
    bits = [np.stack(frame[column].map(compute_bits)) for column in ("smiles_a", "smiles_b")]
    return {"vector": np.hstack([*bits, numbers]).astype("float32")}


def fit_and_predict(
    build: Callable,
    input_name: str,
    arrays: Arrays,
    y: np.ndarray,
    split: tuple[np.ndarray, np.ndarray],
    settings: Mapping,
) -> np.ndarray:
    """Train the network `build` with a copolylib model's `settings`, and predict the test rows."""
    train, test = split
    array = arrays[input_name]
    tensor = keras.Input(array.shape[1:])
    model = keras.Model(tensor, build({input_name: tensor}))
    rate = settings["learning_rate"]
    if settings["anneal"]:
        step_count = settings["epochs"] * -(-len(train) // settings["batch_size"])
        warmup_steps = step_count // 10
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, step_count - warmup_steps, warmup_target=rate, warmup_steps=warmup_steps
        )
    center, scale = (y[train].mean(), y[train].std()) if settings["rescale"] else (0.0, 1.0)
    model.compile(keras.optimizers.Adam(rate), settings["loss"])
    model.fit(
        array[train],
        (y[train] - center) / scale,
        batch_size=settings["batch_size"],
        epochs=settings["epochs"],
        verbose=0,
    )
    return center + scale * model.predict(array[test], verbose=0)[:, 0]
