"""The scikit-learn estimator of `auto`."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.io.rows import MAX_ROWS
from copolylib.models.applicability_domain import find_supported_rows
from copolylib.models.auto.chain_encoder import ChainEncoder
from copolylib.models.auto.gaussian_process import GaussianProcessEnsemble
from copolylib.models.auto.network_ensemble import NetworkEnsemble
from copolylib.models.auto.polymer_encoder import PolymerEncoder
from copolylib.models.auto.polymer_features import HeldOutSet
from copolylib.models.auto.sequence_regression import SequenceRegression
from copolylib.models.extra_columns import ExtraEncoder
from copolylib.models.features import compute_scaling
from copolylib.models.outliers import find_gross_outliers
from copolylib.models.validation import validate_choice, validate_integer, validate_target
from copolylib.polymers.copolymers import Copolymers, encode_canonical_rows
from copolylib.polymers.table import CopolymerTable


class Method(NamedTuple):
    """The classes that implement a method, its table sizes, and its affordable number of splits."""

    encoder_class: type[PolymerEncoder | ChainEncoder]
    ensemble_class: type[GaussianProcessEnsemble | NetworkEnsemble | SequenceRegression]
    min_rows: int
    max_rows: int
    max_held_out_splits: int


METHODS = {
    "processes": Method(
        PolymerEncoder, GaussianProcessEnsemble, min_rows=1, max_rows=3000, max_held_out_splits=200
    ),
    "networks": Method(
        PolymerEncoder, NetworkEnsemble, min_rows=20, max_rows=MAX_ROWS, max_held_out_splits=5
    ),
    "sequences": Method(
        ChainEncoder, SequenceRegression, min_rows=1, max_rows=MAX_ROWS, max_held_out_splits=5
    ),
}
# The default method changes here: Gaussian processes need cubic time and quadratic memory.
MAX_GAUSSIAN_PROCESS_ROWS = 1000
# With fewer distinct sequences, the order parameters of the other methods describe a table well.
MIN_DISTINCT_SEQUENCES = 30
# A positive extra column whose maximum exceeds its minimum by this factor gets a log scale.
LOG_SCALE_RATIO = 5
# Outlier candidates that inflate the target's standard deviation by more than this factor have
# distorted the fit, so they are tested against a new one.
MAX_SCALE_INFLATION = 1.05
# In standard deviations of the target. Networks can underfit a correct row of a rare unit by
# nearly this much, and their Huber loss bounds the influence of a smaller error.
MIN_NETWORK_OUTLIER_RESIDUAL = 3
# By the value of `has_beads`.
UNIT_KINDS = {False: "repeat units (smiles_a)", True: "beads (a sequence and no SMILES)"}


def _varies_mainly_in_sequence(polymers: Copolymers) -> bool:
    """Return whether most rows are sequences, of more patterns than there are sets of units."""
    has_sequence = polymers.architecture == "sequence"
    pattern_count = len(set(polymers.sequence[has_sequence]))
    if has_sequence.mean() <= 0.5 or pattern_count < MIN_DISTINCT_SEQUENCES:
        return False
    unit_sets = np.where(polymers.fractions > 0, polymers.members, -1)
    return pattern_count >= len(np.unique(unit_sets, axis=0))


class Auto(RegressorMixin, BaseEstimator):
    """The recommended regressor for copolymers of any number of monomers and any architecture.

    Parameters
    ----------
    seed : int, default=1
        Seeds the networks, and the choice of the rows on which Gaussian processes are tuned.
    extra : sequence of str, default=()
        The names of numeric or categorical columns to use as further inputs. A positive column
        that spans more than a factor of 5 is transformed to a logarithmic scale.
    method : {"processes", "networks", "sequences"} or None, default=None
        Gaussian processes (1 to 3,000 rows), neural networks (20 rows or more), or a regression on
        the motifs of whole chains. None selects "sequences" for beads and for a table that varies
        mainly in sequence; otherwise Gaussian processes for up to 1,000 rows, and networks above.

    Attributes
    ----------
    method_name_ : str
        The method that `fit` used.
    suspect_rows_ : ndarray of int
        The positions of the rows that `fit` left out as gross outliers.
    encoder_ : PolymerEncoder or ChainEncoder
        Computes the method's features, within the kinds of variation of the training table.
    ensemble_ : GaussianProcessEnsemble, NetworkEnsemble or SequenceRegression
        The fitted method, which predicts the standardized target.
    target_mean_, target_scale_ : float
        The mean and standard deviation of the training target.
    extra_encoder_ : ExtraEncoder
        Converts the extra columns, with their gaps and categories, to numeric columns.
    extra_log_scales_ : ndarray of shape (columns,)
        The training minimum of each extra column with a logarithmic scale, and 0 for the others.
    extra_scaling_ : ndarray of shape (2, columns)
        The mean and scale of each transformed extra column.
    """

    accepts_copolymer_table = True
    has_predictive_std = True

    def __init__(self, seed: int = 1, extra: Sequence[str] = (), method: str | None = None):
        self.seed = seed
        self.extra = extra
        self.method = method

    def fit(self, X: pd.DataFrame | CopolymerTable, y: ArrayLike) -> Self:
        """Fit the model, leaving out gross outliers such as a value in the wrong unit.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            The copolymers, with the columns named in `extra`.
        y : array-like of shape (rows,)
            The target.

        Returns
        -------
        Auto
            The fitted model.
        """
        validate_integer("seed", self.seed, minimum=0)
        table = CopolymerTable.from_input(X)
        polymers = table.get_polymers()
        extra_encoder = ExtraEncoder.from_training_rows(table, self.extra)
        extra, target = extra_encoder.encode_rows(table), validate_target(y, len(polymers))
        self.method_name_, self.extra_encoder_ = self._choose_method(polymers), extra_encoder
        self._fit_rows(polymers, extra, target, self.method_name_, excluded=np.empty(0, int))
        self.suspect_rows_ = self._find_outliers(polymers, extra, target)
        if len(self.suspect_rows_):
            self._fit_rows(polymers, extra, target, self.method_name_, self.suspect_rows_)
        return self

    @overload
    def predict(
        self, X: pd.DataFrame | CopolymerTable, return_std: Literal[False] = False
    ) -> np.ndarray: ...

    @overload
    def predict(
        self, X: pd.DataFrame | CopolymerTable, return_std: Literal[True]
    ) -> tuple[np.ndarray, np.ndarray]: ...

    def predict(
        self, X: pd.DataFrame | CopolymerTable, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the target.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            The copolymers, with the columns named in `extra`.
        return_std : bool, default=False
            Whether to return standard deviations too.

        Returns
        -------
        mean : ndarray of shape (rows,)
            The predictions.
        std : ndarray of shape (rows,)
            The standard deviation of a new measurement about each prediction. Returned only if
            `return_std` is true.
        """
        check_is_fitted(self)
        features, novelty = self._compute_features(*self._parse_table(X))
        mean, std = self.ensemble_.predict(features)
        # A novelty of 1 adds the variance of the whole training target.
        std = np.hypot(std, novelty) * self.target_scale_
        return (self._restore_target(mean), std) if return_std else self._restore_target(mean)

    def predict_held_out(
        self,
        X: pd.DataFrame | CopolymerTable,
        y: ArrayLike,
        splits: Sequence[tuple[np.ndarray, np.ndarray]],
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Predict the test rows of each split from its training rows, faster than by refitting.

        The hyperparameters of `fit` are reused, so the errors serve to calibrate intervals but
        not as a score. Networks are trained again, in a smaller ensemble and for fewer steps, and
        the other methods are conditioned on each split's training rows.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            The table that was passed to `fit`.
        y : array-like of shape (rows,)
            The target that was passed to `fit`.
        splits : sequence of (ndarray, ndarray)
            The disjoint positions of training and test rows. `suspect_rows_` never train.

        Returns
        -------
        list of (ndarray, ndarray)
            The means and standard deviations of each split's test rows.
        """
        check_is_fitted(self)
        features, _ = self._compute_features(*self._parse_table(X))
        target = self._standardize_target(validate_target(y, len(features)))
        held_out_sets = []
        for index, (train, test) in enumerate(splits):
            training_rows = np.setdiff1d(train, self.suspect_rows_)
            if not len(training_rows) or not len(test) or np.isin(test, train).any():
                raise InputError(f"splits[{index}] must have disjoint, non-empty sets of rows.")
            excluded = np.delete(np.arange(len(target)), training_rows)
            held_out_sets.append(HeldOutSet(excluded, np.asarray(test)))
        if not held_out_sets:
            return []
        mean, std = self.ensemble_.predict_held_out(features, target, held_out_sets)
        boundaries = np.cumsum([len(test) for _, test in held_out_sets])[:-1]
        means = np.split(self._restore_target(mean), boundaries)
        return list(zip(means, np.split(std * self.target_scale_, boundaries), strict=True))

    @property
    def max_held_out_splits(self) -> int:
        """The number of splits for which `predict_held_out` costs about as much as `fit`."""
        return METHODS[self.method_name_].max_held_out_splits

    def get_fold_params(self) -> dict[str, str]:
        """Return the settings that make a fit to a subset of the rows use the same method.

        Returns
        -------
        dict of str to str
            Arguments for `set_params`.
        """
        check_is_fitted(self)
        return {"method": self.method_name_}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ensemble_")

    def _fit_rows(
        self,
        polymers: Copolymers,
        extra: np.ndarray,
        target: np.ndarray,
        method_name: str,
        excluded: np.ndarray,
    ) -> None:
        # If this fit is interrupted, an earlier ensemble must not be used with its scaling.
        self.__dict__.pop("ensemble_", None)
        rows = np.delete(np.arange(len(target)), excluded)
        if len(excluded):
            polymers, extra, target = polymers.select_rows(rows), extra[rows], target[rows]
        self._fit_extra_scaling(extra)
        self.target_mean_, self.target_scale_ = compute_scaling(target)
        self.encoder_ = METHODS[method_name].encoder_class.fit(polymers)
        features, _ = self._compute_features(polymers, extra)
        self.ensemble_ = METHODS[method_name].ensemble_class.fit(
            features, self._standardize_target(target), np.random.default_rng(self.seed)
        )

    def _find_outliers(
        self, polymers: Copolymers, extra: np.ndarray, target: np.ndarray
    ) -> np.ndarray:
        samples = np.column_stack([encode_canonical_rows(polymers), extra])
        _, groups = np.unique(samples, axis=0, return_inverse=True)

        def predict_rows(is_excluded: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
            model, excluded = self, np.flatnonzero(is_excluded)
            if self.target_scale_ > MAX_SCALE_INFLATION * target[~is_excluded].std():
                model = clone(self)
                model._fit_rows(polymers, extra, target, self.method_name_, excluded)
            features, _ = model._compute_features(polymers, extra)
            mean, std = model.ensemble_.predict_training_rows(
                features, model._standardize_target(target), groups, excluded
            )
            return model._restore_target(mean), std

        is_supported = partial(find_supported_rows, polymers, extra)
        positions, expected = find_gross_outliers(target, predict_rows, groups, is_supported)
        if self.method_name_ == "networks":
            min_residual = MIN_NETWORK_OUTLIER_RESIDUAL * np.delete(target, positions).std()
            return positions[np.abs(target[positions] - expected) > min_residual]
        return positions

    def _standardize_target(self, target: np.ndarray) -> np.ndarray:
        return (target - self.target_mean_) / self.target_scale_

    def _restore_target(self, standardized: np.ndarray) -> np.ndarray:
        return standardized * self.target_scale_ + self.target_mean_

    def _parse_table(self, X: pd.DataFrame | CopolymerTable) -> tuple[Copolymers, np.ndarray]:
        table = CopolymerTable.from_input(X)
        return table.get_polymers(), self.extra_encoder_.encode_rows(table)

    def _choose_method(self, polymers: Copolymers) -> str:
        validate_choice("method", self.method, [*METHODS, None])
        row_count = len(polymers)
        if polymers.has_beads and self.method not in (None, "sequences"):
            raise InputError(
                f"method={self.method!r} requires repeat units (smiles_a); for a table of beads, "
                "use method='sequences' or None."
            )
        if self.method is None:
            if polymers.has_beads or _varies_mainly_in_sequence(polymers):
                return "sequences"
            return "processes" if row_count <= MAX_GAUSSIAN_PROCESS_ROWS else "networks"
        method = METHODS[self.method]
        if not method.min_rows <= row_count <= method.max_rows:
            raise InputError(
                f"method={self.method!r} requires {method.min_rows} to {method.max_rows:,} rows; "
                f"got {row_count:,}."
            )
        return self.method

    def _fit_extra_scaling(self, extra: np.ndarray) -> None:
        minima, maxima = extra.min(axis=0), extra.max(axis=0)
        is_logarithmic = (minima > 0) & (maxima > LOG_SCALE_RATIO * minima)
        self.extra_log_scales_ = np.where(is_logarithmic, minima, 0)
        self.extra_scaling_ = compute_scaling(self._transform_extra(extra))
        # The effect of a constant column can't be estimated: an infinite scale maps it to 0.
        self.extra_scaling_[1, minima == maxima] = np.inf

    def _transform_extra(self, extra: np.ndarray) -> np.ndarray:
        # Unlike a logarithm, arcsinh is defined for a new value of 0.
        is_logarithmic = self.extra_log_scales_ > 0
        divisors = np.where(is_logarithmic, self.extra_log_scales_, 1)
        return np.where(is_logarithmic, np.arcsinh(extra / divisors), extra)

    def _compute_features(self, polymers: Copolymers, extra: np.ndarray) -> tuple[Any, np.ndarray]:
        """Return the input of `ensemble_`, whose type depends on the method, and the novelty."""
        if polymers.has_beads != self.encoder_.has_beads:
            raise InputError(
                f"The model was fitted to {UNIT_KINDS[self.encoder_.has_beads]}; "
                f"the table has {UNIT_KINDS[polymers.has_beads]}."
            )
        means, scales = self.extra_scaling_
        standardized = (self._transform_extra(extra) - means) / scales
        return self.encoder_.encode_polymers(polymers, standardized)
