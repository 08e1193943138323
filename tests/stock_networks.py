"""Random network inputs, and the outputs and gradients of a build function in both executions."""

import numpy as np

from copolylib.models.neural.forward_pass import Variables, compute_gradients, compute_outputs
from copolylib.models.neural.inputs import EncodedRows
from copolylib.models.neural.network import build_network

# isort: split
import tensorflow as tf

ROW_COUNT, SLOT_COUNT, FEATURE_COUNT, CHAIN_LENGTH = 7, 3, 18, 21
SHAPES = {
    "vector": (10,),
    "extra": (2,),
    "image": (CHAIN_LENGTH, FEATURE_COUNT),
    "pattern": (CHAIN_LENGTH, 1),
}
TARGETS = np.linspace(-1, 2, ROW_COUNT, dtype="float32")


def make_network(build, seed=0):
    return build_network(build, SHAPES, seed)


def make_rows(network, chains="random", unit_count=5):
    """`chains` is "random", "mixed" (two of them repeat), "repeating", "constant" or "equal"."""
    rng = np.random.default_rng(0)
    chain = rng.integers(SLOT_COUNT, size=(ROW_COUNT, CHAIN_LENGTH))
    if chains == "mixed":
        chain[1], chain[2] = 1, np.arange(CHAIN_LENGTH) % 2
    elif chains == "repeating":
        chain = chain[:, np.arange(CHAIN_LENGTH) % 2]
    elif chains == "constant":
        chain[:] = chain[:, :1]
    elif chains == "equal":
        chain[:] = chain[0]
    arrays = {name: rng.normal(size=(ROW_COUNT, *SHAPES[name])) for name in ("vector", "extra")}
    if "image" in network.inputs:
        arrays["members"] = rng.integers(unit_count, size=(ROW_COUNT, SLOT_COUNT))
        arrays["fingerprints"] = rng.normal(size=(unit_count, FEATURE_COUNT))
    if {"image", "pattern"} & set(network.inputs):
        arrays["chain"] = chain
    return EncodedRows.from_arrays(ROW_COUNT, **arrays)


def build_dense_arrays(network, data):
    """Build the inputs row by row, independently of `EncodedRows.to_dense`."""
    arrays = {"vector": data.vector, "extra": data.extra}
    arrays["pattern"] = data.chain[:, :, None].astype("float32")
    if "image" in network.inputs:
        rows = zip(data.members, data.chain, strict=True)
        arrays["image"] = np.array([data.fingerprints[members[chain]] for members, chain in rows])
    return {name: arrays[name] for name in network.inputs}


def run_plan(plan, data, training=True):
    """Return the loss and the gradients or, in inference mode, the outputs and the penalty."""
    network = plan.network
    seed_states = np.array([state.numpy() for state in network.seed_states], "int64")
    variables = Variables(network.get_weights(), seed_states.reshape(-1, 2))

    @tf.function(autograph=False)
    def run_rows(variables, data):
        rows = tf.range(ROW_COUNT)
        if training:
            return compute_gradients(plan, "mse", variables, data, tf.constant(TARGETS), rows)
        return compute_outputs(plan, variables, data, rows)

    return run_rows(*tf.nest.map_structure(tf.constant, (variables, data)))


def run_stock_model(network, data):
    """Return the loss and the gradients from the stock layers."""
    with tf.GradientTape() as tape:
        outputs = network.model(build_dense_arrays(network, data), training=True)
        loss = tf.reduce_mean((outputs[:, 0] - TARGETS) ** 2) + sum(network.model.losses)
    return loss, list(map(tf.convert_to_tensor, tape.gradient(loss, network.weights)))
