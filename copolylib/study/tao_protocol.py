"""How Tao et al. split their data, encoded it and trained their networks, from their scripts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from copolylib.evaluation import Split, make_random_splits
from copolylib.models.features import read_polymers
from copolylib.models.validation import validate_choice
from copolylib.polymers import CopolymerTable, count_substructures
from copolylib.study.own_data import KELVIN_AT_ZERO_CELSIUS

SPLIT_SEEDS = {"ffnn": 11, "cnn": 42, "rnn": 11, "fusion": 200}
# Keras's `validation_split`: the last training rows are evaluated, but never fitted.
VALIDATION_SHARE = 0.2
# The paper's number for each data set, or for the one that it stands in for.
DATASET_NUMBERS = {
    "ip-ea": 1, "ip-ea-trimers": 1, "mri": 2, "mri-notebook": 2, "pha": 3, "tg": 4, "tg-vinyl": 4,
}  # fmt: skip


class _Training(NamedTuple):
    loss: str
    learning_rate: float
    # For Datasets 1 to 4.
    batch_sizes: tuple[int, ...]
    epochs: tuple[int, ...]


_TRAINING = {
    "ffnn": _Training("mse", 0.001, (128, 128, 128, 128), (300, 1000, 1000, 100)),
    "cnn": _Training("mae", 0.005, (32, 64, 64, 64), (200, 200, 200, 200)),
    "rnn": _Training("mse", 0.001, (64, 64, 64, 64), (120, 200, 200, 120)),
    "fusion": _Training("mae", 0.001, (32, 32, 32, 32), (200, 300, 500, 300)),
}
# Fusion's pattern, for A and B. Dataset 2 uses the monomer's index.
_PATTERN_VALUES = {1: (1, 1), 2: None, 3: (1, 0), 4: (1, 0)}
_DATASET_1_CNN = {"learning_rate": 0.001, "dropout": 0.0, "pool_size": 1}
_IP_LAYERS = {"filters": (32, 32, 32), "kernels": (10, 8, 4)}
_EA_LAYERS = {"filters": (24, 32, 32), "kernels": (10, 4, 3)}
# Where the authors' protocol notebook differs from their script for Dataset 2.
_NOTEBOOK_SETTINGS: dict[str, dict[str, object]] = {
    "ffnn": {"validation_split": 0.0},
    "fusion": {"validation_split": 0.0, "loss": "mse"},
}
# Dataset 1's script keeps a column if it is zero in fewer than 4,670 of its 4,914 rows.
_DATASET_1_ROWS, _DATASET_1_ZERO_LIMIT = 4914, 4670
# Our choice: with every substructure of hundreds of monomers, the CNN would be too slow to train.
_DATASET_4_COLUMNS = 128
# Dataset 3 has methane as monomer B of a homopolymer.
_PLACEHOLDER_UNIT = "C"


def _get_dataset_number(dataset: str) -> int:
    return DATASET_NUMBERS[validate_choice("dataset", dataset, DATASET_NUMBERS)]


def get_published_settings(
    network: str, dataset: str, target: str | None = None
) -> dict[str, object]:
    """Return the settings with which the authors encoded a data set and trained a network.

    Parameters
    ----------
    network : {"ffnn", "cnn", "rnn", "fusion"}
        The network.
    dataset : {"ip-ea", "ip-ea-trimers", "mri", "mri-notebook", "pha", "tg", "tg-vinyl"}
        The data set whose script to follow. "mri-notebook" follows the authors' protocol
        notebook, which is the source of the published R² values.
    target : str, optional
        The target column. For Dataset 1, "ea_ev" selects the CNN's layers for EA, and any other
        those for IP. For Datasets 3 and 4, None and "tg_k" are in kelvin, and are fitted in °C.

    Returns
    -------
    dict
        Settings for `make_model`. Add `vocabulary`, from `build_vocabulary`.
    """
    number = _get_dataset_number(dataset)
    training = _TRAINING[validate_choice("network", network, _TRAINING)]
    is_kelvin = number >= 3 and target in (None, "tg_k")
    settings: dict[str, object] = {
        "epochs": training.epochs[number - 1],
        "batch_size": training.batch_sizes[number - 1],
        "learning_rate": training.learning_rate,
        "loss": training.loss,
        "anneal": False,
        "validation_split": VALIDATION_SHARE,
        "rescale": False,
        "target_offset": KELVIN_AT_ZERO_CELSIUS if is_kelvin else 0.0,
        "canonical": False,
        "stereo": False,
        "radius": 3,
        "skip_copies": False,
        "whole_percentages": number >= 3,
    }
    if network != "ffnn":
        settings |= {
            "chain_length": 100,
            "chains": 1,
            "coupled_chains": True,
            "truncate_counts": True,
            "pattern_values": _PATTERN_VALUES[number],
        }
    if (network, number) == ("cnn", 1):
        settings |= _DATASET_1_CNN
        settings |= _EA_LAYERS if target == "ea_ev" else _IP_LAYERS
    if dataset == "mri-notebook":
        settings |= _NOTEBOOK_SETTINGS.get(network, {})
    return settings


def _list_row_units(frame: pd.DataFrame, number: int) -> list[list[str]]:
    """Return the units that each row names, even at 0%, in the order of its columns."""
    if "trimer" in frame and "smiles_a" not in frame:
        molecules = read_polymers(frame, canonical=False)
        return [[molecules.units[index]] for index in molecules.members[:, 0]]
    table = CopolymerTable.from_input(frame)
    assert table.has_unit is not None
    units = np.array(table.written.units, object)[table.written.members]
    rows = [row[has_unit].tolist() for row, has_unit in zip(units, table.has_unit, strict=True)]
    if number == 3 and not table.written.has_beads:
        return [row if len(row) > 1 else [*row, _PLACEHOLDER_UNIT] for row in rows]
    return rows


def build_vocabulary(
    frame: pd.DataFrame, dataset: str, radius: int = 3, max_features: int | None = None
) -> np.ndarray:
    """List the authors' fingerprint columns, in their order.

    The scripts collect the substructure ids of all rows, test rows included, in a Python `set`,
    and use its iteration order. A 2-D convolution depends on that order.

    Parameters
    ----------
    frame : pandas.DataFrame
        All rows of the data set.
    dataset : str
        As in `get_published_settings`. Dataset 1 keeps the substructures that are in more than
        4.97% of the rows. Datasets 2 and 3 keep all, and Dataset 4 the 128 most frequent.
    radius : int, default=3
        The radius of the Morgan fingerprint, in bonds.
    max_features : int, optional
        Keep at most this many: those in the most rows. For Dataset 4, it replaces 128.

    Returns
    -------
    ndarray of int64
        The setting `vocabulary` of a network.
    """
    number = _get_dataset_number(dataset)
    ids: set[int] = set()
    row_counts: Counter[int] = Counter()
    for units in _list_row_units(frame, number):
        row_ids = [key for unit in units for key in count_substructures(unit, radius, stereo=False)]
        # Updating from a list adds one id at a time; from a set, it would resize differently.
        ids.update(row_ids)
        row_counts.update(set(row_ids))
    ranked = sorted(ids, key=lambda key: (-row_counts[key], key))
    if number == 1:
        zero_limit = _DATASET_1_ZERO_LIMIT * len(frame) / _DATASET_1_ROWS
        ranked = [key for key in ranked if len(frame) - row_counts[key] < zero_limit]
    if number == 4 and max_features is None:
        max_features = _DATASET_4_COLUMNS
    kept = set(ranked[:max_features])
    return np.array([key for key in ids if key in kept], np.int64)


def make_published_splits(frame: pd.DataFrame, test_share: float) -> dict[str, list[Split]]:
    """Make each network's published split. The FFNN and the RNN share theirs.

    Parameters
    ----------
    frame : pandas.DataFrame
        The rows to split.
    test_share : float
        The share of the rows to test on.

    Returns
    -------
    dict
        A list of one split for each network. Its training rows are in shuffled order, and include
        those that the setting `validation_split` leaves unfitted.
    """
    return {
        network: make_random_splits(frame, 1, test_share, seed)
        for network, seed in SPLIT_SEEDS.items()
    }


def summarize_training(fitted: Mapping[str, Sequence[BaseEstimator]]) -> pd.DataFrame:
    """Tabulate how each network was trained.

    Parameters
    ----------
    fitted : mapping
        The result of `copolylib.evaluation.fit_models`.

    Returns
    -------
    pandas.DataFrame
        One row per network: its fingerprint columns, epochs and optimizer settings.
    """
    setting_names = ["batch_size", "learning_rate", "loss", "anneal", "rescale"]
    rows = [
        {"columns": len(models[0].vocabulary_), "epochs": models[0].epochs_}
        | {name: getattr(models[0], name) for name in setting_names}
        for models in fitted.values()
    ]
    return pd.DataFrame(rows, index=list(fitted))
