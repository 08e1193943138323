"""The four networks of Tao et al. 2022. The layers are the paper's; the training is shorter."""

from collections.abc import Sequence
from dataclasses import dataclass

from copolylib.errors import InputError
from copolylib.models.neural.architectures import build_cnn, build_ffnn, build_fusion, build_rnn
from copolylib.models.neural.fingerprint_regressor import (
    CHAIN_PARAMETERS,
    FINGERPRINT_PARAMETERS,
    ChainRegressor,
    FingerprintRegressor,
)
from copolylib.models.neural.network import InputShapes
from copolylib.models.neural.regressor import FITTED_ATTRIBUTES, validate_sizes
from copolylib.models.validation import (
    validate_boolean,
    validate_choice,
    validate_integer,
    validate_number,
)

_LSTM_PARAMETERS = """\
    lstm_widths : sequence of int, default=(20, 20)
        The units of each bidirectional LSTM, per direction.
    place_width : int, default=10
        The units of the dense layer that is applied at each position."""


@dataclass(kw_only=True, eq=False, repr=False)
class FFNN(FingerprintRegressor):
    __doc__ = f"""Tao's FFNN, `build_ffnn`: dense layers on the mole-weighted fingerprint.

    Parameters
    ----------
    widths : sequence of int, default=(24, 64)
        The units of each hidden layer.
{FINGERPRINT_PARAMETERS}

{FITTED_ATTRIBUTES}
    """

    widths: Sequence[int] = (24, 64)

    default_build = staticmethod(build_ffnn)
    default_sample_count = 50_000
    default_epoch_range = (40, 400)

    def _validate_layer_settings(self) -> dict[str, object]:
        return {"widths": validate_sizes("widths", self.widths)}


@dataclass(kw_only=True, eq=False, repr=False)
class CNN(ChainRegressor):
    __doc__ = f"""Tao's CNN, `build_cnn`: convolutions over one fingerprint per unit of the chain.

    Parameters
    ----------
    filters : sequence of int, default=(8, 8, 8)
        The number of filters of each convolution.
    kernels : sequence of int, default=(10, 4, 3)
        The kernel size of each convolution.
    padding : {{"valid", "same"}}, default="valid"
        The padding of the convolutions.
    full_width : bool, default=False
        Whether the first kernel spans the fingerprint, and so slides only along the chain.
    dropout : float, default=0.3
        The dropout rate before the output layer.
    pool_size : int, default=2
        The size of the max pooling; 1 for none.
{CHAIN_PARAMETERS}

{FITTED_ATTRIBUTES}
    """

    batch_size: int = 8
    learning_rate: float = 0.004
    # With one random chain for each polymer, the network overfits to the draw.
    chains: int = 5
    filters: Sequence[int] = (8, 8, 8)
    kernels: Sequence[int] = (10, 4, 3)
    padding: str = "valid"
    full_width: bool = False
    dropout: float = 0.3
    pool_size: int = 2

    default_build = staticmethod(build_cnn)
    default_sample_count = 3_000
    default_epoch_range = (10, 60)

    def _validate_layer_settings(self) -> dict[str, object]:
        filters = validate_sizes("filters", self.filters)
        kernels = validate_sizes("kernels", self.kernels)
        padding = validate_choice("padding", self.padding, ("valid", "same"))
        full_width = validate_boolean("full_width", self.full_width)
        if len(filters) != len(kernels):
            raise InputError(
                f"filters and kernels must have equal lengths; got {filters} and {kernels}."
            )
        if full_width and padding != "valid":
            raise InputError(f"With full_width, padding must be 'valid'; got {padding!r}.")
        return {
            "filters": filters,
            "kernels": kernels,
            "padding": padding,
            "full_width": full_width,
            "dropout": validate_number("dropout", self.dropout, 0, 1, closed="left"),
            "pool_size": validate_integer("pool_size", self.pool_size),
        }

    def _get_input_shapes(self) -> InputShapes:
        shapes = super()._get_input_shapes()
        self._validate_layer_settings()
        if self.build is None and self.padding == "valid":
            length, column_count = shapes["image"]
            shrinkage = sum(size - 1 for size in self.kernels)
            is_too_narrow = not self.full_width and column_count <= shrinkage
            if length - shrinkage < self.pool_size or is_too_narrow:
                raise InputError(
                    f"The kernels {self.kernels} don't fit a chain of {length} units with "
                    f"{column_count} fingerprint columns. Use smaller kernels or a larger "
                    "chain_length."
                )
        return shapes


@dataclass(kw_only=True, eq=False, repr=False)
class RNN(ChainRegressor):
    __doc__ = f"""Tao's RNN, `build_rnn`: bidirectional LSTMs over the chain's fingerprints.

    Parameters
    ----------
{_LSTM_PARAMETERS}
{CHAIN_PARAMETERS}

{FITTED_ATTRIBUTES}
    """

    batch_size: int = 16
    lstm_widths: Sequence[int] = (20, 20)
    place_width: int = 10

    default_build = staticmethod(build_rnn)
    default_sample_count = 3_500
    default_epoch_range = (5, 120)

    def _validate_layer_settings(self) -> dict[str, object]:
        return {
            "lstm_widths": validate_sizes("lstm_widths", self.lstm_widths),
            "place_width": validate_integer("place_width", self.place_width),
        }


@dataclass(kw_only=True, eq=False, repr=False)
class Fusion(RNN):
    __doc__ = f"""Tao's Fusion, `build_fusion`: the FFNN's input, joined with LSTMs on the pattern.

    Parameters
    ----------
    widths : sequence of int, default=(8, 8)
        The units of each dense layer on the fingerprint.
    joint_width : int, default=8
        The units of the layer that joins the two branches.
{_LSTM_PARAMETERS}
{CHAIN_PARAMETERS}

{FITTED_ATTRIBUTES}
    """

    widths: Sequence[int] = (8, 8)
    joint_width: int = 8

    default_build = staticmethod(build_fusion)
    default_sample_count = 4_500
    default_epoch_range = (15, 140)

    def _validate_layer_settings(self) -> dict[str, object]:
        return super()._validate_layer_settings() | {
            "widths": validate_sizes("widths", self.widths),
            "joint_width": validate_integer("joint_width", self.joint_width),
        }
