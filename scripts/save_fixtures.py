"""Save a small model of each kind, with its predictions, for the tests of the file format.

    python scripts/save_fixtures.py                  # only the kinds that have no fixture yet
    python scripts/save_fixtures.py --replace auto   # never for a fixture that has been released

The fixtures represent the files that users hold. If one stops loading, or its predictions change,
it is the code that must be fixed. All are fitted to practice data.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from copolylib import (
    MultiTargetPredictor,
    Predictor,
    load_dataset,
    load_model,
    make_model,
    save_model,
)
from copolylib.models import MODELS, SPECTRAL_MODELS
from copolylib.models.neural import build_ffnn
from copolylib.models.serialization import FORMAT_VERSION

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "tests" / "fixtures"
OUTPUT_DIRECTORY = FIXTURE_DIRECTORY / f"format-{FORMAT_VERSION}"
SMALL = {"epochs": 20, "max_features": 32}
SMALL_CHAIN = SMALL | {"chain_length": 24}
# A dot marks a second fixture, for a model that can have another kind of state.
SETTINGS = {
    "ffnn": SMALL | {"ensemble": 2},
    "cnn": SMALL_CHAIN | {"filters": (2, 2, 2)},
    "rnn": SMALL_CHAIN | {"lstm_widths": (4, 4), "place_width": 2},
    "fusion": SMALL_CHAIN | {"lstm_widths": (4, 4), "place_width": 2},
    "pha-dnn": {"epochs": 20, "bits": 32, "widths": (16, 16)},
    "keras": SMALL | {"build": build_ffnn},
    "ratio-ann": {"count": 8, "restarts": 2},
    "fox": {"extra": ()},
    "gordon-taylor": {"extra": ()},
    "ridge.beads": {},
    "ridge.targets": {"extra": ("mw_kg_per_mol", "grade")},
    "auto.beads": {},
    "auto.networks": {"method": "networks"},
}
# Models that were loaded from an earlier format, and then saved again.
MIGRATED = {"pls.migrated": FIXTURE_DIRECTORY / "format-1" / "pls.model"}
FIXTURE_NAMES = list(MODELS | SETTINGS | MIGRATED)


def load_copolymers() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return rows to fit, and rows to predict, of which some are out of domain."""
    frame = load_dataset("pha", "practice").drop(columns=["name_a", "name_b", "reference"])
    queries = frame.iloc[[2, 20, 41, 62, 125, 128]].drop(columns="tg_k").reset_index(drop=True)
    queries.loc[0, "smiles_a"] = "*O[Si](*)(C)C"
    queries.loc[1, "architecture"] = "gradient"
    return frame.iloc[::3], queries.round(4)


def load_spectra() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return scans to fit, and scans to predict."""
    frame = load_dataset("cellulose-acetate", "practice")
    frame = frame[["ds", *np.arange(800.0, 1900, 12)]].round(5)
    return frame.iloc[::5], frame.iloc[11::20].drop(columns="ds")


def load_beads() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return chains to fit, and chains to predict."""
    frame = load_dataset("dispersant", "practice")
    return frame.iloc[:40], frame.iloc[38:44].drop(columns="free_energy")


def add_grades(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with a categorical column that has gaps."""
    return frame.assign(grade=np.resize(["film", "fiber", None, "foam"], len(frame)))


def save_fixture(name: str) -> None:
    model_name, settings = name.partition(".")[0], SETTINGS.get(name, {})
    if model_name in SPECTRAL_MODELS:
        (training, queries), target, query_file = load_spectra(), "ds", "spectra.csv"
    elif name.endswith(".beads"):
        (training, queries), target, query_file = load_beads(), "free_energy", f"{name}.csv"
    elif name.endswith(".targets"):
        training, queries = map(add_grades, load_copolymers())
        target, query_file = ["tg_k", "pdi"], f"{name}.csv"
    else:
        (training, queries), target, query_file = load_copolymers(), "tg_k", "copolymers.csv"
        settings = {"extra": ("mw_kg_per_mol",)} | settings
    query_path = OUTPUT_DIRECTORY / query_file
    if not query_path.exists():
        queries.to_csv(query_path, index=False)
    if name in MIGRATED:
        predictor = load_model(MIGRATED[name])
    else:
        predictor = Predictor(make_model(model_name, **settings), folds=2)
        if isinstance(target, list):
            predictor = MultiTargetPredictor(predictor)
        predictor.fit(training, training[target])
    model_path = OUTPUT_DIRECTORY / f"{name}.model"
    save_model(predictor, model_path)
    expected = predictor.predict_table(pd.read_csv(query_path))
    expected.to_csv(model_path.with_suffix(".expected.csv"), index=False, float_format="%.7g")
    print(f"saved {model_path.name}: {model_path.stat().st_size:,} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replace", nargs="+", default=[], choices=FIXTURE_NAMES, metavar="NAME")
    replaced_names = parser.parse_args().replace
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name in FIXTURE_NAMES:
        if name in replaced_names or not (OUTPUT_DIRECTORY / f"{name}.model").exists():
            save_fixture(name)


if __name__ == "__main__":
    main()
