"""The method for tables of sequences: a Gaussian process in weight space, linear in the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from copolylib.models.auto.chain_encoder import Chains
from copolylib.models.auto.linear_posterior import (
    CompressedRows,
    compute_posterior,
    maximize_evidence,
)
from copolylib.models.auto.polymer_features import HeldOutSet
from copolylib.models.auto.sequence_basis import SequenceBasis


def _compress_rows(
    basis: SequenceBasis, chains: Chains, y: np.ndarray, rows: np.ndarray
) -> CompressedRows:
    return CompressedRows.from_chunks(
        (basis.compute_design(chains, chunk), y[chunk]) for chunk in chains.split_into_chunks(rows)
    )


@dataclass(frozen=True)
class SequenceRegression:
    """Bayesian linear regression of one standardized target on a `SequenceBasis`.

    Attributes
    ----------
    basis : SequenceBasis
        Computes the design matrix.
    prior_variances : ndarray of shape (columns,)
        The tuned prior variance of each coefficient.
    noise_variance : float
        The tuned variance of a measurement.
    coefficients, covariance_factor : ndarray of shapes (columns,) and (rank, columns)
        The results of `compute_posterior`.
    """

    basis: SequenceBasis
    prior_variances: np.ndarray
    noise_variance: float
    coefficients: np.ndarray
    covariance_factor: np.ndarray

    @classmethod
    def fit(cls, chains: Chains, y: np.ndarray, rng: np.random.Generator) -> SequenceRegression:
        """Fit the basis to a random subset of the rows, and the variances and posterior to all."""
        basis = SequenceBasis.fit(chains, y, rng)
        compressed = _compress_rows(basis, chains, y, np.arange(len(y)))
        variances = maximize_evidence(compressed, basis.get_column_groups())
        return cls(basis, *variances, *compute_posterior(compressed, *variances))

    def predict(self, chains: Chains) -> tuple[np.ndarray, np.ndarray]:
        """Return means and standard deviations."""
        return self._predict_rows(chains, np.arange(len(chains)))

    def predict_held_out(
        self, chains: Chains, y: np.ndarray, held_out_sets: Sequence[HeldOutSet]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict the test rows of all sets, with the fitted basis and variances."""
        predictions = [
            self._condition_without(chains, y, excluded)._predict_rows(chains, test)
            for excluded, test in held_out_sets
        ]
        means, stds = zip(*predictions, strict=True)
        return np.concatenate(means), np.concatenate(stds)

    def predict_training_rows(
        self, chains: Chains, y: np.ndarray, groups: np.ndarray, excluded: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict each row without itself and without the rows `excluded`."""
        model = self._condition_without(chains, y, excluded) if len(excluded) else self
        mean, variance, omitted_variance = model._compute_moments(chains, np.arange(len(y)))
        leverages = variance / self.noise_variance
        leverages[excluded] = 0
        residuals = (y - mean) / (1 - leverages)
        variance = variance / (1 - leverages) + omitted_variance + self.noise_variance
        return y - residuals, np.sqrt(variance)

    def _condition_without(
        self, chains: Chains, y: np.ndarray, excluded: np.ndarray
    ) -> SequenceRegression:
        rows = np.delete(np.arange(len(y)), excluded)
        coefficients, factor = compute_posterior(
            _compress_rows(self.basis, chains, y, rows),
            self.prior_variances,
            self.noise_variance,
        )
        return replace(self, coefficients=coefficients, covariance_factor=factor)

    def _compute_moments(self, chains: Chains, rows: np.ndarray) -> np.ndarray:
        """Return the mean, the posterior variance and the omitted variance of each of `rows`."""
        moments = np.empty((3, len(chains)))
        for chunk in chains.split_into_chunks(rows):
            design = self.basis.compute_design(chains, chunk)
            explained = ((design @ self.covariance_factor.T) ** 2).sum(axis=1)
            moments[:, chunk] = (
                design @ self.coefficients,
                (design**2 @ self.prior_variances - explained).clip(0),
                self.basis.compute_omitted_variance(design, self.prior_variances),
            )
        return moments[:, rows]

    def _predict_rows(self, chains: Chains, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, variance, omitted_variance = self._compute_moments(chains, rows)
        return mean, np.sqrt(variance + omitted_variance + self.noise_variance)
