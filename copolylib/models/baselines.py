"""The baselines, against which every other model is scored."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from copolylib.models.features import (
    Table,
    WeightedFingerprint,
    build_fraction_matrix,
    parse_table,
    read_polymers,
)
from copolylib.models.validation import validate_seed, validate_target

RIDGE_PENALTIES = np.logspace(-3, 3, 13)
# The feature matrix is built this many rows at a time.
_BLOCK_ROWS = 2048


class Mean(RegressorMixin, BaseEstimator):
    """Predict the mean of the training targets for every polymer.

    Parameters
    ----------
    seed : int, default=1
        Unused; every model has this setting.
    extra : sequence of str, default=()
        Unused; every model has this setting.

    Attributes
    ----------
    mean_ : float
        The mean of the training targets.
    """

    accepts_copolymer_table = True

    def __init__(self, seed: int = 1, extra: Sequence[str] = ()) -> None:
        self.seed = seed
        self.extra = extra

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Compute the mean of `y`, which has one value for each row of `X`."""
        validate_seed(self.seed)
        self.mean_ = float(validate_target(y, len(X)).mean())
        return self

    def predict(self, X: Table) -> np.ndarray:
        """Return `mean_` for each row of `X`."""
        check_is_fitted(self)
        return np.full(len(X), self.mean_)


def _fit_ridge(
    fractions: sparse.csr_array, unit_features: np.ndarray, extra: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the coefficients and intercept of `RidgeCV` on ``[fractions @ unit_features, extra]``.

    `RidgeCV` holds several copies of that matrix. This holds one block of its rows.
    """
    feature_means = np.r_[fractions.astype(float).mean(axis=0) @ unit_features, extra.mean(axis=0)]
    centered_y = y - y.mean()

    def iter_blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows in gen_batches(len(y), _BLOCK_ROWS):
            features = np.hstack([fractions[rows] @ unit_features, extra[rows]])
            yield features - feature_means, centered_y[rows]

    covariance = np.zeros((len(feature_means), len(feature_means)))
    cross_covariance = np.zeros(len(feature_means))
    for features, targets in iter_blocks():
        covariance += features.T @ features
        cross_covariance += targets @ features
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    # These two have one column for each penalty, in the basis of the eigenvectors.
    inverses = 1 / (eigenvalues.clip(0)[:, None] + RIDGE_PENALTIES)
    solutions = inverses * (cross_covariance @ eigenvectors)[:, None]

    leave_one_out_errors = np.zeros(len(RIDGE_PENALTIES))
    for features, targets in iter_blocks():
        rotated = features @ eigenvectors
        leverages = 1 / len(y) + rotated**2 @ inverses
        residuals = targets[:, None] - rotated @ solutions
        # A single training row has a leverage of 1.
        leave_one_out_errors += ((residuals / (1 - leverages).clip(1e-12)) ** 2).sum(axis=0)
    coefficients = eigenvectors @ solutions[:, leave_one_out_errors.argmin()]
    return coefficients, float(y.mean() - feature_means @ coefficients)


class CountRidge(RegressorMixin, BaseEstimator):
    """Ridge regression on `WeightedFingerprint`, with the penalty chosen by leave-one-out error.

    Parameters
    ----------
    seed : int, default=1
        Unused; every model has this setting.
    radius : int, default=3
        The radius of the Morgan fingerprint, in bonds.
    max_features : int or None, default=1024
        The number of substructures to keep: those in the most training rows. None keeps all.
    canonical : bool, default=True
        Whether to canonicalize the polymers. If false, each unit keeps its cut.
    extra : sequence of str, default=()
        Further columns, numeric or categorical. Gaps are imputed.
    stereo : bool, default=True
        Whether stereoisomers, such as cis and trans, get different substructures.

    Attributes
    ----------
    featurizer_ : WeightedFingerprint
        The fitted featurizer.
    coefficients_ : ndarray of shape (n_features,)
        One for each of ``featurizer_.get_feature_names_out()``.
    intercept_ : float
        The prediction where all features are 0.
    """

    accepts_copolymer_table = True

    def __init__(
        self,
        seed: int = 1,
        radius: int = 3,
        max_features: int | None = 1024,
        canonical: bool = True,
        extra: Sequence[str] = (),
        stereo: bool = True,
    ) -> None:
        self.seed = seed
        self.radius = radius
        self.max_features = max_features
        self.canonical = canonical
        self.extra = extra
        self.stereo = stereo

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefficients_")

    @property
    def vocabulary_(self) -> np.ndarray:
        """RDKit's id of the substructure in each fingerprint column."""
        return self.featurizer_.vocabulary_

    def _compute_factors(self, table: Table) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """Return the mole fractions, the units' fingerprints and the scaled extra columns."""
        polymers = read_polymers(table, self.featurizer_.canonical)
        return (
            build_fraction_matrix(polymers),
            self.featurizer_.transform_units(polymers.units),
            self.featurizer_.transform_extra(table).astype(float),
        )

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit the featurizer and the coefficients.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.
        y : array-like of shape (n_rows,)
            The target.

        Returns
        -------
        self
        """
        # If this fit fails, earlier coefficients must not be used with its featurizer.
        self.__dict__.pop("coefficients_", None)
        validate_seed(self.seed)
        targets = validate_target(y, len(X))
        table = parse_table(X)
        self.featurizer_ = WeightedFingerprint(
            radius=self.radius,
            max_features=self.max_features,
            stereo=self.stereo,
            canonical=self.canonical,
            extra=self.extra,
        ).fit(table)
        fractions, fingerprints, extra = self._compute_factors(table)
        unit_count, feature_count = fingerprints.shape
        if unit_count >= feature_count:
            self.coefficients_, self.intercept_ = _fit_ridge(
                fractions, fingerprints, extra, targets
            )
            return self
        # The solution lies in the span of the units' fingerprints, which has fewer dimensions.
        basis, coordinates = np.linalg.qr(fingerprints.T.astype(float))
        solution, self.intercept_ = _fit_ridge(fractions, coordinates.T.copy(), extra, targets)
        self.coefficients_ = np.r_[basis @ solution[:unit_count], solution[unit_count:]]
        return self

    def predict(self, X: Table) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        check_is_fitted(self)
        fractions, fingerprints, extra = self._compute_factors(X)
        per_substructure, per_extra = np.split(self.coefficients_, [fingerprints.shape[1]])
        return fractions @ (fingerprints @ per_substructure) + extra @ per_extra + self.intercept_
