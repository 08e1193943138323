"""The applicability domain of a spectral calibration, by spectral residual and leverage."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.spectral.decomposition import decompose_features
from copolylib.models.spectral.regions import iter_regions
from copolylib.models.spectral.subspace import fit_subspace
from copolylib.models.spectral.training_data import MIN_SAMPLES, extract_training_spectra
from copolylib.models.validation import validate_groups
from copolylib.spectra.grid import Window, resample_to_grid
from copolylib.spectra.preprocessing import remove_baseline, smooth_spectra

# A limit is this quantile of a lognormal distribution fitted to the held-out values.
LIMIT_QUANTILE = 0.99
# Bounds on that distribution's sigma, which few samples estimate poorly. They put each limit
# between 2.5 and 10 times the held-out median.
MIN_SIGMA, MAX_SIGMA = 0.4, 1.0
NO_NOVELTY = "none"
HIGH_RESIDUAL = "spectral residual (Q)"
HIGH_LEVERAGE = "leverage (T²)"


def compute_error_inflation(q: np.ndarray, t2: np.ndarray) -> np.ndarray:
    """Return the factor on a typical error, given Q and T² as multiples of their typical values."""
    return np.sqrt(np.maximum((q + t2) / 2, 1))


def add_novelty(assessment: pd.DataFrame, mask: np.ndarray, reason: str) -> None:
    """Mark the rows in `mask` as out of domain, and append `reason` to their ``novelty``."""
    previous = assessment["novelty"]
    appended = (previous + "; ").mask(previous == NO_NOVELTY, "") + reason
    assessment["novelty"] = previous.mask(mask, appended)
    assessment["in_domain"] &= ~mask


def build_assessment(
    q: np.ndarray, t2: np.ndarray, limits: tuple[float, float], nearest_rows: np.ndarray
) -> pd.DataFrame:
    """Return the table of `SpectralDomain.assess`. `limits` are those of Q and T²."""
    q_ratio, t2_ratio = q / limits[0], t2 / limits[1]
    assessment = pd.DataFrame(
        {
            "error_scale": compute_error_inflation(q, t2),
            "in_domain": True,
            "novelty": NO_NOVELTY,
            "nearest_row": nearest_rows,
            "q": q,
            "t2": t2,
            "q_ratio": q_ratio,
            "t2_ratio": t2_ratio,
        }
    )
    add_novelty(assessment, q_ratio > 1, HIGH_RESIDUAL)
    add_novelty(assessment, t2_ratio > 1, HIGH_LEVERAGE)
    return assessment


def _estimate_limit(held_out: np.ndarray) -> float:
    """Fit by median and interquartile range, so that an atypical sample doesn't raise the limit."""
    lower, median, upper = np.quantile(np.log(held_out.clip(min=1e-12)), [0.25, 0.5, 0.75])
    sigma = np.clip((upper - lower) / (2 * ndtri(0.75)), MIN_SIGMA, MAX_SIGMA)
    return float(np.exp(median + ndtri(LIMIT_QUANTILE) * sigma))


