"""A network's outputs and gradients on a batch, as TensorFlow graph operations."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import keras
import tensorflow as tf

from copolylib.errors import InputError
from copolylib.models.neural.execution_plan import Plan
from copolylib.models.neural.fast_layers import find_fast_layer
from copolylib.models.neural.inputs import (
    Batch,
    BatchValue,
    EncodedRows,
    find_repeating_chains,
    to_tensor,
)

LOSSES = {"mse": tf.square, "mae": tf.abs}
# A layer's random generator counts its draws. Each step has a range of this many counts.
_DRAWS_PER_STEP = 2**16
# Repeating chains take so little memory that their chunks can be larger.
_MIN_REPEATING_CHUNK_SIZE = 32
_MIN_PADDED_SIZE = 16


class Variables(NamedTuple):
    """The values of a network's `weights`, and of its `seed_states` as one (n, 2) tensor."""

    weights: Sequence[tf.Tensor]
    seed_states: tf.Tensor

    def offset_seeds(self, chunk: tf.Tensor | int = 0, step: tf.Tensor | int = 0) -> Variables:
        """Return the variables with random streams that are specific to a chunk or step."""
        offset = [tf.cast(chunk, tf.int64), tf.cast(step, tf.int64) * _DRAWS_PER_STEP]
        return Variables(self.weights, self.seed_states + tf.stack(offset))


def _run_nodes(plan: Plan, inputs: dict[str, BatchValue], training: bool) -> tf.Tensor:
    network = plan.network
    values = {id(network.inputs[name]): value for name, value in inputs.items()}

    def get_argument(argument: object) -> object:
        is_symbolic = isinstance(argument, keras.KerasTensor)
        return to_tensor(values[id(argument)]) if is_symbolic else argument

    for node in network.nodes:
        if fast_layer := find_fast_layer(node, allow_dropout=training):
            outputs = [fast_layer(values[id(node.inputs[0])])]
        else:
            args, kwargs = keras.tree.map_structure(get_argument, (node.args, node.kwargs))
            if isinstance(node.operation, keras.Layer) and kwargs.get("training") is None:
                kwargs["training"] = training
            outputs = keras.tree.flatten(node.operation(*args, **kwargs))
        values.update(zip(map(id, node.outputs), outputs, strict=True))
    return tf.cast(tf.reshape(to_tensor(values[id(network.output)]), [-1]), tf.float32)


def _run_network(
    plan: Plan, variables: Variables, batch: Batch, is_repeating: bool, training: bool
) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
    """Return the outputs for `batch`, the regularization loss, and the weights after the call."""
    network = plan.network
    inputs = {name: batch.get_input(name, plan.layout, is_repeating) for name in network.inputs}
    mapping = [
        *zip(network.weights, variables.weights, strict=True),
        *((state, variables.seed_states[index]) for index, state in enumerate(network.seed_states)),
    ]
    with keras.StatelessScope(mapping, collect_losses=True) as scope:
        outputs = _run_nodes(plan, inputs, training)
        losses = [tf.cast(tf.reduce_sum(loss), tf.float32) for loss in network.model.losses]
    if len(scope.state_mapping) > len(mapping):
        raise InputError(
            "The network updates a variable that belongs to none of its layers. A layer that "
            "calls keras.random needs its own keras.random.SeedGenerator, as an attribute."
        )
    updated_weights = [scope.get_current_value(weight) for weight in network.weights]
    return outputs, sum(losses, tf.constant(0.0)), updated_weights


def _compile_if_planned(plan: Plan, function: Callable) -> Callable:
    if plan.traits.uses_xla:
        return tf.function(function, jit_compile=True, autograph=False)
    return function


def _sum_over_chunks(
    plan: Plan,
    compute_chunk: Callable[[tf.Tensor, tf.Tensor, bool], list[tf.Tensor]],
    data: EncodedRows,
    rows: tf.Tensor,
    totals: list[tf.Tensor],
) -> list[tf.Tensor]:
    """Add ``compute_chunk(positions, mask, is_repeating)`` for each chunk of `rows` to `totals`.

    `positions` index `rows`, and `mask` is 0 for padding. TensorFlow runs the iterations in
    parallel but adds their results in order, so the sum is the same on any number of cores.
    """

    def add_chunks(totals: list[tf.Tensor], is_repeating: bool, size: int) -> list[tf.Tensor]:
        positions = tf.range(tf.size(rows))
        if len(plan.layout.repeating_cases) > 1:
            is_selected = find_repeating_chains(tf.gather(data.chain, rows)) == is_repeating
            positions = tf.cast(tf.where(is_selected)[:, 0], tf.int32)
        count = tf.size(positions)

        def add_chunk(start: tf.Tensor, totals: list[tf.Tensor]) -> tuple:
            if plan.traits.is_row_wise and plan.traits.needs_fixed_size:
                # XLA compiles once for each size, so a short chunk is padded.
                short_size = min(size, _MIN_PADDED_SIZE)
                indices = start + tf.range(tf.where(count - start > short_size, size, short_size))
            else:
                # oneDNN is far slower on one image than on two.
                min_size = 2 if plan.traits.is_row_wise else 1
                indices = start + tf.range(tf.clip_by_value(count - start, min_size, size))
            mask = tf.cast(indices < count, tf.float32)
            chunk = tf.gather(positions, tf.minimum(indices, count - 1))
            results = compute_chunk(chunk, mask, is_repeating)
            return start + size, list(map(tf.add, totals, results, strict=True))

        return tf.while_loop(lambda start, _: start < count, add_chunk, (0, totals))[1]

    assert plan.chunk_size is not None
    for is_repeating in plan.layout.repeating_cases:
        min_size = _MIN_REPEATING_CHUNK_SIZE if is_repeating else 1
        totals = add_chunks(totals, is_repeating, max(plan.chunk_size, min_size))
    return totals


