"""Prediction intervals that are calibrated on held-out errors, for each kind of novelty.

The functions here read *assessments*: tables with the columns of
`ApplicabilityDomain.assess_rows`, and `predicted` and `error_scale` (NaN if the model has none).
One of polymers may have `imputation_error`, the uncertainty from gaps in the extra columns.
A held-out assessment also has `error`, and `group`, which is equal for dependent errors.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from copolylib.models.novelty import NOVELTY_LABELS, Novelty

COVERAGE = 0.9
# With fewer groups, the 90th percentile of their errors would depend on only one or two.
MIN_CONFORMAL_GROUPS = 30
# A kind of novelty with fewer held-out pairs or monomers than this isn't calibrated.
MIN_CALIBRATION_GROUPS = 3
# A subset of the cross-validated rows stands for itself if it has this many rows.
MIN_SUBSET_ROWS = 10
# The least width of an interval of a kind that isn't calibrated, as a fraction of the target range.
UNCALIBRATED_EXTRAPOLATION = {Novelty.PAIR: 0.5, Novelty.MONOMER: 1.0, Novelty.BACKBONE: 1.0}


def compute_rms(errors: np.ndarray | pd.Series) -> float:
    """Return the root mean square of `errors`."""
    return float(np.sqrt(np.mean(errors**2)))


def compute_interval_factor(scores: np.ndarray, groups: np.ndarray) -> float:
    """Return the bound that a new score stays within, with probability `COVERAGE`.

    Scores in one group are dependent, so the sample size is Kish's effective number of groups.
    """
    sizes = np.unique(groups, return_counts=True)[1]
    group_count = sizes.sum() ** 2 / np.sum(sizes**2)
    if group_count < MIN_CONFORMAL_GROUPS:
        return float(special.stdtrit(group_count, (1 + COVERAGE) / 2)) * compute_rms(scores)
    level = math.ceil(COVERAGE * (group_count + 1)) / group_count
    return float(np.quantile(np.abs(scores), level, method="inverted_cdf"))


def compute_error_scales(
    assessment: pd.DataFrame, base_error: float, target_std: float
) -> np.ndarray:
    """Return each row's expected error: the model's own, or `base_error`, plus its distance."""
    own_scale = assessment["error_scale"].fillna(base_error).to_numpy()
    own_scale = np.hypot(own_scale, np.asarray(assessment.get("imputation_error", 0)))
    return np.hypot(own_scale, assessment["distance"].to_numpy() * target_std)


def _select_up_to(assessment: pd.DataFrame, kind: Novelty) -> pd.DataFrame:
    subset = assessment[assessment["kind"] <= kind]
    return subset if len(subset) >= MIN_SUBSET_ROWS else assessment


@dataclass(frozen=True)
class IntervalCalibration:
    """The conversion of an assessment into interval half-widths.

    Attributes
    ----------
    factors : numpy.ndarray of shape (5,)
        The multiple of the error scale for each `Novelty`; NaN if it couldn't be calibrated.
    base_error : float
        The error scale of a model that has none of its own.
    target_std, target_range : float
        The standard deviation and the range of the training target.
    min_factor : float, default=0
        The least multiple of an error scale up to `base_error`, for every kind of novelty.
    """

    factors: np.ndarray
    base_error: float
    target_std: float
    target_range: float
    min_factor: float = 0.0

    @classmethod
    def from_held_out_rows(
        cls,
        cross_validated: pd.DataFrame,
        held_out_by_kind: Mapping[Novelty, pd.DataFrame],
        target: np.ndarray,
        has_groups: bool,
    ) -> IntervalCalibration:
        """Calibrate on the `cross_validated` rows, and on rows held out by pair and by monomer."""
        target_std = float(target.std())
        base_error = compute_rms(_select_up_to(cross_validated, Novelty.PAIR)["error"])
        base_error = max(base_error, 1e-9 * target_std)

        def compute_factor(rows: pd.DataFrame) -> float:
            scores = rows["error"].to_numpy() / compute_error_scales(rows, base_error, target_std)
            return compute_interval_factor(scores, rows["group"].to_numpy())

        factors = np.full(len(Novelty), np.nan)
        familiar_factor = compute_factor(_select_up_to(cross_validated, Novelty.COMPOSITION))
        factors[[Novelty.NONE, Novelty.COMPOSITION]] = familiar_factor
        for kind, rows in held_out_by_kind.items():
            if rows.loc[rows["kind"] >= kind, "group"].nunique() >= MIN_CALIBRATION_GROUPS:
                factors[kind] = compute_factor(rows)
        # Only the cross-validation holds out the user's groups, such as laboratories.
        if has_groups:
            factors = np.maximum(factors, familiar_factor)
        return cls(factors, base_error, target_std, float(np.ptp(target)), familiar_factor)

    def add_half_widths(self, assessment: pd.DataFrame) -> pd.DataFrame:
        """Return `assessment` with `half_width`, and with uncalibrated kinds out of domain."""
        assessment = assessment.copy()
        for kind, extrapolation in UNCALIBRATED_EXTRAPOLATION.items():
            is_kind = assessment["kind"] == kind
            if np.isnan(self.factors[kind]) and is_kind.any():
                is_first_reason = assessment["novelty"] == NOVELTY_LABELS[kind]
                assessment.loc[is_first_reason, "novelty"] += " (too few in training to calibrate)"
                assessment.loc[is_kind, "in_domain"] = False
                limits = assessment.loc[is_kind, "extrapolation"].clip(lower=extrapolation)
                assessment.loc[is_kind, "extrapolation"] = limits
        factors = np.nan_to_num(self.factors, nan=np.nanmax(self.factors))[assessment["kind"]]
        scales = compute_error_scales(assessment, self.base_error, self.target_std)
        # A model that overstates its large errors has a small factor for new monomers. A trace of
        # one must not then give a narrower interval than the same polymer without it.
        calibrated = np.maximum(
            factors * scales, self.min_factor * np.minimum(scales, self.base_error)
        )
        # A value at either end of the range still has the error of a familiar polymer.
        widest = self.target_range / 2 + self.min_factor * self.base_error
        lower_limit = assessment["extrapolation"] * widest
        return assessment.assign(half_width=np.maximum(calibrated, lower_limit))

    def compute_typical_half_widths(
        self, cross_validated: pd.DataFrame, held_out_by_kind: Mapping[Novelty, pd.DataFrame]
    ) -> dict[str, float]:
        """Return the median half-width of the held-out rows of each calibrated kind, by label."""
        half_widths = {}
        for kind, rows in {Novelty.COMPOSITION: cross_validated, **held_out_by_kind}.items():
            rows = self.add_half_widths(rows[rows["kind"] == kind])
            if len(rows) and np.isfinite(self.factors[kind]):
                half_widths[NOVELTY_LABELS[kind]] = float(rows["half_width"].median())
        return half_widths
