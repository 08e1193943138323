"""The base class of the spectral models: input handling and the applicability domain."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.spectral.spectral_domain import SpectralDomain, add_novelty
from copolylib.models.spectral.training_data import extract_training_spectra, validate_samples
from copolylib.models.validation import validate_seed, validate_target
from copolylib.spectra.grid import Window, resample_to_grid

OUTSIDE_RANGE = "outside the calibrated range"


class SpectralModel(RegressorMixin, BaseEstimator, ABC):
    """A regressor on the columns of a DataFrame whose headers are wavenumbers."""

    window: Window
    seed: int

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the calibration.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan. Columns whose headers are wavenumbers in 1/cm hold absorbances;
            the others are ignored.
        y : array-like of shape (n_scans,)
            The target.
        groups : array-like of shape (n_scans,), optional
            The sample of each scan. By default, scans with equal `y` are one sample.

        Returns
        -------
        self
            The fitted model.
        """
        validate_seed(self.seed)
        target = validate_target(y, len(X))
        samples = validate_samples(target, groups)
        self.wavenumbers_, absorbances = extract_training_spectra(X, self.window)
        try:
            self._fit_calibration(absorbances, target, samples)
        except BaseException:
            # The coefficients of an earlier fit must not be used with this one's grid.
            del self.wavenumbers_
            raise
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "wavenumbers_")

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan, on any grid that covers ``wavenumbers_``.

        Returns
        -------
        ndarray of shape (n_scans,)
            The predictions.
        """
        return self._predict_absorbances(self._resample_spectra(X))

    def in_domain(self, X: pd.DataFrame) -> np.ndarray:
        """Test whether each scan is in the applicability domain.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan, on any grid that covers ``wavenumbers_``.

        Returns
        -------
        ndarray of bool, shape (n_scans,)
            False for a prediction outside the calibrated range, and for a spectrum whose residual
            (Q) or leverage (T²) exceeds its limit. `assess` gives the reason.
        """
        return self.assess(X)["in_domain"].to_numpy(copy=True)

    def assess(self, X: pd.DataFrame) -> pd.DataFrame:
        """Predict the target, and compare each scan with the training scans.

        Parameters
        ----------
        X : pandas.DataFrame
            One row per scan, on any grid that covers ``wavenumbers_``.

        Returns
        -------
        pandas.DataFrame
            With the index of `X` and these columns:

            - ``predicted``: the same as `predict`.
            - ``error_scale``: proportional to the expected error. It grows with Q and T².
            - ``in_domain``: the same as `in_domain`.
            - ``novelty``: why the scan is out of domain, or ``"none"``.
            - ``nearest_row``: the position of the most similar scan in the `X` of `fit`.
            - ``q``, ``t2``: the spectral residual Q and Hotelling's T², as multiples of their
              typical values for held-out training samples.
            - ``q_ratio``, ``t2_ratio``: Q and T², divided by their limits.
        """
        return self._assess_absorbances(self._resample_spectra(X)).set_axis(X.index)

    def _resample_spectra(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        if not len(X):
            raise InputError("X must hold at least 1 scan; got 0.")
        return resample_to_grid(X, self.wavenumbers_)

    def _fit_calibration(self, absorbances: np.ndarray, y: np.ndarray, samples: np.ndarray) -> None:
        self.target_range_ = (float(y.min()), float(y.max()))
        spectra = pd.DataFrame(absorbances, columns=self.wavenumbers_)
        self.domain_ = SpectralDomain().fit(spectra, groups=samples)
        self._fit_absorbances(absorbances, y, samples)

    def _assess_absorbances(self, absorbances: np.ndarray) -> pd.DataFrame:
        predicted, error_scale = self._predict_with_error_scale(absorbances)
        assessment = self.domain_.assess_absorbances(absorbances)
        assessment.insert(0, "predicted", predicted)
        assessment["error_scale"] *= error_scale
        add_novelty(assessment, self._is_outside_range(absorbances, predicted), OUTSIDE_RANGE)
        return assessment

    def _predict_with_error_scale(self, absorbances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictions, and their relative errors before inflation by Q and T²."""
        return self._predict_absorbances(absorbances), np.ones(len(absorbances))

    def _is_outside_range(self, absorbances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        low, high = self.target_range_
        return (predicted < low) | (predicted > high)

    @abstractmethod
    def _fit_absorbances(self, absorbances: np.ndarray, y: np.ndarray, samples: np.ndarray) -> None:
        """Fit the regression to absorbances at `wavenumbers_`."""

    @abstractmethod
    def _predict_absorbances(self, absorbances: np.ndarray) -> np.ndarray:
        """Predict the target from absorbances at `wavenumbers_`."""
