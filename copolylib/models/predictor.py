"""Any regressor, with a 90% prediction interval and an applicability domain."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.applicability_domain import PolymerDomain
from copolylib.models.bead_domain import NEW_SEQUENCE_LABEL, BeadDomain
from copolylib.models.extra_columns import ExtraEncoder
from copolylib.models.features import select_rows
from copolylib.models.held_out import CrossValidation, TrainingData
from copolylib.models.intervals import IntervalCalibration, compute_rms
from copolylib.models.log_scale import needs_log_scale
from copolylib.models.training_rows import build_standard_frame, format_row_labels
from copolylib.models.validation import (
    validate_boolean,
    validate_groups,
    validate_integer,
    validate_seed,
    validate_target,
)
from copolylib.models.wrapped_model import (
    Inputs,
    WrappedModel,
    find_extra_columns,
    get_frame,
    parse_inputs,
)
from copolylib.polymers import CopolymerTable, MonomerTable, load_monomer_table
from copolylib.polymers.beads import get_chain_lengths
from copolylib.spectra import assign_samples, resample_to_grid
from copolylib.spectra.samples import MIN_SAMPLE_COUNT

EXAMPLE_COUNT = 3


class Predictor(RegressorMixin, BaseEstimator):
    """Fit a regressor, cross-validate it, and calibrate 90% intervals on its held-out errors.

    Intervals are calibrated separately for a new composition, a new combination of monomers and
    a new monomer. Gross outliers are left out. docs/predictions.md gives the method.

    Parameters
    ----------
    model : regressor
        A model from `make_model`, or any other object with `fit(X, y)` and `predict(X)` that
        reads a table of copolymers or of spectra, such as a `Pipeline`. It is copied.
    target : str, optional
        The prefix of the columns of `predict_table`. By default, the name of `y`.
    folds : int, default=5
        The number of cross-validation folds.
    seed : int, default=1
        The seed of the folds.
    log_scale : bool, optional
        Whether to fit the logarithm of `y`. By default, only if `y` is positive and spans decades.
    monomer_names : mapping of str to str, optional
        The repeat unit of each of a laboratory's own monomer names. `nearest_training` uses them,
        and the screen and the command line accept them.
    table_layout : mapping, optional
        For `copolylib predict`: the `columns` that `fit` was given, and the `headers` that they
        apply to.

    Attributes
    ----------
    model_ : regressor
        The model, fitted to all rows but the suspect ones.
    held_out_ : pandas.DataFrame
        The cross-validation. For each tested row: `row` (its position in `X`), `fold`,
        `measured`, `predicted`, `baseline` (the mean of the fold's training rows), and the
        interval's `half_width`, `low` and `high`. It has no suspect rows.
    suspect_rows_ : pandas.DataFrame
        The gross outliers, by `X`'s index: `measured`, and the value `expected` from other rows.
    is_log_scale_ : bool
        Whether `model_` was fitted to ``log10(y)``. The `Predictor`'s own tables and predictions
        are always in the unit of `y`.
    typical_error_ : float
        The cross-validated RMSE, of ``log10(y)`` if `is_log_scale_`.
    typical_half_widths_ : dict of str to float
        The median half-width for each kind of novelty that could be calibrated, on the same scale.
    extra_encoder_ : ExtraEncoder
        The medians and the categories of the extra columns.
    target_ : str
        The name of the target.
    distinct_ : int
        The number of different polymers or samples in `X`.
    """

    accepts_copolymer_table = True

    def __init__(
        self,
        model: BaseEstimator,
        target: str | None = None,
        folds: int = 5,
        seed: int = 1,
        log_scale: bool | None = None,
        monomer_names: Mapping[str, str] | None = None,
        table_layout: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.target = target
        self.folds = folds
        self.seed = seed
        self.log_scale = log_scale
        self.monomer_names = monomer_names
        self.table_layout = table_layout

    @property
    def reads_spectra(self) -> bool:
        """Whether the fitted model reads spectra, and not copolymers."""
        return not isinstance(self.domain_, PolymerDomain)

    @property
    def reads_beads(self) -> bool:
        """Whether the fitted model reads chains of coarse-grained beads."""
        return isinstance(self.domain_, BeadDomain)

    @property
    def extra(self) -> list[str]:
        """The extra columns that the model reads."""
        return find_extra_columns(self.model)

    def fit(self, X: Inputs, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit, cross-validate and calibrate the model.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One copolymer or one spectrum per row.
        y : array-like of shape (n_rows,)
            The measured property.
        groups : array-like of shape (n_rows,), optional
            Rows with one label are held out together, as repeats of a polymer always are. For
            spectra it names each scan's sample; by default, scans are of one sample if they
            share a target or an entry in a sample column.

        Returns
        -------
        Predictor
            This object.
        """
        # If this fit fails, the state of an earlier one must not count as fitted.
        self.__dict__.pop("examples_", None)
        fold_count = validate_integer("folds", self.folds, minimum=2)
        seed = validate_seed(self.seed)
        is_regressor = hasattr(self.model, "fit") and hasattr(self.model, "predict")
        if isinstance(self.model, type) or not is_regressor:
            raise InputError(
                f"model must be a regressor, such as make_model('auto'); got {self.model!r}."
            )
        self.target_ = str(self.target or getattr(y, "name", None) or "target")
        inputs = self._parse_extra_columns(parse_inputs(self.model, X))
        measured = validate_target(y, len(inputs))
        all_data = self._prepare_data(inputs, measured, groups)

        data, kept_rows = all_data, np.arange(len(inputs))
        fitted, validation = self._fit_and_validate(data, fold_count, seed)
        suspect_rows = validation.find_outliers()
        if len(suspect_rows):
            kept_rows = np.delete(kept_rows, suspect_rows)
            data = all_data.select_rows(kept_rows)
            fitted, validation = self._fit_and_validate(data, fold_count, seed)
            # A model that screens its own rows may have left out more of them this time.
            if getattr(fitted.model, "suspect_rows_", None) is not None:
                suspect_rows = np.union1d(suspect_rows, kept_rows[validation.find_outliers()])

        novel_rows = validation.assess_novel_rows()
        self.calibration_ = IntervalCalibration.from_held_out_rows(
            validation.assessment, novel_rows, data.target, has_groups=groups is not None
        )
        self.typical_half_widths_ = self.calibration_.compute_typical_half_widths(
            validation.assessment, novel_rows
        )
        self.model_, self.domain_ = fitted.model, fitted.domain
        self.extra_encoder_ = fitted.extra_encoder
        if self.reads_beads:
            half_widths = self.typical_half_widths_.values()
            self.typical_half_widths_ = dict(zip([NEW_SEQUENCE_LABEL], half_widths, strict=False))
        self.training_labels_ = format_row_labels(data.inputs, self.load_monomer_table())
        self.row_count_, self.distinct_ = len(inputs), len(np.unique(all_data.sample_ids))
        is_suspect = np.isin(kept_rows[validation.assessment["row"]], suspect_rows)
        scored = validation.assessment[~is_suspect].reset_index(drop=True)
        self._record_held_out_rows(scored, kept_rows, measured)
        self._record_suspect_rows(inputs, suspect_rows, measured)
        self.examples_ = self._select_examples(data.inputs)
        return self

    def predict(self, X: Inputs) -> np.ndarray:
        """Predict the property.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            Copolymers or spectra, as in `fit`.

        Returns
        -------
        numpy.ndarray of shape (n_rows,)
            The predictions, in the unit of `y`.
        """
        inputs = self._parse_new_inputs(X)
        return self._restore_unit(self._get_wrapped_model().predict(inputs))

    def predict_intervals(self, X: Inputs) -> pd.DataFrame:
        """Predict the property with a 90% interval, without a search for the nearest row.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            Copolymers or spectra, as in `fit`.

        Returns
        -------
        pandas.DataFrame
            The columns `pred`, `low` and `high`, with `X`'s index.
        """
        inputs = self._parse_new_inputs(X)
        return self._compute_intervals(self._assess_rows(inputs)).set_axis(get_frame(inputs).index)

    def predict_table(self, X: Inputs) -> pd.DataFrame:
        """Predict the property with a 90% interval, and tell how novel each row is.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            Copolymers or spectra, as in `fit`.

        Returns
        -------
        pandas.DataFrame
            With `X`'s index and the columns ``<target>_pred``, ``<target>_low``,
            ``<target>_high``, `in_domain`, `novelty` (what is new about the row, or why it is out
            of domain) and `nearest_training` (the most similar training row).
        """
        inputs = self._parse_new_inputs(X)
        assessment = self._assess_rows(inputs)
        if isinstance(self.domain_, PolymerDomain):
            nearest_rows = self.domain_.find_nearest_rows(inputs.get_polymers())
        else:
            nearest_rows = assessment["nearest_row"].to_numpy()
        table = self._compute_intervals(assessment).add_prefix(f"{self.target_}_")
        return table.assign(
            in_domain=assessment["in_domain"],
            novelty=assessment["novelty"].astype(str),
            # A model from a file of format 1 has a single, empty label.
            nearest_training=self.training_labels_.take(nearest_rows, mode="clip"),
        ).set_axis(get_frame(inputs).index)

    def load_monomer_table(self, path: str | Path | MonomerTable | None = None) -> MonomerTable:
        """Load the shipped monomer names, with `monomer_names` and then a file added to them.

        Parameters
        ----------
        path : str, pathlib.Path or MonomerTable, optional
            A laboratory's own monomer table.

        Returns
        -------
        MonomerTable
        """
        shipped, table = load_monomer_table(), load_monomer_table(path)
        names = {
            name: unit
            for name, unit in (self.monomer_names or {}).items()
            if table.find_monomers(name) == shipped.find_monomers(name)
        }
        return table.add_names(names) if names else table

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "examples_")

    def _get_wrapped_model(self) -> WrappedModel:
        return WrappedModel(self.model_, self.domain_, self.extra_encoder_)

    def _assess_rows(self, inputs: Inputs) -> pd.DataFrame:
        return self.calibration_.add_half_widths(self._get_wrapped_model().assess_rows(inputs))

    def _parse_new_inputs(self, X: Inputs) -> Inputs:
        check_is_fitted(self)
        if self.reads_spectra:
            return X
        table = CopolymerTable.from_input(X)
        if table.written.has_beads != self.reads_beads:
            kinds = ["sequences of beads", "repeat units"]
            expected, actual = kinds if self.reads_beads else kinds[::-1]
            raise InputError(f"The model was fitted to {expected}, but the table holds {actual}.")
        return table

    def _parse_extra_columns(self, inputs: Inputs) -> Inputs:
        """Fix each extra column's type, which a fold might otherwise infer differently."""
        if not isinstance(inputs, CopolymerTable) or not self.extra:
            return inputs
        frame = inputs.frame.copy()
        encoder = ExtraEncoder.from_training_rows(frame, self.extra)
        for name, column in encoder.parse_columns(frame).items():
            if column.isna().all():
                raise InputError(
                    f"The extra column {name} is empty in every row of {self.target_}."
                )
            frame[name] = column.array
        return replace(inputs, frame=frame)

    def _assign_sample_ids(
        self, inputs: Inputs, measured: np.ndarray, groups: np.ndarray | None
    ) -> np.ndarray:
        """Return an id for each row that is equal for one polymer, or for scans of one sample."""
        if not isinstance(inputs, CopolymerTable):
            return assign_samples(inputs, measured).groups if groups is None else groups
        polymer_ids = inputs.get_polymer_ids()
        if polymer_ids.max() + 1 >= MIN_SAMPLE_COUNT:
            return polymer_ids
        # In a series such as one of molar masses, the extra columns distinguish the samples.
        extra = ExtraEncoder.from_training_rows(inputs, self.extra).encode_rows(inputs)
        samples = np.column_stack([polymer_ids, extra])
        return np.unique(samples, axis=0, return_inverse=True)[1]

    def _prepare_data(
        self, inputs: Inputs, measured: np.ndarray, groups: ArrayLike | None
    ) -> TrainingData:
        """Validate the rows as a whole, and choose the scale of the target."""
        codes = None if groups is None else validate_groups(groups, len(inputs))
        sample_ids = self._assign_sample_ids(inputs, measured, codes)
        if (sample_count := len(np.unique(sample_ids))) < MIN_SAMPLE_COUNT:
            noun = "polymers" if isinstance(inputs, CopolymerTable) else "samples"
            raise InputError(
                f"Cross-validation of {self.target_} needs at least {MIN_SAMPLE_COUNT} different "
                f"{noun}; got {sample_count}."
            )
        if not np.ptp(measured):
            raise InputError(f"{self.target_} is {measured[0]:g} in every row: nothing to learn.")
        if self.log_scale is None:
            # A model that reads the target's unit is an equation for the values themselves.
            reads_unit = hasattr(self.model, "get_target_params")
            self.is_log_scale_ = not reads_unit and needs_log_scale(measured)
        else:
            self.is_log_scale_ = validate_boolean("log_scale", self.log_scale)
        if self.is_log_scale_ and measured.min() <= 0:
            raise InputError(f"log_scale=True needs a positive target; got {measured.min():g}.")
        target = np.log10(measured) if self.is_log_scale_ else measured
        return TrainingData(inputs, target, sample_ids, sample_ids if codes is None else codes)

    def _fit_and_validate(
        self, data: TrainingData, fold_count: int, seed: int
    ) -> tuple[WrappedModel, CrossValidation]:
        model = self.model
        has_beads = isinstance(data.inputs, CopolymerTable) and data.inputs.written.has_beads
        # By default a network takes its longest training chain, and refuses a longer test chain.
        if has_beads and getattr(model, "chain_length", 0) is None:
            longest = int(get_chain_lengths(data.inputs.written).max())
            model = clone(model).set_params(chain_length=longest)
        if hasattr(model, "get_target_params"):
            model = clone(model).set_params(**model.get_target_params(self.target_, data.target))
        fitted = data.fit_model(model)
        data = replace(data, inputs=_resample_spectra(data.inputs, fitted.model))
        return fitted, CrossValidation(model, fitted, data, fold_count, seed)

    def _restore_unit[Values: (np.ndarray, pd.DataFrame)](self, values: Values) -> Values:
        return 10.0**values if self.is_log_scale_ else values

    def _compute_intervals(self, assessment: pd.DataFrame) -> pd.DataFrame:
        predicted, half_width = assessment["predicted"].astype(float), assessment["half_width"]
        columns = {"pred": predicted, "low": predicted - half_width, "high": predicted + half_width}
        return self._restore_unit(pd.DataFrame(columns))

    def _record_held_out_rows(
        self, assessment: pd.DataFrame, kept_rows: np.ndarray, measured: np.ndarray
    ) -> None:
        rows = kept_rows[assessment["row"]]
        intervals = self._compute_intervals(self.calibration_.add_half_widths(assessment))
        self.held_out_ = pd.DataFrame(
            {
                "row": rows,
                "fold": assessment["fold"],
                "measured": measured[rows],
                "predicted": intervals["pred"],
                "baseline": self._restore_unit(assessment["baseline"].to_numpy()),
                "half_width": (intervals["high"] - intervals["low"]) / 2,
                "low": intervals["low"],
                "high": intervals["high"],
            }
        )
        resolution = 1e-9 * self.calibration_.target_std
        self.typical_error_ = max(compute_rms(assessment["error"]), resolution)

    def _record_suspect_rows(self, inputs: Inputs, rows: np.ndarray, measured: np.ndarray) -> None:
        expected = np.empty(0)
        if len(rows):
            fitted = self._get_wrapped_model()
            expected = self._restore_unit(fitted.predict(select_rows(inputs, rows)))
        self.suspect_rows_ = pd.DataFrame(
            {"measured": measured[rows], "expected": expected}, get_frame(inputs).index[rows]
        )

    def _select_examples(self, inputs: Inputs) -> pd.DataFrame:
        """Return a few rows, whose predictions reveal a change in the libraries on loading."""
        rows = np.linspace(0, len(inputs) - 1, EXAMPLE_COUNT, dtype=int)
        examples = _resample_spectra(select_rows(inputs, rows), self.model_)
        if isinstance(examples, CopolymerTable):
            return build_standard_frame(examples, self.extra_encoder_)
        return examples.reset_index(drop=True)


def _resample_spectra(inputs: Inputs, model: BaseEstimator) -> Inputs:
    """Drop the wavenumbers that `model` found unusable, so that every fold can read every scan."""
    if isinstance(inputs, CopolymerTable) or not hasattr(model, "wavenumbers_"):
        return inputs
    grid = model.wavenumbers_
    return pd.DataFrame(resample_to_grid(inputs, grid), inputs.index, grid)
