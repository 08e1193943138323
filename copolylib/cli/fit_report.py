"""`fit --report`: one self-contained page of parity plots, residuals and suspect rows."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import RcKeyType

from copolylib.cli.fit_summary import FitSummary
from copolylib.cli.saved_models import format_prediction
from copolylib.errors import InputError
from copolylib.files import check_output_path
from copolylib.models.training_rows import format_row_labels
from copolylib.spectra.readers.file_table import find_file_column

GENERATOR_TAG = '<meta name="generator" content="copolylib fit">'
LARGEST_RESIDUAL_COUNT = 10
MAX_TABLE_ROWS = 200
# More points than this are drawn as an image within the SVG.
MAX_VECTOR_POINTS = 1000
_BLUE, _ORANGE, _VERMILION, _GREY = "#0072B2", "#E69F00", "#D55E00", "#777777"
# Text stays text, which the browser draws in any script. Dollar signs aren't mathematics.
_STYLE: dict[RcKeyType, object] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "copolylib",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return GENERATOR_TAG.encode() in file.read(1000)


def check_report_path(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Raise an `InputError` unless a report may be written to `path`."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so its name must end in .html; got {path}.")
    check_output_path(
        path, kind="a report of fit", is_same_kind=_is_report, inputs=inputs, force=force
    )


def _encode_figure(figure: Figure) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # Matplotlib's font serves only to measure the text.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _plot_points(
    axis: Axes, x: pd.Series, y: pd.Series, is_flagged: pd.Series, labels: tuple[str, str]
) -> None:
    is_dense = len(x) > MAX_VECTOR_POINTS
    styles = [(~is_flagged, _BLUE, "o"), (is_flagged, _ORANGE, "^")]
    for (mask, color, marker), label in zip(styles, labels, strict=True):
        if mask.any():
            points = axis.scatter(x[mask], y[mask], 6 if is_dense else 22, color, marker=marker)
            points.set(alpha=0.8, linewidth=0, label=label, rasterized=is_dense)


def _draw_held_out_rows(summary: FitSummary) -> list[Figure]:
    predictor, values = summary.predictor, summary.get_held_out_values()
    quantity = "".join(filter(str.isprintable, predictor.target_))
    suspects = predictor.suspect_rows_
    if predictor.is_log_scale_:
        quantity, suspects = f"log10 {quantity}", suspects.apply(np.log10)
    is_outside = ~values["measured"].between(values["low"], values["high"])
    labels = ("within its 90% interval", "outside it")
    figures = [Figure((4.4, 4.2), layout="constrained") for _ in range(2)]
    parity, residuals = (figure.subplots() for figure in figures)

    _plot_points(parity, values["measured"], values["predicted"], is_outside, labels)
    if len(suspects):
        parity.scatter(
            suspects["measured"], suspects["expected"], 40, _VERMILION, marker="x", label="suspect"
        )
    limits = np.quantile([parity.get_xlim(), parity.get_ylim()], [0, 1])
    parity.plot(limits, limits, color=_GREY, lw=1, zorder=0)
    parity.set(xlim=limits, ylim=limits, aspect=1, title="Parity")
    parity.set(xlabel=f"Measured {quantity}", ylabel=f"Predicted {quantity}")
    parity.legend(loc="upper left")

    errors = values["measured"] - values["predicted"]
    _plot_points(residuals, values["predicted"], errors, is_outside, labels)
    residuals.axhline(0, color=_GREY, lw=1, zorder=0)
    residuals.set(title="Residuals", xlabel=f"Predicted {quantity}", ylabel="Measured − predicted")
    return figures


def _draw_spectral_outliers(assessment: pd.DataFrame) -> Figure:
    figure = Figure((4.4, 4.2), layout="constrained")
    axis = figure.subplots()
    # Plotted as logarithms, because the tick labels of a logarithmic axis are mathematics.
    t2, q = (np.log10(assessment[name].clip(lower=1e-3)) for name in ("t2_ratio", "q_ratio"))
    _plot_points(axis, t2, q, ~assessment["in_domain"], ("typical", "unusual"))
    axis.axhline(0, color=_GREY, lw=1, zorder=0)
    axis.axvline(0, color=_GREY, lw=1, zorder=0)
    axis.set(title="Unusual spectra", xlabel="log10 (T² / limit)", ylabel="log10 (Q / limit)")
    axis.legend()
    return figure


def _label_rows(summary: FitSummary) -> pd.DataFrame:
    """Return each training row's number, and its polymer or file if it has one."""
    rows = pd.DataFrame({"Row": summary.rows.measured.index})
    if not summary.predictor.reads_spectra:
        monomers = summary.predictor.load_monomer_table()
        rows["Polymer"] = format_row_labels(summary.inputs, monomers)
    elif (file_column := find_file_column(summary.rows.inputs)) is not None:
        rows["File"] = file_column.to_numpy()
    return rows


def _build_section(summary: FitSummary) -> dict[str, object]:
    predictor, labels = summary.predictor, _label_rows(summary)

    def format_values(values: pd.Series) -> list[str]:
        return [format_prediction(value, predictor) for value in values]

    suspects = predictor.suspect_rows_
    suspect_table = labels[labels["Row"].isin(suspects.index)].assign(
        Measured=[f"{value:g}" for value in suspects["measured"]],
        Expected=format_values(suspects["expected"]),
    )
    values = summary.get_held_out_values()
    errors = (values["measured"] - values["predicted"]).abs()
    worst = predictor.held_out_.loc[errors.nlargest(LARGEST_RESIDUAL_COUNT).index]
    residual_table = labels.iloc[worst["row"]].assign(
        Measured=[f"{value:g}" for value in worst["measured"]],
        Predicted=format_values(worst["predicted"]),
        Low=format_values(worst["low"]),
        High=format_values(worst["high"]),
    )
    figures, spectrum_table = _draw_held_out_rows(summary), None
    if predictor.reads_spectra:
        from copolylib.models.spectral import SpectralDomain

        groups = pd.factorize(np.asarray(summary.groups))[0]
        assessment = SpectralDomain().fit(summary.inputs, groups=groups).assess_held_out()
        figures.append(_draw_spectral_outliers(assessment))
        columns = {"Q / limit": "q_ratio", "T² / limit": "t2_ratio", "Reason": "novelty"}
        spectrum_table = labels.assign(
            **{header: assessment[name].to_numpy() for header, name in columns.items()}
        )[~assessment["in_domain"].to_numpy()].round(2)
    return {
        "summary": summary,
        "images": {figure.axes[0].get_title(): _encode_figure(figure) for figure in figures},
        "scores": summary.format_scores().reset_index(names="Model"),
        "suspect_rows": suspect_table,
        "largest_residuals": residual_table,
        "unusual_spectra": spectrum_table,
    }


def render_report(title: str, notes: Sequence[str], summaries: Sequence[FitSummary]) -> str:
    """Return the page for the table `title`. `notes` are the lines on how it was read."""
    with rc_context(_STYLE):
        sections = [_build_section(summary) for summary in summaries]
    environment = Environment(
        loader=PackageLoader("copolylib.cli"), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("fit_report.html").render(
        title=title, notes=notes, sections=sections, max_rows=MAX_TABLE_ROWS
    )
