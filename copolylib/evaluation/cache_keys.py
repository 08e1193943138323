"""The keys of the fit cache. Anything that can't be described completely has no key."""

import hashlib
import io
import json
import platform
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from copolylib.config import get_tensorflow_settings
from copolylib.errors import InputError
from copolylib.models import serialize_model
from copolylib.polymers import CopolymerTable
from copolylib.versions import get_library_versions

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The code that a fit or a prediction can run. Plots, commands and loaders don't affect one.
SOURCE_PATTERNS = (
    "*.py", "evaluation/cache*.py", "io/**/*.py", "models/**/*.py", "polymers/**/*.py",
    "spectra/**/*.py",
)  # fmt: skip


class UncacheableError(Exception):
    """The inputs of a fit or a prediction can't be described completely."""


def _list_source_files() -> list[Path]:
    paths = (path for pattern in SOURCE_PATTERNS for path in PACKAGE_DIRECTORY.glob(pattern))
    # An editor's lock file can be a broken link with the same extension.
    return sorted(path for path in paths if path.is_file())


def hash_source_code() -> str:
    """Return a digest of the package's code, as it is on disk now."""
    digest = hashlib.sha256()
    for path in _list_source_files():
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def read_source_times() -> dict[Path, tuple[int, int]]:
    """Return the modification time and the size of each source file."""
    statuses = {path: path.stat() for path in _list_source_files()}
    return {path: (status.st_mtime_ns, status.st_size) for path, status in statuses.items()}


_SOURCE_TIMES_AT_IMPORT = read_source_times()
_SOURCE_HASH_AT_IMPORT = hash_source_code()


def _hash_description(description: list[object]) -> str:
    # After an edit, this process may run the old code, the new code or a mixture. Unlike the
    # digest, the times also reveal an edit that was imported and then reverted.
    if read_source_times() != _SOURCE_TIMES_AT_IMPORT:
        raise UncacheableError("the package's code has changed since it was imported")
    environment = [
        _SOURCE_HASH_AT_IMPORT,
        get_library_versions(),
        get_tensorflow_settings(),
        platform.system(),
        platform.machine(),
    ]
    return hashlib.sha256(json.dumps([environment, description]).encode()).hexdigest()


def _describe_value(value: object) -> object:
    """Convert data or a setting to JSON that differs whenever the values do."""
    match value:
        case None | bool() | int() | float():
            return value
        case str():
            # A subclass, such as AmbiguousNumber, can be parsed otherwise than the same text.
            return value if type(value) is str else {"text": [type(value).__name__, value]}
        case np.bool() | np.number():
            return value.item()
        case _ if value is pd.NA:
            return {"missing": "NA"}
        case list() | tuple() | range():
            return [_describe_value(item) for item in value]
        case CopolymerTable():
            # Equal cells can parse differently, depending on the table that they were part of.
            parsed = [getattr(value.written, field.name) for field in fields(value.written)]
            return {"copolymers": _describe_value([value.frame, *parsed])}
        case pd.DataFrame():
            # A table of spectra has thousands of float columns, which are hashed as one array.
            is_float = (value.dtypes == np.float64).to_numpy()
            others = [column.to_numpy() for _, column in value.loc[:, ~is_float].items()]
            parts = [
                value.columns,
                value.index,
                is_float,
                value.loc[:, is_float].to_numpy(),
                others,
            ]
            return {"table": _describe_value(parts)}
        case pd.Series():
            return {"series": _describe_value([value.name, value.index, value.to_numpy()])}
        case pd.Index():
            return _describe_value(value.to_numpy())
        # The bytes of an object or StringDType array are addresses, not values.
        case np.ndarray() if value.dtype.hasobject:
            return {"objects": _describe_value(value.tolist())}
        case np.ndarray():
            digest = hashlib.sha256(value.tobytes()).hexdigest()
            return {"array": [value.dtype.str, value.shape, digest]}
    raise UncacheableError(f"a value of type {type(value).__name__} can't be described")


def _describe_model(model: BaseEstimator, X: object) -> object:
    model_class = type(model)
    # The code of a subclass or of another library's estimator isn't in the source digest.
    if not model_class.__module__.startswith("copolylib.models."):
        raise UncacheableError(f"{model_class.__name__} isn't defined in copolylib")
    if getattr(model, "seed", 0) is None:
        raise UncacheableError("seed=None asks for a different fit each time")
    settings = {}
    for name, value in model.get_params(deep=False).items():
        if isinstance(value, BaseEstimator):
            settings[name] = _describe_model(value, X)
        elif name == "build" and callable(value):
            # What the function builds, not its source: it may read other cells' variables.
            try:
                settings[name] = model.describe_architecture(X)
            except InputError as error:
                raise UncacheableError(str(error)) from error
        else:
            settings[name] = _describe_value(value)
    return [model_class.__module__, model_class.__qualname__, settings]


def compute_fit_key(model: BaseEstimator, X: object, y: object, groups: object = None) -> str:
    """Return the key of fitting `model` to these rows, or raise `UncacheableError`."""
    return _hash_description(["fit", _describe_model(model, X), _describe_value([X, y, groups])])


def compute_prediction_key(fitted: BaseEstimator, X: object, method: str) -> str:
    """Return the key of a prediction. It covers the fitted state, however that came about."""
    try:
        content = serialize_model(fitted)
    except InputError as error:
        raise UncacheableError(str(error)) from error
    # The archive's own bytes hold timestamps.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        state = [hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()]
    return _hash_description([method, state, _describe_value(X)])
