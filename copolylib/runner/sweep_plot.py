"""The plot of a sweep: each model's score at every point of the grid."""

import math
import textwrap
from collections.abc import Collection, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from copolylib.runner.result_files import CsvRow
from copolylib.study import plots

MAX_TICK_LABELS = 24
MAX_HORIZONTAL_LABEL_CHARACTERS = 36
MAX_TITLE_WIDTH = 50
# The width, in units of the x axis, over which the models at one grid point are spread.
DODGE_WIDTH = 0.4
MARKERS = "osD^vP<X>"


def _assign_colors(models: Collection[str]) -> dict[str, str]:
    """Give each model its color in the notebooks or, if it has none, an unused color."""
    fixed_colors = {
        name: plots.get_model_color(name)
        for name in models
        if name == "mean" or plots.get_model_color(name) != plots.GREY
    }
    unused_colors = cycle(
        color for color in (*plots.PALETTE[:-1], plots.BLACK) if color not in fixed_colors.values()
    )
    return {name: fixed_colors.get(name) or next(unused_colors, plots.GREY) for name in models}


def _draw_experiment(axes: Axes, scores: pd.DataFrame, points: list[str], is_numeric: bool) -> None:
    metric = "rmse" if (scores["metric"] == "rmse").any() else scores["metric"].iloc[0]
    scores_by_model = scores[scores["metric"] == metric].groupby(["model", "condition"], sort=False)
    colors = _assign_colors(scores["model"].unique())
    for index, ((model, condition), model_scores) in enumerate(scores_by_model):
        summary = model_scores.groupby("point")["value"].agg(["mean", "std"]).reindex(points)
        offset = DODGE_WIDTH * ((index + 0.5) / scores_by_model.ngroups - 0.5)
        axes.errorbar(
            np.arange(len(points)) + offset,
            summary["mean"],
            summary["std"].fillna(0),
            color=colors[model],
            marker=MARKERS[index % len(MARKERS)],
            markersize=5,
            linestyle="-" if is_numeric else "none",
            linewidth=1,
            label=", ".join(filter(None, [plots.get_model_label(model), condition])),
        )
    tick_step = math.ceil(len(points) / MAX_TICK_LABELS)
    axes.set_xticks(range(0, len(points), tick_step), points[::tick_step])
    if sum(len(point) for point in points) > MAX_HORIZONTAL_LABEL_CHARACTERS:
        plt.setp(axes.get_xticklabels(), rotation=40, ha="right")
    axes.set(
        ylabel=f"{plots.METRICS.get(metric, metric)}, mean ± SD", xlim=(-0.5, len(points) - 0.5)
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def select_numeric_scores(rows: Sequence[CsvRow]) -> pd.DataFrame:
    """Return the rows whose `value` is a number, with that column converted."""
    scores = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["value"])
    scores["value"] = pd.to_numeric(scores["value"], errors="coerce")
    return scores.dropna(subset="value")


def plot_scores(scores: pd.DataFrame, parameter_columns: Sequence[str], path: Path) -> None:
    """Save one panel per experiment, with the seeds pooled."""
    varied_columns = [name for name in parameter_columns if scores[name].nunique() > 1]
    varied_columns = varied_columns or list(parameter_columns)
    x_columns = [name for name in varied_columns if name != "seed"] or varied_columns
    scores = scores.assign(point=scores[x_columns].agg(" | ".join, axis="columns"))
    points = list(scores["point"].unique())
    # Seeds have no order, so no line joins them.
    is_numeric = x_columns != ["seed"] and bool(
        pd.to_numeric(pd.Series(points), errors="coerce").notna().all()
    )
    if is_numeric:
        points.sort(key=float)
    experiments = scores.groupby("experiment", sort=False)
    plt.switch_backend("agg")
    plots.use_style()
    # A parameter's value or a column's header is literal text, even with dollar signs in it.
    with plt.rc_context({"text.parse_math": False}):
        figure, panels = plots.make_panels(experiments.ngroups, columns=2, size=(6.2, 3.6))
        for axes, (experiment, experiment_scores) in zip(panels, experiments, strict=True):
            _draw_experiment(axes, experiment_scores, points, is_numeric)
            data_kinds = " and ".join(experiment_scores["data"].unique())
            title = textwrap.fill(f"{experiment} ({data_kinds} data)", MAX_TITLE_WIDTH)
            axes.set(title=title, xlabel=" | ".join(x_columns))
        plots.save_figure(figure, path)
    plt.close(figure)
