"""The training loop, against `Model.fit` from the same initial weights."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from stock_networks import ROW_COUNT, TARGETS, build_dense_arrays, make_network, make_rows

from copolylib.errors import InputError
from copolylib.models.neural import build_cnn, build_ffnn, build_rnn, execution_plan
from copolylib.models.neural.training import Schedule, TrainingSet, train_network

# isort: split
import keras
from keras import layers

# One batch holds all rows, so their order doesn't matter.
SCHEDULE = Schedule(
    epochs=10, batch_size=8, learning_rate=0.01, anneal=False, loss="mse", n_iter_no_change=None
)


def run_training(network, schedule=SCHEDULE, training_count=ROW_COUNT, data=None, targets=TARGETS):
    dataset = TrainingSet(data or make_rows(network), targets, training_count)
    return train_network(network, network, dataset, schedule, np.random.default_rng(0))


class Scale(layers.Layer):
    def build(self, input_shape):
        self.factor = self.add_weight(shape=(), initializer="ones")

    def call(self, inputs):
        self.add_loss(0.1 * keras.ops.mean(inputs**2))
        return inputs * self.factor


def build_regularized(inputs):
    hidden = layers.Dense(
        6,
        kernel_initializer="he_normal",
        kernel_regularizer="l2",
        activity_regularizer=keras.regularizers.L1(0.02),
        kernel_constraint=keras.constraints.MaxNorm(0.8),
        use_bias=False,
    )(inputs["vector"])
    hidden = layers.BatchNormalization(momentum=0.7)(hidden)
    shared = layers.Dense(6, "tanh", bias_constraint="non_neg")
    hidden = shared(shared(hidden))
    hidden = layers.Dense(4, "tanh", trainable=False, kernel_regularizer="l2")(hidden)
    return keras.Sequential([layers.Dense(3), layers.Dense(1)])(hidden)


def build_with_custom_code(inputs):
    hidden = Scale()(layers.Dense(4)(inputs["vector"]))
    hidden = layers.Lambda(lambda values: keras.ops.sin(values))(hidden)
    return layers.Dense(1)(hidden)


def build_gru_with_attention(inputs):
    hidden = layers.GRU(4, return_sequences=True)(inputs["image"])
    hidden = hidden + layers.MultiHeadAttention(2, 3, use_bias=False)(hidden, hidden)
    return layers.Dense(1, kernel_regularizer="l2")(hidden[:, -1])


@pytest.mark.parametrize(
    ("build", "loss"),
    [
        (build_ffnn, "mse"),
        (partial(build_rnn, lstm_widths=(5,)), "mae"),
        (partial(build_cnn, filters=(4, 4), kernels=(5, 3), dropout=0), "mse"),
        (build_regularized, "mse"),
        (build_with_custom_code, "mse"),
        (build_gru_with_attention, "mse"),
    ],
)
def test_weights_and_history_match_model_fit(build, loss, monkeypatch):
    # Split every batch that can be split, with a short last chunk.
    monkeypatch.setattr(execution_plan, "_MIN_CHUNK_VALUES", 0)
    network = make_network(build)
    initial_weights = network.get_weights()
    result = run_training(network, replace(SCHEDULE, loss=loss), training_count=5)
    np.testing.assert_equal(network.get_weights(), initial_weights)

    network.model.compile(keras.optimizers.Adam(0.01), loss)
    arrays = build_dense_arrays(network, make_rows(network))
    history = network.model.fit(
        arrays, TARGETS, batch_size=8, epochs=10, validation_split=0.25, verbose=0
    ).history
    for weight, expected in zip(result.weights, network.get_weights(), strict=True):
        np.testing.assert_allclose(weight, expected, atol=2e-3)
    np.testing.assert_allclose(result.losses, history["loss"], rtol=2e-3, atol=1e-4)
    np.testing.assert_allclose(result.validation_losses, history["val_loss"], rtol=2e-3)


def test_short_last_batch_is_not_padded_for_batch_normalization():
    def build(inputs):
        return layers.Dense(1)(layers.BatchNormalization(momentum=0)(inputs["vector"]))

    network = make_network(build)
    result = run_training(network, replace(SCHEDULE, epochs=1, batch_size=4))
    last_batch = np.random.default_rng(0).permutation(ROW_COUNT)[4:]
    expected_mean = make_rows(network).vector[last_batch].mean(axis=0)
    np.testing.assert_allclose(result.weights[2], expected_mean, atol=1e-6)


@pytest.mark.parametrize("min_chunk_values", [0, 2**30])
def test_dropout_mask_differs_for_each_row_and_step(min_chunk_values, monkeypatch):
    monkeypatch.setattr(execution_plan, "_MIN_CHUNK_VALUES", min_chunk_values)

    def build(inputs):
        hidden = layers.Dropout(0.5)(inputs["vector"])
        return layers.Dense(1, kernel_initializer="ones")(hidden)

    network = make_network(build)
    data = make_rows(network)._replace(vector=np.ones((ROW_COUNT, 10), "float32"))
    schedule = replace(SCHEDULE, epochs=1000, learning_rate=1e-12)
    losses = run_training(
        network, schedule, data=data, targets=np.full(ROW_COUNT, 10, "float32")
    ).losses
    # An error is a sum of ten signs: its square has a mean of 10 and a variance of 180.
    assert losses.mean() == pytest.approx(10, rel=0.05)
    assert losses.var() == pytest.approx(180 / ROW_COUNT, rel=0.2)


def test_early_stopping_restores_weights_of_best_epoch():
    network = make_network(build_ffnn)
    schedule = replace(SCHEDULE, epochs=300, n_iter_no_change=4)
    stopped = run_training(network, schedule, training_count=5)
    best_epoch = int(stopped.validation_losses.argmin()) + 1
    assert len(stopped.losses) == best_epoch + 4 < 300
    expected = run_training(network, replace(SCHEDULE, epochs=best_epoch), training_count=5)
    np.testing.assert_equal(stopped.weights, expected.weights)


def test_unseeded_random_op_is_refused():
    def build(inputs):
        add_noise = layers.Lambda(
            lambda values: values + keras.random.normal(keras.ops.shape(values)), output_shape=(10,)
        )
        return layers.Dense(1)(add_noise(inputs["vector"]))

    with pytest.raises(InputError, match="SeedGenerator"):
        run_training(make_network(build))
