"""The unit of a spectrum's values: its labels, its inference, and conversion to absorbance."""

import re
from enum import StrEnum
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from copolylib.errors import InputError
from copolylib.spectra.masking import mask_saturation, mask_zero_padding


class Unit(StrEnum):
    """A unit of intensity. Reflectance converts as transmittance does, so it has no own member."""

    ABSORBANCE = "absorbance"
    FRACTION = "transmittance or reflectance as a fraction"
    PERCENT = "transmittance or reflectance in percent"


type Ranges = tuple[tuple[float, float], ...]

# No spectrometer measures a transmittance below 1e-6.
MAX_ABSORBANCE = 6
# A transmittance fraction exceeds this only in noisy points at the end of the detector's range.
MAX_FRACTION = 2
# Few polymers absorb in these ranges (1/cm), so the values there are the baseline.
TRANSPARENT_RANGES = ((1790, 2000), (2450, 2700))
# Organic polymers absorb in these: skeletal and C–H bending modes, C–H stretches, and in the near
# infrared their combination bands and first overtones.
ABSORBING_RANGES = ((1000, 1480), (2840, 2980), (4200, 4400), (5650, 5950))
# Every organic polymer has a strong band in one of these: C–F or C–O, C–H bend, C=O, C–H stretch.
MARKER_BANDS = ((1190, 1260), (1440, 1480), (1700, 1760), (2840, 2980))
# A value below this fraction of a spectrum's highest could be the transmittance of an opaque range.
MAX_OPAQUE_FRACTION = 0.06
# The standard deviation of the Gaussian that smooths the second derivative, in 1/cm.
CURVATURE_SMOOTHING = 4
UNIT_ADVICE = (
    "Give unit (--unit at the command line): absorbance, transmittance, reflectance, %T or %R."
)
UNKNOWN_UNIT_MESSAGE = f"its unit is neither stated nor clear from the baseline. {UNIT_ADVICE}"

# Abbreviations must not match sample names such as "ABS resin", "50% trans" or "20% R".
_LABEL_PATTERN_BY_UNIT = {
    Unit.ABSORBANCE: re.compile(
        r"absorban|\babsorption\b|extinktion|log\s*\(?1\s*/\s*r|^a$"
        r"|^abs\.?\s*(units?|a\.?u\.?|[(\[].{0,12}[)\]])?$|[(\[]abs\.?[)\]]|\sabs\.?$"
    ),
    Unit.PERCENT: re.compile(
        r"(?<![\d%])(?<!\d )%\s*(t|r|trans)\b|(%|percent)\s*(transmi|refle)"
        r"|\b(t|r|transmi\w*|refle\w*)[\s(\[/]*(%|percent)|^percent$"
    ),
    Unit.FRACTION: re.compile(r"transmi|refle[ck]t|^[tr]$"),
}


def parse_unit_label(label: str) -> Unit | None:
    """Return the unit that a label such as ``%T`` or ``ABSORBANCE`` names, or None."""
    label = label.strip().lower().replace("_", " ")
    for unit, pattern in _LABEL_PATTERN_BY_UNIT.items():
        if pattern.search(label):
            return unit
    return None


def parse_column_header(header: str) -> Unit | None:
    """Return the unit that a column header names. ABS in capitals is as likely the polymer."""
    return parse_unit_label(re.sub(r"\bABS\b", "", header))


def validate_unit(unit: str | None) -> Unit | None:
    """Parse the user's `unit` argument."""
    if unit is None:
        return None
    parsed_unit = parse_unit_label(str(unit))
    if parsed_unit is None:
        raise InputError(
            f"unit must be absorbance, transmittance, reflectance, %T or %R; got {unit!r}."
        )
    return parsed_unit


def is_conflicting(unit: Unit | None, other_unit: Unit | None) -> bool:
    """Return whether one unit is absorbance and the other is transmittance."""
    if unit is None or other_unit is None:
        return False
    return (unit is Unit.ABSORBANCE) != (other_unit is Unit.ABSORBANCE)


