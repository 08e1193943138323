"""One `Predictor` for each of several properties of the same table."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.io import RowErrors, parse_numbers
from copolylib.models.features import select_rows
from copolylib.models.predictor import Predictor
from copolylib.models.wrapped_model import Inputs, parse_inputs
from copolylib.polymers import CopolymerTable


def _merge_labels(labels: pd.DataFrame) -> pd.Series:
    """Return the label that a row's columns share, or else "Tg: one; Td: another"."""
    first, *others = (f"{target}: " + column for target, column in labels.items())
    is_shared = labels.eq(labels.iloc[:, 0], axis=0).all(axis=1)
    return labels.iloc[:, 0].where(is_shared, first.str.cat(others, "; ") if others else first)


class MultiTargetPredictor(BaseEstimator):
    """Fit a copy of a `Predictor` to each column of `y`, on the rows in which it has a value.

    Parameters
    ----------
    predictor : Predictor
        The model and the settings for every target.

    Attributes
    ----------
    predictors_ : dict of str to Predictor
        The fitted predictor of each target.
    """

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    @classmethod
    def from_predictors(cls, predictors: Iterable[Predictor]) -> Self:
        """Combine fitted predictors that differ only in their target and rows."""
        by_target = {predictor.target_: predictor for predictor in predictors}
        combined = cls(clone(next(iter(by_target.values()))).set_params(target=None))
        combined.predictors_ = by_target
        return combined

    def fit(self, X: Inputs, y: pd.DataFrame, groups: ArrayLike | None = None) -> Self:
        """Fit, cross-validate and calibrate one predictor per target.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One copolymer or one spectrum per row.
        y : pandas.DataFrame
            One column per target, with NaN where it wasn't measured.
        groups : array-like of shape (n_rows,), optional
            As in `Predictor.fit`.

        Returns
        -------
        MultiTargetPredictor
            This object.
        """
        self.__dict__.pop("predictors_", None)
        if not isinstance(self.predictor, Predictor):
            raise InputError(f"predictor must be a Predictor; got {self.predictor!r}.")
        inputs = parse_inputs(self.predictor.model, X)
        if not isinstance(y, pd.DataFrame) or y.empty or len(y) != len(inputs):
            raise InputError(
                f"y must be a DataFrame with one column per target, and {len(inputs):,} rows."
            )
        if groups is not None and len(groups := np.asarray(groups, object)) != len(inputs):
            raise InputError(f"groups must hold one label for each of the {len(inputs):,} rows.")
        errors = RowErrors(y.index)
        values_by_target = {str(name): parse_numbers(y[name], errors)[0] for name in y}
        errors.raise_row_errors()
        predictors = {}
        for target, values in values_by_target.items():
            rows = np.flatnonzero(~np.isnan(values))
            if not len(rows):
                raise InputError(f"{target} is empty in every row.")
            predictor = clone(self.predictor).set_params(target=target)
            target_groups = None if groups is None else np.asarray(groups)[rows]
            predictors[target] = predictor.fit(
                select_rows(inputs, rows), values[rows], target_groups
            )
        self.predictors_ = predictors
        return self

    def _parse_inputs(self, X: Inputs) -> Inputs:
        check_is_fitted(self)
        reads_spectra = next(iter(self.predictors_.values())).reads_spectra
        return X if reads_spectra else CopolymerTable.from_input(X)

    def predict(self, X: Inputs) -> np.ndarray:
        """Predict every target.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            Copolymers or spectra, as in `fit`.

        Returns
        -------
        numpy.ndarray of shape (n_rows, n_targets)
        """
        inputs = self._parse_inputs(X)
        return np.column_stack([model.predict(inputs) for model in self.predictors_.values()])

    def predict_table(self, X: Inputs) -> pd.DataFrame:
        """Predict every target with its 90% interval.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            Copolymers or spectra, as in `fit`.

        Returns
        -------
        pandas.DataFrame
            For each target ``<target>_pred``, ``_low``, ``_high`` and ``_in_domain``. Then
            `in_domain`, which is true if all of those are, and `novelty` and `nearest_training`,
            which name each target if they differ between targets.
        """
        inputs = self._parse_inputs(X)
        tables = {name: model.predict_table(inputs) for name, model in self.predictors_.items()}
        index = next(iter(tables.values())).index
        table = pd.concat(
            {name: rows.reset_index(drop=True) for name, rows in tables.items()}, axis=1
        )
        columns = {}
        for target in tables:
            for suffix in ("pred", "low", "high"):
                columns[f"{target}_{suffix}"] = table[target, f"{target}_{suffix}"]
            columns[f"{target}_in_domain"] = table[target, "in_domain"]
        columns["in_domain"] = table.xs("in_domain", axis=1, level=1).all(axis=1)
        for name in ("novelty", "nearest_training"):
            columns[name] = _merge_labels(table.xs(name, axis=1, level=1))
        return pd.DataFrame(columns).set_axis(index)


def list_predictors(model: object) -> list[Predictor]:
    """Return the predictor of each target of `model`, or none if it is another kind of object."""
    if isinstance(model, MultiTargetPredictor):
        check_is_fitted(model)
        return list(model.predictors_.values())
    return [model] if isinstance(model, Predictor) else []
