"""The training loop: many Adam steps per call, traced once for each architecture."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from copolylib.errors import InputError
from copolylib.models.neural.execution_plan import Plan, make_prediction_plan, make_training_plan
from copolylib.models.neural.forward_pass import LOSSES, Variables, compute_gradients
from copolylib.models.neural.inputs import EncodedRows
from copolylib.models.neural.network import Network, keras_lock, translate_network_errors
from copolylib.models.neural.prediction import get_seed_signature, trace_prediction
from copolylib.parallel import make_progress_bar

# Between calls, the progress bar advances and Ctrl-C takes effect.
STEPS_PER_CALL = 100
WARMUP_FRACTION = 0.1
MAX_UNDAMPED_FAN_IN = 512
# Keras's defaults for Adam.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7


@dataclass(frozen=True)
class Schedule:
    """The training settings of `NetworkRegressor`, validated."""

    epochs: int
    batch_size: int
    learning_rate: float
    anneal: bool
    loss: str
    n_iter_no_change: int | None

    def compute_rates(self, progress: np.ndarray, fan_ins: np.ndarray) -> np.ndarray:
        """Return the learning rates, of shape (n_steps, n_weights), at each `progress` (0 to 1)."""
        if not self.anneal:
            return np.full((len(progress), len(fan_ins)), self.learning_rate)
        # Adam moves every weight by about the rate, so a unit with thousands of inputs overshoots
        # and deactivates the ReLUs around it. Both the warmup and the damping prevent that.
        warmup = np.minimum(1, progress / WARMUP_FRACTION)
        decay = (1 + np.cos(np.pi * progress)) / 2
        damping = np.minimum(1, MAX_UNDAMPED_FAN_IN / fan_ins)
        return self.learning_rate * np.outer(warmup * decay, damping)


class TrainingSet(NamedTuple):
    """Inputs and scaled targets. The rows from `training_count` on are for validation."""

    data: EncodedRows
    targets: np.ndarray
    training_count: int


class TrainingResult(NamedTuple):
    """The trained weights, and the losses of each epoch; NaN without validation rows."""

    weights: list[np.ndarray]
    losses: np.ndarray
    validation_losses: np.ndarray


class _AdamState(NamedTuple):
    weight: tf.Variable
    momentum: tf.Variable
    velocity: tf.Variable

    @classmethod
    def from_weight(cls, weight: np.ndarray) -> _AdamState:
        zeros = np.zeros_like(weight)
        return cls(tf.Variable(weight), tf.Variable(zeros), tf.Variable(zeros))


class _Steps(NamedTuple):
    """The steps of one call. Each line of `batches` holds row positions, padded with -1."""

    first_index: tf.Tensor
    batches: tf.Tensor
    rates: tf.Tensor
    ends_epoch: tf.Tensor


def _apply_updates(
    network: Network,
    states: list[_AdamState],
    updates: list[tf.Tensor],
    rates: tf.Tensor,
    step_index: tf.Tensor,
) -> None:
    step_number = tf.cast(step_index + 1, tf.float32)
    shared_arguments = {
        "beta1": tf.constant(BETA_1),
        "beta2": tf.constant(BETA_2),
        "epsilon": tf.constant(EPSILON),
        "beta1_power": BETA_1**step_number,
        "beta2_power": BETA_2**step_number,
    }
    for index, rate in enumerate(tf.unstack(rates)):
        state, update = states[index], updates[index]
        if not network.is_trainable[index]:
            state.weight.assign(update)
            continue
        arguments = shared_arguments | {"lr": rate}
        tf.raw_ops.ResourceApplyAdam(
            var=state.weight.handle,
            m=state.momentum.handle,
            v=state.velocity.handle,
            grad=update,
            **{name: tf.cast(value, update.dtype) for name, value in arguments.items()},
        )
        if (constraint := network.weights[index].constraint) is not None:
            state.weight.assign(constraint(state.weight.read_value()))


@lru_cache(maxsize=32)
def _trace_steps(plan: Plan, validation_plan: Plan | None, loss: str) -> Callable:
    """Return a concrete function that runs `_Steps`, and returns their two losses."""
    network = plan.network
    predict = trace_prediction(validation_plan) if validation_plan else None

    def run_steps(
        states: list[_AdamState], seed_states: tf.Tensor, dataset: TrainingSet, steps: _Steps
    ) -> tf.Tensor:
        def read_variables(step_index: tf.Tensor) -> Variables:
            weights = [state.weight.read_value() for state in states]
            return Variables(weights, seed_states).offset_seeds(step=step_index)

        def compute_validation_loss(variables: Variables) -> tf.Tensor:
            assert predict is not None
            rows = tf.range(dataset.training_count, tf.size(dataset.targets))
            outputs, penalty = predict(variables, dataset.data, rows)
            errors = LOSSES[loss](outputs - tf.gather(dataset.targets, rows))
            return tf.reduce_mean(errors) + penalty

        def run_step(index: tf.Tensor, losses: tf.TensorArray) -> tuple:
            step_index = steps.first_index + index
            rows = tf.gather(steps.batches, index)
            rows = rows[: tf.reduce_sum(tf.cast(rows >= 0, tf.int32))]
            training_loss, updates = compute_gradients(
                plan, loss, read_variables(step_index), dataset.data, dataset.targets, rows
            )
            # Once all gradients exist no reader is left, so Adam updates without copying.
            with tf.control_dependencies(updates):
                _apply_updates(network, states, updates, tf.gather(steps.rates, index), step_index)
            validation_loss = tf.constant(np.nan)
            if predict is not None:
                updated = read_variables(step_index)
                validation_loss = tf.cond(
                    steps.ends_epoch[index],
                    lambda: compute_validation_loss(updated),
                    lambda: tf.constant(np.nan),
                )
            return index + 1, losses.write(index, tf.stack([training_loss, validation_loss]))

        step_count = tf.size(steps.ends_epoch)
        initial = (0, tf.TensorArray(tf.float32, step_count, element_shape=[2]))
        return tf.while_loop(lambda index, _: index < step_count, run_step, initial)[1].stack()

    scalar = tf.TensorSpec([], tf.int32)
    return tf.function(run_steps, autograph=False).get_concrete_function(
        [_AdamState.from_weight(weight) for weight in network.get_weights()],
        get_seed_signature(network),
        TrainingSet(plan.layout.get_signature(), tf.TensorSpec([None]), scalar),
        _Steps(
            first_index=scalar,
            batches=tf.TensorSpec([None, None], tf.int32),
            rates=tf.TensorSpec([None, len(network.weights)]),
            ends_epoch=tf.TensorSpec([None], tf.bool),
        ),
    )


def _iter_batches(
    row_count: int, batch_size: int, epochs: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the shuffled rows of each step. The last batch of an epoch is padded with -1."""
    padding = np.full(-row_count % batch_size, -1)
    return chain.from_iterable(
        np.concatenate([rng.permutation(row_count), padding]).reshape(-1, batch_size)
        for _ in range(epochs)
    )


