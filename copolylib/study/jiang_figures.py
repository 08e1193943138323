"""The figures of the notebook on Jiang's paper."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from copolylib.evaluation import compute_scores
from copolylib.study import diagrams, drawing, plots
from copolylib.study.jiang_protocol import (
    MISSING_INPUT_SCORES,
    PUBLISHED_RMSE,
    select_pooled_scores,
)

# The default `beta` of keras-tuner's Bayesian optimization.
EXPLORATION_WEIGHT = 2.6


def draw_fingerprints(molecules: Mapping[str, str], bits: Mapping[str, np.ndarray]) -> Figure:
    """Draw molecules beside their fingerprints.

    Parameters
    ----------
    molecules : mapping of str to str
        The title for each SMILES.
    bits : mapping of str to ndarray of shape (n_molecules, n_bits)
        The fingerprints of each kind.

    Returns
    -------
    matplotlib.figure.Figure
        A row for each molecule.
    """
    figure, axes = plots.make_panels(
        2 * len(molecules), 2, size=(4.6, 1.3), letters=False, width_ratios=[1, 3.5]
    )
    for index, (smiles, title) in enumerate(molecules.items()):
        left, right = axes[2 * index : 2 * index + 2]
        drawing.draw_molecule(left, smiles, title)
        rows = np.array([fingerprints[index] for fingerprints in bits.values()])
        right.pcolormesh(rows, cmap="Blues", vmin=-0.1, vmax=1.2)
        right.axhline(1, color="white", linewidth=3)
        right.set_yticks(np.arange(len(bits)) + 0.5, list(bits))
        right.set(ylim=(len(bits), 0), box_aspect=0.08)
    right.set_xlabel("Bit")
    plots.label_panels(axes[::2])
    return figure


def plot_parity_panels(
    predictions: pd.DataFrame, polymers: pd.DataFrame, quantity: str, columns: int = 4
) -> Figure:
    """Draw a parity plot for each model and condition, on one scale.

    Parameters
    ----------
    predictions : pandas.DataFrame
        The result of `copolylib.evaluation.fit_and_predict`, with a column `condition`.
    polymers : pandas.DataFrame
        The table that its column `row` indexes.
    quantity : str
        The name and unit of the values, as plain text.
    columns : int, default=4
        The most panels in a row.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, in which homopolymers are orange, as in the paper.
    """
    is_homopolymer = polymers["fraction_a"].isin([0, 1]).to_numpy()
    groups = predictions.groupby(["model", "condition"], sort=False)
    figure, axes = plots.make_panels(groups.ngroups, columns, size=(2.5, 2.8))
    values = predictions[["measured", "predicted"]].to_numpy(float)
    limits = values.min() - 0.05 * np.ptp(values), values.max() + 0.05 * np.ptp(values)
    for axis, ((model, condition), rows) in zip(axes, groups, strict=True):
        for has_one_monomer, part in rows.groupby(is_homopolymer[rows["row"]]):
            label = "homopolymer" if has_one_monomer else "copolymer"
            color = plots.ORANGE if has_one_monomer else plots.BLUE
            plots.plot_parity(
                axis, part["measured"], part["predicted"], quantity, color=color, label=label
            )
        scores = compute_scores(rows["measured"], rows["predicted"])
        plots.annotate_axis(axis, f"RMSE {scores['rmse']:.3g}\nR² {scores['r2']:z.2f}")
        title = plots.get_model_label(str(model))
        if predictions["condition"].nunique() > 1:
            title += f"\n{condition}"
        axis.set_title(title, fontsize=10)
        axis.set(xlim=limits, ylim=limits)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def plot_factorial_curves(curves: pd.DataFrame, error_label: str) -> Figure:
    """Draw the training and test error of each configuration against the epoch.

    Parameters
    ----------
    curves : pandas.DataFrame
        The result of `jiang_experiments.compute_loss_curves`.
    error_label : str
        The name and unit of the error, as plain text.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each configuration.
    """
    groups = curves.groupby("model", sort=False)
    figure, axes = plots.make_panels(groups.ngroups, 3, (3.2, 2.1), sharex=True, sharey=True)
    for axis, (name, rows) in zip(axes, groups, strict=True):
        axis.plot(rows["split"], rows["training_rmse"], color=plots.BLUE, label="training rows")
        axis.plot(rows["split"], rows["test_rmse"], color=plots.ORANGE, label="test rows")
        axis.set_title(str(name), fontsize=9.5)
        axis.set(xlabel="Epoch", ylabel=plots.escape_text(error_label))
        axis.set_ylim(0, 1.6 * groups["test_rmse"].last().max())
        axis.grid(axis="y", color="#E6E6E6", linewidth=0.6)
        axis.label_outer()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def draw_bayesian_optimization(step_count: int = 3) -> Figure:
    """Draw the first steps of a Bayesian optimization of a made-up function of one variable.

    Parameters
    ----------
    step_count : int, default=3
        The number of steps after the three initial trials.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each step.
    """
    settings = np.linspace(0, 1, 200)
    errors = 6 + 4 * (settings - 0.55) ** 2 + 0.4 * np.sin(11 * settings - 1.8)
    tried = [15, 75, 185]
    surrogate = GaussianProcessRegressor(Matern(0.3, nu=2.5), optimizer=None, normalize_y=True)
    figure, axes = plots.make_panels(step_count, size=(3.2, 2.7), sharey=True)
    for axis in axes:
        surrogate.fit(settings[tried, None], errors[tried])
        mean, deviation = surrogate.predict(settings[:, None], return_std=True)
        lower, upper = (mean + sign * EXPLORATION_WEIGHT * deviation for sign in (-1, 1))
        proposal = int(lower.argmin())
        axis.plot(settings, errors, "--", color=plots.GREY, label="true error")
        axis.plot(settings, mean, color=plots.BLUE, label=r"surrogate $\mu$")
        axis.fill_between(settings, lower, upper, alpha=0.15, label=r"$\mu \pm \beta\sigma$")
        axis.plot(settings[tried], errors[tried], "o", color=plots.BLACK, label="trials")
        axis.plot(settings[proposal], lower[proposal], "^", color=plots.RED, label="next trial")
        axis.set(title=f"After {len(tried)} trials", xlabel="Hyperparameter", ylabel="Error")
        axis.label_outer()
        tried.append(proposal)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def plot_searches(scores: pd.DataFrame, error_label: str) -> Figure:
    """Draw the convergence of each fold's search, and the test errors that it leads to.

    Parameters
    ----------
    scores : pandas.DataFrame
        `model`, `split` and `rmse`. The rows of the model "trial" are in the order of the trials.
    error_label : str
        The name and unit of the error, as plain text.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, with one color for each fold.
    """
    label = plots.escape_text(error_label)
    figure, (left, right) = plots.make_panels(2, size=(4.3, 3), width_ratios=[3, 2])
    for index, (_, rows) in enumerate(scores.groupby("split")):
        is_trial, color = rows["model"] == "trial", f"C{index}"
        errors = rows.loc[is_trial, "rmse"]
        numbers = np.arange(1, len(errors) + 1)
        left.scatter(numbers, errors, s=12, color=color, alpha=0.5, linewidths=0)
        left.step(numbers, errors.cummin(), where="post", color=color)
        final = rows[~is_trial]
        right.plot(final["model"], final["rmse"], "o-", color=color, label=f"fold {index + 1}")
    left.set(xlabel="Trial", ylabel=f"Validation {label}")
    left.locator_params("x", integer=True)
    right.set(ylabel=f"Test {label}", xmargin=0.3)
    figure.legend(loc="outside right center")
    return figure


def plot_missing_inputs(scores: pd.DataFrame, error_label: str, show_published: bool) -> Figure:
    """Draw the pooled error for each remedy and missing input.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of `jiang_protocol.score_folds`, with the remedy as `model` and the input as
        `condition`.
    error_label : str
        The name and unit of the error, as plain text.
    show_published : bool
        Whether to mark the paper's errors, which are for Tg in kelvin.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each remedy.
    """
    # A remedy may lack the last two inputs, and the panels' rows still align.
    order = ["none", "fraction", "Mw and PDI", "Mw", "PDI"]
    pooled = select_pooled_scores(scores).set_index("condition").loc[order].reset_index()
    remedies = MISSING_INPUT_SCORES.index.unique("remedy").drop("complete")
    figure, axes = plots.make_panels(len(remedies), size=(2.45, 2.7), sharex=True, sharey=True)
    for axis, remedy in zip(axes, remedies, strict=True):
        rows = pooled.loc[pooled["model"].isin(["complete", remedy]), ["condition", "rmse"]]
        published = MISSING_INPUT_SCORES.loc[["complete", remedy], "rmse"].droplevel("remedy")
        marks = published.to_dict() if show_published else None
        plots.plot_repeats(axis, rows, "rmse", error_label, marks, by="condition")
        axis.set_title(remedy.capitalize() if remedy == "removed" else f"Imputed {remedy}")
    axes[0].set(ylabel="Missing input", xlim=(0, 1.05 * axes[0].get_xlim()[1]))
    return figure


def draw_published_network() -> Figure:
    """Draw the diagram of the published network."""
    boxes: dict[str, tuple] = {
        "a": ("Monomer A\n128 bits", 0, 0, "data"),
        "b": ("Monomer B\n128 bits", 0, 1, "data"),
        "numbers": ("Fraction of A,\nMw, PDI", 0, 2, "data"),
        "input": ("Concatenate\n259 numbers", 1, 1),
        "dense": ("Dense, ReLU\n512 units", 2, 1, "learned"),
        "dropout": ("Dropout\n$p = 0.2$", 3, 1),
        "output": ("Dense\n1 unit", 4, 1, "learned"),
        "tg": ("Tg", 5, 1, "result"),
    }
    paths = ["a > input", "b > input", "numbers > input > dense > dropout > output > tg"]
    loop = diagrams.Arrow("dropout", "dense", "7 such pairs in turn", 1)
    return diagrams.draw_diagram(boxes, [*paths, loop])


def draw_shapley_orders() -> Figure:
    """Draw the two orders in which two inputs can be switched, with made-up predictions."""
    boxes: dict[str, tuple] = {
        "none": ("Background\n250 K", 0, 0.6, "data"),
        "monomer": ("Monomer switched\n262 K", 1, 0),
        "fraction": ("Fraction switched\n252 K", 1, 1.2),
        "both": ("Our polymer\n270 K", 2, 0.6, "result"),
    }
    arrows = [("none", "monomer", "+12"), ("monomer", "both", "+8")]
    arrows += [("none", "fraction", "+2"), ("fraction", "both", "+18")]
    return diagrams.draw_diagram(boxes, [diagrams.Arrow(*arrow) for arrow in arrows], gap=(1, 0.4))


def plot_pooled_errors(scores: pd.DataFrame, error_label: str, show_published: bool) -> Figure:
    """Draw each model's pooled error in each shuffle, on the rows as written.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of `jiang_protocol.score_folds`.
    error_label : str
        The name and unit of the error, as plain text.
    show_published : bool
        Whether to mark the paper's errors, which are for Tg in kelvin.

    Returns
    -------
    matplotlib.figure.Figure
        A row for each model.
    """
    rows = select_pooled_scores(scores).query("condition == 'as written'")
    published = (
        PUBLISHED_RMSE | {"no copies": PUBLISHED_RMSE["pha-dnn"]} if show_published else None
    )
    figure, (axis,) = plots.make_panels(1, size=(6.5, 1.3 + 0.32 * rows["model"].nunique()))
    plots.plot_repeats(axis, rows, "rmse", error_label, published)
    return figure