class SpectralDomain(BaseEstimator):
    """The applicability domain of a set of training spectra.

    Each spectral region has a principal component model of its baseline-corrected, normalized
    bands. Q is a spectrum's squared residual from that model, and detects bands that training
    lacks. Hotelling's T² is its squared Mahalanobis distance within the model, and detects known
    bands in extreme proportions. Each is divided by its median over held-out training samples and
    averaged over the regions, so a typical new spectrum has a Q and a T² near 1.

    Parameters
    ----------
    window : (float, float), optional
        The range of wavenumbers to use, in 1/cm. By default, the whole spectrum.

    Attributes
    ----------
    wavenumbers_ : ndarray of shape (n_wavenumbers,)
        The grid of the training spectra.
    q_limit_, t2_limit_ : float
        The limits: the 99th percentiles of lognormal fits to the held-out values.
    held_out_q_, held_out_t2_ : ndarray of shape (n_scans,)
        Q and T² of each training scan when its sample is held out.
    """

    def __init__(self, window: Window = None) -> None:
        self.window = window

    def fit(self, X: pd.DataFrame, y: None = None, groups: ArrayLike | None = None) -> Self:
        """Fit the principal component models and calibrate the limits.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan. Columns whose headers are wavenumbers in 1/cm hold absorbances.
        y : None
            Ignored.
        groups : array-like of shape (n_scans,), optional
            The sample of each scan. By default, each scan is a different sample.

        Returns
        -------
        self
            The fitted domain.
        """
        samples = np.arange(len(X)) if groups is None else validate_groups(groups, len(X))
        if (sample_count := len(np.unique(samples))) < MIN_SAMPLES:
            raise InputError(f"A domain needs at least {MIN_SAMPLES} samples; got {sample_count}.")
        self.wavenumbers_, absorbances = extract_training_spectra(X, self.window)
        regions = list(self._iter_bands(absorbances))
        fits = [fit_subspace(decompose_features(bands), samples) for bands in regions]
        self.subspaces_ = [subspace for subspace, _, _ in fits]
        # Indexed by region, statistic (Q or T²) and scan.
        held_out = np.array([(q, t2) for _, q, t2 in fits])
        self.medians_ = np.median(held_out, axis=2, keepdims=True).clip(min=1e-12)
        self.held_out_q_, self.held_out_t2_ = (held_out / self.medians_).mean(axis=0)
        self.q_limit_ = _estimate_limit(self.held_out_q_)
        # No calibration sample is an extrapolation, however far it is from the others.
        training_t2 = self._compute_distances(regions)[1]
        self.t2_limit_ = max(_estimate_limit(self.held_out_t2_), 1.1 * float(training_t2.max()))
        self.training_bands_ = regions[0].astype(np.float32)
        return self

    def assess(self, X: pd.DataFrame) -> pd.DataFrame:
        """Compare spectra with the training spectra.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan, on any grid that covers ``wavenumbers_``.

        Returns
        -------
        pandas.DataFrame
            With the index of `X` and these columns:

            - ``error_scale``: the expected error, relative to that of a typical spectrum.
            - ``in_domain``: whether Q and T² are within their limits.
            - ``novelty``: the limits exceeded, or ``"none"``.
            - ``nearest_row``: the position of the most similar training scan.
            - ``q``, ``t2``: Q and T², as multiples of their typical values.
            - ``q_ratio``, ``t2_ratio``: Q and T², divided by their limits.
        """
        check_is_fitted(self)
        return self.assess_absorbances(resample_to_grid(X, self.wavenumbers_)).set_axis(X.index)

    def assess_held_out(self) -> pd.DataFrame:
        """Compare each training scan with the other samples, to find outliers among them.

        Returns
        -------
        pandas.DataFrame
            One row per training scan, with the columns of `assess` but ``nearest_row``.
        """
        check_is_fitted(self)
        q, t2 = self.held_out_q_, self.held_out_t2_
        assessment = build_assessment(q, t2, (self.q_limit_, self.t2_limit_), np.arange(len(q)))
        return assessment.drop(columns="nearest_row")

    def assess_absorbances(self, absorbances: np.ndarray) -> pd.DataFrame:
        """Return the table of `assess` for an array of absorbances at ``wavenumbers_``."""
        # Imported here, because every command loads this module and few need the library.
        from sklearn.metrics import pairwise_distances_argmin

        regions = list(self._iter_bands(absorbances))
        q, t2 = self._compute_distances(regions)
        nearest_rows = pairwise_distances_argmin(regions[0], self.training_bands_.astype(float))
        return build_assessment(q, t2, (self.q_limit_, self.t2_limit_), nearest_rows)

    def _iter_bands(self, absorbances: np.ndarray) -> Iterator[np.ndarray]:
        for _, mask in iter_regions(self.wavenumbers_):
            yield remove_baseline(*smooth_spectra(self.wavenumbers_[mask], absorbances[:, mask]))

    def _compute_distances(self, regions: list[np.ndarray]) -> np.ndarray:
        distances = [
            subspace.compute_distances(bands)
            for subspace, bands in zip(self.subspaces_, regions, strict=True)
        ]
        return (np.array(distances) / self.medians_).mean(axis=0)
