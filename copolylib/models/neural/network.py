"""A build function's result as a graph of stock Keras operations."""

import json
import random
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import keras
import numpy as np
from keras import KerasTensor

from copolylib.errors import InputError
from copolylib.models.neural.keras_config import KerasConfig, serialize_built_in

type BuildFunction = Callable[[Mapping[str, KerasTensor]], KerasTensor]
type InputShapes = Mapping[str, tuple[int, ...]]

# Building uses the global random generators, and tracing modifies the layers.
keras_lock = threading.RLock()
_BUILD_THREAD_NAME = "copolylib-build"
_MAX_NAMING_ATTEMPTS = 50


@dataclass(frozen=True, eq=False)
class Node:
    """One call of a layer or op, on symbolic tensors."""

    operation: keras.Operation
    args: tuple[object, ...]
    kwargs: dict[str, object]
    outputs: list[KerasTensor]

    @cached_property
    def inputs(self) -> list[KerasTensor]:
        leaves = keras.tree.flatten((self.args, self.kwargs))
        return [leaf for leaf in leaves if isinstance(leaf, KerasTensor)]


class Network:
    """The graph of a functional model. Equal networks compute the same function of their variables.

    Attributes
    ----------
    inputs : dict of str to KerasTensor
        The inputs that the output depends on.
    output : KerasTensor
        The prediction.
    nodes : list of Node
        The calls, in depth-first order from the output. Stored weights depend on this order.
    weights, seed_states : list of keras.Variable
        The layers' weights, and the states of their random generators.
    is_trainable : list of bool
        For each of `weights`, whether it is optimized.
    model : keras.Model
        The stock model. Training never modifies its variables.
    config : KerasConfig or None
        None if the network holds code; `config_error` then names it.
    description : str or None
        A canonical and complete description, if there is a `config`.
    """

    def __init__(self, model: keras.Model) -> None:
        recorded: list[Node] = []

        def record_call(operation: keras.Operation, *args: object, **kwargs: object) -> object:
            outputs = operation(*args, **kwargs)
            recorded.append(Node(operation, args, kwargs, keras.tree.flatten(outputs)))
            return outputs

        # This is Keras's public way to visit each call in a model.
        copy = keras.models.clone_model(
            model,
            input_tensors=model.input,
            clone_function=lambda operation: operation,
            call_function=record_call,
        )
        (self.output,) = copy.outputs
        self.nodes = _sort_depth_first(recorded, self.output)
        used = {id(tensor) for node in self.nodes for tensor in node.inputs}
        self.inputs = {name: tensor for name, tensor in model.input.items() if id(tensor) in used}
        self.model = keras.Model(self.inputs, model.outputs[0])

        layers = [node.operation for node in self.nodes if isinstance(node.operation, keras.Layer)]
        weights = {id(weight): weight for layer in layers for weight in layer.weights}
        variables = {id(variable): variable for layer in layers for variable in layer.variables}
        trainable = {id(weight) for weight in self.model.trainable_weights}
        self.weights = list(weights.values())
        self.seed_states = [variable for key, variable in variables.items() if key not in weights]
        self.is_trainable = [key in trainable for key in weights]
        index_by_id = {key: index for index, key in enumerate(weights)}
        # A config doesn't record that two nested models share a layer.
        self.weight_indices = [
            [index_by_id[id(weight)] for weight in layer.weights] for layer in layers
        ]

        self.config: KerasConfig | None = None
        self.description: str | None = None
        self.config_error = ""
        try:
            config = KerasConfig(json.dumps(serialize_built_in(self.model)))
            self.description = self._describe_config(config)
            self.config = config
        except InputError as error:
            self.config_error = str(error)

    def _describe_config(self, config: KerasConfig) -> str:
        description = {
            "model": config.normalize_names(),
            "weight_indices": self.weight_indices,
            "is_trainable": self.is_trainable,
            "regularizers": serialize_built_in([weight.regularizer for weight in self.weights]),
            "constraints": serialize_built_in([weight.constraint for weight in self.weights]),
        }
        return json.dumps(description, sort_keys=True)

    def __hash__(self) -> int:
        return hash(self.description)

    def __eq__(self, other: object) -> bool:
        if self.description is None:
            return self is other
        return isinstance(other, Network) and self.description == other.description

    def get_weights(self) -> list[np.ndarray]:
        """Return the values of `weights`."""
        return [weight.numpy() for weight in self.weights]

    def has_same_weight_shapes(self, other: Network) -> bool:
        """Return whether the weights of `other` fit this network."""
        shapes = [weight.shape for weight in self.weights]
        other_shapes = [weight.shape for weight in other.weights]
        return shapes == other_shapes and self.weight_indices == other.weight_indices


