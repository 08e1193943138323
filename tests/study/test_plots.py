"""Figure files, panels and the shared plots."""

from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from copolylib.study import diagrams, drawing, plots


@pytest.fixture(autouse=True)
def notebook_style():
    with plt.rc_context():
        plots.use_style()
        yield
    plt.close("all")


def draw_density_plot():
    values = np.random.default_rng(0).normal(size=(2, 300))
    figure, (axis,) = plots.make_panels(1)
    plots.plot_parity(axis, *values, "Tg (K)", density=True)
    return figure


@pytest.mark.parametrize("suffix", [".png", ".pdf"])
def test_equal_figures_give_equal_files(tmp_path, monkeypatch, suffix):
    paths = [tmp_path / f"{index}{suffix}" for index in range(2)]
    for index, path in enumerate(paths):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(index * 10**9))
        plots.save_figure(draw_density_plot(), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert suffix[1:].upper().encode() in paths[0].read_bytes()[:4]


def test_indexed_png_is_smaller_and_keeps_colors():
    full_color = BytesIO()
    draw_density_plot().savefig(full_color, dpi=plots.PNG_DPI, bbox_inches="tight")
    indexed = BytesIO(plots.render_png(draw_density_plot()))
    expected, actual = (np.array(Image.open(f).convert("RGB"), int) for f in (full_color, indexed))
    assert np.abs(actual - expected).max() < 16
    assert actual[0, 0].tolist() == [255, 255, 255]
    assert len(indexed.getvalue()) < len(full_color.getvalue()) / 2


@pytest.mark.filterwarnings("error")
def test_diagram_is_saved_in_both_formats_without_warning(tmp_path):
    figure = diagrams.draw_diagram({"a": ("First", 0), "b": ("Second", 1)})
    for name in ("diagram.png", "diagram.pdf"):
        plots.save_figure(figure, tmp_path / name)
        assert (tmp_path / name).stat().st_size > 0


@pytest.mark.parametrize(
    ("count", "letters", "expected"), [(3, True, "abc"), (3, False, ""), (1, True, "")]
)
def test_several_panels_get_letters(count, letters, expected):
    figure, axes = plots.make_panels(count, columns=2, letters=letters)
    assert figure.axes == axes
    assert "".join(text.get_text() for axis in axes for text in axis.texts) == expected


def test_parity_plots_with_shared_axes_show_all_points():
    _, (left, right) = plots.make_panels(2, sharex=True, sharey=True)
    plots.plot_parity(left, [0, 1], [-50, 50])
    plots.plot_parity(right, [0, 1], [0, 1])
    assert left.get_ylim() == pytest.approx((-55, 55))


def test_repeats_plot_shows_interval_and_published_value():
    values = [0.6, 0.7, 0.75, 0.8]
    scores = pd.DataFrame({"model": ["cnn"] * 4 + ["rnn"] * 2, "r2": [*values, 0.5, 0.9]})
    _, (axis,) = plots.make_panels(1)
    plots.plot_repeats(axis, scores, "r2", "Test R²", published={"cnn": 0.77})
    # The RNN's two repeats give no interval.
    (interval,) = (line for line in axis.lines if len(line.get_xdata()) == 2)
    expected = stats.t.interval(0.95, 3, np.mean(values), stats.sem(values))
    assert interval.get_xdata() == pytest.approx(expected)
    assert interval.get_color() == plots.get_model_color("cnn")
    (published,) = (line for line in axis.lines if line.get_marker() == "D")
    assert published.get_xydata().tolist() == [[0.77, 0]]


def test_loss_curves_count_epochs_from_one():
    _, (axis,) = plots.make_panels(1)
    plots.plot_loss_curves(axis, {"loss": [4, 2], "val_loss": [5, 3], "mae": [1, 1]})
    assert {line.get_label(): line.get_xydata().tolist() for line in axis.lines} == {
        "training": [[1, 4], [2, 2]],
        "validation": [[1, 5], [2, 3]],
    }


@pytest.mark.parametrize(
    ("smiles", "name", "expected"),
    [
        ("*CC(*)C(=O)OC", "MA", "methyl acrylate"),
        ("*C(C(=O)OC)C*", "", "methyl acrylate"),
        ("*CC(*)C(=O)OC", "batch 7", "batch 7"),
        ("*CC(*)C(=O)OC", "MMA", "MMA"),
        ("*CC(*)CCCCCBr", "", ""),
    ],
)
def test_chemical_name_expands_only_a_matching_abbreviation(smiles, name, expected):
    assert drawing.get_chemical_name(smiles, name) == expected
