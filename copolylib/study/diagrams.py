"""Box-and-arrow diagrams of networks and methods."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from copolylib.errors import InputError
from copolylib.study.plots import BLACK, BLUE, GREEN, GREY, ORANGE, escape_text

# A public annotation that names it is quoted, so that `inspect.signature` needs no TensorFlow.
if TYPE_CHECKING:
    import keras

_COLOR_BY_KIND = {"data": GREY, "learned": BLUE, "step": ORANGE, "result": GREEN}
# In inches, for the 9-point font.
_CHARACTER_WIDTH, _LINE_HEIGHT, _PADDING = 0.074, 0.16, 0.22


class Box(NamedTuple):
    """A box of a diagram.

    Attributes
    ----------
    text : str
        Its text, which may hold line breaks and mathematics between dollar signs.
    column, row : float
        The grid coordinates of its center. Rows count downwards.
    kind : {"step", "data", "learned", "result"}, default="step"
        Sets its color: orange for a fixed operation, gray for data, blue for an operation with
        trainable weights, and green for a result.
    """

    text: str
    column: float
    row: float = 0
    kind: str = "step"


class Arrow(NamedTuple):
    """An arrow of a diagram, with a label or a curve.

    Attributes
    ----------
    source, destination : str
        The keys of the boxes that it joins.
    label : str, default=""
        Text at its midpoint.
    bend : float, default=0.0
        Its midpoint's distance from the straight line, in rows, to the right of its direction.
    """

    source: str
    destination: str
    label: str = ""
    bend: float = 0.0


def _parse_arrows(arrows: Iterable[str | Arrow]) -> list[Arrow]:
    parsed = []
    for arrow in arrows:
        if isinstance(arrow, str):
            keys = [key.strip() for key in arrow.split(">")]
            parsed += [Arrow(*pair) for pair in pairwise(keys)]
        else:
            parsed.append(Arrow(*arrow))
    return parsed


def _draw_box(axis: Axes, box: Box, center: np.ndarray, size: np.ndarray) -> FancyBboxPatch:
    color = np.array(to_rgb(_COLOR_BY_KIND[box.kind]))
    patch = FancyBboxPatch(
        tuple(center - size / 2),
        size[0],
        size[1],
        boxstyle="round,pad=0,rounding_size=0.07",
        facecolor=tuple(0.84 + 0.16 * color),
        edgecolor=tuple(color),
        linewidth=1.2,
    )
    axis.add_patch(patch)
    axis.text(center[0], center[1], box.text, ha="center", va="center", fontsize=9)
    return patch


def draw_diagram(
    boxes: Mapping[str, Box | tuple],
    arrows: Iterable[str | Arrow] | None = None,
    *,
    box_size: tuple[float, float] | None = None,
    gap: tuple[float, float] = (0.35, 0.35),
    axis: Axes | None = None,
) -> Figure:
    """Draw boxes on a grid, and arrows between them.

    Parameters
    ----------
    boxes : mapping of str to Box or tuple
        Each box by a short key: ``(text, column, row, kind)``.
    arrows : iterable of str or Arrow, optional
        Paths such as ``"input > hidden > output"``. By default, each box points at the next.
    box_size : tuple of float, optional
        The width and height of a box, in inches. By default they fit the longest plain text.
    gap : tuple of float, default=(0.35, 0.35)
        The distance between columns and between rows, in inches.
    axis : matplotlib.axes.Axes, optional
        The axis to draw on. By default a new figure has the diagram's size.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> boxes = {"x": ("Fingerprint", 0, 0, "data"), "f": ("Dense", 1, 0, "learned")}
    >>> figure = draw_diagram(boxes, ["x > f"])
    """
    box_by_key = {key: Box(*box) for key, box in boxes.items()}
    edges = _parse_arrows([Arrow(*pair) for pair in pairwise(boxes)] if arrows is None else arrows)
    if unknown := {key for edge in edges for key in edge[:2]} - set(boxes):
        raise InputError(f"arrows name keys that are not in boxes: {sorted(unknown)}.")
    texts = [box.text.splitlines() for box in box_by_key.values()]
    longest = max((len(line) for text in texts for line in text if "$" not in line), default=12)
    content_size = np.array([longest * _CHARACTER_WIDTH, max(map(len, texts)) * _LINE_HEIGHT])
    size = content_size + _PADDING if box_size is None else np.array(box_size)
    pitch = size + gap
    centers = {key: pitch * (box.column, -box.row) for key, box in box_by_key.items()}
    if is_new_figure := axis is None:
        axis = plt.figure().add_axes((0, 0, 1, 1))
    patches = {key: _draw_box(axis, box, centers[key], size) for key, box in box_by_key.items()}
    extent = [center + sign * size / 2 for center in centers.values() for sign in (-1, 1)]
    for source, destination, label, bend in edges:
        start, end = centers[source], centers[destination]
        # A quadratic Bezier curve passes halfway between its chord and its control point.
        curvature = 2 * bend * pitch[1] / np.linalg.norm(end - start)
        midpoint = (start + end) / 2 + curvature / 2 * (end - start)[::-1] * (1, -1)
        extent += [midpoint - 0.1, midpoint + 0.1]
        axis.add_patch(
            FancyArrowPatch(
                tuple(start),
                tuple(end),
                patchA=patches[source],
                patchB=patches[destination],
                connectionstyle=f"arc3,rad={curvature}",
                arrowstyle="-|>",
                mutation_scale=11,
                color=BLACK,
                linewidth=0.9,
            )
        )
        is_horizontal = not bend and start[1] == end[1]
        axis.annotate(
            label,
            tuple(midpoint),
            xytext=(0, 8 if is_horizontal else 0),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=8.5,
            bbox=None if is_horizontal else {"facecolor": "white", "linewidth": 0, "pad": 1.5},
        )
    low, high = np.min(extent, axis=0) - 0.05, np.max(extent, axis=0) + 0.05
    axis.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axis.set_axis_off()
    figure = axis.get_figure(root=True)
    assert figure is not None
    if is_new_figure:
        figure.set_layout_engine("none")
        figure.set_size_inches(*(high - low))
    return figure


def _format_layer(layer: keras.Layer) -> str:
    settings = layer.get_config()
    name = type(layer).__name__.removesuffix("Layer")
    if name == "Input" and not layer.name.startswith("input_layer"):
        name = f"Input\n{escape_text(layer.name)}"
    if "layer" in settings:
        name = f"{name}\n{settings['layer']['class_name']}"
    details = []
    if "kernel_size" in settings:
        details.append(f"kernel {' × '.join(map(str, settings['kernel_size']))}")
    if (activation := settings.get("activation", "linear")) != "linear":
        details.append("ReLU" if activation == "relu" else str(activation))
    if "rate" in settings:
        details.append(f"rate {settings['rate']:g}")
    return "\n".join([name, *details])


def _trace_layers(model: keras.Model) -> tuple[dict[str, Box], dict[str, list[str]]]:
    """Return each layer call's box, whose column is its depth, and the keys of its inputs."""
    boxes: dict[str, Box] = {}
    sources: dict[str, list[str]] = {}

    def add_box(tensor: keras.KerasTensor) -> str:
        # Keras has no public accessor for the operation that produced a symbolic tensor.
        layer, node_index, _ = tensor._keras_history
        key = f"{layer.name}:{node_index}"
        if key not in boxes:
            inputs = [add_box(item) for item in layer._inbound_nodes[node_index].input_tensors]
            sources[key] = sorted(inputs, key=lambda source: -boxes[source].column)
            depth = boxes[sources[key][0]].column + 1 if inputs else 0
            kind = "learned" if getattr(layer, "weights", None) else "step" if inputs else "data"
            shape = " × ".join(f"{size:,}" if size else "any" for size in tensor.shape[1:])
            boxes[key] = Box(f"{_format_layer(layer)}\n{shape}", depth, 0, kind)
        return key

    for output in model.outputs:
        add_box(output)
    return boxes, sources


