"""One style for all figures, and the plots that several notebooks draw."""

import math
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from copolylib.evaluation import compute_scores, estimate_mean

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442",
)  # fmt: skip
GREY, BLACK = "#8C8C8C", "#222222"
# From Paul Tol's muted palette, which is also safe for color-blind readers.
INDIGO, WINE, OLIVE, TEAL, PURPLE = "#332288", "#882255", "#999933", "#44AA99", "#AA4499"
# Twice the CSS resolution: a PNG shown at half its pixel width is sharp on a high-density screen.
PNG_DPI = 192
_LABEL_AND_COLOR_BY_MODEL = {
    "ffnn": ("FFNN", BLUE),
    "cnn": ("CNN", ORANGE),
    "rnn": ("RNN", GREEN),
    "fusion": ("Fusion", PINK),
    "attention": ("Attention", INDIGO),
    "tcn": ("TCN", WINE),
    "svr": ("SVR", OLIVE),
    "n-gram": ("n-gram ridge", TEAL),
    "random forest": ("Random forest", WINE),
    "extra trees": ("Extra trees", PURPLE),
    "fox": ("Fox", INDIGO),
    "gordon-taylor": ("Gordon–Taylor", TEAL),
    "wilbraham": ("Wilbraham-like", INDIGO),
    "pha-dnn": ("DNN", BLUE),
    "ratio-ann": ("Ratio network", BLUE),
    "pls": ("PLS", SKY),
    "ridge": ("Ridge", SKY),
    "auto": ("auto", RED),
    "auto-ir": ("auto-ir", RED),
    "mean": ("Mean", GREY),
}
METRICS = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "r": "r"}
_PUBLISHED_MARKER: dict[str, Any] = {
    "marker": "D", "markersize": 7, "color": BLACK, "fillstyle": "none", "linestyle": "",
}  # fmt: skip


def get_model_label(model: str) -> str:
    """Return a model's display name.

    Parameters
    ----------
    model : str
        A name that `make_model` accepts, or any other label.

    Returns
    -------
    str
        The display name, or `model` itself if it has none.
    """
    return _LABEL_AND_COLOR_BY_MODEL.get(model, (model, GREY))[0]


def get_model_color(model: str) -> str:
    """Return the color that a model has in every figure.

    Parameters
    ----------
    model : str
        A name that `make_model` accepts, or any other label.

    Returns
    -------
    str
        The color, gray for an unknown model.
    """
    return _LABEL_AND_COLOR_BY_MODEL.get(model, (model, GREY))[1]


def escape_text(text: object) -> str:
    """Escape a label so that matplotlib doesn't parse it as mathematics.

    Parameters
    ----------
    text : object
        A user's text, such as a column heading.

    Returns
    -------
    str
        The text with its dollar signs escaped.
    """
    return str(text).replace("$", r"\$")


def use_style() -> None:
    """Set the matplotlib and pandas display options that all notebooks use."""
    plt.rcParams.update(
        {
            "axes.prop_cycle": plt.cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "legend.fontsize": 9,
            "legend.frameon": False,
            # TrueType fonts, which journals require in place of Type 3.
            "pdf.fonttype": 42,
        }
    )
    pd.set_option("display.max_colwidth", None)


def stamp_figure(figure: Figure, text: str) -> None:
    """Write text above the top right corner of a figure.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure to draw on.
    text : str
        The text, such as "practice data".
    """
    figure.text(1, 1, text, ha="right", va="bottom", color=RED, fontsize=9, fontweight="bold")


