"""A goal with its tolerance, and the chance that a prediction meets it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from copolylib.errors import InputError
from copolylib.models.intervals import COVERAGE
from copolylib.models.predictor import Predictor
from copolylib.models.validation import validate_number

# The half-width of an interval, in standard deviations of a normal error.
_INTERVAL_QUANTILE = special.ndtri((1 + COVERAGE) / 2)


@dataclass(frozen=True)
class Goal:
    """The window ``value ± tolerance`` of a target, which may have been fitted as a logarithm."""

    value: float
    tolerance: float
    is_log_scale: bool

    @classmethod
    def from_settings(cls, predictor: Predictor, goal: float, tolerance: float | None) -> Goal:
        """Validate `goal` and `tolerance`, which defaults to the cross-validated RMSE."""
        value = validate_number("goal", goal)
        if predictor.is_log_scale_ and value <= 0:
            raise InputError(
                f"{predictor.target_} was fitted on a logarithmic scale, so goal must be "
                f"positive; got {value:g}."
            )
        if tolerance is None:
            error = predictor.typical_error_
            tolerance = float(
                f"{value * (1 - 10**-error) if predictor.is_log_scale_ else error:.2g}"
            )
        tolerance = validate_number("tolerance", tolerance, minimum=0, closed="neither")
        return cls(value, tolerance, predictor.is_log_scale_)

    def compute_log_chances(self, low: pd.Series, high: pd.Series) -> np.ndarray:
        """Return the log probability of the window, for normal errors with these 90% intervals.

        Unlike the probability, its logarithm still orders candidates that are far from the goal.
        """
        window = self.value + np.array([-self.tolerance, self.tolerance])
        intervals = np.array([low, high], float)
        with np.errstate(divide="ignore"):
            if self.is_log_scale:
                window, intervals = np.log10(window.clip(0)), np.log10(intervals)
            center = intervals.mean(axis=0)
            std = np.maximum(np.ptp(intervals, axis=0) / (2 * _INTERVAL_QUANTILE), 1e-100)
            scores = (window[:, None] - center) / std
            # Mirrored into the lower tail, where log_ndtr is accurate.
            lower, upper = special.log_ndtr(np.where(scores[0] > 0, -scores[::-1], scores))
            return upper + np.log(-np.expm1(lower - upper))
