"""The unconverted contents of a spectrum file, which every format's reader returns."""

from dataclasses import dataclass

import numpy as np

from copolylib.errors import InputError

# Far more than any FTIR scan of a polymer has, and few enough to read in seconds.
MAX_POINTS = 1_000_000
EXPORT_ADVICE = (
    "Export the infrared spectrum as JCAMP-DX, or as two columns of text: "
    "wavenumber in 1/cm, and absorbance or transmittance."
)


@dataclass(frozen=True)
class RawSpectrum:
    """A file's points, in its own order and units, with its metadata.

    Attributes
    ----------
    x, y : ndarray of shape (n_points,)
        The abscissae and ordinates.
    x_label, y_label : str
        Their units or column headers, if any.
    technique : str
        The kind of measurement that the file declares, if any.
    has_declared_unit : bool
        True if `y_label` is an instrument's unit field, and False if it is a column header.
    name : str
        What distinguishes it from the other spectra in its file, if there are any.
    """

    x: np.ndarray
    y: np.ndarray
    x_label: str = ""
    y_label: str = ""
    technique: str = ""
    has_declared_unit: bool = True
    name: str = ""


def check_point_count(point_count: float, declared_count: float) -> None:
    """Raise an `InputError` if a file's number of points differs from the one in its header."""
    if point_count != declared_count:
        raise InputError(
            f"it holds {point_count:,g} points, but its header declares {declared_count:,.0f}. "
            "It is truncated or was edited: export it again."
        )
