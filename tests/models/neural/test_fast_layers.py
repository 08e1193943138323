"""The fast layers, against the stock layers with the same weights."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from stock_networks import (
    FEATURE_COUNT,
    build_dense_arrays,
    make_network,
    make_rows,
    run_plan,
    run_stock_model,
)

from copolylib.models.neural import (
    build_cnn,
    build_ffnn,
    build_fusion,
    build_pha_dnn,
    build_rnn,
    convolution,
)
from copolylib.models.neural.execution_plan import inspect_network, make_training_plan
from copolylib.models.neural.fast_layers import find_fast_layer
from copolylib.models.neural.prediction import predict_rows

# isort: split
import keras
from keras import layers


def stack_layers(*make_layers, input_name="image"):
    def build(inputs):
        hidden = inputs[input_name]
        for make_layer in make_layers:
            hidden = make_layer()(hidden)
        return layers.Dense(1)(layers.Flatten()(hidden))

    return build


def add_channel_axis():
    return layers.Reshape((-1, FEATURE_COUNT, 1))


def assert_matches_stock(build, chains="random", unit_count=5, chunk_size=None):
    network = make_network(build)
    rng = np.random.default_rng(1)
    for weight in network.weights:
        weight.assign(rng.normal(0, 0.2, weight.shape))
    data = make_rows(network, chains, unit_count)
    plan = make_training_plan(network, data, 8)
    loss, gradients = run_plan(replace(plan, chunk_size=chunk_size or plan.chunk_size), data)
    expected_loss, expected_gradients = run_stock_model(network, data)
    np.testing.assert_allclose(loss, expected_loss, rtol=1e-4)
    for gradient, expected in zip(gradients, expected_gradients, strict=True):
        assert np.abs(expected).max() > 0
        np.testing.assert_allclose(gradient, expected, atol=1e-4 * np.abs(expected).max())
    return plan, data


CNN = partial(build_cnn, filters=(4, 4, 4))
SMALL_CNN = partial(build_cnn, filters=(3, 5), kernels=(3, 4), dropout=0)
CASES = {
    "ffnn": (build_ffnn, {}),
    "symmetric dnn with dropout": (partial(build_pha_dnn, widths=(16, 16), symmetric=True), {}),
    "cnn with dropout": (CNN, {}),
    "cnn on repeating chains, with dropout": (CNN, {"chains": "repeating"}),
    "cnn on some repeating chains": (SMALL_CNN, {"chains": "mixed", "chunk_size": 2}),
    "cnn on a shared table": (SMALL_CNN, {"unit_count": 3, "chunk_size": 3}),
    "unpooled cnn on repeating chains": (
        partial(SMALL_CNN, pool_size=1),
        {"chains": "repeating", "unit_count": 2},
    ),
    "cnn on homopolymers, with dropout": (CNN, {"chains": "constant"}),
    "folded output layer on homopolymers": (
        partial(SMALL_CNN, pool_size=1, dropout=0.0),
        {"chains": "constant"},
    ),
    "folded output layer on repeating chains": (
        partial(SMALL_CNN, pool_size=1, dropout=0.0),
        {"chains": "repeating"},
    ),
    "tanh convolutions": (
        stack_layers(add_channel_axis, *[partial(layers.Conv2D, 2, (2, 3), activation="tanh")] * 2),
        {},
    ),
    "padded cnn on repeating chains": (partial(SMALL_CNN, padding="same"), {"chains": "repeating"}),
    "full-width cnn": (partial(SMALL_CNN, full_width=True), {"chains": "mixed"}),
    "wide output layer": (stack_layers(partial(layers.Dense, 200)), {}),
    "rnn": (partial(build_rnn, lstm_widths=(5, 5), place_width=3), {}),
    "rnn on a shared table": (partial(build_rnn, lstm_widths=(5,)), {"unit_count": 3}),
    "fusion": (partial(build_fusion, lstm_widths=(5,)), {}),
    "fusion on a shared pattern": (partial(build_fusion, lstm_widths=(5,)), {"chains": "equal"}),
    "last states of an lstm": (
        stack_layers(
            lambda: layers.TimeDistributed(layers.Dense(4, "tanh")),
            lambda: layers.Bidirectional(layers.LSTM(5)),
        ),
        {},
    ),
    "conv1d": (
        stack_layers(
            partial(layers.Conv1D, 4, 3, padding="causal", dilation_rate=2, activation="gelu"),
            partial(layers.Conv1D, 4, 4, padding="same", dilation_rate=3, use_bias=False),
            partial(layers.Conv1D, 3, 2, kernel_regularizer="l2"),
        ),
        {"chunk_size": 3},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_loss_and_gradients_match_stock_layers(name):
    build, options = CASES[name]
    plan, data = assert_matches_stock(build, **options)
    stock_classes = {
        type(node.operation) for node in plan.network.nodes if not find_fast_layer(node)
    }
    assert stock_classes <= {layers.Dropout, layers.Concatenate, layers.GlobalAveragePooling1D}
    expected_cases = {"mixed": (False, True), "repeating": (True,), "constant": (True,)}
    assert plan.layout.repeating_cases == expected_cases.get(options.get("chains"), (False,))
    assert plan.layout.has_shared_pattern == (options.get("chains") == "equal")
    assert plan.layout.shared_unit_count == options.get("unit_count", 0)

    network = plan.network
    (outputs,) = predict_rows(network, [network.get_weights()], data)
    expected = network.model(build_dense_arrays(network, data))[:, 0]
    np.testing.assert_allclose(outputs, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("is_folded", [True, False])
@pytest.mark.parametrize("kernels", [(3, 4, 3), (2, 2, 1)])
def test_folded_and_plain_convolutions_match_stock_layers(kernels, is_folded, monkeypatch):
    monkeypatch.setattr(convolution, "HAS_WIDE_REGISTERS", is_folded)
    assert_matches_stock(partial(CNN, kernels=kernels))


class DoubledDense(layers.Dense):
    def call(self, inputs):
        return 2 * super().call(inputs)


def make_bidirectional(merge_mode="concat", **settings):
    return layers.Bidirectional(layers.LSTM(3, **settings), merge_mode=merge_mode)


def center_positions(values):
    return values - keras.ops.mean(values, axis=1, keepdims=True)


UNSUPPORTED_LAYERS = {
    "subclass": [partial(DoubledDense, 3)],
    "activation across positions": [partial(layers.Dense, 3, center_positions)],
    "activity regularizer": [partial(layers.Dense, 3, activity_regularizer="l2")],
    "lora": [partial(layers.Dense, 3, lora_rank=2)],
    "float64": [partial(layers.Dense, 3, dtype="float64")],
    "strides": [partial(layers.Conv1D, 3, 3, strides=2)],
    "groups": [partial(layers.Conv1D, 4, 3, groups=2)],
    "channels first": [partial(layers.Conv1D, 3, 3, data_format="channels_first")],
    "2-D dilation": [add_channel_axis, partial(layers.Conv2D, 3, 3, dilation_rate=2)],
    "overlapping pooling": [add_channel_axis, partial(layers.MaxPooling2D, 3, strides=2)],
    "padded pooling": [add_channel_axis, partial(layers.MaxPooling2D, 2, padding="same")],
    "summed directions": [partial(make_bidirectional, "sum")],
    "lstm activation": [partial(make_bidirectional, activation="relu")],
    "lstm dropout": [partial(make_bidirectional, recurrent_dropout=0.2)],
    "lstm without bias": [partial(make_bidirectional, use_bias=False)],
    "reversed lstm": [
        lambda: layers.Bidirectional(
            layers.LSTM(3, go_backwards=True), backward_layer=layers.LSTM(3)
        )
    ],
    "gru": [lambda: layers.Bidirectional(layers.GRU(3))],
    "mask": [layers.Masking, make_bidirectional],
}


@pytest.mark.filterwarnings("ignore:Layer .* mask attached")
@pytest.mark.parametrize("name", UNSUPPORTED_LAYERS)
def test_layer_without_exact_equivalent_is_not_swapped(name):
    network = make_network(stack_layers(*UNSUPPORTED_LAYERS[name]))
    *_, tested_node, _flatten, _dense = network.nodes
    assert find_fast_layer(tested_node) is None


@pytest.mark.parametrize("rate", [0.3, 0.5])
def test_large_dropout_drops_independently_at_its_rate(rate):
    network = make_network(stack_layers(partial(layers.Dense, 200), partial(layers.Dropout, rate)))
    node = network.nodes[1]
    assert find_fast_layer(node) is None
    apply_dropout = find_fast_layer(node, allow_dropout=True)
    first, second = (apply_dropout(keras.ops.ones((40, 21, 200))).numpy() for _ in range(2))
    np.testing.assert_allclose(np.unique(first), [0, 1 / (1 - rate)], rtol=1e-6)
    halves = first.reshape(40, 2, -1).swapaxes(0, 1)
    np.testing.assert_allclose((halves == 0).mean(axis=(1, 2)), rate, atol=0.006)
    for one, other in [(first, second), (first[:20], first[20:]), halves]:
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.015


def test_sparse_gradients_match_stock_layers():
    def build(inputs):
        hidden = layers.Embedding(3, 4)(inputs["pattern"][:, :, 0])
        return layers.Dense(1)(layers.GlobalAveragePooling1D()(hidden))

    assert_matches_stock(build)


@pytest.mark.filterwarnings("ignore:Layer .* mask attached")
def test_mask_reaches_stock_lstm():
    build = stack_layers(layers.Masking, make_bidirectional, input_name="pattern")
    assert_matches_stock(build)


@pytest.mark.parametrize(
    ("make_layer", "expected"),
    [
        (layers.LayerNormalization, True),
        (lambda: lambda values: values[:, -1] + 1, True),
        (layers.BatchNormalization, False),
        (lambda: keras.Sequential([layers.BatchNormalization()]), False),
        (partial(layers.Softmax, axis=0), False),
        (partial(layers.Dropout, 0.5, noise_shape=(1, 1, FEATURE_COUNT)), False),
        (partial(layers.Dense, 2, activity_regularizer="l2"), False),
        (lambda: lambda values: values - keras.ops.mean(values, axis=0), False),
        (lambda: lambda values: values[::-1, :], False),
        (lambda: layers.Lambda(lambda values: values), False),
    ],
)
def test_batch_is_split_only_if_rows_are_independent(make_layer, expected):
    assert inspect_network(make_network(stack_layers(make_layer))).is_row_wise == expected