class Baseline:
    """Statistics that locate the baseline of one spectrum whose unit is unknown.

    A level is a position between `low` (0) and `high` (1), which are extreme percentiles of the
    values. `low` ignores dips below zero, which a mismatched background leaves; `minimum` doesn't.
    """

    def __init__(self, wavenumbers: np.ndarray, values: np.ndarray) -> None:
        masked_values = mask_zero_padding(mask_saturation(values))
        is_valid = np.isfinite(masked_values)
        if is_valid.sum() < 2:
            is_valid = np.isfinite(values)
        if not is_valid.all():
            wavenumbers, values = wavenumbers[is_valid], values[is_valid]
        self.wavenumbers, self.values = wavenumbers, values
        # Sorting is several times faster than np.percentile, and runs once per scan.
        ranks = np.array([0.005, 0.25, 0.5, 0.995]) * (len(values) - 1)
        percentiles = np.interp(ranks, np.arange(len(values)), np.sort(values))
        self.minimum, lower_quartile, self.median, self.high = percentiles
        self.low = max(self.minimum, min(lower_quartile, 0))
        self.span = self.high - self.low
        self.median_level = float(self.compute_levels(self.median))

    def compute_levels(self, values: np.ndarray) -> np.ndarray:
        """Convert `values` to levels."""
        return (values - self.low) / (self.span or 1)

    def compute_range_level(self, ranges: Ranges, quantile: float = 0.5) -> float:
        """Return a quantile of the levels within `ranges`, or NaN if there are no points there."""
        bounds = np.searchsorted(self.wavenumbers, ranges)
        values = np.sort(np.concatenate([self.values[start:end] for start, end in bounds]))
        if not values.size:
            return np.nan
        return float(self.compute_levels(values[round(quantile * (len(values) - 1))]))

    def compute_curvature_skewness(self) -> float:
        """Return the second derivative's skewness: negative if maxima are sharper than minima."""
        step = np.median(np.diff(self.wavenumbers))
        # The root undoes some of the flattening of strong bands in transmittance.
        roots = np.sqrt(np.clip(self.compute_levels(self.values), 0, None) + 0.01)
        sigma = np.clip(CURVATURE_SMOOTHING / step, 1, 100)
        curvature = np.diff(gaussian_filter1d(roots, sigma, mode="nearest"), n=2)
        if not curvature.any():
            return 0.0
        return float(np.mean(curvature**3) / np.mean(curvature**2) ** 1.5)

    def is_opaque_in_absorbing_ranges(self) -> bool:
        """Return whether the values are zero where polymers absorb, as a thick film's T is."""
        typical_value = self.low + self.span * self.compute_range_level(ABSORBING_RANGES)
        if not abs(typical_value) < MAX_OPAQUE_FRACTION * self.high:
            return False
        # An absorbance with few bands, such as polyethylene's, is mostly zero there too. But it has
        # a strong marker band, and none in the transparent ranges.
        marker_level = self.compute_range_level(MARKER_BANDS, 1)
        transparent_peak = self.compute_range_level(TRANSPARENT_RANGES, 0.9)
        return not (marker_level > 0.2 and marker_level > 8 * transparent_peak)

    def is_possible_thick_film(self) -> bool:
        """Return whether the values could be the transmittance of a thick film.

        Most such values are near zero, as in absorbance, so `median_level` can't tell them apart.
        """
        if self.low < 0.005 * self.high:
            if self.is_opaque_in_absorbing_ranges():
                return True
            transparent_peak = self.compute_range_level(TRANSPARENT_RANGES, 0.9)
            if transparent_peak > max(0.1, self.compute_range_level(ABSORBING_RANGES, 0.95)):
                return True
        # Only percentages exceed 1, and those of a film so thick would reach zero.
        elif self.high > 1.1:
            return False
        transparent_level = self.compute_range_level(TRANSPARENT_RANGES)
        if transparent_level > 0.5:
            return True
        # Opaque ranges are exactly zero. In absorbance, only transparent ranges can be.
        if np.mean(np.abs(self.values) < 0.005 * self.high) > 0.1:
            if np.isnan(transparent_level):
                return self.compute_curvature_skewness() > -1
            return transparent_level >= 0.05
        if transparent_level < 0.1:
            return False
        has_opaque_band = self.low < 0.03 * self.high
        return self.compute_curvature_skewness() > (-0.6 if has_opaque_band else 0.5)

    @cached_property
    def inferred_unit(self) -> Unit | None:
        """The unit if the baseline is unambiguous, otherwise None."""
        if self.span == 0:
            return None
        if self.high > MAX_ABSORBANCE:
            is_percent = self.high < 130 and self.minimum > -5 and self.median_level > 0.3
            return Unit.PERCENT if is_percent else None
        # Most points are baseline, so the median lies on the side that the bands start from.
        if self.median_level > 0.6 and 0.7 < self.high < 1.3 and self.minimum > -0.05:
            return None if self.compute_range_level(TRANSPARENT_RANGES) < 0.1 else Unit.FRACTION
        if self.median_level < 0.25 and self.low < max(0.35 * self.span, 0.02):
            return None if self.is_possible_thick_film() else Unit.ABSORBANCE
        return None

    def has_conflict_with(self, unit: Unit) -> bool:
        """Return whether the values are evidently not in `unit`."""
        if unit is Unit.ABSORBANCE and self.median > MAX_ABSORBANCE:
            return True
        return is_conflicting(unit, self.inferred_unit)