def render_png(figure: Figure) -> bytes:
    """Render a figure at `PNG_DPI` with an indexed palette, which takes a third of the bytes.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure.

    Returns
    -------
    bytes
        The PNG file's content, which is equal for equal figures.
    """
    full_color, indexed = BytesIO(), BytesIO()
    figure.savefig(full_color, format="tiff", dpi=PNG_DPI, bbox_inches="tight")
    image = Image.open(full_color).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    image.save(indexed, format="png", dpi=(PNG_DPI, PNG_DPI))
    return indexed.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Save a figure without a version or date, so that equal figures give equal files.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure.
    path : pathlib.Path
        The file to write: a PDF if its suffix is ".pdf", otherwise a PNG.
    """
    if path.suffix == ".pdf":
        metadata = {"Creator": None, "Producer": None, "CreationDate": None}
        figure.savefig(path, dpi=PNG_DPI, bbox_inches="tight", metadata=metadata)
    else:
        path.write_bytes(render_png(figure))
    # A copy in the other format then has the same layout, and doesn't compute it again.
    figure.set_layout_engine("none")


def label_panels(axes: Iterable[Axes]) -> None:
    """Write the panel letters a, b, c, ... at the top left corners of axes.

    Parameters
    ----------
    axes : iterable of matplotlib.axes.Axes
        The axes, in reading order. Those after the 26th get no letter.
    """
    for axis, letter in zip(axes, ascii_lowercase, strict=False):
        axis.annotate(
            letter,
            (0, 1),
            xycoords="axes fraction",
            xytext=(-16, 7),
            textcoords="offset points",
            fontsize=12,
            fontweight="bold",
        )


def make_panels(
    count: int,
    columns: int = 4,
    size: tuple[float, float] = (2.9, 2.9),
    *,
    sharex: bool = False,
    sharey: bool = False,
    letters: bool = True,
    width_ratios: list[float] | None = None,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a grid of axes.

    Parameters
    ----------
    count : int
        The number of axes.
    columns : int, default=4
        The most axes in a row.
    size : tuple of float
        The width and height of each axis, in inches.
    sharex, sharey : bool, default=False
        Whether the axes share their scales.
    letters : bool, default=True
        Whether to write panel letters, if there are several axes.
    width_ratios : list of float, optional
        The relative width of each column.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    axes : list of matplotlib.axes.Axes
        The axes, row by row.
    """
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows))
    grid = figure.subplots(
        rows, columns, squeeze=False, sharex=sharex, sharey=sharey, width_ratios=width_ratios
    )
    axes = list(grid.flat)
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    if letters and count > 1:
        label_panels(axes[:count])
    return figure, axes[:count]


def plot_parity(
    axis: Axes,
    measured: ArrayLike,
    predicted: ArrayLike,
    quantity: str = "",
    density: bool = False,
    **style: object,
) -> None:
    """Plot predicted against measured values. Calls on one axis share its diagonal.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    measured, predicted : array-like
        The values.
    quantity : str
        The name and unit of the values, as plain text.
    density : bool, default=False
        Whether to color the points by their local density.
    **style
        Passed to `matplotlib.axes.Axes.scatter`.
    """
    x, y = np.asarray(measured, float), np.asarray(predicted, float)
    if density:
        counts, x_edges, y_edges = np.histogram2d(x, y, bins=60)
        bins = np.digitize(x, x_edges[1:-1]), np.digitize(y, y_edges[1:-1])
        point_density = ndimage.gaussian_filter(counts, 1.5)[bins]
        x, y = x[point_density.argsort()], y[point_density.argsort()]
        style = {"c": np.sort(point_density), "cmap": "viridis", "s": 6} | style
    axis.scatter(x, y, **({"s": 14, "alpha": 0.85, "linewidths": 0} | style))  # type: ignore[arg-type]
    siblings = axis.get_shared_x_axes().get_siblings(axis)
    points = np.concatenate(
        [item.get_offsets() for other in siblings for item in other.collections]
    )
    margin = 0.05 * np.ptp(points)
    limits = points.min() - margin, points.max() + margin
    if not axis.lines:
        axis.axline((limits[0], limits[0]), slope=1, color=BLACK, linewidth=0.7, zorder=0)
    axis.set(xlim=limits, ylim=limits, aspect="equal")
    if quantity:
        quantity = escape_text(quantity)
        axis.set(xlabel=f"Measured {quantity}", ylabel=f"Predicted {quantity}")


def annotate_axis(axis: Axes, text: str) -> None:
    """Write text in the top left corner of an axis.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    text : str
        The text.
    """
    axis.text(0.04, 0.97, text, transform=axis.transAxes, va="top", fontsize=8.5)


