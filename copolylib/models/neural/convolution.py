"""Equivalents of Keras's stride-1 convolutions."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import tensorflow as tf
from keras import activations

from copolylib.models.neural.inputs import IndexedImage, RepeatingImage

type Padding = tuple[int, int]

# Eight filters fill a 256-bit register, but only half of a 512-bit one. X86_V4 is AVX-512.
_SIMD_EXTENSIONS = np.show_config(mode="dicts").get("SIMD Extensions", {})
HAS_WIDE_REGISTERS = any(
    "X86_V4" in str(_SIMD_EXTENSIONS.get(key)) for key in ("baseline", "found")
)
_MAX_FOLDED_FILTERS = 8


def compute_padding(mode: str, kernel_size: int, dilation: int = 1) -> Padding:
    """Return the zeros that the Keras padding `mode` adds before and after an axis."""
    total = (kernel_size - 1) * dilation
    return {"valid": (0, 0), "same": (total // 2, total - total // 2), "causal": (total, 0)}[mode]


def convolve_indexed(
    image: IndexedImage,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    chain_padding: Padding,
    column_padding: Padding = (0, 0),
    dilation: int = 1,
) -> tf.Tensor:
    """Apply a `Conv2D` kernel to an image of one channel, without building the image.

    Each table entry is convolved once with each line of the kernel. A position in the chain then
    sums those responses for the entries in its window.
    """
    height, width, _, filter_count = kernel.shape
    entry_count = image.table.shape[1]
    table = tf.pad(image.table, [(0, 0), (0, 0), column_padding])
    column_count = table.shape[2] - width + 1
    strips = tf.gather(table, np.arange(column_count)[:, None] + np.arange(width), axis=2)
    kernel_lines = tf.reshape(tf.transpose(kernel, [1, 0, 2, 3]), [width, height * filter_count])
    responses = tf.reshape(strips, [-1, width]) @ kernel_lines
    responses = tf.reshape(responses, [-1, entry_count, column_count, height, filter_count])
    responses = tf.reshape(
        tf.transpose(responses, [0, 3, 1, 2, 4]),
        [-1, height * entry_count, column_count * filter_count],
    )
    # The bias is one more response, which is in every window.
    bias_response = tf.tile(bias[None, None], [tf.shape(responses)[0], 1, column_count])
    responses = tf.concat([responses, bias_response], axis=1)

    # The index -1 is one-hot encoded as zeros.
    chain = tf.pad(image.chain, [(0, 0), chain_padding], constant_values=-1)
    position_count = chain.shape[1] - (height - 1) * dilation
    offsets = np.arange(position_count)[:, None] + np.arange(height) * dilation
    windows = tf.one_hot(tf.gather(chain, offsets, axis=1), entry_count)
    windows = tf.reshape(windows, [-1, position_count, height * entry_count])
    windows = tf.pad(windows, [(0, 0), (0, 0), (0, 1)], constant_values=1)
    if image.is_table_shared:
        sums = tf.reshape(windows, [-1, windows.shape[2]]) @ tf.squeeze(responses, 0)
    else:
        sums = windows @ responses
    return tf.reshape(sums, [-1, position_count, column_count, filter_count])


def _convolve_rectified(image: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """Apply an unpadded convolution and a ReLU, with a faster gradient of the bias."""
    options = {"strides": [1, 1, 1, 1], "padding": "VALID"}

    @tf.custom_gradient
    def convolve(image: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tuple:
        outputs = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(image, kernel, **options), bias))

        def compute_gradients(output_gradient: tf.Tensor) -> tuple[tf.Tensor, ...]:
            gradient = tf.raw_ops.ReluGrad(gradients=output_gradient, features=outputs)
            image_gradient = tf.raw_ops.Conv2DBackpropInput(
                input_sizes=tf.shape(image), filter=kernel, out_backprop=gradient, **options
            )
            kernel_gradient = tf.raw_ops.Conv2DBackpropFilter(
                input=image, filter_sizes=kernel.shape, out_backprop=gradient, **options
            )
            # Summing whole lines first vectorizes; oneDNN's sum over a few channels doesn't.
            _, _, width, filter_count = outputs.shape
            line_sum = tf.reduce_sum(tf.reshape(gradient, [-1, width * filter_count]), axis=0)
            bias_gradient = tf.reduce_sum(tf.reshape(line_sum, [width, filter_count]), axis=0)
            return image_gradient, kernel_gradient, bias_gradient

        return outputs, compute_gradients

    return convolve(image, kernel, bias)


def convolve_dense(
    image: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, mode: str, activation: Callable
) -> tf.Tensor:
    """Apply a `Conv2D` kernel with the Keras padding `mode`, and then `activation`."""
    if mode != "valid":
        paddings = [compute_padding(mode, size) for size in kernel.shape[:2]]
        image = tf.pad(image, [(0, 0), *paddings, (0, 0)])
    convolve = _convolve_rectified if activation is activations.relu else _convolve_linear
    if HAS_WIDE_REGISTERS and kernel.shape[3] <= _MAX_FOLDED_FILTERS:
        convolve = partial(_convolve_folded, convolve)
    outputs = convolve(image, kernel, bias)
    return outputs if activation is activations.relu else activation(outputs)


def _convolve_linear(image: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.nn.conv2d(image, kernel, 1, "VALID"), bias)


def _convolve_folded(
    convolve: Callable, image: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor
) -> tf.Tensor:
    """Call `convolve` with pairs of columns folded into the channels, for twice the filters."""
    height, width, channel_count, filter_count = kernel.shape
    _, line_count, column_count, _ = image.shape
    output_width = column_count - width + 1
    output_pair_count = (output_width + 1) // 2
    pair_count = output_pair_count + width // 2
    if 2 * pair_count > column_count:
        image = tf.pad(image, [(0, 0), (0, 0), (0, 2 * pair_count - column_count), (0, 0)])
    folded = tf.reshape(image, [-1, line_count, pair_count, 2 * channel_count])

    pair, source, target = np.indices([width // 2 + 1, 2, 2])
    # A column outside the kernel is one-hot encoded as zeros.
    kernel_columns = tf.one_hot(2 * pair + source - target, width)
    folded_kernel = tf.einsum("pstw,hwcf->hpsctf", kernel_columns, kernel)
    folded_kernel = tf.reshape(folded_kernel, [height, -1, 2 * channel_count, 2 * filter_count])
    outputs = convolve(folded, folded_kernel, tf.tile(bias, [2]))
    outputs = tf.reshape(outputs, [-1, outputs.shape[1], 2 * output_pair_count, filter_count])
    return outputs[:, :, :output_width] if output_width % 2 else outputs


def convolve_repeating(
    image: IndexedImage | RepeatingImage, kernel: tf.Tensor, bias: tf.Tensor
) -> RepeatingImage:
    """Apply an unpadded `Conv2D` kernel to periodic lines. The output has the same period."""
    period = image.period
    assert period is not None
    if isinstance(image, IndexedImage):
        entries = tf.reshape(image.table, [-1, image.table.shape[2]])
        lines = tf.gather(entries, image.get_flat_indices()[:, :period])
        image = RepeatingImage(
            tf.transpose(lines, [0, 2, 1])[:, None], image.chain.shape[1], period
        )
    phases = tf.one_hot(np.arange(kernel.shape[0]) % period, period, axis=0)
    sums = tf.split(tf.tensordot(phases, kernel, 1), period)
    shifted = [tf.concat(sums[-shift:] + sums[:-shift], axis=2) for shift in range(period)]
    lines = _convolve_linear(image.lines, tf.concat(shifted, axis=3), tf.tile(bias, [period]))
    return RepeatingImage(lines, image.height - kernel.shape[0] + 1, period)


def pool_repeating(image: RepeatingImage, pool_size: tuple[int, int]) -> RepeatingImage:
    """Apply an unpadded `MaxPooling2D` whose strides equal `pool_size`, of two lines or more."""
    pool_height, pool_width = pool_size
    line = reduce(tf.maximum, tf.split(image.lines, image.period, axis=3))
    line = tf.nn.max_pool2d(line, [1, pool_width], [1, pool_width], "VALID")
    return RepeatingImage(line, image.height // pool_height, period=1)


def multiply_repeating(image: RepeatingImage, kernel: tf.Tensor) -> tf.Tensor:
    """Multiply a flattened image by a `Dense` kernel, first summing its rows for equal lines."""
    kernel_lines = tf.reshape(kernel, [image.height, -1])
    sums = tf.matmul(image.get_phases(), kernel_lines, transpose_a=True)
    sums = tf.reshape(sums, [-1, kernel.shape[1]])
    return tf.reshape(image.get_flat_lines(), [-1, sums.shape[0]]) @ sums


def convolve_sequence(
    sequence: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, padding: Padding, dilation: int
) -> tf.Tensor:
    """Apply a `Conv1D` kernel as one matrix product, which is also fast under XLA."""
    size, channel_count, filter_count = kernel.shape
    padded = tf.pad(sequence, [(0, 0), padding, (0, 0)])
    position_count = padded.shape[1] - (size - 1) * dilation
    starts = range(0, size * dilation, dilation)
    # The gradient of `tf.slice` is several times faster than that of indexing.
    shifted = [tf.slice(padded, [0, start, 0], [-1, position_count, -1]) for start in starts]
    windows = tf.reshape(tf.concat(shifted, axis=2), [-1, size * channel_count])
    outputs = tf.nn.bias_add(windows @ tf.reshape(kernel, [-1, filter_count]), bias)
    return tf.reshape(outputs, [-1, position_count, filter_count])
