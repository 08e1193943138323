"""Faster equivalents of stock layers, and the exact conditions under which each applies."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import keras
import tensorflow as tf
from keras import activations, layers

from copolylib.models.neural import convolution
from copolylib.models.neural.inputs import (
    BatchValue,
    IndexedImage,
    RepeatingImage,
    SharedRow,
    TimeMajorSequence,
    to_tensor,
)
from copolylib.models.neural.lstm import run_bidirectional_lstm
from copolylib.models.neural.network import Node

type FastLayer = Callable[[BatchValue], BatchValue]

# Any other activation might mix the positions or rows that a compact value keeps apart.
_ELEMENTWISE_ACTIVATIONS = (
    activations.elu,
    activations.gelu,
    activations.leaky_relu,
    activations.linear,
    activations.relu,
    activations.selu,
    activations.sigmoid,
    activations.silu,
    activations.softplus,
    activations.tanh,
)
# Some equivalents pay only from this many values per row.
_MIN_LARGE_SIZE = 4096


def _is_plain(layer: keras.Operation, layer_class: type[keras.Layer]) -> bool:
    """Return whether `layer` is of exactly `layer_class`, in float32, and adds no loss."""
    return (
        type(layer) is layer_class
        and layer.dtype_policy.name == "float32"
        and layer.activity_regularizer is None
    )


def _is_plain_affine(layer: keras.Operation, layer_class: type[keras.Layer]) -> bool:
    """Return whether `layer` is also only a kernel, a bias and an elementwise activation."""
    return (
        _is_plain(layer, layer_class)
        and layer.activation in _ELEMENTWISE_ACTIVATIONS
        and len(layer.weights) == (2 if layer.use_bias else 1)
    )


def _is_plain_convolution(layer: keras.Operation, layer_class: type[keras.Layer]) -> bool:
    return (
        _is_plain_affine(layer, layer_class)
        and set(layer.strides) == {1}
        and layer.groups == 1
        and layer.data_format == "channels_last"
    )


def _is_plain_lstm(layer: keras.Layer, go_backwards: bool) -> bool:
    return (
        _is_plain(layer, layers.LSTM)
        and layer.go_backwards == go_backwards
        and layer.activation is activations.tanh
        and layer.recurrent_activation is activations.sigmoid
        and layer.use_bias
        and not (layer.dropout or layer.recurrent_dropout or layer.stateful or layer.return_state)
    )


def _get_kernel_and_bias(layer: keras.Layer) -> tuple[tf.Tensor, tf.Tensor]:
    kernel = layer.kernel.value
    return kernel, layer.bias.value if layer.use_bias else tf.zeros(kernel.shape[-1])


def _apply_dense(layer: layers.Dense, value: BatchValue) -> BatchValue:
    if isinstance(value, IndexedImage) and not value.has_channel_axis:
        return replace(value, table=_apply_dense(layer, value.table))
    if isinstance(value, TimeMajorSequence):
        return TimeMajorSequence(_apply_dense(layer, value.values))
    kernel, bias = _get_kernel_and_bias(layer)
    if isinstance(value, RepeatingImage) and value.is_flat:
        return layer.activation(convolution.multiply_repeating(value, kernel) + bias)
    inputs = to_tensor(value)
    if inputs.shape.rank == 2 and layer.units == 1 and kernel.shape[0] >= _MIN_LARGE_SIZE:
        # oneDNN is slow on the outer product in this gradient.
        products = inputs * tf.transpose(kernel)
        return layer.activation(tf.reduce_sum(products, axis=1, keepdims=True) + bias)
    if inputs.shape.rank == 2:
        return layer.activation(tf.nn.bias_add(inputs @ kernel, bias))
    outputs = _apply_dense(layer, tf.reshape(inputs, [-1, inputs.shape[-1]]))
    leading_sizes = [-1 if size is None else size for size in inputs.shape[:-1]]
    return tf.reshape(outputs, [*leading_sizes, layer.units])


def _apply_conv1d(layer: layers.Conv1D, value: BatchValue) -> BatchValue:
    kernel, bias = _get_kernel_and_bias(layer)
    (dilation,) = layer.dilation_rate
    padding = convolution.compute_padding(layer.padding, kernel.shape[0], dilation)
    if isinstance(value, IndexedImage):
        # A Conv1D is a Conv2D whose kernel spans the image's width.
        outputs = convolution.convolve_indexed(
            value, kernel[:, :, None], bias, padding, dilation=dilation
        )
        return layer.activation(tf.squeeze(outputs, 2))
    outputs = convolution.convolve_sequence(to_tensor(value), kernel, bias, padding, dilation)
    return layer.activation(outputs)


def _apply_conv2d(layer: layers.Conv2D, value: BatchValue) -> BatchValue:
    kernel, bias = _get_kernel_and_bias(layer)
    if isinstance(value, IndexedImage) and not (value.period and layer.padding == "valid"):
        chain_padding, column_padding = (
            convolution.compute_padding(layer.padding, size) for size in layer.kernel_size
        )
        outputs = convolution.convolve_indexed(value, kernel, bias, chain_padding, column_padding)
        return layer.activation(outputs)
    if isinstance(value, IndexedImage | RepeatingImage) and layer.padding == "valid":
        image = convolution.convolve_repeating(value, kernel, bias)
        return replace(image, lines=layer.activation(image.lines))
    return convolution.convolve_dense(
        to_tensor(value), kernel, bias, layer.padding, layer.activation
    )


def _apply_max_pooling(layer: layers.MaxPooling2D, value: BatchValue) -> BatchValue:
    if isinstance(value, RepeatingImage) and layer.pool_size[0] >= 2:
        return convolution.pool_repeating(value, layer.pool_size)
    return tf.nn.max_pool2d(to_tensor(value), layer.pool_size, layer.pool_size, "VALID")


def _apply_bidirectional(layer: layers.Bidirectional, value: BatchValue) -> BatchValue:
    weights = [
        weight.value
        for lstm in (layer.forward_layer, layer.backward_layer)
        for weight in (lstm.cell.kernel, lstm.cell.recurrent_kernel, lstm.cell.bias)
    ]
    if not isinstance(value, IndexedImage | TimeMajorSequence):
        value = TimeMajorSequence(tf.transpose(to_tensor(value), [1, 0, 2]))
    return run_bidirectional_lstm(value, weights, layer.return_sequences)


def _apply_reshape(shape: tuple[int, ...], value: BatchValue) -> BatchValue:
    if isinstance(value, IndexedImage) and shape == (value.chain.shape[1], value.table.shape[2], 1):
        return replace(value, has_channel_axis=True)
    if isinstance(value, RepeatingImage) and len(shape) == 1:
        return replace(value, is_flat=True)
    return tf.reshape(to_tensor(value), [-1, *shape])


def _apply_dropout(layer: layers.Dropout, value: BatchValue) -> tf.Tensor:
    """Apply dropout in training. Drawing the mask is the slow part, so each draw serves twice."""
    inputs = to_tensor(value)
    size = math.prod(inputs.shape[1:])
    draws = tf.random.stateless_uniform(
        [tf.shape(inputs)[0], size // 2], layer.seed_generator.next(), None, None, tf.int32
    )
    uniform = tf.cast(tf.concat([draws, tf.bitwise.left_shift(draws, 16)], axis=1), tf.float32)
    # Clipping is vectorized, unlike a comparison. The steps of `uniform` far exceed the scale.
    threshold = (round(layer.rate * 2**16) - 2**15 - 0.5) * 2**16
    mask = tf.minimum(tf.nn.relu(uniform - threshold), 1 / (1 - layer.rate))
    return inputs * tf.reshape(mask, [-1, *inputs.shape[1:]])


def _is_large_dropout(node: Node) -> bool:
    layer, size = node.operation, math.prod(node.inputs[0].shape[1:])
    return (
        _is_plain(layer, layers.Dropout)
        and layer.noise_shape is None
        # Within these bounds, 16 bits resolve the rate to better than 0.1%.
        and 0.01 <= layer.rate <= 0.99
        and size >= _MIN_LARGE_SIZE
        and size % 2 == 0
    )


def _match_layer(node: Node) -> FastLayer | None:
    layer = node.operation
    if _is_plain_affine(layer, layers.Dense):
        return partial(_apply_dense, layer)
    if _is_plain(layer, layers.TimeDistributed) and _is_plain_affine(layer.layer, layers.Dense):
        return partial(_apply_dense, layer.layer)
    if _is_plain_convolution(layer, layers.Conv1D):
        return partial(_apply_conv1d, layer)
    if _is_plain_convolution(layer, layers.Conv2D) and layer.dilation_rate == (1, 1):
        return partial(_apply_conv2d, layer)
    if (
        _is_plain(layer, layers.MaxPooling2D)
        and (layer.padding, layer.data_format) == ("valid", "channels_last")
        and layer.strides == layer.pool_size
    ):
        return partial(_apply_max_pooling, layer)
    if (
        _is_plain(layer, layers.Bidirectional)
        and layer.merge_mode == "concat"
        and _is_plain_lstm(layer.forward_layer, go_backwards=False)
        and _is_plain_lstm(layer.backward_layer, go_backwards=True)
        and layer.forward_layer.units == layer.backward_layer.units
        and node.inputs[0].ndim == 3
    ):
        return partial(_apply_bidirectional, layer)
    if _is_plain(layer, layers.Reshape) or (
        _is_plain(layer, layers.Flatten) and layer.data_format == "channels_last"
    ):
        shape = node.outputs[0].shape[1:]
        if None not in shape and math.prod(shape) == math.prod(node.inputs[0].shape[1:]):
            return partial(_apply_reshape, shape)
    return None


def find_fast_layer(node: Node, allow_dropout: bool = False) -> FastLayer | None:
    """Return a faster function that equals the call `node`, or None if there is none.

    Pass `allow_dropout` only in training. The masks then differ from Keras's, but have the same
    distribution.
    """
    if len(node.inputs) != 1 or len(node.args) != 1 or node.args[0] is not node.inputs[0]:
        return None
    (tensor,) = node.inputs
    has_options = any(value is not None for value in node.kwargs.values())
    # Keras's guide to masking documents this attribute.
    has_mask = getattr(tensor, "_keras_mask", None) is not None
    has_static_rows = tensor.ndim >= 2 and None not in tensor.shape[1:]
    if has_options or has_mask or not has_static_rows or tensor.dtype != "float32":
        return None
    if _is_plain(node.operation, layers.Dropout) and node.operation.rate == 0:
        return lambda value: value
    if allow_dropout and _is_large_dropout(node):
        return partial(_apply_dropout, node.operation)
    fast_layer = _match_layer(node)
    if fast_layer is None:
        return None

    def apply_layer(value: BatchValue) -> BatchValue:
        # Each of these layers is deterministic and treats each row alike.
        if isinstance(value, SharedRow):
            return replace(value, row=fast_layer(value.row))
        return fast_layer(value)

    return apply_layer
