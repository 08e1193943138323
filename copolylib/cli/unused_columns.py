"""The columns of a user's table that a model ignores, which `fit` and `predict` list."""

from collections.abc import Hashable, Iterable

import pandas as pd

from copolylib.polymers import find_unused_columns
from copolylib.spectra.grid import find_wavenumber_columns
from copolylib.spectra.readers.file_table import find_file_column


def list_unused_columns(
    sheet: pd.DataFrame, used_headers: Iterable[Hashable], has_spectra: bool
) -> list[Hashable]:
    """Return the headers that aren't in `used_headers`, and describe no polymer or spectrum."""
    if not has_spectra:
        return find_unused_columns(sheet, used_headers)
    _, wavenumber_indices = find_wavenumber_columns(sheet)
    used = {*used_headers, *sheet.columns[wavenumber_indices]}
    if (file_column := find_file_column(sheet)) is not None:
        used.add(file_column.name)
    return [header for header in sheet if header not in used]
