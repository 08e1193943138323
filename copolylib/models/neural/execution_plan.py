"""How a network is run: whether a batch is split into chunks, and whether XLA compiles it."""

import json
import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

import keras

from copolylib.models.neural.fast_layers import find_fast_layer
from copolylib.models.neural.inputs import EncodedRows, InputLayout
from copolylib.models.neural.keras_config import iter_entries
from copolylib.models.neural.network import Network

_RECURRENT_CLASSES = {"GRU", "LSTM", "RNN", "SimpleRNN"}
# The layers and ops in which no row affects another, unless they act along axis 0.
_ROW_WISE_CLASSES = re.compile(
    r"(Depthwise|Separable)?Conv\dD|(Global)?(Average|Max)Pooling\dD|(ZeroPadding|Cropping)\dD"
    r"|(Spatial)?Dropout(\dD)?|GaussianNoise|Dense|Activation|(Leaky|P)?ReLU|ELU|Softmax"
    r"|GRU|LSTM|SimpleRNN|Bidirectional|TimeDistributed|(MultiHead|Additive)?Attention"
    r"|LayerNormalization|Flatten|Permute|RepeatVector|Concatenate|Average|Maximum|Minimum"
    r"|Add|Subtract|Multiply|(True)?Divide|Mean|Sum|Max|Min|Relu|Tanh|Sigmoid|ExpandDims|GetItem"
    r"|InputLayer|Functional|Sequential"
)
_FULL_SLICE = {"class_name": "__slice__", "config": {"start": None, "stop": None, "step": None}}
# The activations of a chunk: enough to outweigh the overhead of its calls, but bounded in memory.
_MAX_CHUNK_VALUES = 2**23
_MIN_CHUNK_VALUES = 2**17
_MAX_XLA_CHUNK_SIZE = 32
_PREDICTION_BATCH_SIZE = 256
# For networks whose predictions could depend on the batch.
_KERAS_PREDICTION_BATCH_SIZE = 32


def _is_row_wise(entry: dict) -> bool:
    """Return whether an entry of a Keras config certainly keeps the rows of a batch apart."""
    class_name, module, settings = entry["class_name"], entry.get("module", ""), entry["config"]
    if class_name == "__keras_tensor__":
        shape = settings["shape"]
        return len(shape) >= 2 and shape[0] is None and None not in shape[1:]
    if not module or module.endswith(("initializers", "regularizers", "constraints")):
        return True
    if class_name == "DTypePolicy" or (class_name, module) == ("Reshape", "keras.layers"):
        return True
    if class_name == "GetItem":
        keys = [node["args"][-1] for node in entry["inbound_nodes"]]
        return all(isinstance(key, list) and key[0] == _FULL_SLICE for key in keys)
    axes = keras.tree.flatten([settings.get("axis", 1), settings.get("attention_axes") or 1])
    return (
        _ROW_WISE_CLASSES.fullmatch(class_name) is not None
        and all(axis is not None and (axis > 0 or axis == -1) for axis in axes)
        and not settings.get("activity_regularizer")
        and not settings.get("noise_shape")
    )


@dataclass(frozen=True)
class NetworkTraits:
    """What the plan depends on in a network.

    Attributes
    ----------
    is_row_wise : bool
        Whether a batch's gradient is certainly the sum of its rows', unlike with batch
        normalization.
    has_fused_lstm : bool
        Whether it has a fast LSTM, whose scans XLA compiles.
    uses_xla : bool
        Whether to compile all of it. XLA speeds up stock recurrent layers, but slows convolutions,
        and attention gains more from running its chunks in parallel.
    uses_repetition : bool
        Whether a fast layer can exploit repeating chains.
    values_per_row : int
        The number of activations.
    """

    is_row_wise: bool
    has_fused_lstm: bool
    uses_xla: bool
    uses_repetition: bool
    values_per_row: int

    @property
    def needs_fixed_size(self) -> bool:
        """Whether each new number of rows costs a compilation."""
        return self.uses_xla or self.has_fused_lstm


