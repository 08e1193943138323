"""One exception that lists every invalid row of a table."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from copolylib.errors import InputError

MAX_LISTED_ROWS = 200


class RowErrors:
    """Collect the errors in a table's rows, so that one `InputError` can list them all.

    Parameters
    ----------
    index : pandas.Index
        The label that identifies each row in the error message.

    Attributes
    ----------
    mask : ndarray of bool, shape (n_rows,)
        True for each row that has an error.
    """

    def __init__(self, index: pd.Index) -> None:
        self.index = index
        self.mask = np.zeros(len(index), dtype=bool)
        self._messages: list[tuple[int, str]] = []

    def add_row(self, position: int, message: str) -> None:
        """Record `message` for the row at the zero-based `position`."""
        self.mask[position] = True
        self._messages.append((position, message))

    def add_rows(self, mask: np.ndarray | np.bool, message: str | Callable[[int], str]) -> None:
        """Record `message` for each row in `mask`. A callable receives the row's position."""
        self.mask |= mask
        for position in np.flatnonzero(mask)[:MAX_LISTED_ROWS].tolist():
            self.add_row(position, message if isinstance(message, str) else message(position))

    def keep_rows(self, mask: np.ndarray) -> None:
        """Discard the errors of the rows that aren't in `mask`."""
        self.mask &= mask
        self._messages = [entry for entry in self._messages if mask[entry[0]]]

    def merge_errors(self, other: RowErrors, positions: np.ndarray | None = None) -> None:
        """Add the errors of `other` in the rows that have none yet, since they may only follow.

        `positions` are those of the rows of `other`, if it covers only some of the rows.
        """
        positions = np.arange(len(self.index)) if positions is None else positions
        self._messages += [
            (int(positions[position]), message)
            for position, message in other._messages
            if not self.mask[positions[position]]
        ]
        self.mask[positions] |= other.mask

    def raise_row_errors(self) -> None:
        """Raise an `InputError` that lists the recorded errors in row order, if there are any."""
        positions = np.flatnonzero(self.mask)
        if not len(positions):
            return
        last_listed = positions[:MAX_LISTED_ROWS][-1]
        lines = [
            f"  row {self.index[position]}: {message}"
            for position, message in sorted(self._messages, key=lambda entry: entry[0])
            if position <= last_listed
        ]
        if len(positions) > MAX_LISTED_ROWS:
            lines.append(f"  and {len(positions) - MAX_LISTED_ROWS:,} more rows.")
        count = "1 row" if len(positions) == 1 else f"{len(positions):,} rows"
        raise InputError("\n".join([f"{count} of the table can't be used:", *lines]))
