"""The accuracy of `auto` beside ridge, extra trees and published results, as in docs/auto.md.

    python benchmarks/accuracy.py [TEST ...] [--models MODEL ...]

With no TEST it runs them all. The score and CPU time of each repeat are logged to standard error.
"""

import argparse
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from threadpoolctl import threadpool_limits

from copolylib import load_dataset, make_model
from copolylib.evaluation import Split, compute_scores, make_fold_splits
from copolylib.models.baselines import RIDGE_PENALTIES
from copolylib.models.features import WeightedFingerprint
from copolylib.study.chain_classes import classify_chains, describe_chains, make_gradient_splits

logger = logging.getLogger(__name__)

# The model's settings were chosen on other seeds.
SEEDS = range(1, 6)
FOLD_COUNT = 5
MOLAR_MASS_COLUMNS = ("mw_kg_per_mol", "pdi")
MODEL_NAMES = ("ridge", "extra-trees", "auto")
GRADIENT_TRAINING_ROWS = 3000
# The baselines read the bead at this many evenly spaced positions of a chain.
POSITION_COUNT = 20
# The test R² of Shi et al.'s SVR, by surface.
ADHESION_REFERENCES = {2: 0.965, 3: 0.909, 4: 0.869}

# Each repeat is scored separately, over all the test rows of its splits.
type Repeats = list[list[Split]]


def make_group_repeats(frame: pd.DataFrame, column: str) -> Repeats:
    """Return one repeat for each value of `column`, which holds out the rows with that value."""
    return [[split] for split in LeaveOneGroupOut().split(frame, groups=frame[column])]


def make_shuffled_repeats(frame: pd.DataFrame, group_column: str | None = None) -> Repeats:
    """Return one cross-validation for each seed."""
    return [make_fold_splits(frame, FOLD_COUNT, seed, frame.get(group_column)) for seed in SEEDS]


def make_pair_repeats(frame: pd.DataFrame) -> Repeats:
    """Hold out monomer pairs. Homopolymers always train, because the Fox equation needs them."""
    all_rows = np.arange(len(frame))
    copolymer_rows = np.flatnonzero(frame["smiles_b"].notna())
    names = frame[["name_a", "name_b"]].to_numpy()[copolymer_rows]
    pairs = ["/".join(sorted(pair)) for pair in names]
    repeats = []
    for seed in SEEDS:
        splits = make_fold_splits(copolymer_rows, FOLD_COUNT, seed, pairs)
        test_sets = [copolymer_rows[test] for _, test in splits]
        repeats.append([(np.delete(all_rows, test), test) for test in test_sets])
    return repeats


def make_fold_repeats(frame: pd.DataFrame) -> Repeats:
    """Return one repeat for each fold of one shuffle. A chain and its reversal are one row."""
    return [[split] for split in make_fold_splits(frame, FOLD_COUNT, SEEDS[0])]


def make_prospective_repeats(frame: pd.DataFrame) -> Repeats:
    """Train on the seed library, and test on the polymers that were designed from it."""
    is_seed = frame["generation"].eq(0).to_numpy()
    return [[(np.flatnonzero(is_seed), np.flatnonzero(~is_seed))]]


def make_gradient_repeats(frame: pd.DataFrame) -> Repeats:
    """Train on all block chains and a sample of the random ones, and test on the gradients."""
    classes = classify_chains(describe_chains(frame["sequence"]))
    block_count = int(classes.eq("block").sum())
    splits = make_gradient_splits(classes, GRADIENT_TRAINING_ROWS, block_count, SEEDS)
    return [[split] for split in splits]


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """One row of the table. It has one score for each of `queries` and each of `targets`."""

    title: str
    dataset: str
    targets: tuple[str, ...]
    make_repeats: Callable[[pd.DataFrame], Repeats] = make_shuffled_repeats
    reference: str = "–"
    metric: str = "rmse"
    digits: int = 2
    extra: tuple[str, ...] = ()
    # Each selects the rows of a separate fit, by `DataFrame.query`. None selects all rows.
    queries: tuple[str | None, ...] = (None,)
    tree_count: int = 100


