"""Time the networks beside a reference that does the same work, each in a fresh process.

    python benchmarks/training.py [STEP ...]

The reference is plain Keras or, for `repeats`, the release 0.1.0, which is exported from git.
Building the inputs, tracing, compiling and predicting count; importing TensorFlow doesn't. No fit
is cached. To keep the whole run near 12 minutes, the steps train for fewer epochs than the papers,
so compiling weighs more than it does in a notebook. `repeats` has a fifth of the published epochs;
`repeats-full` has all of them, and runs only when it is named.
"""

import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold, train_test_split

if TYPE_CHECKING:
    from keras import KerasTensor

SEED = 1
RELEASE_COMMIT = "6029864"
REPEAT_COUNT = 10
# Tao's scripts for Dataset 2, spelled out because both versions of the package must get the same.
UNSCALED = {"anneal": False, "rescale": False, "skip_copies": False}
PUBLISHED_TRAINING = {
    "cnn": {"batch_size": 64, "epochs": 200, "loss": "mae", "learning_rate": 0.005, "chains": 1},
    "fusion": {"batch_size": 32, "epochs": 300, "loss": "mae", "learning_rate": 0.001},
    "rnn": {"batch_size": 64, "epochs": 200, "loss": "mse", "learning_rate": 0.001},
    "ffnn": {"batch_size": 128, "epochs": 1000, "loss": "mse", "learning_rate": 0.001},
}
TARGET_BY_DATASET = {"mri": "snr", "pha": "tg_k", "trimers": "ea_ev"}

# The work to time. It returns the test RMSE.
type Work = Callable[[], float]


def build_gru(inputs: Mapping[str, KerasTensor]) -> KerasTensor:
    from keras import layers

    return layers.Dense(1)(layers.GRU(32)(inputs["image"]))


def build_conv1d(inputs: Mapping[str, KerasTensor]) -> KerasTensor:
    from keras import layers

    hidden = inputs["image"]
    for dilation in (1, 2, 4):
        convolution = layers.Conv1D(32, 3, padding="causal", dilation_rate=dilation)
        hidden = layers.Activation("relu")(layers.BatchNormalization()(convolution(hidden)))
    return layers.Dense(1)(layers.GlobalAveragePooling1D()(hidden))


def build_attention(inputs: Mapping[str, KerasTensor]) -> KerasTensor:
    from keras import layers

    hidden = layers.Dense(32)(inputs["image"])
    attended = layers.MultiHeadAttention(num_heads=2, key_dim=16)(hidden, hidden)
    hidden = layers.LayerNormalization()(hidden + attended)
    hidden = layers.GlobalAveragePooling1D()(layers.Dense(32, activation="relu")(hidden))
    return layers.Dense(1)(hidden)


def load_table(name: str) -> pd.DataFrame:
    from copolylib import load_dataset

    if name != "trimers":
        return load_dataset(name)
    from copolylib.datasets import build_trimers

    alternating = load_dataset("ip-ea").query("architecture == 'alternating'")
    return build_trimers(alternating.sample(1000, random_state=SEED))


def make_network(name: str, seed: int, **settings: object) -> BaseEstimator:
    """Make a network with independent chains, which are what both references draw."""
    from copolylib import make_model

    model = make_model(name, seed, canonical=False, **settings)
    if "coupled_chains" in model.get_params():
        model.set_params(coupled_chains=False)
    return model


