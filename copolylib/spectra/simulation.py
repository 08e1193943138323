"""A simulation of Polyak's experiment. It illustrates a method and proves nothing about PHB."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.files import SHIPPED_DATA
from copolylib.spectra.grid import build_spectra_frame

# In kg/mol. The first and last are the paper's. The others assume random scission at a constant
# rate, 1/Mw = 1/774 + kt, sampled at the paper's times, with k from the first sample.
PHB_MW = (263.7, 159.0, 88.6, 47.0, 24.2, 12.3, 4.06)
REPEAT_UNIT_KG_PER_MOL = 0.08609
# Each band's change as Mw falls, in units of `imposed_change`, by band center. The three bands of
# crystalline PHB weaken together, and the amorphous carbonyl band grows. The paper sets the
# direction: its carbonyl maximum and A(1724)/A(1278) are both lower at low Mw.
IMPOSED_WEIGHTS = {1226.8: -0.5, 1275.5: -0.5, 1720.4: -1.0, 1739.9: 0.1}
CARBONYL_WAVENUMBER = 1724


def compute_band_shapes(
    wavenumbers: np.ndarray, centers: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """Return one pseudo-Voigt band of height 1 per row. `widths` are full widths at half height."""
    squared_offsets = (2 * (wavenumbers - centers[:, None]) / widths[:, None]) ** 2
    gaussian = 0.5**squared_offsets
    lorentzian = 1 / (1 + squared_offsets)
    return (gaussian + lorentzian) / 2


def simulate_measurement(
    spectra: np.ndarray,
    rng: np.random.Generator,
    thickness_spread: float,
    drift: float,
    noise: float,
) -> np.ndarray:
    """Apply a random thickness, a linear baseline and white noise to each row of `spectra`."""
    scan_count, point_count = spectra.shape
    thickness = rng.lognormal(0, thickness_spread, (scan_count, 1))
    offset, slope = rng.normal(0, drift, (2, scan_count, 1))
    baseline = offset + slope * np.linspace(-1, 1, point_count)
    return thickness * spectra + baseline + rng.normal(0, noise, spectra.shape)


def simulate_phb(
    mw: Sequence[float] = PHB_MW,
    scans: int = 10,
    *,
    peak: float = 0.41,
    dispersity: float = 2.0,
    imposed_change: float = 0.6,
    half_change_mw: float = 50.0,
    sample_spread: float = 0.01,
    thickness_spread: float = 0.1,
    drift: float = 0.001,
    noise: float = 0.0003,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate infrared scans of butyl-terminated PHB films, from 700 to 1900 1/cm.

    Each chain contributes the bands of one butyl ester end group. The defaults of `peak` and
    `imposed_change` match the paper's ratio surfaces, whose maxima are above 12 at the highest Mw
    and below 8 at the lowest.

    Parameters
    ----------
    mw : sequence of float
        The weight-average molecular weight of each sample, in kg/mol.
    scans : int, default 10
        The number of scans per sample.
    peak : float, default 0.41
        The approximate absorbance of the carbonyl band at high Mw.
    dispersity : float, default 2.0
        Mw/Mn, which sets the number of end groups.
    imposed_change : float, default 0.6
        The fraction by which the crystalline carbonyl band weakens as Mw approaches zero. Three
        other bands change in proportion. With 0, only the end groups depend on Mw.
    half_change_mw : float, default 50.0
        The Mw at which half of `imposed_change` applies, in kg/mol.
    sample_spread : float, default 0.01
        The relative standard deviation of each band's height between samples.
    thickness_spread : float, default 0.1
        The relative standard deviation of the film thickness between scans.
    drift : float, default 0.001
        The standard deviation of the baseline's offset and slope, in absorbance.
    noise : float, default 0.0003
        The standard deviation of the white noise, in absorbance.
    seed : int, default 0
        The seed of the random number generator.

    Returns
    -------
    pandas.DataFrame
        One row per scan: ``sample``, ``mw_kg_per_mol``, and one column of absorbances per
        wavenumber. ``attrs["data"]`` is ``"simulated"``.
    """
    if not (len(mw) and all(value > 0 for value in mw)):
        raise InputError(f"mw must hold one or more values > 0; got {mw!r}.")
    for name, value in [
        ("scans", scans),
        ("peak", peak),
        ("dispersity", dispersity),
        ("half_change_mw", half_change_mw),
    ]:
        if not value > 0:
            raise InputError(f"{name} must be > 0; got {value}.")
    for name, value in [
        ("sample_spread", sample_spread),
        ("thickness_spread", thickness_spread),
        ("drift", drift),
        ("noise", noise),
    ]:
        if not value >= 0:
            raise InputError(f"{name} must be >= 0; got {value}.")
    if not abs(imposed_change) < 1:
        raise InputError(f"imposed_change must be in (-1, 1); got {imposed_change}.")

    rng = np.random.default_rng(seed)
    bands = pd.read_csv(SHIPPED_DATA / "ftir_bands.csv")
    centers, widths, heights = bands.drop(columns="component").to_numpy().T
    # The bands were fitted to ATR spectra, whose path length is proportional to the wavelength.
    heights = heights * centers / CARBONYL_WAVENUMBER
    sample_mw = np.asarray(mw, float)[:, None]
    end_groups_per_unit = REPEAT_UNIT_KG_PER_MOL * dispersity / sample_mw
    weights = np.array([IMPOSED_WEIGHTS.get(center, 0) for center in centers])
    imposed_factors = 1 + imposed_change * weights / (1 + sample_mw / half_change_mw)
    band_factors = np.where(bands["component"] == "phb", imposed_factors, end_groups_per_unit)
    band_factors *= rng.lognormal(0, sample_spread, band_factors.shape)

    wavenumbers = np.arange(700.0, 1901.0)
    band_shapes = compute_band_shapes(wavenumbers, centers, widths)
    sample_spectra = peak * (band_factors * heights) @ band_shapes
    sample_indices = np.repeat(np.arange(len(sample_mw)), scans)
    absorbances = simulate_measurement(
        sample_spectra[sample_indices], rng, thickness_spread, drift, noise
    )
    metadata = pd.DataFrame(
        {"sample": sample_indices + 1, "mw_kg_per_mol": sample_mw[sample_indices, 0]}
    )
    frame = build_spectra_frame(wavenumbers, absorbances, metadata)
    frame.attrs["data"] = "simulated"
    return frame
