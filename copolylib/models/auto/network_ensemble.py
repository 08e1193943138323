"""The method for large tables: an ensemble of small networks."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from copolylib.models.auto.landmarks import LandmarkEncoder, count_landmark_rows
from copolylib.models.auto.pair_network import Batch, Network, make_batches, train_network
from copolylib.models.auto.polymer_features import HeldOutSet, PolymerFeatures
from copolylib.parallel import map_threads

logger = logging.getLogger(__name__)

NETWORK_COUNT = 4
VALIDATION_FRACTION = 0.05
MIN_VALIDATION_RMSE = 1e-3
# The maximum number of training steps is interpolated between these table sizes.
MAX_STEPS_BY_ROW_COUNT = {1000: 200, 12_000: 1400, 40_000: 3600, 200_000: 8000}
# A shorter training can end on the initial plateau, so its error is no evidence of overfitting.
MIN_CONVERGED_STEP_COUNT = 150
PREDICTION_CHUNK_SIZE = 5000
# A refit for held-out predictions has fewer networks, and fewer steps.
REFIT_NETWORK_COUNT = 2
REFIT_STEP_DIVISOR = 3


def get_max_step_count(row_count: int) -> int:
    """Return the maximum number of training steps for a table of `row_count` rows."""
    row_counts, step_counts = zip(*MAX_STEPS_BY_ROW_COUNT.items(), strict=True)
    return int(np.interp(row_count, row_counts, step_counts))


@dataclass(frozen=True)
class NetworkEnsemble:
    """Networks fitted to one standardized target.

    Attributes
    ----------
    encoder : LandmarkEncoder
        Computes the networks' input for each unit.
    networks : list of Network
        The members. The first wasn't trained on the validation rows.
    validation_rmse : float
        The error of the first network on the validation rows.
    step_count : int
        The length of each network's training.
    refit_seed : int
        The seed of the refits in `predict_held_out`.
    landmark_frequencies : ndarray or None
        The number of training rows that contain each landmark. Format-1 files lack it.
    validation_squared_distance : float
        The validation rows' mean squared distance from the other rows, whose effect
        `validation_rmse` already includes.
    """

    encoder: LandmarkEncoder
    networks: list[Network]
    validation_rmse: float
    step_count: int = MIN_CONVERGED_STEP_COUNT
    refit_seed: int = 0
    landmark_frequencies: np.ndarray | None = None
    validation_squared_distance: float = 0

    @classmethod
    def fit(
        cls,
        polymers: PolymerFeatures,
        y: np.ndarray,
        rng: np.random.Generator,
        *,
        network_count: int = NETWORK_COUNT,
        step_counts: Sequence[int] = (),
    ) -> NetworkEnsemble:
        """Choose among `step_counts` on validation rows, then train the other networks on all.

        By default, `step_counts` depend on the number of rows.
        """
        y = y.astype(np.float32)
        encoder = LandmarkEncoder.fit(polymers)
        unit_inputs = encoder.encode_units(polymers.units)
        step_counts = step_counts or [get_max_step_count(len(y)) // ratio for ratio in (16, 4, 1)]
        shuffled_rows = rng.permutation(len(y))
        validation_count = max(int(VALIDATION_FRACTION * len(y)), min(300, len(y) // 5), 1)
        validation_rows = shuffled_rows[:validation_count]
        training_rows = shuffled_rows[min(validation_count, len(y) - 1) :]
        batches = make_batches(polymers, training_rows, rng, step_counts[-1])
        validation_batch = Batch(polymers, validation_rows)

        # Long training overfits a noisy table, so it grows only while the validation error falls.
        best_rmse, rmse = math.inf, 1.0
        for step_count in step_counts:
            network = train_network(
                batches, unit_inputs, y, rng, step_count=step_count, expected_error=rmse / 2
            )
            predicted, _ = validation_batch.apply_network(network, unit_inputs)
            mean_squared_error = np.mean((predicted - y[validation_rows]) ** 2)
            rmse = max(float(np.sqrt(mean_squared_error)), MIN_VALIDATION_RMSE)
            logger.debug("Validation RMSE after %d steps: %.4f", step_count, rmse)
            if rmse <= best_rmse:
                best_rmse, best_step_count, best_network = rmse, step_count, network
            elif step_count >= MIN_CONVERGED_STEP_COUNT:
                break

        train_member = partial(
            train_network,
            make_batches(polymers, shuffled_rows, rng, best_step_count),
            unit_inputs,
            y,
            step_count=best_step_count,
            expected_error=best_rmse,
        )
        other_networks = map_threads(train_member, rng.spawn(network_count - 1))
        validation_distances = encoder.compute_squared_distances(
            polymers.select_rows(validation_rows), count_landmark_rows(polymers, training_rows)
        )
        return cls(
            encoder=encoder,
            networks=[best_network, *other_networks],
            validation_rmse=best_rmse,
            step_count=best_step_count,
            refit_seed=int(rng.integers(2**32)),
            landmark_frequencies=count_landmark_rows(polymers, shuffled_rows),
            validation_squared_distance=float(validation_distances.mean()),
        )

    def predict(self, polymers: PolymerFeatures) -> tuple[np.ndarray, np.ndarray]:
        """Return means and standard deviations, which grow with the distance from training."""
        # Double precision keeps a row's prediction independent of the other rows in its chunk.
        unit_inputs = self.encoder.encode_units(polymers.units).astype(float)
        predictions = np.empty((len(self.networks), len(polymers)))
        for rows in polymers.split_into_chunks(PREDICTION_CHUNK_SIZE):
            batch = Batch(polymers, rows)
            for index, network in enumerate(self.networks):
                predictions[index, rows], _ = batch.apply_network(network, unit_inputs)
        variance = self.validation_rmse**2 + predictions.var(axis=0, ddof=1)
        # The networks agree about an unseen unit even where they are wrong.
        if self.landmark_frequencies is not None:
            distances = self.encoder.compute_squared_distances(polymers, self.landmark_frequencies)
            variance += (distances - self.validation_squared_distance).clip(0)
        return predictions.mean(axis=0), np.sqrt(variance)

    def predict_held_out(
        self, polymers: PolymerFeatures, y: np.ndarray, held_out_sets: Sequence[HeldOutSet]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict the test rows of all sets, each by a smaller ensemble that is trained anew."""
        reduced_step_count = max(self.step_count // REFIT_STEP_DIVISOR, MIN_CONVERGED_STEP_COUNT)

        def refit_and_predict(held_out: HeldOutSet) -> tuple[np.ndarray, np.ndarray]:
            rows = np.delete(np.arange(len(y)), held_out.excluded)
            ensemble = NetworkEnsemble.fit(
                polymers.select_rows(rows),
                y[rows],
                np.random.default_rng(self.refit_seed),
                network_count=REFIT_NETWORK_COUNT,
                step_counts=[min(self.step_count, reduced_step_count)],
            )
            return ensemble.predict(polymers.select_rows(held_out.test))

        means, stds = zip(*map_threads(refit_and_predict, held_out_sets), strict=True)
        return np.concatenate(means), np.concatenate(stds)

    def predict_training_rows(
        self, polymers: PolymerFeatures, y: np.ndarray, groups: np.ndarray, excluded: np.ndarray
    ) -> tuple[np.ndarray, None]:
        """Predict the training rows in sample, as the Huber loss leaves an outlier unfitted."""
        mean, _ = self.predict(polymers)
        return mean, None
