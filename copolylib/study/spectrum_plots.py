"""The plots of infrared spectra that notebooks 07 and 10 share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from copolylib.spectra import extract_spectra
from copolylib.study.plots import escape_text

WAVENUMBER_LABEL = "Wavenumber (cm⁻¹)"


def plot_spectra(
    axis: Axes,
    frame: pd.DataFrame,
    values: ArrayLike,
    quantity: str,
    bands: Mapping[float, str] | None = None,
) -> None:
    """Plot one line per scan, colored by a property, with wavenumbers descending.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    frame : pandas.DataFrame
        One row per scan, and one column of absorbances per wavenumber.
    values : array-like of shape (n_scans,)
        The property of each scan.
    quantity : str
        Its name and unit, as plain text.
    bands : mapping of float to str, optional
        An assignment to write above the spectra at each of these wavenumbers.
    """
    wavenumbers, absorbances = extract_spectra(frame)
    curves = [np.column_stack([wavenumbers, spectrum]) for spectrum in absorbances]
    lines = LineCollection(curves, array=np.asarray(values, float), linewidths=0.6)
    axis.add_collection(lines)
    axis.figure.colorbar(lines, ax=axis, label=escape_text(quantity))
    low, high = np.nanmin(absorbances), np.nanmax(absorbances)
    padding = 0.03 * (high - low)
    envelope = np.fmax.reduce(absorbances)
    for center, assignment in (bands or {}).items():
        height = np.interp(center, wavenumbers, envelope) + 2 * padding
        axis.text(center, height, assignment, rotation=90, ha="center", va="bottom", fontsize=8)
    axis.set(
        xlim=(wavenumbers[-1], wavenumbers[0]),
        ylim=(low - padding, high + (20 if bands else 1) * padding),
        xlabel=WAVENUMBER_LABEL,
        ylabel="Absorbance",
    )
    axis.locator_params(axis="x", nbins=6)