BENCHMARKS = {
    "ip-ea": Benchmark(
        title="the ten published folds, RMSE of EA / IP in eV",
        dataset="ip-ea",
        targets=("ea_ev", "ip_ev"),
        make_repeats=partial(make_group_repeats, column="fold"),
        reference="wD-MPNN 0.035 / 0.027",
        digits=4,
        tree_count=10,
    ),
    "ip-ea-monomers": Benchmark(
        title="each A monomer held out, the same",
        dataset="ip-ea",
        targets=("ea_ev", "ip_ev"),
        make_repeats=partial(make_group_repeats, column="smiles_a"),
        reference="wD-MPNN 0.099 / 0.094",
        digits=3,
        tree_count=10,
    ),
    "mri": Benchmark(
        title="five folds, R²",
        dataset="mri",
        targets=("snr",),
        reference="0.81 (one split)",
        metric="r2",
        digits=3,
    ),
    "pha": Benchmark(
        title="five folds, structure alone, RMSE in K", dataset="pha", targets=("tg_k",)
    ),
    "pha-mw": Benchmark(
        title="the same with Mw and dispersity",
        dataset="pha",
        targets=("tg_k",),
        reference="4.75 (one shuffle)",
        extra=MOLAR_MASS_COLUMNS,
    ),
    "pha-sources": Benchmark(
        title="five folds of source papers, structure alone",
        dataset="pha",
        targets=("tg_k",),
        make_repeats=partial(make_shuffled_repeats, group_column="reference"),
    ),
    "pha-sources-mw": Benchmark(
        title="the same with Mw and dispersity",
        dataset="pha",
        targets=("tg_k",),
        make_repeats=partial(make_shuffled_repeats, group_column="reference"),
        extra=MOLAR_MASS_COLUMNS,
    ),
    "tg": Benchmark(
        title="copolymers, five folds of monomer pairs, RMSE in K",
        dataset="tg",
        targets=("tg_k",),
        make_repeats=make_pair_repeats,
        reference="Fox 9.9",
    ),
    "enzymes": Benchmark(
        title="five folds, RMSE of GOx / HRP in % activity",
        dataset="enzyme-hybrids",
        targets=("retained_activity",),
        extra=("dp",),
        queries=("enzyme == 'gox'", "enzyme == 'hrp'"),
    ),
    "enzymes-prospective": Benchmark(
        title="designed polymers from the seed library, the same",
        dataset="enzyme-hybrids",
        targets=("retained_activity",),
        make_repeats=make_prospective_repeats,
        digits=1,
        extra=("dp",),
        queries=("enzyme == 'gox'", "enzyme == 'hrp'"),
    ),
    **{
        f"adhesion-{surface}": Benchmark(
            title=f"surface {surface}, five folds, R²",
            dataset="adhesion",
            targets=("free_energy",),
            make_repeats=make_fold_repeats,
            reference=f"SVR {reference}",
            metric="r2",
            digits=4,
            queries=(f"surface == {surface}",),
            tree_count=30,
        )
        for surface, reference in ADHESION_REFERENCES.items()
    },
    "adhesion-gradients": Benchmark(
        title="surface 2, gradients from 3,000 random and block chains, R²",
        dataset="adhesion",
        targets=("free_energy",),
        make_repeats=make_gradient_repeats,
        metric="r2",
        digits=3,
        queries=("surface == 2",),
        tree_count=30,
    ),
    "dispersant": Benchmark(
        title="five folds, R²",
        dataset="dispersant",
        targets=("free_energy",),
        make_repeats=make_fold_repeats,
        metric="r2",
        digits=3,
        tree_count=30,
    ),
}


