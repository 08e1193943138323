"""A table of copolymers that has been parsed and validated once."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from copolylib.polymers.copolymers import Copolymers, encode_canonical_rows
from copolylib.polymers.parsing import ParsedRows, parse_valid_rows


@dataclass(frozen=True, eq=False)
class CopolymerTable:
    """A DataFrame together with its parsed polymers.

    Every copolymer model accepts one in place of a DataFrame, and then parses nothing. Create one
    with `from_input`.

    Attributes
    ----------
    frame : pandas.DataFrame
        The source rows, with any extra columns.
    written : Copolymers
        The polymers with the table's own cuts and monomer order.
    has_unit : ndarray of bool, shape (n_rows, n_slots), optional
        The slots of `written` that have a SMILES, even at 0%. By default, all.
    """

    frame: pd.DataFrame
    written: Copolymers
    has_unit: np.ndarray | None = None
    # The table and rows that this one was selected from, whose canonical form it shares.
    _source: tuple[CopolymerTable, np.ndarray] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.frame)

    @classmethod
    def from_input(cls, X: pd.DataFrame | CopolymerTable) -> CopolymerTable:
        """Parse and validate a DataFrame, or return a `CopolymerTable` unchanged.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        CopolymerTable
        """
        return X if isinstance(X, CopolymerTable) else cls.from_parsed_rows(X, parse_valid_rows(X))

    @classmethod
    def from_parsed_rows(cls, frame: pd.DataFrame, rows: ParsedRows) -> CopolymerTable:
        """Pair `frame` with the result of parsing it."""
        return cls(frame, Copolymers.from_parsed_rows(rows), rows.has_unit)

    @cached_property
    def _canonical(self) -> Copolymers:
        if self._source is None:
            return self.written.canonicalize()
        table, rows = self._source
        return table.get_polymers().select_rows(rows)

    def get_polymers(self, canonical: bool = True) -> Copolymers:
        """Return the polymers in canonical form or, if `canonical` is false, as written."""
        return self._canonical if canonical else self.written

    def get_polymer_ids(self) -> np.ndarray:
        """Return an id for each row that is equal for equal polymers."""
        return encode_canonical_rows(self._canonical)

    def select_rows(self, rows: np.ndarray) -> CopolymerTable:
        """Return a subset of the rows, equal to parsing them again but without that cost.

        Parameters
        ----------
        rows : ndarray of int or bool
            Row positions, or a mask.

        Returns
        -------
        CopolymerTable
        """
        positions = np.arange(len(self))[rows]
        has_unit = self.has_unit
        if has_unit is None:
            has_unit = np.ones(self.written.members.shape, dtype=bool)
        return CopolymerTable(
            frame=self.frame.iloc[positions],
            written=self.written.select_rows(positions, has_unit),
            has_unit=has_unit[positions],
            _source=(self, positions),
        )
