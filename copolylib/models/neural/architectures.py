"""The published networks, as build functions in stock Keras.

A build function maps the Keras inputs to the output tensor. Each one here needs nothing but
`layers`, so that it can be copied, edited and passed to ``make_model("keras", build=...)``.
"""

from collections.abc import Mapping, Sequence

from keras import KerasTensor, layers


def build_ffnn(inputs: Mapping[str, KerasTensor], widths: Sequence[int] = (24, 64)) -> KerasTensor:
    """Build Tao's FFNN: dense layers on the mole-weighted fingerprint.

    Parameters
    ----------
    inputs : mapping of str to KerasTensor
        Uses "vector".
    widths : sequence of int
        The units of each hidden layer.
    """
    hidden = inputs["vector"]
    for width in widths:
        hidden = layers.Dense(width, activation="relu")(hidden)
    return layers.Dense(1)(hidden)


def build_cnn(
    inputs: Mapping[str, KerasTensor],
    filters: Sequence[int] = (8, 8, 8),
    kernels: Sequence[int] = (10, 4, 3),
    padding: str = "valid",
    full_width: bool = False,
    dropout: float = 0.3,
    pool_size: int = 2,
) -> KerasTensor:
    """Build Tao's CNN: convolutions over an image with one fingerprint per unit of the chain.

    Parameters
    ----------
    inputs : mapping of str to KerasTensor
        Uses "image", and "extra" if it is present.
    filters, kernels : sequence of int
        The number of filters and the kernel size of each convolution.
    padding : {"valid", "same"}
        The padding of the convolutions.
    full_width : bool
        Whether the first kernel spans the fingerprint, and so slides only along the chain.
    dropout : float
        The dropout rate before the output layer.
    pool_size : int
        The size of the max pooling; 1 for none.
    """
    _, chain_length, feature_count = inputs["image"].shape
    hidden = layers.Reshape((chain_length, feature_count, 1))(inputs["image"])
    for filter_count, size in zip(filters, kernels, strict=True):
        shape = (size, hidden.shape[2] if full_width else size)
        hidden = layers.Conv2D(filter_count, shape, padding=padding, activation="relu")(hidden)
    if pool_size > 1:
        hidden = layers.MaxPooling2D((pool_size, min(pool_size, hidden.shape[2])))(hidden)
    hidden = layers.Dropout(dropout)(layers.Flatten()(hidden))
    if "extra" in inputs:
        hidden = layers.Concatenate()([hidden, inputs["extra"]])
    return layers.Dense(1)(hidden)


def build_rnn(
    inputs: Mapping[str, KerasTensor], lstm_widths: Sequence[int] = (20, 20), place_width: int = 10
) -> KerasTensor:
    """Build Tao's RNN: bidirectional LSTMs that read the chain one fingerprint at a time.

    Parameters
    ----------
    inputs : mapping of str to KerasTensor
        Uses "image", and "extra" if it is present.
    lstm_widths : sequence of int
        The units of each LSTM, per direction.
    place_width : int
        The units of the dense layer that is applied at each position.
    """
    hidden = inputs["image"]
    for width in lstm_widths:
        hidden = layers.Bidirectional(layers.LSTM(width, return_sequences=True))(hidden)
    # On a sequence, Dense is time-distributed.
    hidden = layers.Flatten()(layers.Dense(place_width, activation="relu")(hidden))
    if "extra" in inputs:
        hidden = layers.Concatenate()([hidden, inputs["extra"]])
    return layers.Dense(1)(hidden)


def build_fusion(
    inputs: Mapping[str, KerasTensor],
    lstm_widths: Sequence[int] = (20, 20),
    place_width: int = 10,
    widths: Sequence[int] = (8, 8),
    joint_width: int = 8,
) -> KerasTensor:
    """Build Tao's Fusion: LSTMs on the chain's pattern, joined with dense layers on its chemistry.

    Parameters
    ----------
    inputs : mapping of str to KerasTensor
        Uses "pattern" and "vector".
    lstm_widths : sequence of int
        The units of each LSTM, per direction.
    place_width : int
        The units of the dense layer that is applied at each position.
    widths : sequence of int
        The units of each dense layer on the fingerprint.
    joint_width : int
        The units of the layer that joins the two branches.
    """
    sequence = inputs["pattern"]
    for width in lstm_widths:
        sequence = layers.Bidirectional(layers.LSTM(width, return_sequences=True))(sequence)
    sequence = layers.Flatten()(layers.Dense(place_width, activation="relu")(sequence))
    chemistry = inputs["vector"]
    for width in widths:
        chemistry = layers.Dense(width, activation="relu")(chemistry)
    hidden = layers.Concatenate()([sequence, chemistry])
    return layers.Dense(1)(layers.Dense(joint_width, activation="relu")(hidden))


def build_pha_dnn(
    inputs: Mapping[str, KerasTensor],
    widths: Sequence[int] = (512,) * 7,
    dropout: float = 0.2,
    symmetric: bool = False,
) -> KerasTensor:
    """Build Jiang's DNN: dense layers with dropout.

    Parameters
    ----------
    inputs : mapping of str to KerasTensor
        Uses "vector".
    widths : sequence of int
        The units of each hidden layer.
    dropout : float
        The dropout rate after each hidden layer.
    symmetric : bool
        Whether "vector" holds both orders of A and B, whose outputs are averaged.
    """
    hidden = layers.Reshape((2, -1))(inputs["vector"]) if symmetric else inputs["vector"]
    for width in widths:
        hidden = layers.Dropout(dropout)(layers.Dense(width, activation="relu")(hidden))
    output = layers.Dense(1)(hidden)
    return layers.GlobalAveragePooling1D()(output) if symmetric else output
