"""Practice twins of the infrared data sets. All their constants are invented."""

import numpy as np
import pandas as pd

from copolylib.spectra.grid import build_spectra_frame
from copolylib.spectra.simulation import compute_band_shapes, simulate_measurement

# The center and width (1/cm), and the height, of each band.
type Bands = list[tuple[int, int, float]]

GLUCOSE_RING = [
    (900, 50, 0.15),
    (1035, 80, 1.0),
    (1160, 35, 0.2),
    (1430, 60, 0.1),
    (2890, 120, 0.08),
]
ACETYL = [(600, 30, 0.07), (1220, 50, 0.33), (1368, 25, 0.11), (1738, 40, 0.24)]
ALKYL = [(750, 30, 0.03), (1165, 45, 0.25), (1460, 30, 0.06), (1738, 40, 0.24), (2950, 70, 0.12)]
HYDROXYL = [(550, 250, 0.12), (990, 50, 0.08), (3350, 280, 0.08)]
CRYSTALLINE_CH2 = [(4250, 60, 0.5), (5665, 50, 0.35), (5770, 60, 0.5), (8240, 200, 0.45)]
AMORPHOUS_CH2 = [(4330, 110, 0.5), (5680, 110, 0.3), (5800, 120, 0.45), (8270, 260, 0.42)]
METHYL = [(4400, 70, 0.6), (5900, 70, 0.6), (7200, 150, 0.3), (8390, 140, 0.5)]


def _mix_bands(
    wavenumbers: np.ndarray, groups: list[tuple[Bands, np.ndarray]], rng: np.random.Generator
) -> np.ndarray:
    """Beer's law: each group's bands in proportion to its amount, with 2% noise per band."""
    total = np.zeros((len(groups[0][1]), len(wavenumbers)))
    for bands, amounts in groups:
        centers, widths, heights = np.array(bands, float).T
        varied = amounts[:, None] * heights * rng.lognormal(0, 0.02, (len(amounts), len(bands)))
        total += varied @ compute_band_shapes(wavenumbers, centers, widths)
    return total


def _build_scan_table(
    samples: pd.DataFrame, wavenumbers: np.ndarray, values: np.ndarray
) -> pd.DataFrame:
    samples.insert(0, "sample", [f"practice-{number + 1:02}" for number in range(len(samples))])
    rows = samples.loc[samples.index.repeat(len(values) // len(samples))]
    return build_spectra_frame(wavenumbers, values, rows.reset_index(drop=True))


def _measure_cellulose_films(films: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return 0.008 + simulate_measurement(
        films, rng, thickness_spread=0.25, drift=0.001, noise=0.0002
    )


def simulate_cellulose_acetate(seed: int) -> pd.DataFrame:
    """Each glucose ring carries `ds` acetyl groups and 3 − `ds` hydroxyls, and their bands add."""
    rng = np.random.default_rng(seed)
    ds = np.sort(rng.uniform(0, 3, 17))
    wavenumbers = np.arange(400.0, 4001.0, 4)
    groups = [(GLUCOSE_RING, np.ones(17)), (ACETYL, ds), (HYDROXYL, 3 - ds)]
    films = 0.13 * _mix_bands(wavenumbers, groups, rng)
    values = _measure_cellulose_films(films.repeat(5, axis=0), rng)
    samples = pd.DataFrame({"ds": (ds + rng.normal(0, 0.03, 17)).clip(0, 3).round(2)})
    return _build_scan_table(samples, wavenumbers, values)


def simulate_cellulose_esters(seed: int) -> pd.DataFrame:
    """As `simulate_cellulose_acetate`, with longer acyl groups for all or half of the acetyls."""
    rng = np.random.default_rng(seed)
    series = np.repeat(["TS_A", "TS_B", "TS_C"], [7, 5, 5])
    acetyl_share = np.repeat([1.0, 0.0, 0.5], [7, 5, 5])
    ds = rng.uniform(0.8, 2.4, 17).round(2)
    wavenumbers = np.arange(400.0, 4001.0, 4)
    groups = [
        (GLUCOSE_RING, np.ones(17)),
        (ACETYL, ds * acetyl_share),
        (ALKYL, ds * (1 - acetyl_share)),
        (HYDROXYL, 3 - ds),
    ]
    values = _measure_cellulose_films(0.13 * _mix_bands(wavenumbers, groups, rng), rng)
    return _build_scan_table(pd.DataFrame({"series": series, "ds": ds}), wavenumbers, values)


def simulate_polyolefin_nir(seed: int) -> pd.DataFrame:
    """Branches and long chains hinder crystallisation, and density follows the crystallinity.

    The bands of crystalline CH₂, amorphous CH₂ and methyl groups add, over a scattering offset.
    """
    rng = np.random.default_rng(seed)
    family = np.arange(39) % 4
    branches = np.array([6, 15, 28, 300])[family] * rng.lognormal(0, 0.15, 39)
    mw = rng.lognormal(np.log(150), 0.5, 39)
    crystallinity = 0.35 + 0.4 * np.exp(-branches / 15) - 0.06 * np.log(mw / 150)
    crystallinity += rng.normal(0, 0.02, 39)
    methyl = branches / 1000
    density = 1 / (crystallinity / (1 - 0.18 * methyl) + (1 - crystallinity) / 0.855)
    wavenumbers = np.arange(4000.0, 12001.0, 8)
    groups = [
        (CRYSTALLINE_CH2, (1 - methyl) * crystallinity),
        (AMORPHOUS_CH2, (1 - methyl) * (1 - crystallinity)),
        (METHYL, methyl),
    ]
    values = 0.7 + simulate_measurement(
        _mix_bands(wavenumbers, groups, rng).repeat(6, axis=0),
        rng,
        thickness_spread=0.1,
        drift=0.03,
        noise=0.001,
    )
    # As in the real set, only 19 samples have a crystallinity and a molecular weight.
    measured_mask = np.where(np.arange(39) < 19, 1, np.nan)
    samples = pd.DataFrame(
        {
            "family": family,
            "density_g_per_cm3": (density + rng.normal(0, 0.002, 39)).round(4),
            "crystallinity": (measured_mask * crystallinity).round(3),
            "branches_per_1000c": branches.round(1),
            "mw_kg_per_mol": (measured_mask * mw).round(1),
        }
    )
    return _build_scan_table(samples, wavenumbers, values)
