"""The deep network of Jiang et al. 2020, for homopolymers and copolymers of two monomers."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.features import MonomerBits, Table, compute_scaling
from copolylib.models.neural.architectures import build_pha_dnn
from copolylib.models.neural.inputs import EncodedRows
from copolylib.models.neural.network import InputShapes
from copolylib.models.neural.regressor import (
    FITTED_ATTRIBUTES,
    TRAINING_PARAMETERS,
    NetworkRegressor,
    validate_sizes,
)
from copolylib.models.neural.training import Schedule
from copolylib.models.validation import validate_boolean, validate_number


class _CosineSchedule(Schedule):
    """The published schedule: half a cosine from the first step on, alike for all layers."""

    def compute_rates(self, progress: np.ndarray, fan_ins: np.ndarray) -> np.ndarray:
        decay = (1 + np.cos(np.pi * progress)) / 2
        return self.learning_rate * np.outer(decay, np.ones(len(fan_ins)))


@dataclass(kw_only=True, eq=False, repr=False)
class PhaDNN(NetworkRegressor):
    __doc__ = f"""Jiang's DNN, `build_pha_dnn`: dense layers on the features of `MonomerBits`.

    Parameters
    ----------
    bits : int, default=128
        The length of each monomer's fingerprint.
    fingerprint : {{"morgan", "topological"}}, default="morgan"
        The kind of fingerprint. RDKit's topological one ignores `radius`.
    hydrolyze : bool, default=False
        Whether the bits are those of the hydroxy acids, as in the paper, or of the repeat units.
    widths : sequence of int, default=(512,) * 7
        The units of each hidden layer.
    dropout : float, default=0.2
        The dropout rate after each hidden layer.
    use_fraction : bool, default=True
        Whether the network gets the fraction of A. If false, that input is 0.
    symmetric : bool, default=False
        Whether the output is the mean over both orders of A and B, in training and prediction.
    minmax_inputs : bool, default=False
        Whether the numeric inputs range from 0 to 1 on the training rows. `rescale` then applies
        only to the target.
    warmup : bool, default=True
        If false, `anneal` is the paper's plain cosine decay, with no warm-up or damping.
{TRAINING_PARAMETERS}

{FITTED_ATTRIBUTES}
    extra_scaling_ : ndarray of shape (2, n_extra)
        The mean and standard deviation of each extra column, or its minimum and range.
    """

    epochs: int | None = 500
    batch_size: int = 128
    learning_rate: float = 0.001
    extra: Sequence[str] = ("mw_kg_per_mol", "pdi")
    bits: int = 128
    fingerprint: str = "morgan"
    hydrolyze: bool = False
    widths: Sequence[int] = (512,) * 7
    dropout: float = 0.2
    use_fraction: bool = True
    symmetric: bool = False
    minmax_inputs: bool = False
    warmup: bool = True

    default_build = staticmethod(build_pha_dnn)
    default_sample_count = 50_000
    default_epoch_range = (20, 500)

    def _validate_layer_settings(self) -> dict[str, object]:
        return {
            "widths": validate_sizes("widths", self.widths),
            "dropout": validate_number("dropout", self.dropout, 0, 1, closed="left"),
            "symmetric": validate_boolean("symmetric", self.symmetric),
        }

    def _make_schedule(self, row_count: int, chains_per_row: int) -> Schedule:
        schedule = super()._make_schedule(row_count, chains_per_row)
        if validate_boolean("warmup", self.warmup) or not schedule.anneal:
            return schedule
        return _CosineSchedule(**asdict(schedule))

    def _fit_featurizer(self, table: Table) -> None:
        validate_boolean("use_fraction", self.use_fraction)
        self.featurizer_ = MonomerBits(
            bits=self.bits,
            fingerprint=self.fingerprint,
            hydrolyze=self.hydrolyze,
            radius=self.radius,
            stereo=self.stereo,
            canonical=self.canonical,
            extra=self.extra,
        ).fit(table)
        extra = self.featurizer_.extra_encoder_.encode_rows(table)
        if validate_boolean("minmax_inputs", self.minmax_inputs):
            ranges = np.ptp(extra, axis=0)
            self.extra_scaling_ = np.array([extra.min(axis=0), np.where(ranges > 0, ranges, 1)])
        else:
            self.extra_scaling_ = compute_scaling(extra)

    def _get_input_shapes(self) -> InputShapes:
        order_count = 2 if self.symmetric else 1
        return {"vector": (order_count * len(self.featurizer_.get_feature_names_out()),)}

    def _encode_features(self, features: np.ndarray) -> EncodedRows:
        bit_count = self.featurizer_.bits
        bits_a, bits_b, fraction_a, extra = np.split(
            features, [bit_count, 2 * bit_count, 2 * bit_count + 1], axis=1
        )
        fraction_b = 1 - fraction_a
        if self.rescale or self.minmax_inputs:
            offset, scale = self.extra_scaling_
            extra = (extra - offset) / scale
        if self.rescale and not self.minmax_inputs:
            # With a fixed scale, a swap of A and B only changes the sign.
            fraction_a, fraction_b = 4 * fraction_a - 2, 2 - 4 * fraction_a
        if not self.use_fraction:
            fraction_a = fraction_b = np.zeros_like(fraction_a)
        columns = [bits_a, bits_b, fraction_a, extra]
        if self.symmetric:
            columns += [bits_b, bits_a, fraction_b, extra]
        return EncodedRows.from_arrays(len(features), vector=np.hstack(columns))

    def _encode_rows(self, table: Table, input_names: Collection[str]) -> EncodedRows:
        return self._encode_features(np.asarray(self.featurizer_.transform(table)))

    def predict_features(self, features: ArrayLike) -> np.ndarray:
        """Predict the target from features, which need not describe a real polymer.

        Parameters
        ----------
        features : array-like of shape (n_rows, n_features)
            Unscaled, with the columns of ``featurizer_.transform(X)``.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        check_is_fitted(self)
        values = np.asarray(features, float)
        feature_count = len(self.featurizer_.get_feature_names_out())
        if values.shape[1:] != (feature_count,):
            raise InputError(
                f"features must have the shape (n_rows, {feature_count}); got {values.shape}."
            )
        return self._predict_encoded(self._encode_features(values)).mean(axis=0)
