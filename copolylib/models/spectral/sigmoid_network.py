"""A small network of sigmoid units, trained by the Levenberg–Marquardt algorithm."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from copolylib.errors import InputError
from copolylib.models.spectral.levenberg_marquardt import (
    compute_output,
    initialize_weights,
    train_weights,
)
from copolylib.models.validation import validate_integer, validate_number

MAX_UNITS = 20
MAX_RESTARTS = 10_000
MAX_ITERATIONS = 100_000


class SigmoidNetwork(RegressorMixin, BaseEstimator):
    """An ensemble of small sigmoid networks, each trained by Levenberg–Marquardt.

    Inputs and target are standardized. The prediction is the mean of the runs that converged, or
    of all runs if none did.

    Parameters
    ----------
    hidden : int or sequence of int, default=(4,)
        The number of sigmoid units, at most 20, in each of one or two hidden layers.
    restarts : int, default=10
        The number of training runs, each from random initial weights.
    iterations : int, default=100
        The maximum number of steps per run.
    tolerance : float, default=0.02
        A run has converged once its RMSE is this fraction of the target's standard deviation.
    seed : int, default=1
        The seed of the initial weights and of the validation rows.
    validation_share : float, optional
        If given, this fraction of the rows is drawn at random for early stopping, and isn't
        fitted. A run ends after 6 steps without a lower error on them, and keeps its best weights.

    Attributes
    ----------
    sizes_ : list of int
        The number of inputs, of units in each hidden layer, and of outputs.
    weights_ : ndarray of shape (restarts, n_weights)
        The weights and biases of each run.
    histories_ : list of ndarray
        Each run's training RMSE by step, as a fraction of the target's standard deviation.
    converged_ : ndarray of bool, shape (restarts,)
        Whether each run reached `tolerance`, or was stopped early.
    validation_rows_ : ndarray of int
        The indices of the validation rows. Empty without `validation_share`.
    validation_histories_ : list of ndarray
        As `histories_`, for the validation rows.
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = (4,),
        restarts: int = 10,
        iterations: int = 100,
        tolerance: float = 0.02,
        seed: int = 1,
        validation_share: float | None = None,
    ) -> None:
        self.hidden = hidden
        self.restarts = restarts
        self.iterations = iterations
        self.tolerance = tolerance
        self.seed = seed
        self.validation_share = validation_share

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the networks.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The inputs.
        y : array-like of shape (n_rows,)
            The target.

        Returns
        -------
        self
            The fitted ensemble.
        """
        hidden_sizes = self._validate_hidden()
        restarts = validate_integer("restarts", self.restarts, maximum=MAX_RESTARTS)
        iterations = validate_integer("iterations", self.iterations, maximum=MAX_ITERATIONS)
        tolerance = validate_number("tolerance", self.tolerance, minimum=0)
        seed = validate_integer("seed", self.seed, minimum=0)
        features, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        target = target.astype(float)
        self.validation_rows_ = self._select_validation_rows(len(target), seed)
        is_fitted = ~np.isin(np.arange(len(target)), self.validation_rows_)
        self._fit_scales(features[is_fitted], target[is_fitted])
        self.sizes_ = [features.shape[1], *hidden_sizes, 1]
        features = self._standardize_inputs(features)
        target = (target - self.target_mean_) / self.target_scale_
        validation_data = None if is_fitted.all() else (features[~is_fitted], target[~is_fitted])
        rng = np.random.default_rng(seed)
        runs = [
            train_weights(
                initialize_weights(self.sizes_, rng),
                self.sizes_,
                features[is_fitted],
                target[is_fitted],
                iterations=iterations,
                tolerance=tolerance,
                validation_data=validation_data,
            )
            for _ in range(restarts)
        ]
        self.weights_ = np.array([run.weights for run in runs])
        self.histories_ = [run.history for run in runs]
        self.validation_histories_ = [run.validation_history for run in runs]
        self.converged_ = np.array([run.has_converged for run in runs])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The inputs.

        Returns
        -------
        ndarray of shape (n_rows,)
            The mean of the runs' predictions.
        """
        check_is_fitted(self)
        features = self._standardize_inputs(validate_data(self, X, dtype=np.float64, reset=False))
        runs = self.weights_[self.converged_] if self.converged_.any() else self.weights_
        mean = np.mean([compute_output(weights, self.sizes_, features) for weights in runs], axis=0)
        return self.target_mean_ + self.target_scale_ * mean

    def _validate_hidden(self) -> list[int]:
        sizes = np.atleast_1d(np.asarray(self.hidden, object))
        if len(sizes) not in (1, 2):
            raise InputError(
                f"hidden must list one or two layers, as in (4,) or (4, 3); got {self.hidden!r}."
            )
        return [validate_integer("Each size in hidden", size, maximum=MAX_UNITS) for size in sizes]

    def _select_validation_rows(self, row_count: int, seed: int) -> np.ndarray:
        if self.validation_share is None:
            return np.empty(0, int)
        share = validate_number(
            "validation_share", self.validation_share, minimum=0, maximum=1, closed="neither"
        )
        validation_count = max(1, round(share * row_count))
        if validation_count == row_count:
            raise InputError(f"validation_share={share:g} leaves none of {row_count} rows to fit.")
        # A separate stream keeps the initial weights the same with and without early stopping.
        rng = np.random.default_rng([seed, 1])
        return np.sort(rng.choice(row_count, validation_count, replace=False))

    def _fit_scales(self, features: np.ndarray, target: np.ndarray) -> None:
        self.input_mean_ = features.mean(axis=0)
        self.input_scale_ = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)
        self.target_mean_, self.target_scale_ = float(target.mean()), float(target.std()) or 1.0

    def _standardize_inputs(self, features: np.ndarray) -> np.ndarray:
        return (features - self.input_mean_) / self.input_scale_