def compute_outputs(
    plan: Plan, variables: Variables, data: EncodedRows, rows: tf.Tensor
) -> list[tf.Tensor]:
    """Return the predictions for `rows` in inference mode, and the regularization loss."""
    run_network = _compile_if_planned(plan, partial(_run_network, plan, training=False))

    def compute_chunk(positions: tf.Tensor, mask: tf.Tensor, is_repeating: bool) -> list[tf.Tensor]:
        batch = Batch.gather_rows(data, tf.gather(rows, positions), plan.layout)
        outputs, penalty, _ = run_network(
            variables.offset_seeds(chunk=positions[0]), batch, is_repeating
        )
        fraction = tf.reduce_sum(mask) / tf.cast(tf.size(rows), tf.float32)
        scattered = tf.scatter_nd(positions[:, None], outputs * mask, tf.shape(rows))
        return [scattered, penalty * fraction]

    zeros = [tf.zeros(tf.shape(rows)), tf.constant(0.0)]
    return _sum_over_chunks(plan, compute_chunk, data, rows, zeros)


def compute_gradients(
    plan: Plan,
    loss: str,
    variables: Variables,
    data: EncodedRows,
    targets: tf.Tensor,
    rows: tf.Tensor,
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """Return the training loss on the batch `rows`, and one update for each weight.

    The update of a trainable weight is its gradient. That of any other, such as a moving mean, is
    its new value.
    """
    is_trainable = plan.network.is_trainable

    def differentiate(
        variables: Variables,
        batch: Batch,
        batch_targets: tf.Tensor,
        row_weights: tf.Tensor,
        is_repeating: bool,
    ) -> tuple[tf.Tensor, list[tf.Tensor], list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            trainable_weights = list(compress(variables.weights, is_trainable))
            tape.watch(trainable_weights)
            outputs, penalty, new_weights = _run_network(
                plan, variables, batch, is_repeating, training=True
            )
            errors = LOSSES[loss](outputs - batch_targets)
            value = tf.reduce_sum((errors + penalty) * row_weights)
        gradients = tape.gradient(value, trainable_weights, unconnected_gradients="zero")
        return value, list(map(tf.convert_to_tensor, gradients)), new_weights

    compiled = _compile_if_planned(plan, differentiate)
    row_count = tf.cast(tf.size(rows), tf.float32)

    def run_rows(
        variables: Variables, rows: tf.Tensor, mask: tf.Tensor, is_repeating: bool
    ) -> tuple:
        batch = Batch.gather_rows(data, rows, plan.layout)
        return compiled(variables, batch, tf.gather(targets, rows), mask / row_count, is_repeating)

    def compute_chunk(positions: tf.Tensor, mask: tf.Tensor, is_repeating: bool) -> list[tf.Tensor]:
        chunk_variables = variables.offset_seeds(chunk=positions[0])
        chunk_rows = tf.gather(rows, positions)
        value, gradients, _ = run_rows(chunk_variables, chunk_rows, mask, is_repeating)
        return [value, *gradients]

    if plan.chunk_size is None:
        (is_repeating,) = plan.layout.repeating_cases
        mask = tf.ones_like(rows, tf.float32)
        value, gradients, new_weights = run_rows(variables, rows, mask, is_repeating)
    else:
        # No row-wise layer updates a weight.
        new_weights = variables.weights
        shapes = [(), *(weight.shape for weight in compress(variables.weights, is_trainable))]
        zeros = list(map(tf.zeros, shapes))
        value, *gradients = _sum_over_chunks(plan, compute_chunk, data, rows, zeros)
    remaining_gradients = iter(gradients)
    updates = [
        next(remaining_gradients) if trainable else weight
        for weight, trainable in zip(new_weights, is_trainable, strict=True)
    ]
    return value, updates