def _sort_depth_first(nodes: list[Node], output: KerasTensor) -> list[Node]:
    producers = {id(tensor): node for node in nodes for tensor in node.outputs}
    ordered: dict[Node, None] = {}
    stack = [producers[id(output)]] if id(output) in producers else []
    while stack:
        parents = [producers.get(id(tensor)) for tensor in stack[-1].inputs]
        pending = [parent for parent in parents if parent and parent not in ordered]
        if pending:
            stack.append(pending[0])
        else:
            ordered[stack.pop()] = None
    return list(ordered)


class _Inputs(dict[str, KerasTensor]):
    def __missing__(self, name: str) -> KerasTensor:
        raise InputError(
            f"build asks for inputs[{name!r}]; the inputs are {', '.join(map(repr, self))}."
        )


@contextmanager
def translate_network_errors(context: str) -> Iterator[None]:
    """Turn any exception from a user's network into an `InputError` that starts with `context`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        message = re.sub(r"\x1b\[\d+m", "", str(error))
        raise InputError(f"{context}: {type(error).__name__}: {message}") from error


def _call_build_function(build: BuildFunction, shapes: InputShapes) -> keras.Model:
    inputs = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    output = build(_Inputs(inputs))
    if not isinstance(output, KerasTensor):
        raise InputError(
            "build must return the output tensor, such as layers.Dense(1)(hidden); got "
            f"{type(output).__name__}."
        )
    if output.shape not in ((None, 1), (None,)):
        raise InputError(
            "build must return one value per row, a tensor of shape (None, 1); got shape "
            f"{output.shape}. End with layers.Dense(1), after Flatten or a global pooling layer."
        )
    return keras.Model(inputs, output)


def _build_model(build: BuildFunction, shapes: InputShapes) -> keras.Model:
    # A layer that was made outside `build` can have the same automatic name as a new one. Each
    # further attempt numbers the new layers higher.
    for _ in range(_MAX_NAMING_ATTEMPTS):
        try:
            return _call_build_function(build, shapes)
        except ValueError as error:
            if "names should be unique" not in str(error):
                raise
    return _call_build_function(build, shapes)


@contextmanager
def _seed_global_generators(seed: int) -> Iterator[None]:
    """Seed Python's generator, from which Keras draws its seeds, and NumPy's; then restore them."""
    python_state, numpy_generator = random.getstate(), np.random.get_bit_generator()
    random.seed(seed)
    np.random.set_bit_generator(np.random.MT19937(seed))
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_bit_generator(numpy_generator)


def build_network(build: BuildFunction, shapes: InputShapes, seed: int) -> Network:
    """Call `build` on inputs of the given `shapes`. The initial weights depend only on `seed`."""
    context = f"The network can't be built on inputs of the shapes {dict(shapes)}"

    def build_seeded() -> Network:
        with keras_lock, _seed_global_generators(seed), translate_network_errors(context):
            return Network(_build_model(build, shapes))

    if threading.current_thread().name.startswith(_BUILD_THREAD_NAME):
        # A build function has called `to_keras`, and this thread already holds the lock.
        network = build_seeded()
    else:
        # Keras keeps its global seed generator and dtype policy per thread, so start a new one.
        with ThreadPoolExecutor(1, _BUILD_THREAD_NAME) as thread:
            network = thread.submit(build_seeded).result()
    for node in network.nodes:
        if any(0 in tensor.shape for tensor in node.outputs):
            raise InputError(f"{context}: the output of {node.operation.name} is empty.")
    if not any(network.is_trainable):
        raise InputError("build must use at least one layer that has trainable weights.")
    return network


def restore_network(config: KerasConfig) -> Network:
    """Build the network that `config` describes, with new weights."""
    with keras_lock, translate_network_errors("The stored network can't be rebuilt"):
        return Network(config.build_model())
