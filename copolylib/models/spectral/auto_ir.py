"""`auto-ir`: an ensemble of ridge regressions on thickness-invariant representations."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from copolylib.models.intervals import COVERAGE
from copolylib.models.outliers import find_gross_outliers
from copolylib.models.spectral.base import SpectralModel
from copolylib.models.spectral.decomposition import decompose_features
from copolylib.models.spectral.regions import Region, iter_regions
from copolylib.models.spectral.ridge_path import fit_ridge_path
from copolylib.models.spectral.spectral_domain import compute_error_inflation
from copolylib.models.spectral.subspace import Subspace, fit_subspace
from copolylib.models.spectral.target_scales import (
    TargetScale,
    compute_inverse_slope,
    invert_target,
    list_scales,
    transform_target,
)
from copolylib.spectra.grid import Window
from copolylib.spectra.preprocessing import Representation, compute_representations

# A member's weight is its mean squared error to this power. An RMSE 20% above the lowest, which is
# about the standard error of an RMSE from 15 samples, gets a quarter of the highest weight.
WEIGHT_EXPONENT = -4
# A deviation from the training spectra is modeled as isotropic in this many dimensions, which is
# about the number of resolvable bands in a region (1000 1/cm of bands that are 50 1/cm wide).
DEVIATION_DIMENSIONS = 20


def _select_penalties(
    squared_errors: np.ndarray, squared_norms: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each member's best penalty index, and its weight and sensitivity at that penalty.

    The arguments are the mean squared errors and squared coefficient norms, by member and penalty.
    A sensitivity is the relative increase in mean squared error per unit of excess Q.
    """
    penalty_indices = squared_errors.argmin(axis=1)
    lowest_errors = squared_errors.min(axis=1) + 1e-200
    weights = (lowest_errors / lowest_errors.min()) ** WEIGHT_EXPONENT
    selected_norms = squared_norms[np.arange(len(weights)), penalty_indices]
    sensitivities = selected_norms / (DEVIATION_DIMENSIONS * lowest_errors)
    return penalty_indices, weights / weights.sum(), sensitivities


