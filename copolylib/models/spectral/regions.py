"""The spectral regions that are normalized and modeled separately."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from copolylib.models.spectral.training_data import MIN_WAVENUMBERS


class Region(StrEnum):
    """A range of wavenumbers. The values are stored in model files."""

    ALL = "all"
    FINGERPRINT = "fingerprint"
    XH_STRETCHES = "X–H stretches"
    COMBINATION_BANDS = "combination bands"
    FIRST_OVERTONES = "first overtones"
    SECOND_OVERTONES = "second overtones"


# Each is normalized separately, so that an artifact in one (water, saturation) affects no other.
REGION_BOUNDS = {
    Region.FINGERPRINT: (800, 1800),
    Region.XH_STRETCHES: (2700, 3700),
    Region.COMBINATION_BANDS: (4000, 5300),
    Region.FIRST_OVERTONES: (5300, 7600),
    Region.SECOND_OVERTONES: (7600, 9000),
}
# Atmospheric CO₂ absorbs here, by an amount that varies between measurements.
CARBON_DIOXIDE_BAND = (2280, 2400)


def iter_regions(wavenumbers: np.ndarray) -> Iterator[tuple[Region, np.ndarray]]:
    """Yield each region of which `wavenumbers` covers over half, with its boolean mask."""
    low, high = CARBON_DIOXIDE_BAND
    mask = (wavenumbers < low) | (wavenumbers > high)
    # If the window is mostly the CO₂ band, the user selected that band on purpose.
    yield Region.ALL, mask if mask.mean() > 0.5 else np.ones_like(mask)
    for region, (low, high) in REGION_BOUNDS.items():
        mask = (wavenumbers >= low) & (wavenumbers <= high)
        is_proper_subset = mask.sum() >= MIN_WAVENUMBERS and not mask.all()
        if is_proper_subset and np.ptp(wavenumbers[mask]) > (high - low) / 2:
            yield region, mask
