"""A Keras model's config as JSON that names only built-in classes, and so holds no code."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

import keras

from copolylib.errors import InputError
from copolylib.models.serialization import Json

# The modules that a config may name, with the base class of what it may take from each.
_BASE_CLASS_BY_MODULE = {
    "keras": (keras.Sequential, keras.DTypePolicy),
    "keras.src.models.functional": keras.Model,
    "keras.layers": keras.Layer,
    "keras.initializers": keras.Initializer,
    "keras.regularizers": keras.Regularizer,
    "keras.constraints": keras.constraints.Constraint,
    # Keras records an op, such as `x + y`, under the module that defines it.
    "keras.src.ops.core": keras.Operation,
    "keras.src.ops.linalg": keras.Operation,
    "keras.src.ops.math": keras.Operation,
    "keras.src.ops.nn": keras.Operation,
    "keras.src.ops.numpy": keras.Operation,
}
# Built-in layers that wrap code, read files, or hold state outside their config and weights.
_EXCLUDED_LAYERS = {
    "FlaxLayer",
    "IntegerLookup",
    "JaxLayer",
    "Lambda",
    "StringLookup",
    "TFSMLayer",
    "TextVectorization",
    "TorchModuleWrapper",
}
_DATA_TAGS = {"__ellipsis__", "__keras_tensor__", "__numpy__", "__slice__", "__tensor__"}


def iter_entries(node: Json) -> Iterator[dict]:
    """Yield every serialized object within `node`: each dictionary that has a class name."""
    if isinstance(node, dict):
        if "class_name" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from iter_entries(child)


def _is_built_in(entry: dict) -> bool:
    class_name, module_name = entry["class_name"], entry.get("module")
    if module_name is None:
        return class_name in _DATA_TAGS
    if module_name not in _BASE_CLASS_BY_MODULE or class_name in _EXCLUDED_LAYERS:
        return False
    if entry.get("registered_name") not in (None, class_name):
        return False
    if class_name == "Normalization" and entry["config"].get("mean") is None:
        # The statistics from `adapt` become constants that aren't in the config.
        return False
    python_class = getattr(import_module(module_name), class_name, None)
    return isinstance(python_class, type) and issubclass(
        python_class, _BASE_CLASS_BY_MODULE[module_name]
    )


def validate_entries(node: Json) -> None:
    """Raise an `InputError` unless every object within `node` is built into Keras."""
    for entry in iter_entries(node):
        if not _is_built_in(entry):
            name = entry["config"] if entry["class_name"] == "function" else entry["class_name"]
            raise InputError(
                f"the network uses {name}, which holds code or state that a Keras config can't "
                "describe. Use only Keras's built-in layers and keras.ops."
            )


def serialize_built_in(value: object) -> Json:
    """Return the config of a Keras object, or raise an `InputError` if it isn't all built in."""
    try:
        # Keras warns of a lambda, which is then refused.
        with warnings.catch_warnings(action="ignore"):
            config = json.loads(json.dumps(keras.saving.serialize_keras_object(value)))
    except Exception as error:  # a custom `get_config` can raise anything
        raise InputError(
            "the network uses a Lambda or custom object that has no config. Use only Keras's "
            "built-in layers and keras.ops."
        ) from error
    validate_entries(config)
    return config


@dataclass(frozen=True)
class KerasConfig:
    """The config of a functional model. Construction validates it, also when a file is loaded.

    Attributes
    ----------
    text : str
        The JSON of `keras.saving.serialize_keras_object`.
    """

    text: str

    def __post_init__(self) -> None:
        validate_entries(json.loads(self.text))

    def build_model(self) -> keras.Model:
        """Build the model, with new weights."""
        return keras.saving.deserialize_keras_object(json.loads(self.text), safe_mode=True)

    def normalize_names(self) -> Json:
        """Return the config with all layers but the model's inputs numbered in order."""
        config = json.loads(self.text)
        new_names = {name: name for name in config["config"]["input_layers"]}

        def replace_name(name: str) -> str:
            return new_names.setdefault(name, f"layer_{len(new_names)}")

        def rename_references(node: Json) -> Json:
            if isinstance(node, dict):
                return {key: rename_references(child) for key, child in node.items()}
            if isinstance(node, list):
                return [rename_references(child) for child in node]
            return replace_name(node) if isinstance(node, str) else node

        for entry in iter_entries(config):
            settings = entry["config"]
            if entry["class_name"] == "DTypePolicy":
                continue
            if "name" in entry:
                entry["name"] = replace_name(entry["name"])
            for key in ("name", "keras_history", "input_layers", "output_layers"):
                if key in settings:
                    settings[key] = rename_references(settings[key])
        return config