def draw_network(model: "keras.Model", columns: int = 7) -> Figure:  # noqa: UP037
    """Draw the layers of a Keras model, each with the shape of its output for one row.

    Parameters
    ----------
    model : keras.Model
        A Sequential model that starts with `keras.Input`, or a functional model.
    columns : int, default=7
        The most layers in a row. The longest path continues below, in the opposite direction.
        Other branches lie under the layer that they join.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. Layers with trainable weights are blue.
    """
    boxes, sources = _trace_layers(model)
    trunk = [max(boxes, key=lambda key: boxes[key].column)]
    while sources[trunk[0]]:
        trunk.insert(0, sources[trunk[0]][0])
    # Each band of the trunk reserves len(boxes) rows for branches. Unused rows are removed below.
    cells: dict[str, tuple[int, int]] = {}
    for depth, key in enumerate(trunk):
        band, column = divmod(depth, columns)
        cells[key] = (columns - 1 - column if band % 2 else column, band * len(boxes))

    def add_branch(key: str, column: int, row: int, direction: int) -> None:
        if key not in cells:
            while (column, row) in cells.values():
                row += 1
            cells[key] = (column, row)
            for source in sources[key]:
                add_branch(source, column + direction, row, direction)

    for key in trunk:
        column, row = cells[key]
        for source in sources[key]:
            add_branch(source, column, row + 1, -1 if column >= boxes[source].column else 1)
    # What remains leads to other outputs.
    for key in reversed(boxes):
        column, row = cells[trunk[int(boxes[key].column)]]
        add_branch(key, column, row + 1, 1 if row // len(boxes) % 2 else -1)
    used_rows = sorted({row for _, row in cells.values()})
    for key, (column, row) in cells.items():
        boxes[key] = boxes[key]._replace(column=column, row=used_rows.index(row))
    arrows = []
    for key, box in boxes.items():
        for source in sources[key]:
            is_skip = box.row == boxes[source].row and abs(box.column - boxes[source].column) > 1
            arrows.append(Arrow(source, key, bend=-0.7 if is_skip else 0))
    return draw_diagram(boxes, arrows, gap=(0.28, 0.28))
