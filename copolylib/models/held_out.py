"""Held-out assessments of a model's training rows: by group, by monomer pair and by monomer."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from copolylib.models.applicability_domain import ApplicabilityDomain, find_supported_rows
from copolylib.models.features import select_rows
from copolylib.models.folds import (
    MIN_TRAINING_ROWS,
    RowSplit,
    find_new_monomers,
    make_group_splits,
    make_monomer_splits,
    make_pair_splits,
)
from copolylib.models.intervals import compute_error_scales
from copolylib.models.monomer_similarity import build_composition_matrix, encode_monomer_sets
from copolylib.models.novelty import Novelty
from copolylib.models.outliers import find_gross_outliers
from copolylib.models.wrapped_model import Inputs, WrappedModel, adapt_inputs
from copolylib.parallel import map_threads
from copolylib.polymers import CopolymerTable

# With this many folds, each training set is close to the whole table.
MAX_FOLD_COUNT = 20


@dataclass(frozen=True)
class TrainingData:
    """The rows given to `fit`.

    Attributes
    ----------
    inputs : CopolymerTable or pandas.DataFrame
        The polymers or spectra.
    target : numpy.ndarray
        The target, on the scale on which it is fitted.
    sample_ids, groups : numpy.ndarray of int
        Equal for the repeats of one polymer or sample, and for rows that are held out together.
    """

    inputs: Inputs
    target: np.ndarray
    sample_ids: np.ndarray
    groups: np.ndarray

    def select_rows(self, rows: np.ndarray) -> TrainingData:
        """Return the rows at the positions `rows`."""
        inputs = select_rows(self.inputs, rows)
        return TrainingData(inputs, self.target[rows], self.sample_ids[rows], self.groups[rows])

    def fit_model(self, model: BaseEstimator) -> WrappedModel:
        """Fit a copy of `model` to all rows."""
        return WrappedModel.from_training_rows(model, self.inputs, self.target, self.sample_ids)


class CrossValidation:
    """Tests `model` on splits of `data`. `fitted` has the same model fitted to all of `data`.

    Attributes
    ----------
    assessment : pandas.DataFrame
        The assessment (see `intervals`) of the rows held out by group, in the order of `row`,
        with `fold` and `baseline`, the mean of the fold's training rows.
    """

    def __init__(
        self,
        model: BaseEstimator,
        fitted: WrappedModel,
        data: TrainingData,
        fold_count: int,
        seed: int,
    ) -> None:
        self._data, self._fold_count, self._seed = data, fold_count, seed
        self._model, self._fitted, self._extra_encoder = model, fitted.model, fitted.extra_encoder
        # A choice that depends on the size of the table must be the same in every fold.
        if hasattr(self._fitted, "get_fold_params"):
            self._model = clone(model).set_params(**self._fitted.get_fold_params())
        self._splits = make_group_splits(data.groups, data.sample_ids, fold_count, seed)
        is_tested = np.zeros(len(data.target), bool)
        is_tested[np.concatenate([split.test for split in self._splits])] = True
        self._screens_itself = getattr(self._fitted, "suspect_rows_", None) is not None
        if not self._screens_itself:
            # The rows of a large table that no fold holds out are screened in-sample.
            train, test = self._splits[0]
            self._splits[0] = RowSplit(train, np.concatenate([test, np.flatnonzero(~is_tested)]))
        self._screened = self._refit_splits(self._splits)
        assessment = self._screened[is_tested[self._screened["row"]]]
        assessment = assessment.sort_values("row", ignore_index=True)
        self.assessment = assessment.assign(group=data.groups[assessment["row"]])

    def _annotate_rows(self, assessment: pd.DataFrame, fold: int, split: RowSplit) -> pd.DataFrame:
        target = self._data.target
        error = target[split.test] - assessment["predicted"]
        baseline = target[split.train].mean()
        return assessment.assign(row=split.test, fold=fold, error=error, baseline=baseline)

    def _refit_splits(self, splits: list[RowSplit]) -> pd.DataFrame:
        def assess_fold(fold: int) -> pd.DataFrame:
            fitted = self._data.select_rows(splits[fold].train).fit_model(self._model)
            assessment = fitted.assess_rows(select_rows(self._data.inputs, splits[fold].test))
            return self._annotate_rows(assessment, fold, splits[fold])

        assessments = map_threads(assess_fold, range(len(splits)), "cross-validating")
        return pd.concat(assessments, ignore_index=True)

    def _assess_polymer_splits(self, table: CopolymerTable, splits: list[RowSplit]) -> pd.DataFrame:
        """Use the model's own held-out predictions, if it has them: they cost less than refits."""
        if not hasattr(self._fitted, "predict_held_out"):
            return self._refit_splits(splits)
        inputs = adapt_inputs(self._fitted, table)
        predictions = self._fitted.predict_held_out(inputs, self._data.target, splits)
        polymers = table.get_polymers()
        extra = self._extra_encoder.encode_domain_rows(table)
        assessments = []
        for fold, (split, (mean, std)) in enumerate(zip(splits, predictions, strict=True)):
            train, test = split
            domain = ApplicabilityDomain.from_training_rows(
                polymers.select_rows(train), extra[train]
            )
            assessment = domain.assess_rows(polymers.select_rows(test), extra[test])
            assessment = assessment.assign(predicted=mean, error_scale=std)
            assessments.append(self._annotate_rows(assessment, fold, split))
        return pd.concat(assessments, ignore_index=True)

    def assess_novel_rows(self) -> dict[Novelty, pd.DataFrame]:
        """Assess rows held out by pair and by monomer, each grouped by what is new about it."""
        table = self._data.inputs
        if not isinstance(table, CopolymerTable) or table.written.has_beads:
            return {}
        fold_count = getattr(self._fitted, "max_held_out_splits", self._fold_count)
        fold_count = min(fold_count, MAX_FOLD_COUNT)
        composition = build_composition_matrix(table.get_polymers(), {})
        monomer_sets = encode_monomer_sets(composition)
        pair_splits = make_pair_splits(composition, fold_count, self._seed)
        splits = pair_splits + make_monomer_splits(composition, fold_count, self._seed)
        if not splits:
            return {}
        assessment = self._assess_polymer_splits(table, splits)
        pairs = assessment[assessment["fold"] < len(pair_splits)]
        monomers = assessment[assessment["fold"] >= len(pair_splits)]
        new_monomers = [
            find_new_monomers(composition, split) for split in splits[len(pair_splits) :]
        ]
        monomers = monomers.assign(group=np.concatenate([[], *new_monomers]))
        return {
            Novelty.PAIR: pairs.assign(group=monomer_sets[pairs["row"]]),
            Novelty.MONOMER: monomers,
            # The distance accounts for a new backbone, if enough held-out monomers had one.
            Novelty.BACKBONE: monomers,
        }

    def find_outliers(self) -> np.ndarray:
        """Return the positions of the gross outliers."""
        if self._screens_itself:
            return np.asarray(self._fitted.suspect_rows_, int)
        data = self._data

        def predict_held_out(excluded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            assessment = self._screened
            splits = [RowSplit(train[~excluded[train]], test) for train, test in self._splits]
            if excluded.any() and all(len(train) >= MIN_TRAINING_ROWS for train, _ in splits):
                assessment = self._refit_splits(splits)
            assessment = assessment.sort_values("row")
            target_std = float(data.target[~excluded].std())
            base_error = max(assessment["error"].abs().quantile(0.68), 1e-9 * target_std)
            scales = compute_error_scales(assessment, base_error, target_std)
            return assessment["predicted"].to_numpy(), scales

        is_supported = None
        if isinstance(data.inputs, CopolymerTable):
            extra = self._extra_encoder.encode_domain_rows(data.inputs)
            is_supported = partial(find_supported_rows, data.inputs.get_polymers(), extra)
        outliers = find_gross_outliers(data.target, predict_held_out, data.sample_ids, is_supported)
        return outliers.positions
