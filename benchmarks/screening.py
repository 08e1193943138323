"""How many experiments `suggest_experiments` saves over random choice, by replaying measured pools.

    python benchmarks/screening.py [--pools mri gox hrp] [--seeds 10] [--model auto]

A hit is a polymer in the top 5% of its pool. A campaign measures 10 random polymers, and then
batches of 5 until it has 5 hits. Before each batch a `Predictor` is fitted to the polymers measured
so far, and to nothing else. The goal's window runs from the threshold of a hit to the pool's
maximum. Random choice starts from the same 10 polymers, and is averaged over 2,000 orders.
"""

import argparse
import math

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from copolylib import Predictor, load_dataset, make_model
from copolylib.evaluation import estimate_mean
from copolylib.polymers import CopolymerTable
from copolylib.screening import suggest_experiments

POOLS = ["mri", "gox", "hrp"]
HIT_SHARE = 0.05
HIT_COUNT = 5
INITIAL_COUNT = 10
BATCH_SIZE = 5
RANDOM_ORDER_COUNT = 2000


def load_pool(name: str) -> tuple[pd.DataFrame, list[str]]:
    """Return one row per experiment, with its result in `y`, and the extra columns."""
    if name == "mri":
        frame = load_dataset("mri")
        by_polymer = frame.groupby(CopolymerTable.from_input(frame).get_polymer_ids())
        pool = by_polymer.head(1).assign(y=by_polymer["snr"].transform("mean"))
        return pool.reset_index(drop=True), []
    # The later generations were chosen by the authors' own model, so they are no neutral pool.
    frame = load_dataset("enzyme-hybrids", show_notice=False)
    pool = frame[(frame["enzyme"] == name) & (frame["generation"] == 0)]
    return pool.assign(y=pool["retained_activity"]).reset_index(drop=True), ["dp"]


def count_experiments(is_hit: np.ndarray) -> int:
    """Return the number of experiments, in whole batches, that reach `HIT_COUNT` in this order."""
    needed = np.flatnonzero(is_hit)[HIT_COUNT - 1] + 1
    return INITIAL_COUNT + BATCH_SIZE * max(0, math.ceil((needed - INITIAL_COUNT) / BATCH_SIZE))


def replay_campaign(
    pool: pd.DataFrame, extra: list[str], model_name: str, seed: int
) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    threshold, maximum = pool["y"].quantile([1 - HIT_SHARE, 1])
    goal, tolerance = (maximum + threshold) / 2, (maximum - threshold) / 2
    is_hit = (pool["y"] >= threshold).to_numpy()
    initial, others = np.split(rng.permutation(len(pool)), [INITIAL_COUNT])
    measured, chances = initial.tolist(), []
    while is_hit[measured].sum() < HIT_COUNT:
        predictor = Predictor(make_model(model_name, seed, extra=extra), seed=seed)
        predictor.fit(pool.loc[measured], pool.loc[measured, "y"])
        candidates = pool.drop(index=measured, columns="y")
        batch = suggest_experiments(predictor, candidates, goal, BATCH_SIZE, tolerance)
        measured += batch.index.tolist()
        chances += batch["chance"].tolist()
    random_counts = [
        count_experiments(is_hit[np.r_[initial, rng.permutation(others)]])
        for _ in range(RANDOM_ORDER_COUNT)
    ]
    return {
        "suggested": len(measured),
        "random": np.mean(random_counts),
        "expected_hits": sum(chances),
        "hits": is_hit[measured[INITIAL_COUNT:]].sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pools", nargs="+", default=POOLS, choices=POOLS)
    parser.add_argument("--seeds", type=int, default=10, help="the number of campaigns a pool")
    parser.add_argument("--model", default="auto")
    arguments = parser.parse_args()
    threadpool_limits(1)
    print("| Pool | Size | Random | Suggested (range) | Saved (95% CI) | Hits: expected, found |")
    print("|---" * 6 + "|")
    for name in arguments.pools:
        pool, extra = load_pool(name)
        runs = pd.DataFrame(
            replay_campaign(pool, extra, arguments.model, seed)
            for seed in range(1, arguments.seeds + 1)
        )
        counts, saved = runs["suggested"], estimate_mean(runs["random"] - runs["suggested"])
        cells = [
            f"`{name}`",
            f"{len(pool)}",
            f"{runs['random'].mean():.0f}",
            f"{counts.mean():.0f} ({counts.min()} to {counts.max()})",
            f"{saved.value:.0f} ({saved.low:.0f} to {saved.high:.0f})",
            f"{runs['expected_hits'].sum():.0f}, {runs['hits'].sum()}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
