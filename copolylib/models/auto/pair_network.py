"""One network over units, pairs of units and whole polymers, and its training loop."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from copolylib.models.auto.multilayer_perceptron import Layers, apply_layers, initialize_layers
from copolylib.models.auto.optimizer import SoapOptimizer
from copolylib.models.auto.polymer_features import (
    IS_SYMMETRIC_TERM,
    PAIR_TERM_COUNT,
    PairTerms,
    PolymerFeatures,
)

EMBEDDING_SIZE = 24
HIDDEN_SIZE = 64
POLYMER_HIDDEN_SIZE = 16
RUNS_PER_BATCH = 256
SHUFFLE_COUNT = 4
LEARNING_RATE = 0.01
WARMUP_STEPS = 30
# The pseudo-Huber loss becomes linear at this multiple of the expected error.
HUBER_DELTA_RATIO = 0.5
# For this fraction of the steps, gradients are balanced by unit frequency. Otherwise the pair
# layers memorize the embeddings of frequent units, and fail on a pair of two rare ones.
BALANCED_STEP_FRACTION = 0.6

# The layers for units, for pairs and for whole polymers.
type Network = list[Layers]


def _build_term_matrix(pairs: PairTerms, row_count: int) -> sparse.csr_array:
    """Return the matrix that maps the flattened outputs of the pair layers to each row's excess."""
    forward_values = pairs.values.T / 2
    reversed_values = np.where(IS_SYMMETRIC_TERM, forward_values, -forward_values)
    values = np.concatenate([forward_values, reversed_values]).ravel().astype(np.float32)
    column_count = len(pairs.first_units) * PAIR_TERM_COUNT
    columns = (pairs.pair_indices[:, None] * PAIR_TERM_COUNT + np.arange(PAIR_TERM_COUNT)).ravel()
    rows = np.repeat(pairs.row_indices, PAIR_TERM_COUNT)
    coordinates = np.tile(rows, 2), np.concatenate([columns, columns + column_count])
    return sparse.csr_array((values, coordinates), shape=(row_count, 2 * column_count))


class Batch:
    """Rows of a table, arranged so that each distinct unit and pair is computed once."""

    def __init__(self, polymers: PolymerFeatures, rows: np.ndarray):
        selected = polymers.select_rows(rows)
        self.rows = rows
        self.unit_indices = np.unique(polymers.unit_indices[rows])
        self.mole_fractions = selected.compute_compositions().mole_fractions.astype(np.float32)
        self.row_features = np.hstack([selected.order / 2, selected.extra]).astype(np.float32)
        pairs = selected.compute_pair_terms()
        # Each pair is evaluated in both orders, which makes the result invariant to the order.
        unit_pairs = np.column_stack([pairs.first_units, pairs.second_units])
        self.unit_pairs = np.vstack([unit_pairs, unit_pairs[:, ::-1]])
        self.term_matrix = _build_term_matrix(pairs, len(rows))
        self.scatter_matrix, self.balanced_scatter_matrix = self._build_scatter_matrices(
            polymers.unit_frequencies[self.unit_indices]
        )

    def _build_scatter_matrices(
        self, frequencies: np.ndarray
    ) -> tuple[sparse.csc_array, sparse.csc_array]:
        """Return the matrices that sum the gradients of rows and of pair members by unit.

        The second scales each entry by the frequency of the rarest unit in that row or pair,
        divided by the frequency of the entry's own unit.
        """
        identity = sparse.eye_array(len(frequencies), dtype=np.float32, format="csr")
        fractions = self.mole_fractions
        gather = sparse.vstack([fractions, identity[self.unit_pairs.ravel()]], format="csr")
        row_minima = np.minimum.reduceat(frequencies[fractions.indices], fractions.indptr[:-1])
        pair_minima = frequencies[self.unit_pairs].min(axis=1)
        minima = np.concatenate([row_minima, pair_minima.repeat(2)])
        balanced = gather.copy()
        balanced.data *= minima.repeat(np.diff(gather.indptr)) / frequencies[gather.indices]
        return gather.T, balanced.T

    def apply_network(
        self, network: Network, unit_inputs: np.ndarray, *, balanced: bool = False
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Layers]]:
        """Return the predictions, and a function from their gradient to that of every layer."""
        unit_layers, pair_layers, polymer_layers = network
        embeddings, unit_backward = apply_layers(
            unit_layers, unit_inputs[self.unit_indices], needs_input_gradient=False
        )
        coefficients, pair_backward = apply_layers(
            pair_layers, embeddings[self.unit_pairs].reshape(-1, 2 * EMBEDDING_SIZE)
        )
        mean_embeddings = self.mole_fractions @ embeddings
        corrections, polymer_backward = apply_layers(
            polymer_layers, np.hstack([mean_embeddings, self.row_features])
        )

        def backpropagate_gradient(output_gradient: np.ndarray) -> Layers:
            coefficient_gradient = self.term_matrix.T @ output_gradient
            pair_gradients, pair_input_gradient = pair_backward(
                coefficient_gradient.reshape(coefficients.shape)
            )
            polymer_gradients, polymer_input_gradient = polymer_backward(output_gradient[:, None])
            mean_gradient = polymer_input_gradient[:, :EMBEDDING_SIZE]
            mean_gradient[:, 0] += output_gradient
            stacked = np.vstack([mean_gradient, pair_input_gradient.reshape(-1, EMBEDDING_SIZE)])
            scatter_matrix = self.balanced_scatter_matrix if balanced else self.scatter_matrix
            unit_gradients, _ = unit_backward(scatter_matrix @ stacked)
            return unit_gradients + pair_gradients + polymer_gradients

        ideal_mixing, excess = mean_embeddings[:, 0], self.term_matrix @ coefficients.ravel()
        return ideal_mixing + excess + corrections[:, 0], backpropagate_gradient