def resolve_unit(
    baseline: Baseline, label: str, is_declared: bool, user_unit: Unit | None, is_default: bool
) -> Unit:
    """Choose the unit of one file's values.

    Parameters
    ----------
    baseline : Baseline
        The statistics of the values.
    label : str
        The file's label for its values.
    is_declared : bool
        True if `label` is an instrument's unit field, which takes precedence over `user_unit`.
        False if it is a column header, which may be a sample's name.
    user_unit : Unit or None
        The user's `unit` argument.
    is_default : bool
        True if `user_unit` was given for many files. It then yields to a column header that the
        baseline confirms.
    """
    labeled_unit = parse_unit_label(label) if is_declared else parse_column_header(label)
    if labeled_unit is None:
        unit = user_unit or baseline.inferred_unit
        if unit is None:
            raise InputError(UNKNOWN_UNIT_MESSAGE)
        return unit

    if is_declared:
        is_label_valid = labeled_unit is not Unit.ABSORBANCE or baseline.median <= MAX_ABSORBANCE
    elif user_unit is None:
        is_label_valid = not baseline.has_conflict_with(labeled_unit)
    else:
        is_confirmed = baseline.inferred_unit and not baseline.has_conflict_with(labeled_unit)
        is_label_valid = is_default and bool(is_confirmed)
    # Values of 0–1 under "%T" are either fractions or an almost opaque sample.
    if labeled_unit is Unit.PERCENT and baseline.high <= MAX_FRACTION:
        is_label_valid = baseline.inferred_unit is Unit.FRACTION and is_label_valid

    if is_label_valid:
        return labeled_unit
    if user_unit is None:
        raise InputError(
            f"its values, from {baseline.minimum:.3g} to {baseline.high:.3g}, don't look like "
            f"{label.strip()!r}. {UNIT_ADVICE}"
        )
    return user_unit


def convert_to_absorbance(
    values: np.ndarray, unit: Unit, baseline: Baseline
) -> tuple[np.ndarray, Unit]:
    """Convert one spectrum, with NaN for saturated and padded points.

    Returns
    -------
    absorbances : ndarray of shape (n_wavenumbers,)
    unit : Unit
        The unit that was applied. The values decide between percent and fraction where they can.
    """
    values = np.where(np.isfinite(values), values, np.nan)
    if unit is Unit.ABSORBANCE:
        return mask_zero_padding(mask_saturation(values)), unit
    if (values > MAX_FRACTION).sum() > 0.1 * np.isfinite(values).sum():
        unit = Unit.PERCENT
    elif baseline.inferred_unit is Unit.FRACTION:
        unit = Unit.FRACTION
    full_scale = 100 if unit is Unit.PERCENT else 1
    absorbances = -np.log10(np.where(values > 0, values, np.nan) / full_scale)
    # Equal minima in transmittance come from rounding, and are no sign of a ceiling.
    return mask_zero_padding(mask_saturation(absorbances, detect_plateau=False)), unit
