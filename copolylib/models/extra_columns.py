"""Extra columns as numbers: gaps are imputed, and categories are one-hot encoded."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io import RowErrors, is_missing, parse_numbers
from copolylib.polymers import CopolymerTable
from copolylib.polymers.measurements import is_categorical

# Each category is one more input of the model, and a column with more is usually an identifier.
MAX_CATEGORY_COUNT = 50
# The quantiles of a normal distribution at one standard deviation from its mean.
_SPREAD_QUANTILES = (0.16, 0.84)
_MAX_PLAUSIBLE_CATEGORIES = 5


def get_extra_names(extra: str | Sequence[str]) -> list[str]:
    """Return the setting `extra` as a list of column names."""
    if isinstance(extra, str):
        return [extra]
    if not np.iterable(extra):
        raise InputError(f"extra must be a sequence of column names; got {extra!r}.")
    return list(extra)


def _get_frame(X: pd.DataFrame | CopolymerTable, names: Sequence[str]) -> pd.DataFrame:
    frame = X.frame if isinstance(X, CopolymerTable) else X
    if missing := [str(name) for name in names if name not in frame]:
        raise InputError(f"The model needs the column {', '.join(missing)}, which the table lacks.")
    return frame


def normalize_label(value: object) -> str | None:
    """Return a cell's category in lowercase, or None for a gap."""
    # A numeric column with gaps holds the category 2 as 2.0.
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    label = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    # "none" is a real category of a solvent or an additive.
    return None if is_missing(label) and label != "none" else label


def _parse_labels(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    # The code of a gap, -1, selects the appended None.
    return pd.Categorical(np.array([*map(normalize_label, values), None], object)[codes])


def _has_categories(column: pd.Series) -> bool:
    """Tell whether `column` has a categorical or boolean dtype, or text in most filled cells."""
    has_labels = isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column)
    return has_labels or is_categorical(column)


def _parse_columns(frame: pd.DataFrame, has_categories: dict[str, bool]) -> pd.DataFrame:
    errors = RowErrors(frame.index)
    columns = {
        name: _parse_labels(frame[name]) if has_labels else parse_numbers(frame[name], errors)[0]
        for name, has_labels in has_categories.items()
    }
    errors.raise_row_errors()
    return pd.DataFrame(columns, frame.index)


@dataclass(frozen=True)
class ExtraEncoder:
    """The conversion of extra columns to numbers, as learned from the training rows.

    A gap in a numeric column takes the training median. A categorical column gives one indicator
    per category, or a single one for two categories. A gap or a new category there takes the
    categories' training frequencies. Create an encoder with `from_training_rows`.

    Attributes
    ----------
    fill_values : dict of str to float or str or None
        The median or the most frequent category of each column. None if it has no value.
    frequencies : dict of str to dict of str to float
        For each categorical column, the share of each category, in descending order.
    plausible_values : dict of str to list
        For each column, a few values that represent its spread.
    """

    fill_values: dict[str, float | str | None]
    frequencies: dict[str, dict[str, float]]
    plausible_values: dict[str, list[float] | list[str]]

    @classmethod
    def from_training_rows(
        cls, X: pd.DataFrame | CopolymerTable, extra: str | Sequence[str]
    ) -> ExtraEncoder:
        """Learn the medians and the categories of the columns of `X` that `extra` names."""
        names = get_extra_names(extra)
        frame = _get_frame(X, names)
        encoder = cls({}, {}, {})
        parsed = _parse_columns(frame, {name: _has_categories(frame[name]) for name in names})
        for name in parsed:
            values = parsed[name].dropna()
            if isinstance(values.dtype, pd.CategoricalDtype):
                shares = values.value_counts(normalize=True, sort=False)
                if len(shares) > MAX_CATEGORY_COUNT:
                    raise InputError(
                        f"The extra column {name} has {len(shares):,} different texts; the limit "
                        f"is {MAX_CATEGORY_COUNT} categories. Merge rare ones, or leave it out."
                    )
                shares = shares.sort_values(ascending=False, kind="stable")
                encoder.frequencies[name] = shares.to_dict()
                encoder.fill_values[name] = next(iter(shares.index), None)
                encoder.plausible_values[name] = shares.index[:_MAX_PLAUSIBLE_CATEGORIES].tolist()
            else:
                encoder.fill_values[name] = float(values.median()) if len(values) else None
                spread = values.quantile(_SPREAD_QUANTILES).dropna()
                encoder.plausible_values[name] = spread.tolist()
        return encoder

    @classmethod
    def from_means(cls, extra: str | Sequence[str], means: Iterable[float]) -> ExtraEncoder:
        """Return the encoder of a stored model that has none, whose columns are all numeric."""
        fill_values = dict(zip(get_extra_names(extra), map(float, means), strict=True))
        return cls({**fill_values}, {}, {name: [] for name in fill_values})

    def parse_columns(self, X: pd.DataFrame | CopolymerTable) -> pd.DataFrame:
        """Return the columns as floats or as categories in lowercase, with their gaps."""
        names = list(self.fill_values)
        has_categories = {name: name in self.frequencies for name in names}
        return _parse_columns(_get_frame(X, names), has_categories)

    def _list_indicators(self, name: str) -> list[str]:
        categories = list(self.frequencies[name])
        return categories[1:] if len(categories) == 2 else categories

    def get_feature_names(self) -> list[str]:
        """Return a name for each column of `encode_rows`: ``column`` or ``column=category``."""
        names = []
        for name in self.fill_values:
            if name in self.frequencies:
                names += [f"{name}={category}" for category in self._list_indicators(name)]
            else:
                names.append(name)
        return names

    def encode_rows(self, X: pd.DataFrame | CopolymerTable) -> np.ndarray:
        """Return finite floats, of shape (n_rows, len(get_feature_names()))."""
        parsed = self.parse_columns(X)
        columns = []
        for name, fill_value in self.fill_values.items():
            if name in self.frequencies:
                shares = self.frequencies[name]
                is_known = parsed[name].isin(shares)
                columns += [
                    np.where(is_known, parsed[name] == category, shares[category])
                    for category in self._list_indicators(name)
                ]
            elif fill_value is None:
                # The model has learned nothing of this column, so its values must have no effect.
                columns.append(np.zeros(len(parsed)))
            else:
                columns.append(parsed[name].fillna(fill_value).to_numpy())
        return np.column_stack([np.empty((len(parsed), 0)), *columns])

    def encode_domain_rows(self, X: pd.DataFrame | CopolymerTable) -> np.ndarray:
        """Return `encode_rows`, followed by an indicator of a new category for each such column."""
        parsed = self.parse_columns(X)
        is_new = [
            parsed[name].notna() & ~parsed[name].isin(shares)
            for name, shares in self.frequencies.items()
        ]
        return np.column_stack([self.encode_rows(parsed), *is_new])
