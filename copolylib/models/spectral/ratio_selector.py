"""The selection of absorbance ratios of Polyak et al., as a scikit-learn transformer."""

import math
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.spectral.training_data import extract_training_spectra
from copolylib.models.validation import validate_integer, validate_number, validate_target
from copolylib.spectra.grid import Window, resample_to_grid
from copolylib.spectra.ratios import select_ratios

MAX_RATIOS = 20_000
# Time and memory are quadratic in this, and on a finer grid adjacent points are redundant.
MAX_CANDIDATES = 3500


class RatioSelector(TransformerMixin, BaseEstimator):
    """Select the ratios of two absorbances with the highest suitability for a target.

    Suitability is a ratio's Spearman coefficient with the target, times its slope against the
    target, divided by the largest absolute slope of any ratio.

    Parameters
    ----------
    window : (float, float) or None, default=(800, 1800)
        The range of wavenumbers to use, in 1/cm. None is the whole spectrum.
    floor : float, default=0.03
        The minimum absorbance, in every training scan, of a wavenumber that enters a ratio.
    count : int, default=148
        The number of ratios to select.
    threshold : float, optional
        If given, select all ratios whose suitability exceeds it, instead of `count` ratios.

    Attributes
    ----------
    candidates_ : ndarray of shape (n_candidates,)
        The wavenumbers that reach `floor`, evenly downsampled to at most 3,500.
    pairs_ : ndarray of shape (n_ratios, 2)
        The wavenumbers of each numerator and denominator, by descending suitability.
    suitability_ : ndarray of shape (n_ratios,)
        The suitability of each selected ratio.
    """

    def __init__(
        self,
        window: Window = (800, 1800),
        floor: float = 0.03,
        count: int = 148,
        threshold: float | None = None,
    ) -> None:
        self.window = window
        self.floor = floor
        self.count = count
        self.threshold = threshold

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """Select the ratios.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan. Columns whose headers are wavenumbers in 1/cm hold absorbances.
        y : array-like of shape (n_scans,)
            The target.

        Returns
        -------
        self
            The fitted selector.
        """
        count = validate_integer("count", self.count, maximum=MAX_RATIOS)
        floor = validate_number("floor", self.floor, minimum=0, closed="neither")
        threshold = 0.0
        if self.threshold is not None:
            threshold = validate_number("threshold", self.threshold, minimum=0, maximum=1)
            count = MAX_RATIOS + 1
        wavenumbers, absorbances = extract_training_spectra(X, self.window)
        target = validate_target(y, len(X))
        columns = _find_candidate_columns(absorbances, floor)
        pairs, suitability = select_ratios(absorbances[:, columns], target, count, threshold)
        if len(pairs) > MAX_RATIOS:
            raise InputError(
                f"More than {MAX_RATIOS:,} ratios exceed threshold={threshold}. Raise threshold."
            )
        if not len(pairs):
            _, maximum = select_ratios(absorbances[:, columns], target, count=1)
            if not len(maximum):
                raise InputError("No ratio correlates with y. Change window, or lower floor.")
            raise InputError(
                f"No ratio's suitability exceeds threshold={threshold}; the maximum is "
                f"{maximum[0]:.3f}. Lower threshold, or select by count with threshold=None."
            )
        self.candidates_ = wavenumbers[columns]
        self.pairs_: np.ndarray = self.candidates_[pairs]
        self.suitability_ = suitability
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Compute the selected ratios.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan, on any grid that covers ``pairs_``.

        Returns
        -------
        ndarray of shape (n_scans, n_ratios)
            The ratios, in the order of ``pairs_``.
        """
        check_is_fitted(self)
        wavenumbers, indices = np.unique(self.pairs_, return_inverse=True)
        absorbances = resample_to_grid(X, wavenumbers)
        # A thin film below the floor still has valid ratios, so only division by zero is prevented.
        return absorbances[:, indices[:, 0]] / absorbances[:, indices[:, 1]].clip(min=1e-12)


def _find_candidate_columns(absorbances: np.ndarray, floor: float) -> np.ndarray:
    minima = absorbances.min(axis=0)
    columns = np.flatnonzero(minima >= floor)
    if len(columns) < 2:
        raise InputError(
            f"Fewer than 2 wavenumbers reach floor={floor:g} in every scan. Lower floor (half of "
            f"the window reaches {np.median(minima):.2g}), or remove nearly blank scans."
        )
    stride = math.ceil(len(columns) / MAX_CANDIDATES)
    return columns[::stride]