class _Trainer:
    """The state of one training run."""

    def __init__(
        self,
        network: Network,
        initial: Network,
        dataset: TrainingSet,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        self.schedule = schedule
        self.row_count = dataset.training_count
        self.has_validation = self.row_count < len(dataset.targets)
        # Rounding up to a power of 2 lets folds of similar sizes share a trace.
        batch_size = min(schedule.batch_size, 2 ** math.ceil(math.log2(self.row_count)))
        self.steps_per_epoch = math.ceil(self.row_count / batch_size)
        self.batches = _iter_batches(self.row_count, batch_size, schedule.epochs, rng)
        self.step_index = 0
        self.fan_ins = np.array([math.prod(weight.shape[:-1]) for weight in network.weights])
        self.states = [_AdamState.from_weight(weight) for weight in initial.get_weights()]
        seed_states = np.array([state.numpy() for state in initial.seed_states], np.int64)
        self.seed_states = tf.constant(seed_states.reshape(-1, 2))
        self.dataset = tf.nest.map_structure(tf.constant, dataset)
        # For each epoch: the training loss and the validation loss.
        self.history = np.zeros((schedule.epochs, 2))
        plan = make_training_plan(network, dataset.data, batch_size)
        validation_plan = None
        if self.has_validation:
            validation_plan = make_prediction_plan(network, dataset.data)
        with keras_lock:
            self.function = _trace_steps(plan, validation_plan, schedule.loss)

    def run_steps(self, count: int) -> None:
        batches = np.stack(list(islice(self.batches, count)))
        indices = self.step_index + np.arange(count)
        progress = (indices + 0.5) / (self.schedule.epochs * self.steps_per_epoch)
        ends_epoch = (indices + 1) % self.steps_per_epoch == 0
        steps = _Steps(
            first_index=tf.constant(self.step_index),
            batches=tf.constant(batches, tf.int32),
            rates=tf.constant(self.schedule.compute_rates(progress, self.fan_ins), tf.float32),
            ends_epoch=tf.constant(ends_epoch),
        )
        losses = self.function(self.states, self.seed_states, self.dataset, steps).numpy()
        if not np.isfinite(losses[:, 0]).all():
            raise InputError("Training diverged: the loss isn't finite. Lower learning_rate.")
        epochs = indices // self.steps_per_epoch
        row_fractions = (batches >= 0).sum(axis=1) / self.row_count
        np.add.at(self.history[:, 0], epochs, losses[:, 0] * row_fractions)
        self.history[epochs[ends_epoch], 1] = losses[ends_epoch, 1]
        self.step_index += count

    def get_weights(self) -> list[np.ndarray]:
        return [state.weight.numpy() for state in self.states]


def train_network(
    network: Network,
    initial: Network,
    dataset: TrainingSet,
    schedule: Schedule,
    rng: np.random.Generator,
) -> TrainingResult:
    """Train `network`, starting from the variables of `initial`, and shuffling with `rng`."""
    with translate_network_errors("The network failed in training"):
        trainer = _Trainer(network, initial, dataset, schedule, rng)
        total_steps = schedule.epochs * trainer.steps_per_epoch
        with make_progress_bar(total_steps, "training", "step") as progress_bar:

            def run_epochs(count: int) -> None:
                step_count = count * trainer.steps_per_epoch
                for start in range(0, step_count, STEPS_PER_CALL):
                    call_size = min(STEPS_PER_CALL, step_count - start)
                    trainer.run_steps(call_size)
                    progress_bar.update(call_size)

            if schedule.n_iter_no_change is None:
                run_epochs(schedule.epochs)
                return TrainingResult(trainer.get_weights(), *trainer.history.T)

            monitored = trainer.history[:, 1 if trainer.has_validation else 0]
            best_epoch = 0
            for epoch in range(schedule.epochs):
                run_epochs(1)
                if epoch == 0 or monitored[epoch] < monitored[best_epoch]:
                    best_epoch, best_weights = epoch, trainer.get_weights()
                elif epoch - best_epoch >= schedule.n_iter_no_change:
                    break
            return TrainingResult(best_weights, *trainer.history[: epoch + 1].T)
