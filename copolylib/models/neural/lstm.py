"""Keras's `Bidirectional(LSTM)`, with both directions in one XLA scan and a hand-written gradient.

Sequences are time-major: (time, row, feature). Within a scan, states are (direction, row, unit),
and step `t` handles position `t` of the forward direction and position `-1 - t` of the backward.
"""

from collections.abc import Callable, Sequence

import tensorflow as tf

from copolylib.models.neural.inputs import IndexedImage, TimeMajorSequence

type Pair = tuple[tf.Tensor, tf.Tensor]


def _read_pair(sequences: Pair, step: tf.Tensor) -> tf.Tensor:
    forward, backward = sequences
    return tf.stack([forward[step], backward[backward.shape[0] - 1 - step]])


def _write_pair(
    arrays: Sequence[tf.TensorArray], step: tf.Tensor, length: int, values: tf.Tensor
) -> list[tf.TensorArray]:
    return [arrays[0].write(step, values[0]), arrays[1].write(length - 1 - step, values[1])]


def _make_arrays(length: int) -> list[tf.TensorArray]:
    return [tf.TensorArray(tf.float32, length), tf.TensorArray(tf.float32, length)]


@tf.function(jit_compile=True, autograph=False)
def _scan_forward(projected: Pair, recurrent_kernels: tf.Tensor) -> tuple[Pair, Pair]:
    """Return the outputs of each direction, and the gates and previous cell state of each step."""
    length, unit_count = projected[0].shape[0], recurrent_kernels.shape[1]
    # sigmoid(z) = (1 + tanh(z / 2)) / 2, so one tanh serves all four gates.
    scale = tf.repeat([0.5, 0.5, 1.0, 0.5], unit_count)

    def run_step(
        step: tf.Tensor, hidden: tf.Tensor, cell: tf.Tensor, outputs: list, saved: list
    ) -> tuple:
        logits = _read_pair(projected, step) + hidden @ recurrent_kernels
        gates = tf.tanh(logits * scale) * scale + (1 - scale)
        saved = [saved[0].write(step, gates), saved[1].write(step, cell)]
        input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=-1)
        cell = forget_gate * cell + input_gate * candidate
        hidden = output_gate * tf.tanh(cell)
        return step + 1, hidden, cell, _write_pair(outputs, step, length, hidden), saved

    zeros = tf.zeros([2, tf.shape(projected[0])[1], unit_count])
    initial = (0, zeros, zeros, _make_arrays(length), _make_arrays(length))
    *_, outputs, saved = tf.while_loop(lambda step, *_: step < length, run_step, initial)
    return (outputs[0].stack(), outputs[1].stack()), (saved[0].stack(), saved[1].stack())


@tf.function(jit_compile=True, autograph=False)
def _scan_backward(output_gradients: Pair, recurrent_kernels: tf.Tensor, saved: Pair) -> Pair:
    """Return the gradient of each direction's projected inputs."""
    gates, previous_cells = saved
    length = gates.shape[0]
    transposed_kernels = tf.linalg.matrix_transpose(recurrent_kernels)

    def run_step(
        step: tf.Tensor,
        cell: tf.Tensor,
        hidden_gradient: tf.Tensor,
        cell_gradient: tf.Tensor,
        gradients: list,
    ) -> tuple:
        input_gate, forget_gate, candidate, output_gate = tf.split(gates[step], 4, axis=-1)
        previous_cell = previous_cells[step]
        cell_output = tf.tanh(cell)
        hidden_gradient += _read_pair(output_gradients, step)
        cell_gradient += hidden_gradient * output_gate * (1 - cell_output * cell_output)
        logit_gradients = tf.concat(
            [
                cell_gradient * candidate * input_gate * (1 - input_gate),
                cell_gradient * previous_cell * forget_gate * (1 - forget_gate),
                cell_gradient * input_gate * (1 - candidate * candidate),
                hidden_gradient * cell_output * output_gate * (1 - output_gate),
            ],
            axis=-1,
        )
        gradients = _write_pair(gradients, step, length, logit_gradients)
        hidden_gradient = logit_gradients @ transposed_kernels
        return step - 1, previous_cell, hidden_gradient, cell_gradient * forget_gate, gradients

    zeros = tf.zeros_like(previous_cells[0])
    input_gate, forget_gate, candidate, _ = tf.split(gates[-1], 4, axis=-1)
    last_cell = forget_gate * previous_cells[-1] + input_gate * candidate
    initial = (length - 1, last_cell, zeros, zeros, _make_arrays(length))
    *_, gradients = tf.while_loop(lambda step, *_: step >= 0, run_step, initial)
    return gradients[0].stack(), gradients[1].stack()


def _merge_leading_axes(tensor: tf.Tensor) -> tf.Tensor:
    return tf.reshape(tensor, [-1, tensor.shape[-1]])


@tf.custom_gradient
def _run_recurrence(
    forward_inputs: tf.Tensor, backward_inputs: tf.Tensor, recurrent_kernels: tf.Tensor
) -> tuple[Pair, Callable]:
    outputs, saved = _scan_forward((forward_inputs, backward_inputs), recurrent_kernels)

    def compute_gradients(*output_gradients: tf.Tensor) -> tuple[tf.Tensor, ...]:
        forward, backward = _scan_backward(output_gradients, recurrent_kernels, saved)
        # Each output is multiplied by the recurrent kernel at its direction's next position.
        factors = [(outputs[0][:-1], forward[1:]), (outputs[1][1:], backward[:-1])]
        kernel_gradients = [
            tf.matmul(_merge_leading_axes(hidden), _merge_leading_axes(logits), transpose_a=True)
            for hidden, logits in factors
        ]
        return forward, backward, tf.stack(kernel_gradients)

    return outputs, compute_gradients


def run_bidirectional_lstm(
    inputs: TimeMajorSequence | IndexedImage, weights: Sequence[tf.Tensor], return_sequences: bool
) -> TimeMajorSequence | tf.Tensor:
    """Compute the stock layer's output from its six `weights`.

    Of an `IndexedImage`, only the table is multiplied by the input kernels.
    """
    features = inputs.table if isinstance(inputs, IndexedImage) else inputs.values
    # With a column of ones, the bias and its gradient are part of the matrix products.
    features = _merge_leading_axes(features)
    features = tf.concat([features, tf.ones([tf.shape(features)[0], 1])], axis=1)

    def project_inputs(kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        logits = features @ tf.concat([kernel, bias[None]], axis=0)
        if isinstance(inputs, TimeMajorSequence):
            return tf.reshape(logits, [inputs.values.shape[0], -1, logits.shape[1]])
        indices = tf.transpose(inputs.get_flat_indices())
        if not inputs.is_table_shared:
            return tf.gather(logits, indices)
        # On a small table, a product has a faster gradient than `tf.gather`.
        one_hot = tf.one_hot(tf.reshape(indices, [-1]), inputs.table.shape[1])
        return tf.reshape(one_hot @ logits, [indices.shape[0], -1, logits.shape[1]])

    kernels, recurrent_kernels, biases = weights[0::3], weights[1::3], weights[2::3]
    projected = map(project_inputs, kernels, biases, strict=True)
    forward, backward = _run_recurrence(*projected, tf.stack(recurrent_kernels))
    if return_sequences:
        return TimeMajorSequence(tf.concat([forward, backward], axis=2))
    return tf.concat([forward[-1], backward[0]], axis=1)
