"""Everything that needs TensorFlow: the networks, their fast layers and the training loop."""

# This import must come first, because it configures TensorFlow.
from copolylib.models.neural import tensorflow_setup  # noqa: F401

# isort: split
from copolylib.models.neural.architectures import (
    build_cnn,
    build_ffnn,
    build_fusion,
    build_pha_dnn,
    build_rnn,
)
from copolylib.models.neural.fingerprint_regressor import KerasRegressor
from copolylib.models.neural.jiang import PhaDNN
from copolylib.models.neural.regressor import NetworkRegressor
from copolylib.models.neural.tao import CNN, FFNN, RNN, Fusion

__all__ = [
    "CNN",
    "FFNN",
    "RNN",
    "Fusion",
    "KerasRegressor",
    "NetworkRegressor",
    "PhaDNN",
    "build_cnn",
    "build_ffnn",
    "build_fusion",
    "build_pha_dnn",
    "build_rnn",
]
