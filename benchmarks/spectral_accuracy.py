"""Measure the spectral models' errors, interval coverage and domain. Prints Markdown tables.

    python benchmarks/spectral_accuracy.py [errors] [intervals] [--models auto-ir pls ratio-ann]

`errors` scores the bare models with whole samples held out. `intervals` scores a `Predictor`, as
`copolylib fit` builds it, on the cellulose esters. Both need the published data sets.
"""

import argparse
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import LeaveOneGroupOut
from threadpoolctl import threadpool_limits

from copolylib import Predictor, load_dataset, make_model
from copolylib.datasets import make_nist_folds
from copolylib.evaluation import Split, map_threads
from copolylib.spectra import build_spectra_frame, resample_to_grid

MODEL_NAMES = ("ratio-ann", "pls", "auto-ir")
NIR_TARGETS = {
    "density_g_per_cm3": "density, g/cm³",
    "crystallinity": "crystallinity",
    "branches_per_1000c": "branches per 1000 C",
    "log_mw": "log₁₀ Mw",
}
# The grid and the floor of ratio-ann. The other models read the whole spectrum.
MID_IR_RATIOS = np.arange(800.0, 1801, 2), 0.01
NIR_RATIOS = np.arange(4000.0, 9001, 8), 0.03


@dataclass(frozen=True)
class Task:
    """A target and its splits. The RMSE is pooled over the splits, or else averaged."""

    title: str
    scans: pd.DataFrame
    target: str
    splits: list[Split]
    ratio_settings: tuple[np.ndarray, float] = MID_IR_RATIOS
    is_pooled: bool = True


@cache
def list_cellulose_tasks() -> list[Task]:
    acetates, esters = load_dataset("cellulose-acetate"), load_dataset("cellulose-esters")
    groups = {
        "DS, one sample held out": acetates["sample"],
        "DS, one series held out": acetates["sample"].str.contains("OM"),
    }
    tasks = [
        Task(title, acetates, "ds", list(LeaveOneGroupOut().split(acetates, groups=labels)))
        for title, labels in groups.items()
    ]
    grid = acetates.columns.drop(["sample", "ds"]).to_numpy(float)
    esters = build_spectra_frame(
        grid, resample_to_grid(esters, grid), esters[["sample", "ds", "series"]]
    )
    for title, rows in {
        "DS, another study's acetates": esters[esters["series"] == "TS_A"],
        "DS, other esters": esters[esters["series"] != "TS_A"],
    }.items():
        scans = pd.concat([acetates, rows.drop(columns="series")], ignore_index=True)
        train, test = np.split(np.arange(len(scans)), [len(acetates)])
        tasks.append(Task(title, scans, "ds", [(train, test)]))
    return tasks


def list_polyolefin_tasks() -> list[Task]:
    scans = load_dataset("polyolefin-nir")
    scans = pd.concat([np.log10(scans["mw_kg_per_mol"]).rename("log_mw"), scans], axis=1)
    tasks = []
    for target, title in NIR_TARGETS.items():
        rows = scans.dropna(subset=target)
        splits = make_nist_folds(rows)
        tasks.append(Task(f"NIR, {title}", rows, target, splits, NIR_RATIOS, is_pooled=False))
    return tasks


def predict_splits(task: Task, model_name: str, use_predictor: bool) -> pd.DataFrame:
    """Return each test scan's prediction, domain flag and, if there is one, interval."""
    X, y, base_model = task.scans, task.scans[task.target], make_model(model_name)
    if model_name == "ratio-ann":
        grid, floor = task.ratio_settings
        X = pd.DataFrame(resample_to_grid(X, grid), X.index, grid)
        base_model.set_params(window=None, floor=floor)

    def predict_split(split_index: int) -> pd.DataFrame:
        train, test = task.splits[split_index]
        model: BaseEstimator = clone(base_model)
        if use_predictor:
            model = Predictor(model, "y")
        model.fit(X.iloc[train], y.iloc[train], groups=task.scans["sample"].iloc[train])
        if use_predictor:
            table = model.predict_table(X.iloc[test])
        else:
            table = model.assess(X.iloc[test]).rename(columns={"predicted": "y_pred"})
            if hasattr(model, "predict_interval"):
                table["y_low"], table["y_high"] = model.predict_interval(X.iloc[test])
        return table.assign(y=y.iloc[test], split=split_index)

    return pd.concat(map_threads(predict_split, range(len(task.splits))))


def predict_training_mean(task: Task) -> pd.DataFrame:
    """Return the trivial baseline's prediction for each test scan."""
    y = task.scans[task.target]
    return pd.concat(
        pd.DataFrame({"y": y.iloc[test], "y_pred": y.iloc[train].mean(), "split": index})
        for index, (train, test) in enumerate(task.splits)
    )


def format_rmse(task: Task, rows: pd.DataFrame) -> str:
    parts = [rows] if task.is_pooled else [part for _, part in rows.groupby("split")]
    return f"{np.mean([root_mean_squared_error(part['y'], part['y_pred']) for part in parts]):.3g}"


def format_coverage(rows: pd.DataFrame) -> str:
    if "y_low" not in rows or rows.empty:
        return "–"
    return f"{rows['y'].between(rows['y_low'], rows['y_high']).sum()} of {len(rows)}"


def print_table(tasks: list[Task], model_names: list[str], use_predictor: bool) -> None:
    print("| Test | Model | RMSE | In domain | Covered | Covered in domain | Median half-width |")
    print("|---|---|---|---|---|---|---|")
    for task in tasks:
        print(f"| {task.title} | mean | {format_rmse(task, predict_training_mean(task))} | | | | |")
        for model_name in model_names:
            rows = predict_splits(task, model_name, use_predictor)
            cells = [
                task.title,
                f"`{model_name}`",
                format_rmse(task, rows),
                f"{rows['in_domain'].sum()} of {len(rows)}",
                format_coverage(rows),
                format_coverage(rows[rows["in_domain"]]),
                f"{(rows['y_high'] - rows['y_low']).median() / 2:.2g}" if "y_low" in rows else "–",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", choices=["errors", "intervals"])
    parser.add_argument("--models", nargs="+", choices=MODEL_NAMES, default=list(MODEL_NAMES))
    arguments = parser.parse_args()
    threadpool_limits(1)
    for table in arguments.tables or ["errors", "intervals"]:
        if table == "errors":
            tasks = list_cellulose_tasks() + list_polyolefin_tasks()
            print_table(tasks, arguments.models, use_predictor=False)
        else:
            # Without leave-one-sample-out, which would nest 17 cross-validations.
            print_table(list_cellulose_tasks()[1:], arguments.models, use_predictor=True)


if __name__ == "__main__":
    main()