def plot_parity_by_model(
    predictions: pd.DataFrame, quantity: str, digits: Mapping[str, int]
) -> Figure:
    """Draw one parity plot per model, on a shared scale, with the test rows' scores.

    Parameters
    ----------
    predictions : pandas.DataFrame
        The result of `copolylib.evaluation.fit_and_predict`.
    quantity : str
        The name and unit of the values, as plain text.
    digits : mapping of str to int
        The metrics to print, each with its number of decimals.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    figure, axes = make_panels(predictions["model"].nunique())
    values = predictions[["measured", "predicted"]].to_numpy(float)
    margin = 0.05 * np.ptp(values)
    limits = values.min() - margin, values.max() + margin
    for axis, (model, rows) in zip(axes, predictions.groupby("model", sort=False), strict=True):
        train, test = rows[rows["part"] == "train"], rows[rows["part"] == "test"]
        if len(train):
            plot_parity(axis, train["measured"], train["predicted"], color="#CFCFCF", label="train")
        plot_parity(
            axis,
            test["measured"],
            test["predicted"],
            quantity,
            color=get_model_color(model),
            label="test",
        )
        scores = compute_scores(test["measured"], test["predicted"])
        lines = [
            f"test {METRICS[metric]} {scores[metric]:.{digit_count}f}"
            for metric, digit_count in digits.items()
        ]
        annotate_axis(axis, "\n".join(lines))
        axis.set(title=get_model_label(model), xlim=limits, ylim=limits)
        if len(train):
            axis.legend(loc="lower right", handletextpad=0)
    return figure


def plot_model_scores(axis: Axes, scores: pd.DataFrame, metric: str, quantity: str) -> None:
    """Plot each model's score on every split as a dot, and its mean as a bar.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    scores : pandas.DataFrame
        One row per model and split.
    metric : str
        The column to plot.
    quantity : str
        The name and unit of the values, as plain text.
    """
    groups = scores.groupby("model", sort=False)[metric]
    for position, (model, values) in enumerate(groups):
        axis.barh(position, values.mean(), color=get_model_color(model), alpha=0.75, height=0.65)
        axis.scatter(values, np.full(len(values), position), s=9, color=BLACK, zorder=3)
    axis.set_yticks(range(groups.ngroups), [get_model_label(model) for model, _ in groups])
    axis.set(xlabel=escape_text(quantity), ylim=(groups.ngroups - 0.4, -0.6))


def plot_repeats(
    axis: Axes,
    scores: pd.DataFrame,
    metric: str,
    quantity: str,
    published: Mapping[str, float] | None = None,
    *,
    by: str = "model",
    test_share: float = 0.0,
) -> None:
    """Plot each group's repeats, their mean with its 95% interval, and the published value.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    scores : pandas.DataFrame
        One row per group and repeat.
    metric : str
        The column to plot.
    quantity : str
        The name and unit of the values, as plain text.
    published : mapping of str to float, optional
        The published value of each group that has one.
    by : str, default="model"
        The column that names the groups. A row has its model's color if it has a single model.
    test_share : float, default=0.0
        As in `copolylib.evaluation.estimate_mean`.
    """
    groups = scores.groupby(by, sort=False)
    for position, (name, rows) in enumerate(groups):
        models = rows.get("model", pd.Series()).unique()
        color = get_model_color(models[0]) if len(models) == 1 else BLUE
        values = rows[metric].to_numpy(float)
        offsets = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
        axis.scatter(values, position + offsets, s=16, color=color, alpha=0.55, linewidths=0)
        if len(values) >= 3:
            estimate = estimate_mean(values, test_share=test_share)
            interval = [estimate.low, estimate.high]
            axis.plot(interval, [position] * 2, color=color, linewidth=2, solid_capstyle="butt")
        axis.plot(values.mean(), position, "o", color=color, markeredgecolor="white", markersize=8)
        if published and name in published:
            axis.plot(published[name], position, **_PUBLISHED_MARKER)
    axis.set_yticks(range(groups.ngroups), [escape_text(get_model_label(n)) for n, _ in groups])
    axis.set(xlabel=escape_text(quantity), ylim=(groups.ngroups - 0.5, -0.5))
    axis.grid(axis="x", color="#E6E6E6", linewidth=0.6)
    axis.set_axisbelow(True)
    handles = {"repeat": Line2D([], [], color=GREY, marker=".", linestyle="", alpha=0.55)}
    if groups.size().max() >= 3:
        handles["mean, 95% interval"] = Line2D([], [], color=GREY, marker="o", linewidth=2)
    if published:
        handles["published"] = Line2D([], [], **_PUBLISHED_MARKER)
    figure = axis.get_figure(root=True)
    # One legend serves all panels, so the one with the most entries is kept.
    if figure and all(len(legend.texts) < len(handles) for legend in figure.legends):
        figure.legends.clear()
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=len(handles))


class _DecimalLogFormatter(LogFormatter):
    """Labels the same ticks as its base class, but as 0.2 and not as 2e-01."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and f"{x:g}"


def plot_loss_curves(
    axis: Axes, history: Mapping[str, ArrayLike], quantity: str = "Loss", *, log: bool = True
) -> None:
    """Plot the training and validation loss after each epoch.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    history : mapping of str to array-like
        The `history` attribute of the result of Keras's `fit`: "loss", and optionally "val_loss".
    quantity : str, default="Loss"
        The name and unit of the loss, as plain text.
    log : bool, default=True
        Whether the loss has a logarithmic scale.
    """
    for key, label, color in [("loss", "training", BLUE), ("val_loss", "validation", ORANGE)]:
        if key in history:
            losses = np.asarray(history[key], float)
            axis.plot(np.arange(1, len(losses) + 1), losses, color=color, label=label)
    axis.set(xlabel="Epoch", ylabel=escape_text(quantity), yscale="log" if log else "linear")
    axis.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    if log:
        axis.yaxis.set_major_formatter(_DecimalLogFormatter())
        axis.yaxis.set_minor_formatter(_DecimalLogFormatter())
    axis.legend()