def compute_pooled_rmse(errors: list[np.ndarray]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def run_fits(tasks: list[tuple], frame: pd.DataFrame, y: np.ndarray) -> float:
    """Fit and test each (model, training rows, test rows), one on each core."""

    def compute_errors(task: tuple) -> np.ndarray:
        model, train, test = task
        return model.fit(frame.iloc[train], y[train]).predict(frame.iloc[test]) - y[test]

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return compute_pooled_rmse(list(pool.map(compute_errors, tasks)))


@dataclass(frozen=True)
class Training:
    """One network, against plain Keras."""

    title: str
    model: str
    batch_size: int
    epochs: int
    dataset: str = "mri"
    fold_count: int = 0
    build: Callable | None = None

    def prepare_work(self, is_reference: bool) -> Work:
        import plain

        frame = load_table(self.dataset)
        y = frame[TARGET_BY_DATASET[self.dataset]].to_numpy()
        splits = [train_test_split(np.arange(len(y)), test_size=0.2, random_state=SEED)]
        if self.fold_count:
            splits = list(KFold(self.fold_count, shuffle=True, random_state=SEED).split(y))
        settings = {"batch_size": self.batch_size, "epochs": self.epochs, "build": self.build}
        if self.model in PUBLISHED_TRAINING:
            settings = PUBLISHED_TRAINING[self.model] | UNSCALED | settings
        model = make_network(self.model, SEED, **settings)
        if not is_reference:
            return partial(run_fits, [(clone(model), *split) for split in splits], frame, y)

        def run_plain_fits() -> float:
            plain.keras.utils.set_random_seed(SEED)
            input_name = "vector" if self.model in ("ffnn", "pha-dnn") else "image"
            arrays = None if self.model == "pha-dnn" else plain.build_dense_inputs(frame)
            errors = []
            for train, test in splits:
                inputs = arrays or plain.build_pha_inputs(frame, train)
                predicted = plain.fit_and_predict(
                    model.build_network, input_name, inputs, y, (train, test), model.get_params()
                )
                errors.append(predicted - y[test])
            return compute_pooled_rmse(errors)

        return run_plain_fits

    def format_schedule(self) -> str:
        return f"{self.batch_size} × {self.epochs}"


@dataclass(frozen=True)
class Repeats:
    """Tao's four networks with the published training, against the release."""

    title: str
    epoch_divisor: int

    def prepare_work(self, is_reference: bool) -> Work:
        frame = load_table("mri")
        tasks = []
        for name, published in PUBLISHED_TRAINING.items():
            settings = published | UNSCALED | {"epochs": published["epochs"] // self.epoch_divisor}
            for seed in range(REPEAT_COUNT):
                rows = np.arange(len(frame))
                train, test = train_test_split(rows, test_size=0.2, random_state=seed)
                # The scripts never fit the last fifth of the training rows.
                fitted_rows = train[: len(train) * 4 // 5]
                tasks.append((make_network(name, seed, **settings), fitted_rows, test))
        return partial(run_fits, tasks, frame, frame["snr"].to_numpy())

    def format_schedule(self) -> str:
        return (
            "published" if self.epoch_divisor == 1 else f"published, epochs ÷ {self.epoch_divisor}"
        )


STEPS = {
    "ffnn": Training("FFNN, five folds", "ffnn", 128, 100, fold_count=5),
    "rnn-4": Training("RNN", "rnn", 4, 60),
    "cnn-4": Training("CNN", "cnn", 4, 40),
    "gru": Training("A user's GRU", "keras", 32, 100, build=build_gru),
    "conv1d": Training("A user's Conv1D network", "keras", 32, 100, build=build_conv1d),
    "attention": Training("A user's attention network", "keras", 32, 100, build=build_attention),
    "trimer": Training("CNN on 1,000 trimers", "cnn", 4, 10, "trimers"),
    "pha-dnn": Training("pha-dnn, five folds", "pha-dnn", 128, 60, "pha", fold_count=5),
    "repeats": Repeats("Ten repeats of Tao's four, against 0.1.0", epoch_divisor=5),
}
OPTIONAL_STEPS = {"repeats-full": Repeats("Ten repeats of Tao's four, against 0.1.0", 1)}


def get_peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def measure_step(name: str, side: str) -> None:
    """Print the seconds, the CPU seconds, the added peak memory and the test RMSE of one side."""
    from copolylib import make_model

    # This imports TensorFlow, in either version of the package.
    make_model("ffnn")
    work = (STEPS | OPTIONAL_STEPS)[name].prepare_work(is_reference=side == "reference")
    start = np.array([time.perf_counter(), time.process_time(), get_peak_megabytes()])
    error = work()
    end = np.array([time.perf_counter(), time.process_time(), get_peak_megabytes()])
    print(json.dumps([*(end - start), error]))


def export_release(directory: str) -> None:
    archive = Path(directory) / "release.tar"
    command = ["git", "archive", "--output", archive, RELEASE_COMMIT, "copolylib", "data"]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    with tarfile.open(archive) as file:
        file.extractall(directory, filter="data")


def measure_in_subprocess(name: str, side: str) -> list[float]:
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory() as directory:
        if side == "reference" and isinstance((STEPS | OPTIONAL_STEPS)[name], Repeats):
            export_release(directory)
            environment["PYTHONPATH"] = directory
        elif side == "reference":
            # Plain Keras gets TensorFlow's own choice of threads. oneDNN is on for both sides.
            environment["TF_NUM_INTRAOP_THREADS"] = "0"
            environment.pop("OMP_NUM_THREADS", None)
        command = [sys.executable, __file__, "--measure", name, side]
        process = subprocess.run(command, capture_output=True, text=True, env=environment)
    if process.returncode:
        sys.exit(process.stderr)
    return json.loads(process.stdout.splitlines()[-1])


def print_report(names: list[str]) -> None:
    steps = STEPS | OPTIONAL_STEPS
    if unknown := set(names) - set(steps):
        sys.exit(f"There is no step {', '.join(unknown)}. The steps are: {', '.join(steps)}.")
    headers = ["Step", "Batch × epochs", "Reference (s)", "Ours (s)", "Ratio"]
    quantities = ("CPU time (s)", "Added peak memory (MB)", "Test RMSE")
    headers += [f"{quantity}, reference / ours" for quantity in quantities]
    print(f"| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
    for name in names or STEPS:
        results = [measure_in_subprocess(name, side) for side in ("reference", "ours")]
        seconds, cpu_seconds, megabytes, errors = zip(*results, strict=True)
        cells = [
            steps[name].title,
            steps[name].format_schedule(),
            *(f"{value:.1f}" for value in seconds),
            f"**{seconds[0] / seconds[1]:.1f}×**",
            "{:.1f} / {:.1f}".format(*cpu_seconds),
            "{:.0f} / {:.0f}".format(*megabytes),
            "{:.3g} / {:.3g}".format(*errors),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure_step(*sys.argv[2:])
    else:
        print_report(sys.argv[1:])
