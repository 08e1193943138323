"""What `copolylib fit` says about a fitted model, on the terminal and in its report."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copolylib.cli.formatting import MAX_LISTED_ITEMS, format_count, format_list, format_number
from copolylib.evaluation import compute_scores
from copolylib.models.predictor import Predictor
from copolylib.models.wrapped_model import Inputs
from copolylib.polymers import TrainingRows


@dataclass(frozen=True)
class FitSummary:
    """The fit of one target.

    Attributes
    ----------
    predictor : Predictor
        The fitted predictor.
    model_name : str
        The name of its model.
    rows : TrainingRows
        The rows that have a value of the target.
    inputs : CopolymerTable or pandas.DataFrame
        Their polymers or absorbances.
    groups : array-like or None
        The labels that were held out together.
    grouping : str
        A description of the rows that share a fold.
    """

    predictor: Predictor
    model_name: str
    rows: TrainingRows
    inputs: Inputs
    groups: pd.Series | np.ndarray | None
    grouping: str

    def describe_rows(self) -> Iterator[str]:
        """Yield sentences on the scale of the fit, and on the rows and extra columns it used."""
        predictor, rows = self.predictor, self.rows
        target = predictor.target_
        noun = "samples" if predictor.reads_spectra else "polymers"
        yield (
            f"Fitted {self.model_name} to {target} on {len(rows.measured):,} rows "
            f"({predictor.distinct_:,} different {noun})."
        )
        if predictor.is_log_scale_:
            yield (
                f"{target} is positive and spans decades, so it is fitted on a logarithmic scale. "
                "Predictions are in the table's unit."
            )
        if unit := getattr(predictor.model_, "unit_", None):
            yield f"{target} is taken to be in {'kelvin' if unit == 'K' else f'°{unit}'}."
        encoder = predictor.extra_encoder_
        for name, column in encoder.parse_columns(self.inputs).items():
            if name in encoder.frequencies:
                yield f"{name} holds categories: {format_list(list(encoder.frequencies[name]))}."
            if gap_count := int(column.isna().sum()):
                yield f"{name} has {format_count(gap_count, 'gap')}, imputed within each fold."
        if rows.left_out:
            row_count = format_count(len(rows.left_out), "row")
            yield f"Left out {row_count} with no {target}: row {format_list(rows.left_out)}."

    def describe_suspect_rows(self) -> Iterator[str]:
        """Yield lines on the gross outliers."""
        target, suspect_rows = self.predictor.target_, self.predictor.suspect_rows_
        if len(suspect_rows):
            yield (
                f"Left {format_count(len(suspect_rows), 'suspect row')} out of the fit and the "
                "scores. Check for a wrong unit, label or digit:"
            )
        for row, measured, expected in suspect_rows.head(MAX_LISTED_ITEMS).itertuples():
            prediction = f"the other rows predict {expected:.3g}"
            yield f"  row {row}: {target} is {measured:g}, but {prediction}"
        if len(suspect_rows) > MAX_LISTED_ITEMS:
            yield f"  and row {format_list(suspect_rows.index[MAX_LISTED_ITEMS:].tolist())}"

    def get_held_out_values(self) -> pd.DataFrame:
        """Return the held-out values and intervals on the scale on which they were fitted."""
        values = self.predictor.held_out_[["measured", "predicted", "baseline", "low", "high"]]
        return values.apply(np.log10) if self.predictor.is_log_scale_ else values

    def describe_validation(self) -> str:
        """Return the sentence that introduces the scores."""
        predictor = self.predictor
        scale = f" (scores of log10 {predictor.target_})" if predictor.is_log_scale_ else ""
        folds = format_count(predictor.held_out_["fold"].nunique(), "fold")
        return (
            f"Cross-validated on {len(predictor.held_out_):,} rows in {folds}, "
            f"with {self.grouping} held out together{scale}:"
        )

    def _compute_scores(self, column: str) -> dict[str, float]:
        values = self.get_held_out_values()
        return compute_scores(values["measured"], values[column])

    def format_scores(self) -> pd.DataFrame:
        """Return the cross-validated scores of the model and of the mean, as text."""
        error = self.predictor.typical_error_
        rows = [
            {
                "R2": f"{scores['r2']:.3f}",
                "RMSE": format_number(scores["rmse"], error),
                "MAE": format_number(scores["mae"], error),
            }
            for scores in map(self._compute_scores, ["predicted", "baseline"])
        ]
        return pd.DataFrame(rows, index=[self.model_name, "baseline (mean)"])

    def _format_half_width(self, half_width: float) -> str:
        if self.predictor.is_log_scale_:
            return f"multiplied or divided by {10**half_width:.3g}"
        return f"+/- {format_number(half_width, self.predictor.typical_error_)}"

    def describe_reliability(self) -> Iterator[str]:
        """Yield lines on the typical interval of each calibrated kind of novelty."""
        if self._compute_scores("predicted")["rmse"] >= self._compute_scores("baseline")["rmse"]:
            yield "The model does no better than the mean: don't rely on its predictions."
        if half_widths := self.predictor.typical_half_widths_:
            yield "A typical 90% interval is the prediction"
            for novelty, half_width in half_widths.items():
                yield f"  {self._format_half_width(half_width)} for a {novelty}"
        else:
            values = self.get_held_out_values()
            half_width = (values["high"] - values["low"]).median() / 2
            yield f"A typical 90% interval is the prediction {self._format_half_width(half_width)}."

    def format_text(self) -> str:
        """Return the whole summary, for a terminal."""
        lines = [*self.describe_rows(), *self.describe_suspect_rows(), self.describe_validation()]
        scores = self.format_scores().to_string(col_space=9)
        return "\n".join([*lines, "", scores, "", *self.describe_reliability()])
