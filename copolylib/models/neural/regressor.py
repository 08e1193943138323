"""The scikit-learn regressor around a network: scaling, schedule, ensemble and history."""

import hashlib
import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import keras
import numpy as np
import pandas as pd
from keras import KerasTensor
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.features import Table, compute_scaling, parse_table, select_first_rows
from copolylib.models.neural.forward_pass import LOSSES
from copolylib.models.neural.inputs import EncodedRows
from copolylib.models.neural.network import (
    BuildFunction,
    InputShapes,
    Network,
    build_network,
    restore_network,
)
from copolylib.models.neural.prediction import predict_rows
from copolylib.models.neural.training import Schedule, TrainingResult, TrainingSet, train_network
from copolylib.models.validation import (
    validate_boolean,
    validate_choice,
    validate_integer,
    validate_number,
    validate_seed,
    validate_target,
)
from copolylib.parallel import map_threads

MAX_ATTEMPTS = 5
_CONSTANT_OUTPUT_SAMPLE_SIZE = 32

# Every network's docstring includes these, so that Shift-Tab explains all of its settings.
TRAINING_PARAMETERS = """\
    build : callable, optional
        A function that maps the Keras inputs to the output tensor; see docs/networks.md. It
        replaces the model's own, and gets any layer setting that isn't at its default as a keyword.
    seed : int, default=1
        The seed of the initial weights, the shuffling and the dropout masks.
    epochs : int or None
        The number of epochs. None chooses it from the number of training rows.
    batch_size : int
        The number of rows in each Adam step.
    learning_rate : float
        Adam's learning rate; its peak, with `anneal`.
    anneal : bool, default=True
        Whether the rate warms up and then decays along half a cosine, and is damped in layers
        with over 512 inputs. A network with a constant output is then also reinitialized.
    loss : {"mse", "mae"}, default="mse"
        The loss function.
    rescale : bool, default=True
        Whether to standardize the target and center the inputs, on the training rows.
    target_offset : float, default=0.0
        Subtracted from the target if `rescale` is false: 273.15 trains in °C on kelvin.
    validation_split : float, default=0.0
        The fraction of rows that are scored after each epoch and never fitted. As in Keras, they
        are the last rows.
    n_iter_no_change : int or None, default=None
        Early stopping: stop after this many epochs without a lower validation loss (or training
        loss, without `validation_split`), and restore the best epoch's weights.
    ensemble : int, default=1
        The number of networks to train and average.
    canonical : bool, default=True
        Whether to canonicalize the polymers. If false, they keep their cut and monomer order.
    extra : sequence of str
        Further numeric columns.
    radius : int, default=3
        The radius of the Morgan fingerprint, in bonds.
    stereo : bool, default=True
        Whether stereoisomers, such as cis and trans, get different fingerprints."""
FITTED_ATTRIBUTES = """\
    Attributes
    ----------
    history_ : pandas.DataFrame
        The columns `member`, `epoch` (from 1), `loss` and, with `validation_split`, `val_loss`.
        Losses are on the scaled target.
    featurizer_ : sklearn.base.TransformerMixin
        The fitted featurizer.
    target_scaling_ : ndarray of shape (2,)
        The center and the scale of the target.
    epochs_ : int
        The number of epochs, unless training stopped early.
    weights_ : list of list of ndarray
        The weights of each member. `to_keras` puts them into a Keras model.
    architecture_ : KerasConfig or None
        The Keras config of a `build` function's network, if it has only built-in layers."""


def validate_sizes(name: str, value: Sequence[int]) -> tuple[int, ...]:
    """Return the setting `name` as a tuple of positive Python ints."""
    if isinstance(value, str) or not np.iterable(value):
        raise InputError(f"{name} must be a sequence of integers >= 1; got {value!r}.")
    return tuple(validate_integer(f"Each of {name}", size) for size in value)


def _validate_optional_integer(name: str, value: int | None) -> int | None:
    return None if value is None else validate_integer(name, value)


def _has_constant_output(network: Network, weights: list[np.ndarray], dataset: TrainingSet) -> bool:
    """Return whether all rows get one prediction, as when all ReLUs of a layer are inactive."""
    targets = dataset.targets[: dataset.training_count]
    ranks = np.linspace(0, len(targets) - 1, _CONSTANT_OUTPUT_SAMPLE_SIZE, dtype=int)
    outputs = predict_rows(network, [weights], dataset.data, np.argsort(targets)[ranks])
    return bool(np.ptp(outputs) < 1e-3 * np.ptp(targets))


def _tabulate_history(results: Sequence[TrainingResult], has_validation: bool) -> pd.DataFrame:
    epoch_counts = [len(result.losses) for result in results]
    columns = {
        "member": np.repeat(np.arange(len(results)), epoch_counts),
        "epoch": np.concatenate([np.arange(1, count + 1) for count in epoch_counts]),
        "loss": np.concatenate([result.losses for result in results]),
    }
    if has_validation:
        columns["val_loss"] = np.concatenate([result.validation_losses for result in results])
    return pd.DataFrame(columns)


