"""Prediction, traced once for each architecture."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
import tensorflow as tf

from copolylib.models.neural.execution_plan import Plan, make_prediction_plan
from copolylib.models.neural.forward_pass import Variables, compute_outputs
from copolylib.models.neural.inputs import EncodedRows
from copolylib.models.neural.network import Network, keras_lock, translate_network_errors

# Ctrl-C takes effect between calls.
_ROWS_PER_CALL = 4096


def get_seed_signature(network: Network) -> tf.TensorSpec:
    """Return the specification of `Variables.seed_states`."""
    return tf.TensorSpec([len(network.seed_states), 2], tf.int64)


@lru_cache(maxsize=32)
def trace_prediction(plan: Plan) -> Callable:
    """Return `compute_outputs` for `plan`, as a concrete function. Call it with `keras_lock`."""
    weights = [tf.TensorSpec(weight.shape, weight.dtype) for weight in plan.network.weights]
    function = tf.function(partial(compute_outputs, plan), autograph=False)
    return function.get_concrete_function(
        Variables(weights, get_seed_signature(plan.network)),
        plan.layout.get_signature(),
        tf.TensorSpec([None], tf.int32),
    )


def predict_rows(
    network: Network,
    members: Sequence[Sequence[np.ndarray]],
    data: EncodedRows,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """Return the outputs for each list of weights in `members`, of shape (n_members, n_rows)."""
    plan = make_prediction_plan(network, data)
    rows = np.arange(data.row_count) if rows is None else rows
    inverse = np.arange(len(rows))
    if plan.traits.is_row_wise and data.chain.size:
        # All draws of a block or alternating chain are equal, so compute one.
        rows, inverse = np.unique(data.find_first_copies()[rows], return_inverse=True)
    tensors = EncodedRows(*map(tf.constant, data))
    # Only a layer that is called with training=True draws random numbers here.
    seed_states = np.arange(2 * len(network.seed_states), dtype=np.int64).reshape(-1, 2) << 20
    outputs = np.empty((len(members), len(rows)))
    with translate_network_errors("The network failed to predict"):
        with keras_lock:
            function = trace_prediction(plan)
        for member, weights in enumerate(members):
            variables = Variables(list(map(tf.constant, weights)), tf.constant(seed_states))
            for start in range(0, len(rows), _ROWS_PER_CALL):
                block = slice(start, start + _ROWS_PER_CALL)
                block_rows = tf.constant(rows[block], tf.int32)
                outputs[member, block], _ = function(variables, tensors, block_rows)
    return outputs[:, inverse]
