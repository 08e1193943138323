"""A table's inputs, parsed once and then selected by row."""

from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from copolylib.polymers import CopolymerTable
from copolylib.polymers.schema import is_bead_table, normalize_header


class SplitInputs:
    """The columns of `frame` without `target`, in the form that each model accepts.

    A table's scale, fractions or percentages, is inferred from all of its rows. A split that was
    parsed alone could read 0.5% as 50%.
    """

    def __init__(self, frame: pd.DataFrame, target: str) -> None:
        self.X = frame.drop(columns=target)
        self.y = frame[target].to_numpy()

    @cached_property
    def _table(self) -> CopolymerTable | None:
        names = list(filter(None, map(normalize_header, self.X.columns)))
        has_polymers = "smiles_a" in names or is_bead_table(names)
        return CopolymerTable.from_input(self.X) if has_polymers else None

    def select_rows(self, model: BaseEstimator, rows: np.ndarray) -> pd.DataFrame | CopolymerTable:
        """Return the inputs at the positions `rows`, parsed if `model` accepts that."""
        if getattr(model, "accepts_copolymer_table", False) and self._table is not None:
            return self._table.select_rows(rows)
        return self.X.iloc[rows]
