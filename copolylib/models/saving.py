"""Model files: a serialized model, with the library versions that it was fitted under."""

import warnings
import zipfile
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from copolylib.errors import InputError
from copolylib.files import check_output_path, write_bytes_atomically
from copolylib.models.multi_target import list_predictors
from copolylib.models.serialization import (
    Json,
    build_archive,
    read_archive,
    read_manifest,
    require_fitted,
    translate_read_errors,
)
from copolylib.versions import get_library_versions

# A change in a prediction below this fraction of the target's standard deviation is rounding.
DRIFT_TOLERANCE = 1e-3
# A model under one of these names would look like a damaged table, spectrum or document.
FOREIGN_EXTENSIONS = (
    ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".jdx", ".dx", ".spa", ".spc",
    ".json", ".yaml", ".yml", ".html", ".md", ".pdf", ".png", ".docx", ".ipynb", ".py",
    ".pkl", ".pickle", ".joblib", ".keras", ".h5", ".onnx", ".npy", ".npz",
)  # fmt: skip


def _predict_examples(model: BaseEstimator) -> np.ndarray | None:
    """Return the predictions for the stored examples, of one target after another."""
    try:
        predictions = [target.predict(target.examples_) for target in list_predictors(model)]
    except InputError:
        # Format 1 has the rows as the user wrote them, which can be ambiguous without the others.
        return None
    return np.concatenate(predictions) if predictions else None


def _collect_provenance(model: BaseEstimator) -> dict[str, Json]:
    predicted = _predict_examples(model)
    return {
        "versions": {**get_library_versions()},
        "example_predictions": None if predicted is None else predicted.tolist(),
    }


def _describe_drift(model: BaseEstimator, manifest: Mapping[str, Json]) -> str | None:
    """Describe how other library versions have changed the example predictions, if they have."""
    saved, installed = manifest.get("versions"), get_library_versions()
    if not isinstance(saved, dict):
        return None
    changed = [f"{name} {saved[name]}" for name in saved if installed.get(name) != saved[name]]
    if not changed or (predicted := _predict_examples(model)) is None:
        return None
    predictors = list_predictors(model)
    pairs = np.array([predicted, manifest["example_predictions"]], float)
    for predictor, pair in zip(predictors, np.hsplit(pairs, len(predictors)), strict=True):
        fitted_drift = np.ptp(np.log10(pair) if predictor.is_log_scale_ else pair, axis=0).max()
        if fitted_drift > DRIFT_TOLERANCE * predictor.calibration_.target_std:
            return (
                f"was saved with {', '.join(changed)}. With the versions installed here its "
                f"predictions differ by {np.ptp(pair, axis=0).max():.3g}. Fit it again, or "
                "install those versions."
            )
    return None


def is_model_file(path: str | Path) -> bool:
    """Tell from its content whether a file is a copolylib model, of any format version.

    Parameters
    ----------
    path : str or pathlib.Path
        The file, which need not exist.

    Returns
    -------
    bool
        True if the file has a readable model manifest.
    """
    try:
        with translate_read_errors(str(path)), zipfile.ZipFile(path) as archive:
            read_manifest(archive)
    except InputError:
        return False
    return True


def check_model_path(
    path: str | Path,
    inputs: Iterable[Path] = (),
    force: bool = False,
    force_option: str = "--force",
) -> None:
    """Raise an `InputError` unless a model may be written to `path`.

    The arguments are those of `copolylib.files.check_output_path`.
    """
    extension = Path(path).suffix.lower()
    check_output_path(
        path,
        kind="a copolylib model",
        is_same_kind=is_model_file,
        inputs=inputs,
        # Such a name is refused below in any case, so no message may advise forcing it.
        force=force or extension in FOREIGN_EXTENSIONS,
        force_option=force_option,
    )
    if extension in FOREIGN_EXTENSIONS:
        raise InputError(
            f"{path} has the extension {extension}, and a model isn't a file of that type. "
            f"Use {Path(path).with_suffix('.model')}."
        )


def save_model(model: BaseEstimator, path: str | Path, force: bool = False) -> None:
    """Write a fitted model to one file, atomically.

    Parameters
    ----------
    model : sklearn.base.BaseEstimator
        A fitted `Predictor` or `MultiTargetPredictor`, or a fitted model from `make_model`.
    path : str or pathlib.Path
        The file to write, by convention with the extension ``.model``.
    force : bool, default=False
        Whether to replace a file that is read-only or isn't a copolylib model.

    Raises
    ------
    InputError
        If the model isn't fitted, or holds an object that the format can't store, or if `path`
        mustn't be replaced or has another format's extension. Nothing is written then.
    """
    require_fitted(model)
    path = Path(path).expanduser()
    check_model_path(path, force=force, force_option="force=True")
    content = build_archive(model, partial(_collect_provenance, model), compress=True)
    write_bytes_atomically(path, content)


def load_model(path: str | Path) -> BaseEstimator:
    """Read a model that `copolylib fit` or `save_model` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or pathlib.Path
        The model file.

    Returns
    -------
    sklearn.base.BaseEstimator
        The fitted model. `copolylib fit` writes a `Predictor` or, for several targets, a
        `MultiTargetPredictor`.

    Raises
    ------
    InputError
        If the file is missing, damaged or of a newer format.

    Warns
    -----
    UserWarning
        If the installed library versions change the model's predictions.
    """
    path = Path(path).expanduser()
    with translate_read_errors(str(path)):
        model, manifest = read_archive(path)
        drift = _describe_drift(model, manifest)
    if drift:
        warnings.warn(f"{path} {drift}", stacklevel=2)
    return model
