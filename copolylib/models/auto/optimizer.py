"""SOAP: Adam in the eigenbases of the row and column covariances of a layer's gradient."""

import numpy as np

BETA_1 = 0.9
BETA_2 = 0.97
EPSILON = 1e-9
WEIGHT_DECAY = 0.02
# The eigenbases are recomputed at these early steps, and at each multiple of the interval.
EARLY_REFRESH_STEPS = (3, 8, 20)
REFRESH_INTERVAL = 40


class SoapOptimizer:
    """Updates one weight matrix in place.

    With `one_sided`, for a layer with many inputs, only the columns are rotated, and all rows
    share one second moment.
    """

    def __init__(self, weights: np.ndarray, *, one_sided: bool):
        self.weights = weights
        self.one_sided = one_sided
        self.step_count = 0
        self.first_moment = np.zeros_like(weights)
        self.second_moment = np.zeros_like(weights[:1] if one_sided else weights)
        row_count, column_count = weights.shape
        self.column_covariance = np.zeros((column_count, column_count), weights.dtype)
        if not one_sided:
            self.row_covariance = np.zeros((row_count, row_count), weights.dtype)

    def apply_gradient(self, gradient: np.ndarray, learning_rate: float) -> None:
        """Take one step against `gradient`."""
        self._update_bases(gradient)
        self.step_count += 1
        self.first_moment += (1 - BETA_1) * (gradient - self.first_moment)
        rotated_gradient = gradient @ self.column_basis
        rotated_moment = self.first_moment @ self.column_basis
        if self.one_sided:
            squared_gradient = np.mean(rotated_gradient**2, axis=0)
        else:
            squared_gradient = (self.row_basis.T @ rotated_gradient) ** 2
            rotated_moment = self.row_basis.T @ rotated_moment
        self.second_moment += (1 - BETA_2) * (squared_gradient - self.second_moment)
        scale = np.sqrt(self.second_moment / (1 - BETA_2**self.step_count)) + EPSILON
        update = rotated_moment / scale @ self.column_basis.T
        if not self.one_sided:
            update = self.row_basis @ update
        self.weights *= 1 - learning_rate * WEIGHT_DECAY
        self.weights -= learning_rate * update

    def _update_bases(self, gradient: np.ndarray) -> None:
        should_refresh = (
            self.step_count in EARLY_REFRESH_STEPS or self.step_count % REFRESH_INTERVAL == 0
        )
        self.column_covariance *= BETA_2
        self.column_covariance += gradient.T @ gradient
        if should_refresh:
            self.column_basis = np.linalg.eigh(self.column_covariance).eigenvectors
        if self.one_sided:
            return
        self.row_covariance *= BETA_2
        self.row_covariance += gradient @ gradient.T
        if should_refresh:
            self.row_basis = np.linalg.eigh(self.row_covariance).eigenvectors
