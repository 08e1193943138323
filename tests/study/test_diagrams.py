"""Box-and-arrow diagrams."""

from itertools import combinations

import matplotlib.pyplot as plt
import pytest
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from copolylib.errors import InputError
from copolylib.models.neural import build_fusion
from copolylib.study import diagrams

# isort: split
import keras
from keras import layers

BOXES = {"x": ("Fingerprint", 0, 0, "data"), "f": ("Two\nlines", 1), "y": ("Tg", 1, 1, "result")}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def list_patches(figure, patch_class):
    return [patch for patch in figure.axes[0].patches if isinstance(patch, patch_class)]


def list_texts(figure):
    return [text for text in figure.axes[0].texts if text.get_text()]


def assert_layout_is_legible(figure):
    extents = [patch.get_window_extent() for patch in list_patches(figure, FancyBboxPatch)]
    assert not any(first.overlaps(second) for first, second in combinations(extents, 2))
    for extent, text in zip(extents, list_texts(figure), strict=False):
        assert extent.count_contains(text.get_window_extent().corners()) == 4, text.get_text()


@pytest.mark.parametrize(
    ("arrows", "arrow_count"), [(None, 2), ([], 0), (["x > f > y", ("y", "x", "back", 0.5)], 3)]
)
def test_diagram_has_given_arrows_and_fits_its_text(arrows, arrow_count):
    figure = diagrams.draw_diagram(BOXES, arrows)
    assert len(list_patches(figure, FancyArrowPatch)) == arrow_count
    assert_layout_is_legible(figure)


def test_arrow_to_unknown_box_is_rejected():
    with pytest.raises(InputError, match=r"not in boxes: \['z'\]"):
        diagrams.draw_diagram(BOXES, ["x > z"])


def test_sequential_network_lists_layers_with_output_shapes():
    model = keras.Sequential(
        [
            keras.Input((20, 4), name="image"),
            layers.Conv1D(8, 3, activation="relu"),
            layers.Flatten(),
        ]
    )
    assert [text.get_text() for text in list_texts(diagrams.draw_network(model))] == [
        "Input\nimage\n20 × 4",
        "Conv1D\nkernel 3\nReLU\n18 × 8",
        "Flatten\n144",
    ]


@pytest.mark.parametrize("columns", [2, 7])
def test_branched_network_has_one_box_per_layer(columns):
    inputs = {"pattern": keras.Input((20, 1)), "vector": keras.Input((16,))}
    second_output = layers.Dense(1)(layers.Dense(2)(inputs["vector"]))
    model = keras.Model(list(inputs.values()), [build_fusion(inputs), second_output])
    figure = diagrams.draw_network(model, columns)
    assert len(list_patches(figure, FancyBboxPatch)) == len(model.layers)
    # The graph is a tree.
    assert len(list_patches(figure, FancyArrowPatch)) == len(model.layers) - 1
    assert_layout_is_legible(figure)
