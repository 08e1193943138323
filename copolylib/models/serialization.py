"""A fitted model as a zip archive of JSON and NumPy arrays, with no code in it.

docs/model-files.md describes the format.
"""

import dataclasses
import io
import json
import math
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.stored_class import StoredClass, StoredObject

type Json = bool | int | float | str | list[Json] | dict[str, Json] | None

FORMAT_NAME = "copolylib-model"
FORMAT_VERSION = 3
MANIFEST_NAME = "model.json"
MAX_UNPACKED_BYTES = 4_000_000_000
# These list every class that a file can instantiate. The last one imports TensorFlow.
_STORAGE_MODULES = ("storage", "auto.storage", "spectral.storage", "neural.storage")


def iter_stored_classes() -> Iterator[tuple[str, StoredClass]]:
    """Yield the stored name and schema of each class, importing its module only when reached."""
    for module_name in _STORAGE_MODULES:
        yield from import_module(f"copolylib.models.{module_name}").STORED_CLASSES.items()


def _find_schema(python_class: type) -> tuple[str, StoredClass]:
    # The test of the module name spares a foreign class the import of TensorFlow.
    if python_class.__module__.startswith("copolylib."):
        for name, schema in iter_stored_classes():
            if schema.python_class is python_class:
                return name, schema
    raise InputError(
        f"An object of type {python_class.__name__} can't be saved: a model file holds no code, "
        "so it can store only the classes of copolylib."
    )


def _to_cells(values: Iterable[object]) -> list[object]:
    return [None if pd.isna(cell) else cell for cell in values]


@dataclasses.dataclass
class _Encoder:
    """Converts values to tagged JSON, and writes their arrays to `archive`."""

    archive: zipfile.ZipFile

    def encode_value(self, value: object) -> Json:
        match value:
            case np.generic():
                return self.encode_value(value.item())
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list():
                return self.encode_items(value)
            case tuple():
                return {"tuple": self.encode_items(value)}
            case dict():
                keys, values = self.encode_items(value), self.encode_items(value.values())
                return {"keys": keys, "values": values}
            case np.ndarray() if value.dtype == object:
                cells = self.encode_items(_to_cells(value.flat))
                return {"cells": cells, "shape": list(value.shape)}
            case np.ndarray():
                entry_name = f"arrays/{len(self.archive.filelist)}.npy"
                with self.archive.open(entry_name, "w", force_zip64=True) as file:
                    np.lib.format.write_array(file, value, allow_pickle=False)
                return {"array": entry_name}
            case pd.DataFrame():
                return self.encode_frame(value)
        return self.encode_object(value)

    def encode_frame(self, frame: pd.DataFrame) -> Json:
        columns = [_to_cells(column.to_numpy(object)) for _, column in frame.items()]
        node: dict[str, Json] = {
            "headers": self.encode_items(frame.columns),
            "columns": self.encode_items(columns),
        }
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            labels = [label if isinstance(label, Real) else str(label) for label in frame.index]
            node["index"] = self.encode_items(labels)
        return node

    def encode_items(self, items: Iterable[object]) -> list[Json]:
        return [self.encode_value(item) for item in items]

    def encode_object(self, value: object) -> Json:
        name, schema = _find_schema(type(value))
        if schema.export:
            value = schema.export(value)
        if isinstance(value, BaseEstimator):
            settings = value.get_params(deep=False)
            state = {
                attribute: item
                for attribute, item in vars(value).items()
                if attribute.endswith("_") and not attribute.startswith("_")
            }
        else:
            fields = dataclasses.fields(schema.python_class)
            settings = {field.name: getattr(value, field.name) for field in fields}
            state = {}
        return {
            "class": name,
            "settings": self.encode_attributes(name, settings, schema.settings),
            "state": self.encode_attributes(name, state, schema.state),
        }

    def encode_attributes(
        self, class_name: str, values: Mapping[str, object], attributes: Mapping[str, str]
    ) -> Json:
        stored_names = {attribute: stored_name for stored_name, attribute in attributes.items()}
        if unlisted := [attribute for attribute in values if attribute not in stored_names]:
            raise InputError(
                f"The attribute {', '.join(unlisted)} of {class_name} can't be saved: it isn't "
                "part of the model file format."
            )
        return {stored_names[key]: self.encode_value(item) for key, item in values.items()}


