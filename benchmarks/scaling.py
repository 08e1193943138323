"""Time the command line, readers, models and SHAP at a typical size and at ten times that.

    python benchmarks/scaling.py [start] [commands] [readers] [models] [shap]

Each section runs alone by name. The tables are synthetic, and nothing is tuned to them.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from copolylib import make_model, read_copolymers
from copolylib.config import disable_cache

COMMAND = Path(sys.executable).with_name("copolylib")
MODEL_NAMES = ["ridge", "auto", "ffnn", "cnn", "rnn", "fusion", "pha-dnn"]
# The other networks start as `ffnn` does, and the section `models` times their work.
COMMAND_MODEL_NAMES = ["ridge", "auto", "ffnn"]
WARM_UP_ROW_COUNT = 64


class ProblemSize(NamedTuple):
    row_count: int = 300
    unit_count: int = 20
    chain_length: int = 100


class ProcessUsage(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


SIZES = {
    "typical": ProblemSize(),
    "10x rows": ProblemSize(row_count=3000),
    "10x units": ProblemSize(unit_count=200),
    "10x chain": ProblemSize(chain_length=1000),
}


def make_synthetic_table(row_count: int, unit_count: int) -> pd.DataFrame:
    """Return vinyl copolymers whose Tg is the mole-weighted mean of random homopolymer values."""
    rng = np.random.default_rng([row_count, unit_count])
    backbones = ["*CC(*)C(=O)O", "*CC(*)(C)C(=O)O", "*CC(*)C(=O)N", "*CC(*)O"]
    linkers = ["C", "CC", "CCO", "CC(C)", "Cc1ccc(cc1)"]
    end_groups = ["C", "CF", "CCl", "CC#N", "CO"]
    all_smiles = ["".join(parts) for parts in product(backbones, linkers, linkers, end_groups)]
    smiles = rng.permutation(all_smiles)[:unit_count]
    index_a = rng.integers(unit_count, size=row_count)
    index_b = (index_a + rng.integers(1, unit_count, size=row_count)) % unit_count
    fraction_a = rng.uniform(0.05, 0.95, row_count).round(3)
    homopolymer_tg = rng.uniform(250, 400, unit_count)
    tg = fraction_a * homopolymer_tg[index_a] + (1 - fraction_a) * homopolymer_tg[index_b]
    return pd.DataFrame(
        {
            "smiles_a": smiles[index_a],
            "smiles_b": smiles[index_b],
            "fraction_a": fraction_a,
            "architecture": rng.choice(["random", "block", "gradient"], row_count),
            "mw_kg_per_mol": rng.uniform(10, 500, row_count).round(),
            "pdi": rng.uniform(1, 3, row_count).round(2),
            "tg_k": tg.round(1),
        }
    )


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def measure_process(*arguments: object) -> ProcessUsage:
    """Return the elapsed time and the peak memory of a new Python process."""
    start_time = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    # ru_maxrss is in bytes on macOS, and in kibibytes on Linux.
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return ProcessUsage(time.perf_counter() - start_time, megabytes)


def print_row(cells: Sequence[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(headers: Sequence[str]) -> None:
    print()
    print_row(headers)
    print("|---" * len(headers) + "|")


def benchmark_start(_: Path) -> None:
    arguments_by_label = {
        "`import copolylib`": ["-c", "import copolylib"],
        "`copolylib --help`": [COMMAND, "--help"],
        "Importing pandas, scikit-learn and RDKit": ["-c", "import pandas, sklearn, rdkit.Chem"],
    }
    print_header(list(arguments_by_label))
    usages = [measure_process(*arguments) for arguments in arguments_by_label.values()]
    print_row([f"{usage.seconds:.2f} s" for usage in usages])


def benchmark_commands(directory: Path) -> None:
    table = make_synthetic_table(100_000, 200)
    paths = {count: directory / f"{count}.csv" for count in (5, 300, 3000, 100_000)}
    for row_count, path in paths.items():
        table.head(row_count).to_csv(path, index=False)
    model_path = directory / "saved.model"
    print_header(
        ["Command line", "`fit`, 300 rows", "`predict`, 5 rows", "3,000 rows", "100,000 rows"]
    )
    for name in COMMAND_MODEL_NAMES:
        options = ["--target", "tg_k", "--model", name, "--out", model_path]
        usages = [measure_process(COMMAND, "fit", paths[300], *options)]
        for row_count in (5, 3000, 100_000):
            usages.append(measure_process(COMMAND, "predict", model_path, paths[row_count]))
        print_row([f"`{name}`", *usages])


def benchmark_readers(directory: Path) -> None:
    print_header(["`read_copolymers`", "3,000 rows", "30,000 rows"])
    for extension, write in {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel}.items():
        cells = [extension]
        for row_count in (3000, 30_000):
            path = directory / f"{row_count}.{extension}"
            write(make_synthetic_table(row_count, 200), path, index=False)
            cells.append(f"{measure_seconds(read_copolymers, path):.2f} s")
        print_row(cells)


def measure_model(name: str, size: ProblemSize) -> str:
    """Return the seconds to fit and to predict, or nothing if the model ignores this size."""
    model = make_model(name)
    table = make_synthetic_table(size.row_count, size.unit_count)
    if "chain_length" in model.get_params():
        model.set_params(chain_length=size.chain_length)
    elif size.chain_length != ProblemSize().chain_length:
        return ""
    if "epochs" in model.get_params():
        # A small fit first, so that importing and compiling don't hide the growth.
        warm_up_rows = table.head(WARM_UP_ROW_COUNT)
        model.set_params(epochs=1).fit(warm_up_rows, warm_up_rows["tg_k"]).predict(warm_up_rows)
    fit_seconds = measure_seconds(model.fit, table, table["tg_k"])
    return f"{fit_seconds:.2f} / {measure_seconds(model.predict, table):.2f}"


def benchmark_models(_: Path) -> None:
    print_header(["Fit (one epoch) / predict, in seconds", *SIZES])
    for name in MODEL_NAMES:
        print_row([f"`{name}`", *(measure_model(name, size) for size in SIZES.values())])


def benchmark_shap(_: Path) -> None:
    from shap import ExactExplainer

    table = make_synthetic_table(300, 20)
    model = make_model("pha-dnn", epochs=2).fit(table, table["tg_k"])
    features = model.featurizer_.transform(table)
    bits_a, bits_b, scalars = np.split(features, [model.bits, 2 * model.bits], axis=1)
    # Each monomer's bits are one SHAP feature, whose value is the index of a row that has them.
    row_indices = np.arange(len(table))
    grouped_features = np.column_stack([row_indices, row_indices, scalars])

    def predict_grouped(rows: np.ndarray) -> np.ndarray:
        index_a, index_b = rows[:, 0].astype(int), rows[:, 1].astype(int)
        return model.predict_features(np.hstack([bits_a[index_a], bits_b[index_b], rows[:, 2:]]))

    explainer = partial(ExactExplainer(predict_grouped, grouped_features[:16]), silent=True)
    explainer(grouped_features[:1])  # compiles SHAP's Numba functions
    print_header(["Exact SHAP", "30 rows", "300 rows"])
    seconds = [measure_seconds(explainer, grouped_features[:count]) for count in (30, 300)]
    print_row(["`pha-dnn`", *(f"{value:.1f} s" for value in seconds)])


# A child's peak memory includes its parent's, so `commands` precedes the sections with TensorFlow.
SECTIONS = {
    "start": benchmark_start,
    "commands": benchmark_commands,
    "readers": benchmark_readers,
    "models": benchmark_models,
    "shap": benchmark_shap,
}


def main() -> None:
    names = sys.argv[1:] or list(SECTIONS)
    if unknown := [name for name in names if name not in SECTIONS]:
        sys.exit(f"No section {', '.join(unknown)}. The sections are: {', '.join(SECTIONS)}.")
    disable_cache()
    with tempfile.TemporaryDirectory() as directory:
        for name, run_section in SECTIONS.items():
            if name in names:
                run_section(Path(directory))


if __name__ == "__main__":
    main()