class AutoIR(SpectralModel):
    """An ensemble of ridge regressions, one per region, representation and target scale.

    Penalties, weights and intervals all come from leave-one-sample-out cross-validation. For a
    scan with a large spectral residual, weight moves to the members that are least sensitive to
    it. Scans whose target is a gross outlier are excluded from the fit.

    Parameters
    ----------
    window : (float, float), optional
        The range of wavenumbers to use, in 1/cm. By default, the whole spectrum.
    seed : int, default=1
        Has no effect: the fit is deterministic.

    Attributes
    ----------
    wavenumbers_ : ndarray of shape (n_wavenumbers,)
        The grid of the calibration.
    domain_ : SpectralDomain
        The applicability domain.
    held_out_rmse_ : float
        The leave-one-sample-out RMSE, with penalties and weights selected on the other samples.
    suspect_rows_ : ndarray of int
        The positions of the scans that were excluded as gross outliers.
    """

    def __init__(self, window: Window = None, seed: int = 1) -> None:
        self.window = window
        self.seed = seed

    def predict_interval(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Predict a 90% interval, which widens with Q, T² and the members' disagreement.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan, on any grid that covers ``wavenumbers_``.

        Returns
        -------
        low, high : ndarray of shape (n_scans,)
            The bounds of the interval.
        """
        assessment = self.assess(X)
        predicted = assessment["predicted"].to_numpy()
        half_width = self.interval_factor_ * assessment["error_scale"].to_numpy()
        return predicted - half_width, predicted + half_width

    def members(self) -> pd.DataFrame:
        """List the members of the ensemble.

        Returns
        -------
        pandas.DataFrame
            Each member's ``region``, ``view`` (representation), target ``scale`` and ``weight``,
            by descending weight. These are the weights for a scan with a typical residual.
        """
        rows = [
            (Region(region).name, Representation(representation).name, TargetScale(scale).name)
            for region, representation, scale in self.members_
        ]
        table = pd.DataFrame(rows, columns=["region", "view", "scale"]).map(str.lower)
        return table.assign(weight=self.weights_).sort_values("weight", ascending=False)

    def _iter_features(
        self, absorbances: np.ndarray
    ) -> Iterator[tuple[Region, Representation, np.ndarray]]:
        for region, mask in iter_regions(self.wavenumbers_):
            representations = compute_representations(self.wavenumbers_[mask], absorbances[:, mask])
            for representation, features in representations.items():
                yield region, representation, features

    def _fit_calibration(self, absorbances: np.ndarray, y: np.ndarray, samples: np.ndarray) -> None:
        """Fit to the scans that aren't gross outliers."""
        fit_rows = super()._fit_calibration
        fitted_rows = np.empty(0, int)

        def fit_without(excluded: np.ndarray) -> None:
            nonlocal fitted_rows
            rows = np.flatnonzero(~excluded)
            if not np.array_equal(rows, fitted_rows):
                self.suspect_rows_ = np.flatnonzero(excluded)
                fit_rows(absorbances[rows], y[rows], pd.factorize(samples[rows])[0])
                fitted_rows = rows

        def predict_held_out(excluded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            fit_without(excluded)
            predicted = np.empty(len(y))
            predicted[~excluded] = self.held_out_predictions_
            if excluded.any():
                predicted[excluded] = self._predict_absorbances(absorbances[excluded])
            # Errors grow with the slope of the target scale, as on a target that spans decades.
            # The members' disagreement is left out, because an outlier causes it.
            return predicted, self.weights_ @ self._compute_slopes(predicted)

        outliers = find_gross_outliers(y, predict_held_out, samples)
        fit_without(np.isin(np.arange(len(y)), outliers.positions))

    def _fit_absorbances(self, absorbances: np.ndarray, y: np.ndarray, samples: np.ndarray) -> None:
        self.scales_ = list_scales(y)
        targets = np.column_stack(
            [transform_target(y, scale, self.target_range_) for scale in self.scales_]
        )
        # Samples have equal weight, whatever their numbers of scans.
        scan_weights = 1 / np.bincount(samples)[samples] / (samples.max() + 1)
        self.members_: list[tuple[Region, Representation, TargetScale]] = []
        # For each feature matrix, its subspace and the mean Q of held-out samples.
        self.subspaces_: dict[tuple[Region, Representation], tuple[Subspace, float]] = {}
        paths, held_out, excess_q = [], [], []
        for region, representation, features in self._iter_features(absorbances):
            decomposition = decompose_features(features)
            coefficients, residuals = fit_ridge_path(decomposition, targets, samples)
            subspace, q, _ = fit_subspace(decomposition, samples)
            mean_q = float(scan_weights @ q)
            self.subspaces_[region, representation] = subspace, mean_q
            for column, scale in enumerate(self.scales_):
                self.members_.append((region, representation, scale))
                paths.append(coefficients[..., column])
                transformed = (targets - residuals)[..., column]
                held_out.append(invert_target(transformed, scale, self.target_range_))
                excess_q.append((q - mean_q).clip(min=0))
        predictions = np.array(held_out)
        losses = (predictions - y) ** 2 * scan_weights
        squared_norms = np.array([(path[:, :-1] ** 2).sum(axis=1) for path in paths])
        penalty_indices, self.weights_, self.sensitivities_ = _select_penalties(
            losses.sum(axis=2), squared_norms
        )
        self.coefficients_ = [
            path[index].copy() for path, index in zip(paths, penalty_indices, strict=True)
        ]
        self.held_out_predictions_, member_std = self._predict_nested(
            predictions, losses, squared_norms, np.array(excess_q), samples
        )
        self._calibrate_intervals(self.held_out_predictions_ - y, member_std, scan_weights, samples)

    def _predict_nested(
        self,
        predictions: np.ndarray,
        losses: np.ndarray,
        squared_norms: np.ndarray,
        excess_q: np.ndarray,
        samples: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Average each sample's held-out predictions with penalties and weights from the others.

        `predictions` and `losses` are indexed by member, penalty and scan.
        """
        member_count, _, scan_count = predictions.shape
        selected, weights, sensitivities = np.empty((3, member_count, scan_count))
        total_losses = losses.sum(axis=2)
        for sample in np.unique(samples):
            rows = samples == sample
            other_losses = (total_losses - losses[..., rows].sum(axis=2)).clip(min=0)
            penalty_indices, sample_weights, sample_sensitivities = _select_penalties(
                other_losses, squared_norms
            )
            selected[:, rows] = predictions[..., rows][np.arange(member_count), penalty_indices]
            weights[:, rows] = sample_weights[:, None]
            sensitivities[:, rows] = sample_sensitivities[:, None]
        return self._average_members(selected, weights, sensitivities * excess_q)

    def _calibrate_intervals(
        self,
        errors: np.ndarray,
        member_std: np.ndarray,
        scan_weights: np.ndarray,
        samples: np.ndarray,
    ) -> None:
        self.held_out_rmse_ = float(np.sqrt(scan_weights @ errors**2))
        inflation = compute_error_inflation(self.domain_.held_out_q_, self.domain_.held_out_t2_)
        scaled_errors = errors / (self._compute_error_scale(member_std) * inflation)
        t_quantile = special.stdtrit(samples.max(), (1 + COVERAGE) / 2)
        self.interval_factor_ = float(t_quantile * np.sqrt(scan_weights @ scaled_errors**2))

    def _average_members(
        self, predictions: np.ndarray, weights: np.ndarray, error_increases: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each scan's weighted mean and standard deviation over the members (the rows).

        `error_increases` are the relative increases in mean squared error that each scan's excess Q
        implies, before the slope of the member's target scale is applied.
        """
        slopes = self._compute_slopes((weights * predictions).sum(axis=0))
        error_factors = 1 + slopes**2 * error_increases
        weights = special.softmax(
            np.log(weights.clip(min=1e-300)) + WEIGHT_EXPONENT * np.log(error_factors), axis=0
        )
        mean = (weights * predictions).sum(axis=0)
        return mean, np.sqrt((weights * (predictions - mean) ** 2).sum(axis=0))

    def _compute_slopes(self, y: np.ndarray) -> np.ndarray:
        """Return the slope of each member's inverse target transform (the rows) at `y`."""
        slopes = {
            scale: compute_inverse_slope(y, scale, self.target_range_) for scale in self.scales_
        }
        return np.array([slopes[scale] for _, _, scale in self.members_])

    def _compute_error_scale(self, member_std: np.ndarray) -> np.ndarray:
        return np.hypot(self.held_out_rmse_, member_std).clip(min=1e-300)

    def _predict_with_error_scale(self, absorbances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predictions, excess_q = np.zeros((2, len(self.members_), len(absorbances)))
        for region, representation, features in self._iter_features(absorbances):
            key = region, representation
            indices = [i for i, member in enumerate(self.members_) if tuple(member[:2]) == key]
            for index in indices:
                coefficients, scale = self.coefficients_[index], self.members_[index][2]
                transformed = features @ coefficients[:-1] + coefficients[-1]
                predictions[index] = invert_target(transformed, scale, self.target_range_)
            if key in self.subspaces_:
                subspace, mean_q = self.subspaces_[key]
                excess_q[indices] = (subspace.compute_distances(features)[0] - mean_q).clip(min=0)
        mean, member_std = self._average_members(
            predictions, self.weights_[:, None], self.sensitivities_[:, None] * excess_q
        )
        return mean, self._compute_error_scale(member_std)

    def _predict_absorbances(self, absorbances: np.ndarray) -> np.ndarray:
        return self._predict_with_error_scale(absorbances)[0]

    def _assess_absorbances(self, absorbances: np.ndarray) -> pd.DataFrame:
        assessment = super()._assess_absorbances(absorbances)
        # The domain numbers only the scans that were fitted.
        for excluded_row in self.suspect_rows_:
            assessment.loc[assessment["nearest_row"] >= excluded_row, "nearest_row"] += 1
        return assessment
