"""Fits and predictions that are computed once, and then read from the user's cache directory.

An entry is a model archive or a NumPy archive. Both have checksums, and neither holds a pickle.
"""

import io
import logging
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from copolylib.config import get_cache_directory
from copolylib.errors import InputError
from copolylib.evaluation.cache_keys import (
    UncacheableError,
    compute_fit_key,
    compute_prediction_key,
)
from copolylib.evaluation.cache_store import read_entry, write_entry
from copolylib.models import deserialize_model, serialize_model
from copolylib.polymers import CopolymerTable

logger = logging.getLogger(__name__)


def _locate_entry(compute_key: Callable[[], str]) -> tuple[Path, str] | None:
    """Return the cache directory and the key, or None if the cache is to be bypassed."""
    if (directory := get_cache_directory()) is None:
        return None
    try:
        return directory, compute_key()
    except UncacheableError as error:
        logger.debug("Not cached: %s", error)
        return None


def _read_model(location: tuple[Path, str], model: BaseEstimator) -> BaseEstimator | None:
    if (content := read_entry(*location)) is None:
        return None
    try:
        fitted = deserialize_model(content)
    except InputError as error:
        logger.debug("Fitting again: %s", error)
        return None
    # An archive holds the architecture, but not the function that built it.
    builders = {name: value for name, value in model.get_params().items() if name.endswith("build")}
    return fitted.set_params(**builders)


def _write_model(location: tuple[Path, str], fitted: BaseEstimator) -> None:
    try:
        content = serialize_model(fitted)
    except InputError as error:
        logger.debug("Not cached: %s", error)
    else:
        write_entry(*location, content)


def fit_cached(
    model: BaseEstimator,
    X: pd.DataFrame | CopolymerTable,
    y: ArrayLike,
    groups: ArrayLike | None = None,
) -> BaseEstimator:
    """Fit a clone of a model, or read the same fit from the cache.

    The key covers the rows, the settings and seed, the architecture, and the code and library
    versions. A model that `save_model` can't store is fitted every time.

    Parameters
    ----------
    model : estimator
        The regressor, which stays unfitted.
    X : pandas.DataFrame or CopolymerTable
        The training rows.
    y : array-like of shape (rows,)
        The target.
    groups : array-like of shape (rows,), optional
        Passed to `fit`, if given.

    Returns
    -------
    estimator
        The fitted clone.
    """
    location = _locate_entry(lambda: compute_fit_key(model, X, y, groups))
    if location and (fitted := _read_model(location, model)) is not None:
        return fitted
    fit_arguments = {} if groups is None else {"groups": groups}
    fitted = clone(model).fit(X, y, **fit_arguments)
    if location:
        _write_model(location, fitted)
    return fitted


def predict_cached(
    fitted: BaseEstimator, X: pd.DataFrame | CopolymerTable | np.ndarray, method: str = "predict"
) -> np.ndarray:
    """Predict, or read the same prediction from the cache.

    Parameters
    ----------
    fitted : estimator
        A fitted regressor.
    X : pandas.DataFrame, CopolymerTable or numpy.ndarray
        The rows to predict.
    method : str, default="predict"
        The name of a method that takes `X` and returns one numeric array.

    Returns
    -------
    numpy.ndarray
        The method's result.
    """
    location = _locate_entry(lambda: compute_prediction_key(fitted, X, method))
    if location and (content := read_entry(*location)) is not None:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return np.load(io.BytesIO(archive.read("values.npy")), allow_pickle=False)
        except Exception as error:  # zipfile and NumPy each have several exceptions for damage
            logger.debug("Predicting again: %s", error)
    values = np.asarray(getattr(fitted, method)(X))
    # Storing objects would need a pickle.
    if location and not values.dtype.hasobject:
        buffer = io.BytesIO()
        np.savez(buffer, values=values, allow_pickle=False)
        write_entry(*location, buffer.getvalue())
    return values