@lru_cache(maxsize=64)
def inspect_network(network: Network) -> NetworkTraits:
    """Return the traits of `network`. One with custom code is run as it is."""
    fast_classes = [
        type(node.operation) for node in network.nodes if find_fast_layer(node) is not None
    ]
    entries = list(iter_entries(json.loads(network.config.text))) if network.config else []
    class_names = [entry["class_name"] for entry in entries]
    recurrent_count = sum(name in _RECURRENT_CLASSES for name in class_names)
    has_stock_recurrence = recurrent_count > 2 * fast_classes.count(keras.layers.Bidirectional)
    has_fused_lstm = keras.layers.Bidirectional in fast_classes
    convolution_count = sum("Conv" in name for name in class_names)
    supports_xla = convolution_count == fast_classes.count(keras.layers.Conv1D) and all(
        getattr(node.operation, "supports_jit", True) for node in network.nodes
    )
    shapes = [tensor.shape for node in network.nodes for tensor in node.outputs]
    return NetworkTraits(
        is_row_wise=bool(entries) and all(_is_row_wise(entry) for entry in entries),
        has_fused_lstm=has_fused_lstm,
        uses_xla=has_stock_recurrence and supports_xla,
        uses_repetition=keras.layers.Conv2D in fast_classes and "image" in network.inputs,
        values_per_row=sum(math.prod(size or 1 for size in shape[1:]) for shape in shapes),
    )


@dataclass(frozen=True)
class Plan:
    """Everything that determines a trace. It doesn't depend on the number of cores.

    Attributes
    ----------
    network : Network
        The graph.
    traits : NetworkTraits
        Its traits.
    layout : InputLayout
        The form of the inputs.
    chunk_size : int or None
        The rows in each of the chunks of a batch, which run in parallel. None for no splitting.
    """

    network: Network
    traits: NetworkTraits
    layout: InputLayout
    chunk_size: int | None


def _choose_chunk_size(traits: NetworkTraits, layout: InputLayout, batch_size: int) -> int | None:
    if not traits.is_row_wise:
        return None
    half_size = math.ceil(batch_size / 2)
    is_small = half_size < 2 or half_size * traits.values_per_row < _MIN_CHUNK_VALUES
    # Each chunk would repeat the work on a shared pattern.
    if is_small or layout.has_shared_pattern:
        # One chunk still pads the last batch for XLA, and separates the repeating chains.
        needs_chunks = traits.needs_fixed_size or len(layout.repeating_cases) > 1
        return max(batch_size, 2) if needs_chunks else None
    max_size = 2 ** max(1, int(math.log2(_MAX_CHUNK_VALUES / traits.values_per_row)))
    if traits.needs_fixed_size:
        max_size = min(max_size, _MAX_XLA_CHUNK_SIZE)
    if traits.has_fused_lstm:
        # Its cost per call is so large that halving a batch would slow parallel fits.
        return min(batch_size, max_size)
    return min(half_size, max_size)


def make_training_plan(network: Network, data: EncodedRows, batch_size: int) -> Plan:
    """Choose how to run `network` on `data`, in batches of at most `batch_size` rows."""
    traits = inspect_network(network)
    layout = InputLayout.from_rows(data, traits.uses_repetition, traits.is_row_wise)
    return Plan(network, traits, layout, _choose_chunk_size(traits, layout, batch_size))


def make_prediction_plan(network: Network, data: EncodedRows) -> Plan:
    """Choose how to run `network` on any number of rows of `data`. It always has a chunk size."""
    plan = make_training_plan(network, data, _PREDICTION_BATCH_SIZE)
    if not plan.traits.is_row_wise:
        return replace(plan, chunk_size=_KERAS_PREDICTION_BATCH_SIZE)
    return replace(plan, chunk_size=plan.chunk_size or _PREDICTION_BATCH_SIZE)
