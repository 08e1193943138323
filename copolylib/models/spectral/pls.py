"""`pls`: partial least squares regression, the standard calibration in spectroscopy."""

import warnings
from collections.abc import Callable

import numpy as np

from copolylib.models.spectral.base import SpectralModel
from copolylib.models.spectral.decomposition import decompose_features
from copolylib.models.validation import validate_choice, validate_integer
from copolylib.spectra.grid import Window
from copolylib.spectra.preprocessing import apply_snv, compute_centered_logs

PREPROCESSORS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "snv": apply_snv,
    "log": compute_centered_logs,
    "none": np.asarray,
}
MAX_COMPONENTS = 15
INNER_FOLD_COUNT = 10
# A direction with less than this fraction of the features' sum of squares is rounding error.
RANK_TOLERANCE = 1e-14


def _fit_coefficient_path(
    features: np.ndarray, y: np.ndarray, component_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients (one row each) and intercepts for 1 to `component_count` components.

    The components are nested, so one fit gives every count. Those beyond the rank add nothing.
    """
    # Imported here, because only fitting needs it.
    from sklearn.cross_decomposition import PLSRegression

    distinct_row_count = len({row.tobytes() for row in features.round(12)})
    rank = min(component_count, features.shape[1], distinct_row_count - 1)
    increments = np.zeros((component_count, features.shape[1]))
    if rank and np.ptp(y):
        with warnings.catch_warnings():
            # An exact fit before the last component leaves the later ones at zero.
            warnings.filterwarnings("ignore", "y residual is constant")
            regression = PLSRegression(rank, scale=False).fit(features, y / y.std())
        increments[:rank] = (regression.x_rotations_ * regression.y_loadings_).T * y.std()
    coefficients = np.cumsum(increments, axis=0)
    return coefficients, y.mean() - coefficients @ features.mean(axis=0)


class PLS(SpectralModel):
    """Partial least squares regression on preprocessed spectra.

    Parameters
    ----------
    window : (float, float), optional
        The range of wavenumbers to use, in 1/cm. By default, the whole spectrum.
    preprocess : {"snv", "log", "none"}, default="snv"
        The standard normal variate, centered logarithms, or raw absorbances.
    components : int, optional
        The number of latent variables. By default it is selected, up to 15, by cross-validation
        over the training samples.
    seed : int, default=1
        The seed of that cross-validation's folds.

    Attributes
    ----------
    wavenumbers_ : ndarray of shape (n_wavenumbers,)
        The grid of the calibration.
    domain_ : SpectralDomain
        The applicability domain.
    components_ : int
        The number of latent variables used.
    coefficients_ : ndarray of shape (n_wavenumbers,)
        The regression vector for preprocessed spectra.
    intercept_ : float
        The regression's intercept.
    """

    def __init__(
        self,
        window: Window = None,
        preprocess: str = "snv",
        components: int | None = None,
        seed: int = 1,
    ) -> None:
        self.window = window
        self.preprocess = preprocess
        self.components = components
        self.seed = seed

    def _fit_absorbances(self, absorbances: np.ndarray, y: np.ndarray, samples: np.ndarray) -> None:
        validate_choice("preprocess", self.preprocess, PREPROCESSORS)
        features = PREPROCESSORS[self.preprocess](absorbances)
        # PLS is invariant to rotation, so it is fitted in a basis of the spectra's row space,
        # which has no more dimensions than there are scans.
        mean, centered, sums_of_squares, scores = decompose_features(features)
        is_significant = sums_of_squares > RANK_TOLERANCE * (features**2).sum()
        scores, sums_of_squares = scores[:, is_significant], sums_of_squares[is_significant]
        if self.components is None:
            self.components_ = self._select_component_count(scores, y, samples)
        else:
            self.components_ = validate_integer(
                "components", self.components, maximum=min(features.shape)
            )
        coefficients, intercepts = _fit_coefficient_path(scores, y, self.components_)
        self.coefficients_ = scores @ (coefficients[-1] / sums_of_squares) @ centered
        self.intercept_ = float(intercepts[-1] - mean @ self.coefficients_)

    def _select_component_count(
        self, features: np.ndarray, y: np.ndarray, samples: np.ndarray
    ) -> int:
        from sklearn.model_selection import GroupKFold

        fold_count = min(INNER_FOLD_COUNT, samples.max() + 1)
        folds = GroupKFold(fold_count, shuffle=True, random_state=self.seed)
        squared_errors = np.zeros(MAX_COMPONENTS)
        for train, test in folds.split(y, groups=samples):
            path, intercepts = _fit_coefficient_path(features[train], y[train], MAX_COMPONENTS)
            predicted = features[test] @ path.T + intercepts
            squared_errors += ((predicted - y[test, None]) ** 2).sum(axis=0)
        return int(squared_errors.argmin()) + 1

    def _predict_absorbances(self, absorbances: np.ndarray) -> np.ndarray:
        return PREPROCESSORS[self.preprocess](absorbances) @ self.coefficients_ + self.intercept_