def sample_positions(sequences: pd.Series) -> list[list[str]]:
    """Return the letters at `POSITION_COUNT` evenly spaced positions of each sequence."""
    return [
        [sequence[index * len(sequence) // POSITION_COUNT] for index in range(POSITION_COUNT)]
        for sequence in sequences
    ]


def join_directions(sequences: pd.Series) -> pd.Series:
    """Append its reversal to each sequence, so that n-gram counts ignore the direction."""
    return sequences + " " + sequences.str[::-1]


def make_sequence_featurizer() -> BaseEstimator:
    """Return a transformer to counts of 1- to 4-grams, and the one-hot bead at each position."""
    union = make_union(
        make_pipeline(
            FunctionTransformer(join_directions),
            CountVectorizer(analyzer="char", ngram_range=(1, 4)),
        ),
        make_pipeline(
            FunctionTransformer(sample_positions), OneHotEncoder(handle_unknown="ignore")
        ),
    )
    return make_column_transformer((union, "sequence"), sparse_threshold=0)


def make_polymer_featurizer(frame: pd.DataFrame, extra: tuple[str, ...]) -> BaseEstimator:
    """Return a transformer to mole fractions or fingerprints, the architecture and `extra`."""
    architecture = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["architecture"])
    )
    if frame.filter(regex="^smiles_").nunique().max() > 1:
        return make_union(WeightedFingerprint(extra=extra), architecture)
    # Each slot holds one unit throughout, and trees do better on its fraction.
    columns = [*frame.filter(regex="^fraction_"), *extra]
    return make_union(make_column_transformer(("passthrough", columns)), architecture)


def make_estimator(model_name: str, benchmark: Benchmark, frame: pd.DataFrame) -> BaseEstimator:
    """Return the unfitted model. For a table of beads, ridge reads the same features as trees."""
    has_beads = "smiles_a" not in frame
    if model_name == "auto" or (model_name == "ridge" and not has_beads):
        return make_model(model_name, extra=benchmark.extra)
    if model_name == "ridge":
        return make_pipeline(make_sequence_featurizer(), RidgeCV(RIDGE_PENALTIES))
    return make_pipeline(
        make_sequence_featurizer()
        if has_beads
        else make_polymer_featurizer(frame, benchmark.extra),
        ExtraTreesRegressor(benchmark.tree_count, random_state=1),
    )


def score_repeats(
    model_name: str, benchmark: Benchmark, frame: pd.DataFrame, target: str
) -> np.ndarray:
    """Return the model's score in each repeat."""
    y = frame[target].to_numpy()
    model = make_estimator(model_name, benchmark, frame)
    scores = []
    for number, splits in enumerate(benchmark.make_repeats(frame), start=1):
        measured, predicted, start_time = [], [], time.process_time()
        for train, test in splits:
            measured.extend(y[test])
            predicted.extend(model.fit(frame.iloc[train], y[train]).predict(frame.iloc[test]))
        scores.append(compute_scores(measured, predicted)[benchmark.metric])
        label = f"{model_name}, {benchmark.dataset} {target}, repeat {number}"
        logger.info("%s: %.5f in %.1f s", label, scores[-1], time.process_time() - start_time)
    return np.array(scores)


def format_scores(scores: np.ndarray, digits: int) -> str:
    """Return the mean and, for several scores, their standard deviation."""
    spread = f" ± {scores.std(ddof=1):.{digits}f}" if len(scores) > 1 else ""
    return f"{scores.mean():.{digits}f}{spread}"


def run_benchmark(benchmark: Benchmark, model_names: list[str]) -> str:
    """Return the benchmark's row of the Markdown table."""
    dataset = load_dataset(benchmark.dataset)
    frames = [
        dataset.query(query).reset_index(drop=True) if query else dataset
        for query in benchmark.queries
    ]
    cells = [f"`{benchmark.dataset}`, {benchmark.title}", benchmark.reference]
    for model_name in model_names:
        results = [
            format_scores(score_repeats(model_name, benchmark, frame, target), benchmark.digits)
            for frame in frames
            for target in benchmark.targets
        ]
        cells.append(" / ".join(results))
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tests", nargs="*", choices=BENCHMARKS, metavar="TEST", help="%(choices)s")
    parser.add_argument("--models", nargs="+", choices=MODEL_NAMES, default=list(MODEL_NAMES))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    threadpool_limits(1)
    headers = ["Test", "Reference", *arguments.models]
    print(f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for name in arguments.tests or BENCHMARKS:
        print(run_benchmark(BENCHMARKS[name], arguments.models), flush=True)


if __name__ == "__main__":
    main()