def make_batches(
    polymers: PolymerFeatures, rows: np.ndarray, rng: np.random.Generator, max_count: int
) -> list[Batch]:
    """Return the batches of `SHUFFLE_COUNT` shuffles of `rows`. Training cycles through them."""
    selected = polymers.select_rows(rows)
    batch_rows: list[np.ndarray] = []
    for _ in range(SHUFFLE_COUNT):
        permutation, run_count = selected.shuffle_rows(rng)
        batch_count = max(1, (run_count - 1) // RUNS_PER_BATCH)
        batch_rows += np.array_split(rows[permutation], batch_count)
    return [Batch(polymers, indices) for indices in batch_rows[:max_count]]


def _initialize_network(
    unit_input_count: int, row_feature_count: int, rng: np.random.Generator
) -> Network:
    unit_layers = initialize_layers([unit_input_count, HIDDEN_SIZE, EMBEDDING_SIZE], rng)
    unit_layers[0] *= 0.3
    pair_sizes = [2 * EMBEDDING_SIZE, HIDDEN_SIZE, HIDDEN_SIZE, HIDDEN_SIZE, PAIR_TERM_COUNT]
    polymer_sizes = [EMBEDDING_SIZE + row_feature_count, POLYMER_HIDDEN_SIZE, 1]
    return [
        unit_layers,
        initialize_layers(pair_sizes, rng, output_scale=0.1),
        initialize_layers(polymer_sizes, rng, output_scale=0.1),
    ]


def train_network(
    batches: list[Batch],
    unit_inputs: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
    *,
    step_count: int,
    expected_error: float,
) -> Network:
    """Train a new network. `expected_error` sets the scale of the pseudo-Huber loss."""
    network = _initialize_network(unit_inputs.shape[1], batches[0].row_features.shape[1], rng)
    input_layer, *other_layers = (layer for layers in network for layer in layers)
    optimizers = [SoapOptimizer(input_layer, one_sided=True)]
    optimizers += [SoapOptimizer(layer, one_sided=False) for layer in other_layers]
    first_batch = rng.integers(len(batches))
    for step in range(step_count):
        batch = batches[(first_batch + step) % len(batches)]
        predicted, backward = batch.apply_network(
            network, unit_inputs, balanced=step < BALANCED_STEP_FRACTION * step_count
        )
        errors = predicted - y[batch.rows]
        loss_gradient = errors / np.hypot(errors, HUBER_DELTA_RATIO * expected_error) / len(errors)
        learning_rate = LEARNING_RATE * min((step + 1) / WARMUP_STEPS, 1 - step / step_count)
        for optimizer, gradient in zip(optimizers, backward(loss_gradient), strict=True):
            optimizer.apply_gradient(gradient, learning_rate)
    return network
