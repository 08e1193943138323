"""The coverage of `Predictor`'s 90% intervals, by what is new about a row.

    python benchmarks/intervals.py [--models auto ridge] [--data mri pha ip-ea:1000] [--seed 1]

Outer folds hold out whole polymers, whole combinations of monomers, or every row with a monomer.
Each is predicted by a `Predictor` that was fitted and calibrated on the other rows alone, without
groups. A row counts only if that is what is new about it. `NAME:N` takes N random rows.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from copolylib import Predictor, load_dataset, make_model
from copolylib.models.monomer_similarity import build_composition_matrix, encode_monomer_sets
from copolylib.polymers import CopolymerTable

TARGETS = {"mri": "snr", "pha": "tg_k", "tg": "tg_k", "tg-vinyl": "tg_k", "ip-ea": "ea_ev"}
DEFAULT_DATA = ["mri", "pha", "tg-vinyl", "tg", "ip-ea:300", "ip-ea:1000", "ip-ea:3000"]
KINDS = ["composition", "pair", "monomer"]
FOLD_COUNT = 5
# A monomer in this fraction of the rows is held out alone, and the others in FOLD_COUNT sets.
FREQUENT_FRACTION = 0.04
MIN_TRAINING_ROWS = 20


def iter_held_out_masks(
    table: CopolymerTable, composition: sparse.csr_array, kind: str, seed: int
) -> Iterator[np.ndarray]:
    if kind == "monomer":
        is_frequent = np.bincount(composition.indices) >= FREQUENT_FRACTION * len(table)
        rare = np.random.default_rng(seed).permutation(np.flatnonzero(~is_frequent))
        for columns in [*np.flatnonzero(is_frequent)[:, None], *np.array_split(rare, FOLD_COUNT)]:
            yield composition[:, columns].sum(axis=1) > 0
    else:
        groups = encode_monomer_sets(composition) if kind == "pair" else table.get_polymer_ids()
        folds = GroupKFold(FOLD_COUNT, shuffle=True, random_state=seed)
        for _, test in folds.split(groups, groups=groups):
            yield np.isin(np.arange(len(table)), test)


def classify_rows(composition: sparse.csr_array, is_held_out: np.ndarray) -> np.ndarray:
    """Return what would be new about each row, if it were held out with `is_held_out`."""
    has_new_monomer = composition @ (composition[~is_held_out].sum(axis=0) == 0) > 0
    monomer_sets = encode_monomer_sets(composition)
    is_new_pair = ~np.isin(monomer_sets, monomer_sets[~is_held_out])
    return np.select([has_new_monomer, is_new_pair], ["monomer", "pair"], "composition")


def predict_held_out_rows(
    model_name: str, frame: pd.DataFrame, target: str, kind: str, seed: int
) -> pd.DataFrame:
    table, y = CopolymerTable.from_input(frame), frame[target].to_numpy()
    composition = build_composition_matrix(table.get_polymers(), {})
    parts = []
    for is_held_out in iter_held_out_masks(table, composition, kind, seed):
        is_test = is_held_out & (classify_rows(composition, is_held_out) == kind)
        if is_test.any() and (~is_held_out).sum() >= MIN_TRAINING_ROWS:
            predictor = Predictor(make_model(model_name, seed), "y", seed=seed)
            predictor.fit(table.select_rows(~is_held_out), y[~is_held_out])
            parts.append(predictor.predict_table(table.select_rows(is_test)).assign(y=y[is_test]))
    return pd.concat(parts) if parts else pd.DataFrame()


def format_cells(rows: pd.DataFrame) -> list[str]:
    is_covered, in_domain = rows["y"].between(rows["y_low"], rows["y_high"]), rows["in_domain"]
    return [
        f"{len(rows):,}",
        f"{is_covered.mean():.0%}",
        f"{(rows['y_high'] - rows['y_low']).median() / 2:.3g}",
        f"{in_domain.mean():.0%}",
        f"{is_covered[in_domain].mean():.0%}" if in_domain.any() else "–",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="+", default=["auto", "ridge"])
    parser.add_argument("--data", nargs="+", default=DEFAULT_DATA, metavar="NAME[:N]")
    parser.add_argument("--kinds", nargs="+", default=KINDS, choices=KINDS)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    threadpool_limits(1)
    print("| Data | Model | New | Rows | Coverage | Half-width | In domain | Coverage in domain |")
    print("|---" * 8 + "|")
    for data in arguments.data:
        name, _, row_count = data.partition(":")
        frame = load_dataset(name)
        if row_count:
            frame = frame.sample(int(row_count), random_state=arguments.seed)
        for model_name in arguments.models:
            for kind in arguments.kinds:
                rows = predict_held_out_rows(model_name, frame, TARGETS[name], kind, arguments.seed)
                if len(rows):
                    cells = [f"`{data}`", f"`{model_name}`", kind, *format_cells(rows)]
                    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
