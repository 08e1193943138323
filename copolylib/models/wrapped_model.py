"""Any regressor with its applicability domain. Its optional capabilities are detected here."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from copolylib.errors import InputError
from copolylib.models.applicability_domain import PolymerDomain, fit_polymer_domain
from copolylib.models.extra_columns import ExtraEncoder
from copolylib.models.novelty import Novelty
from copolylib.polymers import CopolymerTable
from copolylib.polymers.schema import normalize_header
from copolylib.spectra import is_spectra_table

if TYPE_CHECKING:
    from copolylib.models.spectral import SpectralDomain

BATCH_SIZE = 30_000

# Parsed copolymers, or spectra.
type Inputs = CopolymerTable | pd.DataFrame
# None if the model assesses its inputs itself.
type Domain = PolymerDomain | SpectralDomain | None


def find_extra_columns(model: BaseEstimator) -> list[str]:
    """Return the extra columns that `model`, or any step within it, reads."""
    settings = model.get_params() if hasattr(model, "get_params") else vars(model)
    names: list[str] = []
    for key, value in settings.items():
        if key.rpartition("__")[2] == "extra" and isinstance(value, Iterable):
            names += [value] if isinstance(value, str) else list(value)
    return list(dict.fromkeys(names))


def parse_inputs(model: BaseEstimator, X: Inputs) -> Inputs:
    """Return `X` unchanged if `model` will read it as spectra, and otherwise parse its polymers."""
    if not isinstance(X, pd.DataFrame | CopolymerTable):
        raise InputError(
            f"X must be a pandas DataFrame of copolymers or of spectra; got {type(X).__name__}."
        )
    if hasattr(model, "assess"):
        return get_frame(X)
    is_spectra = (
        isinstance(X, pd.DataFrame)
        and not getattr(model, "accepts_copolymer_table", False)
        and "smiles_a" not in map(normalize_header, X.columns)
        and is_spectra_table(X)
    )
    return X if is_spectra else CopolymerTable.from_input(X)


def get_frame(inputs: Inputs) -> pd.DataFrame:
    """Return the DataFrame of `inputs`."""
    return inputs.frame if isinstance(inputs, CopolymerTable) else inputs


def adapt_inputs(model: BaseEstimator, inputs: Inputs) -> Inputs:
    """Return `inputs` in a form that `model` accepts."""
    return inputs if getattr(model, "accepts_copolymer_table", False) else get_frame(inputs)


def fit_domain(
    model: BaseEstimator, inputs: Inputs, extra_encoder: ExtraEncoder, sample_ids: np.ndarray
) -> Domain:
    """Return the applicability domain of `model` when it is trained on `inputs`."""
    if isinstance(inputs, CopolymerTable):
        return fit_polymer_domain(inputs.get_polymers(), extra_encoder.encode_domain_rows(inputs))
    if hasattr(model, "assess"):
        return None
    # Imported here, because models of copolymers don't need this slow import.
    from copolylib.models.spectral import SpectralDomain

    return SpectralDomain().fit(inputs, groups=sample_ids)


@dataclass(frozen=True)
class WrappedModel:
    """A fitted regressor and its applicability domain, which reads `extra_encoder`'s columns."""

    model: BaseEstimator
    domain: Domain
    extra_encoder: ExtraEncoder

    @classmethod
    def from_training_rows(
        cls, model: BaseEstimator, inputs: Inputs, target: np.ndarray, sample_ids: np.ndarray
    ) -> WrappedModel:
        """Fit a copy of `model`, and its domain."""
        fitted = clone(model, safe=False)
        options = {"groups": sample_ids} if has_fit_parameter(fitted, "groups") else {}
        fitted.fit(adapt_inputs(fitted, inputs), target, **options)
        encoder = ExtraEncoder.from_training_rows(inputs, find_extra_columns(fitted))
        return cls(fitted, fit_domain(fitted, inputs, encoder, sample_ids), encoder)

    def predict(self, inputs: Inputs) -> np.ndarray:
        """Return the model's predictions as a vector."""
        return np.ravel(self.model.predict(adapt_inputs(self.model, inputs)))

    def assess_rows(self, inputs: Inputs) -> pd.DataFrame:
        """Return the assessment (see `intervals`) of `inputs`, indexed by position."""
        if not isinstance(self.domain, PolymerDomain):
            return self._assess_spectra(get_frame(inputs))
        table = CopolymerTable.from_input(inputs)
        # The scatter of an ensemble is no measure of its error, so `return_std` isn't enough.
        if getattr(self.model, "has_predictive_std", False):
            predicted, scale = self.model.predict(adapt_inputs(self.model, table), return_std=True)
        else:
            predicted, scale = self.predict(table), np.nan
        extra = self.extra_encoder.encode_domain_rows(table)
        batches = [
            self.domain.assess_rows(table.get_polymers().select_rows(rows), extra[rows])
            for rows in np.array_split(np.arange(len(table)), len(table) // BATCH_SIZE + 1)
        ]
        assessment = pd.concat(batches, ignore_index=True)
        return assessment.assign(
            predicted=predicted,
            error_scale=scale,
            imputation_error=self._compute_imputation_errors(table, predicted),
        )

    def _compute_imputation_errors(
        self, table: CopolymerTable, predicted: np.ndarray
    ) -> np.ndarray:
        """Return how much each prediction varies over the plausible values of the row's gaps."""
        variances = np.zeros(len(table))
        for name, column in self.extra_encoder.parse_columns(table).items():
            rows = np.flatnonzero(column.isna())
            values = self.extra_encoder.plausible_values[name] if len(rows) else []
            for value in values:
                filled = table.select_rows(rows)
                frame = filled.frame.copy()
                frame[name] = value
                changes = self.predict(replace(filled, frame=frame)) - predicted[rows]
                variances[rows] += changes**2 / len(values)
        return np.sqrt(variances)

    def _assess_spectra(self, spectra: pd.DataFrame) -> pd.DataFrame:
        assert not isinstance(self.domain, PolymerDomain)
        if self.domain is None:
            assessment = self.model.assess(spectra)
        else:
            assessment = self.domain.assess(spectra).assign(predicted=self.predict(spectra))
        # The error scale of a spectrum already grows with its novelty.
        return assessment.reset_index(drop=True).assign(
            kind=int(Novelty.NONE), distance=0.0, extrapolation=0.0
        )