# A dataclass generates the `__init__` in which scikit-learn finds the settings.
@dataclass(kw_only=True, eq=False, repr=False)
class NetworkRegressor(RegressorMixin, BaseEstimator):
    __doc__ = f"""The base class of the networks. A subclass defines the inputs and default layers.

    Parameters
    ----------
{TRAINING_PARAMETERS}

{FITTED_ATTRIBUTES}
    """

    seed: int = 1
    epochs: int | None = None
    batch_size: int = 32
    learning_rate: float = 0.01
    anneal: bool = True
    loss: str = "mse"
    rescale: bool = True
    target_offset: float = 0.0
    validation_split: float = 0.0
    n_iter_no_change: int | None = None
    ensemble: int = 1
    canonical: bool = True
    extra: Sequence[str] = ()
    radius: int = 3
    stereo: bool = True
    build: BuildFunction | None = None

    accepts_copolymer_table: ClassVar[bool] = True
    default_build: ClassVar[Callable[..., KerasTensor] | None] = None
    # With `epochs=None`, training presents about this many rows, within this range of epochs.
    default_sample_count: ClassVar[int]
    default_epoch_range: ClassVar[tuple[int, int]]

    def build_network(self, inputs: Mapping[str, KerasTensor]) -> KerasTensor:
        """Apply this model's build function, with its layer settings, to the Keras `inputs`."""
        build = type(self).default_build if self.build is None else self.build
        # A Keras model or layer is callable too, but would share its weights between fits.
        if not callable(build) or isinstance(build, keras.Layer):
            raise InputError(
                "build must be a function that maps the Keras inputs to the output tensor, as in "
                f'make_model("keras", build=build_network); got {build!r}.'
            )
        settings = self._validate_layer_settings()
        if self.build is not None:
            # The function's own defaults apply, since a user may have edited them.
            defaults = {field.name: field.default for field in fields(self)}
            settings = {name: value for name, value in settings.items() if value != defaults[name]}
        return build(inputs, **settings)

    def _validate_layer_settings(self) -> dict[str, object]:
        """Return the keyword arguments of `default_build`."""
        return {}

    def _fit_featurizer(self, table: Table) -> None:
        raise NotImplementedError

    def _fit_inputs(self, table: Table, training_count: int) -> None:
        """Fit all that determines the inputs. The rows from `training_count` on are validation."""
        self._fit_featurizer(select_first_rows(table, training_count))

    def _get_input_shapes(self) -> InputShapes:
        raise NotImplementedError

    def _encode_rows(self, table: Table, input_names: Collection[str]) -> EncodedRows:
        """Return the named inputs, with one or more consecutive rows for each row of `table`."""
        raise NotImplementedError

    def _validate_network(self, network: Network) -> None:
        """Raise an `InputError` if `network` doesn't suit the other settings."""

    def _build_seeded_network(self, seed: int) -> Network:
        return build_network(self.build_network, self._get_input_shapes(), seed)

    def _build_fitted_network(self) -> Network:
        # A user's function may have changed since `fit`, or be absent after loading.
        if self.architecture_ is not None:
            return restore_network(self.architecture_)
        return self._build_seeded_network(0)

    def get_network(self) -> Network:
        """Return the fitted model's graph. After loading, the first call builds it."""
        check_is_fitted(self)
        if "_network" not in vars(self):
            self._network = self._build_fitted_network()
        return self._network

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in super().__getstate__().items() if name != "_network"}

    def _count_training_rows(self, row_count: int) -> int:
        split = validate_number("validation_split", self.validation_split, 0, 1, closed="left")
        training_count = math.floor(row_count * (1 - split))
        if training_count == 0:
            raise InputError(
                f"No training rows remain of {row_count}, with validation_split={split:g}."
            )
        return training_count

    def _make_schedule(self, row_count: int, chains_per_row: int) -> Schedule:
        epochs = _validate_optional_integer("epochs", self.epochs)
        if epochs is None:
            single_chain = np.clip(self.default_sample_count / row_count, *self.default_epoch_range)
            epochs = max(1, round(single_chain / chains_per_row))
        return Schedule(
            epochs=epochs,
            batch_size=validate_integer("batch_size", self.batch_size),
            learning_rate=validate_number("learning_rate", self.learning_rate, 0, closed="neither"),
            anneal=validate_boolean("anneal", self.anneal),
            loss=validate_choice("loss", self.loss, LOSSES),
            n_iter_no_change=_validate_optional_integer("n_iter_no_change", self.n_iter_no_change),
        )

    def _scale_targets(self, targets: np.ndarray, data: EncodedRows) -> np.ndarray:
        center, scale = self.target_scaling_
        scaled = ((targets - center) / scale).astype(np.float32)
        return np.repeat(scaled, data.row_count // len(targets))

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit the featurizer and train the ensemble.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.
        y : array-like of shape (n_rows,)
            The target.

        Returns
        -------
        self
        """
        # If this fit fails, the weights of an earlier one must not be used with its featurizer.
        self.__dict__.pop("weights_", None)
        seed = None if self.seed is None else validate_seed(self.seed)
        member_count = validate_integer("ensemble", self.ensemble)
        self.target_scaling_ = np.array([validate_number("target_offset", self.target_offset), 1])
        targets = validate_target(y, len(X))
        table = parse_table(X)
        training_count = self._count_training_rows(len(table))
        if validate_boolean("rescale", self.rescale):
            self.target_scaling_ = compute_scaling(targets[:training_count])
        self._fit_inputs(table, training_count)

        generators = np.random.default_rng(seed).spawn(member_count)
        network = self._build_seeded_network(int(generators[0].integers(2**31)))
        self._validate_network(network)
        data = self._encode_rows(table, network.inputs)
        chains_per_row = data.row_count // len(table)
        dataset = TrainingSet(
            data, self._scale_targets(targets, data), training_count * chains_per_row
        )
        schedule = self._make_schedule(training_count, chains_per_row)

        def train_member(member: int) -> TrainingResult:
            rng = generators[member]
            for attempt in range(MAX_ATTEMPTS):
                initial = network
                if member > 0 or attempt > 0:
                    initial = self._build_seeded_network(int(rng.integers(2**31)))
                if not network.has_same_weight_shapes(initial):
                    raise InputError("build must return the same architecture on every call.")
                result = train_network(network, initial, dataset, schedule, rng)
                # The published schedules don't anneal, and have one attempt.
                if not (schedule.anneal and _has_constant_output(network, result.weights, dataset)):
                    break
            return result

        results = map_threads(train_member, range(member_count))
        self._network = network
        self.architecture_ = None if self.build is None else network.config
        self.epochs_ = schedule.epochs
        self.history_ = _tabulate_history(results, has_validation=training_count < len(table))
        self.weights_ = [result.weights for result in results]
        return self

    def _predict_encoded(self, data: EncodedRows) -> np.ndarray:
        center, scale = self.target_scaling_
        return center + scale * predict_rows(self.get_network(), self.weights_, data)

    def predict_members(self, X: Table) -> np.ndarray:
        """Predict the target with each network of the ensemble.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        ndarray of shape (ensemble, n_rows)
            Averaged over each row's chains.
        """
        input_names = self.get_network().inputs
        outputs = self._predict_encoded(self._encode_rows(parse_table(X), input_names))
        return outputs.reshape(len(self.weights_), len(X), -1).mean(axis=2)

    def predict(
        self, X: Table, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the target.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.
        return_std : bool, default=False
            Whether to return the standard deviation of the members too.

        Returns
        -------
        mean : ndarray of shape (n_rows,)
            The mean of the ensemble.
        std : ndarray of shape (n_rows,)
            Only with `return_std`; 0 for a single network.
        """
        members = self.predict_members(X)
        if not return_std:
            return members.mean(axis=0)
        return members.mean(axis=0), members.std(axis=0, ddof=min(1, len(members) - 1))

    def to_keras(
        self, X: Table, y: ArrayLike | None = None, member: int = 0
    ) -> (
        tuple[keras.Model, dict[str, np.ndarray]]
        | tuple[keras.Model, dict[str, np.ndarray], np.ndarray]
    ):
        """Return a trained network as a stock Keras model, with its dense inputs for `X`.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.
        y : array-like of shape (n_rows,), optional
            The target, to scale and align with the arrays.
        member : int, default=0
            The index of the network in the ensemble.

        Returns
        -------
        model : keras.Model
            A new, uncompiled model. With ``center, scale = target_scaling_``, the prediction is
            ``center + scale * output``.
        arrays : dict of str to ndarray
            The model's inputs, with `chains` consecutive rows for each row of `X`.
        targets : ndarray
            Only if `y` is given: the scaled target for each row of `arrays`.
        """
        in_use = {id(weight) for weight in self.get_network().weights}
        member = validate_integer("member", member, 0, len(self.weights_) - 1)
        network = self._build_fitted_network()
        for weight, value in zip(network.weights, self.weights_[member], strict=True):
            if id(weight) in in_use and not np.array_equal(weight.numpy(), value):
                raise InputError(
                    f"to_keras would overwrite {weight.path}, which later fits start from. Create "
                    "its layer within build."
                )
            weight.assign(value)
        data = self._encode_rows(parse_table(X), network.inputs)
        arrays = data.to_dense(network.inputs)
        if y is None:
            return network.model, arrays
        return network.model, arrays, self._scale_targets(validate_target(y, len(X)), data)

    def describe_architecture(self, X: Table) -> str:
        """Describe the network that `fit` would train on `X`, without training it.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            The training rows, which determine the shapes of the inputs.

        Returns
        -------
        str
            Equal for equal layers, connections and pretrained weights, whatever their names.

        Raises
        ------
        InputError
            If the network holds code, as a Lambda or custom layer does.
        """
        unfitted = clone(self)
        table = parse_table(X)
        unfitted._fit_inputs(table, self._count_training_rows(len(table)))
        network = unfitted._build_seeded_network(0)
        if network.description is None:
            raise InputError(f"The architecture can't be described: {network.config_error}")
        # The config omits weights that `build` has set.
        digest = hashlib.sha256()
        for weight in network.get_weights():
            digest.update(weight.tobytes())
        return json.dumps([json.loads(network.description), digest.hexdigest()])