@dataclasses.dataclass
class _Decoder:
    """The inverse of `_Encoder`, for an archive of the version `format_version`."""

    archive: zipfile.ZipFile
    format_version: int

    def decode_value(self, node: Json) -> object:
        match node:
            case list():
                return self.decode_items(node)
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode_items(items))
            case {"keys": list(keys), "values": list(values)}:
                return self.decode_mapping(keys, values)
            case {"cells": list(cells), "shape": list(shape)}:
                return np.array(self.decode_items(cells), object).reshape(np.array(shape, int))
            case {"array": str(entry_name)}:
                with self.archive.open(entry_name) as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            case {"headers": list(headers), "columns": list(columns), "index": list(labels)}:
                return pd.DataFrame(
                    self.decode_mapping(headers, columns), self.decode_items(labels)
                )
            case {"headers": list(headers), "columns": list(columns)}:
                return pd.DataFrame(self.decode_mapping(headers, columns))
            case {"class": str(name), "settings": dict(settings), "state": dict(state)}:
                return self.decode_object(name, settings, state)
            case dict():
                raise ValueError(f"unknown tags {list(node)}")
        return node

    def decode_items(self, items: Iterable[Json]) -> list[object]:
        return [self.decode_value(item) for item in items]

    def decode_mapping(self, keys: list[Json], values: list[Json]) -> dict[object, object]:
        return dict(zip(self.decode_items(keys), self.decode_items(values), strict=True))

    def decode_object(self, name: str, settings: dict[str, Json], state: dict[str, Json]) -> object:
        schema = next((schema for key, schema in iter_stored_classes() if key == name), None)
        if schema is None:
            raise InputError(f"it holds a {name!r}, which this copolylib doesn't know. Upgrade it.")
        stored = StoredObject(
            settings={key: self.decode_value(node) for key, node in settings.items()},
            state={key: self.decode_value(node) for key, node in state.items()},
        )
        for source_version, migrate in enumerate([schema.migrate, schema.migrate_format_2], 1):
            if migrate and self.format_version <= source_version:
                migrate(stored)
        # Through the constructor, so that a setting newer than the file takes its default.
        arguments = {schema.settings[key]: item for key, item in stored.settings.items()}
        instance = schema.python_class(**arguments)
        vars(instance).update({schema.state[key]: item for key, item in stored.state.items()})
        return instance


def require_fitted(model: object) -> None:
    """Raise an `InputError` unless `model` is a fitted estimator."""
    try:
        check_is_fitted(model)
    except NotFittedError, TypeError:
        raise InputError(
            f"model must be a fitted estimator; got {type(model).__name__}. Call fit first, then "
            "save_model(model, path)."
        ) from None


def build_archive(
    model: BaseEstimator, get_metadata: Callable[[], Mapping[str, Json]], compress: bool
) -> bytes:
    """Return the archive of a fitted `model`.

    `get_metadata` returns further entries of the manifest. It is called after `model` is encoded.
    """
    buffer = io.BytesIO()
    compression = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w", compression, compresslevel=1) as archive:
        encoded_model = _Encoder(archive).encode_value(model)
        manifest = {
            "format": FORMAT_NAME,
            "format_version": FORMAT_VERSION,
            **get_metadata(),
            "model": encoded_model,
        }
        with archive.open(MANIFEST_NAME, "w", force_zip64=True) as file:
            file.write(json.dumps(manifest, allow_nan=False).encode())
    return buffer.getvalue()


def read_manifest(archive: zipfile.ZipFile) -> dict[str, Json]:
    """Return the manifest of a model archive of any format version."""
    if sum(entry.file_size for entry in archive.filelist) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB, the limit.")
    manifest = json.loads(archive.read(MANIFEST_NAME))
    if manifest["format"] != FORMAT_NAME:
        raise ValueError(f"unknown format {manifest['format']!r}")
    return manifest


def read_archive(source: Path | io.BytesIO) -> tuple[BaseEstimator, dict[str, Json]]:
    """Return the fitted model in an archive, and the archive's manifest."""
    with zipfile.ZipFile(source) as archive:
        manifest = read_manifest(archive)
        version = manifest["format_version"]
        if not isinstance(version, int) or version > FORMAT_VERSION:
            raise InputError(
                f"it has format version {version}, and this copolylib reads up to version "
                f"{FORMAT_VERSION}. Upgrade copolylib."
            )
        model = _Decoder(archive, version).decode_value(manifest["model"])
    check_is_fitted(model)
    return model, manifest


@contextmanager
def translate_read_errors(source_name: str) -> Iterator[None]:
    """Turn any failure to read the archive `source_name` into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source_name} can't be loaded: {error}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{source_name} can't be loaded: {error.strerror}.") from None
    except ImportError:
        raise
    except Exception as error:  # zipfile, zlib, json and NumPy each have their own exceptions
        raise InputError(
            f"{source_name} can't be loaded: it is damaged, or isn't a model that copolylib "
            "saved. Copy it again, or make it with `copolylib fit`."
        ) from error


def serialize_model(model: BaseEstimator) -> bytes:
    """Convert a fitted model to bytes, without compression, predictions or version lookups.

    Parameters
    ----------
    model : sklearn.base.BaseEstimator
        A fitted `Predictor`, or a fitted model from `make_model`.

    Returns
    -------
    bytes
        The input of `deserialize_model`. It holds no pickle.

    Raises
    ------
    InputError
        If the model isn't fitted, or holds an object that the format can't store.
    """
    require_fitted(model)
    return build_archive(model, dict, compress=False)


def deserialize_model(content: bytes) -> BaseEstimator:
    """Rebuild a fitted model from bytes. No code in them is run.

    Parameters
    ----------
    content : bytes
        The result of `serialize_model`.

    Returns
    -------
    sklearn.base.BaseEstimator
        The fitted model.

    Raises
    ------
    InputError
        If `content` is damaged or of a newer format.
    """
    with translate_read_errors("The serialized model"):
        return read_archive(io.BytesIO(content))[0]
