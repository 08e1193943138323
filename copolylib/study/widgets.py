"""Figures with sliders, which fall back to a static figure where nobody can move them."""

import inspect
from collections.abc import Callable

import ipywidgets
import matplotlib.pyplot as plt
from IPython import get_ipython
from IPython.display import Image, display
from IPython.utils.capture import capture_output
from matplotlib.figure import Figure

from copolylib.errors import InputError
from copolylib.study import plots
from copolylib.study.notebook_study import Study
from copolylib.study.provenance import Provenance, get_data_kind


def is_interactive_session() -> bool:
    """Return whether a front end that accepts input sent the current cell.

    Returns
    -------
    bool
        True in JupyterLab and VS Code. False under papermill, nbval, nbconvert and plain Python.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


def show_interactive_figure(
    study: Study,
    draw: Callable[..., Figure],
    name: str,
    caption: str,
    data: Provenance | None,
    **controls: object,
) -> None:
    """Show a figure as `Study.show_figure` does, with controls that redraw it in a live notebook.

    The figure is an ordinary image output, so a saved notebook shows it without widget state.

    Parameters
    ----------
    study : Study
        Saves and numbers the figure of the default arguments.
    draw : callable
        Returns a new figure. Each of its parameters has a default, which is its control's initial
        value.
    name, caption, data
        As in `Study.show_figure`.
    **controls
        For each parameter of `draw` to control, ``(minimum, maximum, step)`` for a slider, a list
        for a menu, or a bool for a check box.
    """
    draw_parameters = inspect.signature(draw).parameters
    if unknown := sorted(controls.keys() - draw_parameters.keys()):
        raise InputError(f"controls must be parameters of draw; got {unknown}.")
    if not is_interactive_session():
        study.show_figure(draw(), name, caption, data)
        return
    with capture_output(stdout=False, stderr=False) as captured:
        study.show_figure(draw(), name, caption, data)
    widget_by_name = {
        key: ipywidgets.interactive.widget_from_abbrev(control, draw_parameters[key].default)
        for key, control in controls.items()
    }
    for key, widget in widget_by_name.items():
        widget.description = key.replace("_", " ")
        widget.style.description_width = "10em"
        widget.layout.width = "32em"
        if widget.has_trait("continuous_update"):
            widget.continuous_update = False
    display(ipywidgets.VBox(list(widget_by_name.values())))
    image, *other_outputs = captured.outputs
    handle = display(image, display_id=True)
    display(*other_outputs)

    def redraw_figure(_change: object) -> None:
        figure = draw(**{key: widget.value for key, widget in widget_by_name.items()})
        if data is not None and (kind := get_data_kind(data)) not in ("original", "own"):
            plots.stamp_figure(figure, f"{kind} data")
        content = plots.render_png(figure)
        plt.close(figure)
        handle.update(Image(content, alt=caption, retina=True))

    for widget in widget_by_name.values():
        widget.observe(redraw_figure, "value")
