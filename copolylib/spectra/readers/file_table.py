"""The scans in a table whose `file` column names one spectrum file per row."""

import re
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

import pandas as pd

from copolylib.errors import InputError
from copolylib.io.row_errors import RowErrors
from copolylib.parallel import make_progress_bar
from copolylib.spectra.intensity_units import Unit
from copolylib.spectra.readers.dispatch import (
    Scan,
    convert_to_scan,
    describe_spectra,
    read_raw_spectra,
)
from copolylib.spectra.readers.raw_spectrum import RawSpectrum

SPECTRUM_HEADER = "spectrum"

# Hidden files, Excel's lock files, and those that Windows puts in a directory.
_SYSTEM_FILE = re.compile(r"(\.|~\$).*|thumbs\.db|desktop\.ini", re.IGNORECASE)


def _find_column(table: pd.DataFrame, name: str) -> pd.Series | None:
    for index, header in enumerate(table.columns):
        if isinstance(header, str) and header.strip().lower() == name:
            return table.iloc[:, index]
    return None


def find_file_column(table: pd.DataFrame) -> pd.Series | None:
    """Return the column of `table` whose header is ``file`` in any letter case, or None."""
    return _find_column(table, "file")


def _resolve_paths(file_column: pd.Series, directory: str | Path) -> list[Path | None]:
    """Return the path in each cell, or None for an empty cell."""
    paths: list[Path | None] = []
    for cell in file_column:
        # A table typed on Windows has backslashes, and Windows accepts either separator.
        name = "" if pd.isna(cell) else str(cell).strip().replace("\\", "/")
        # Excel's lock files start with "~$", which is no home directory.
        path = Path(name).expanduser() if name.startswith("~/") else Path(name)
        paths.append(Path(directory).expanduser() / path if name else None)
    return paths


def list_spectrum_files(table: pd.DataFrame, directory: str | Path) -> list[Path]:
    """List the files that a table of spectra names, without opening any.

    Parameters
    ----------
    table : pandas.DataFrame
        A table with or without a ``file`` column.
    directory : str or pathlib.Path
        The directory that relative paths start from.

    Returns
    -------
    list of pathlib.Path
        One path per non-empty ``file`` cell, whether or not the file exists.
    """
    file_column = find_file_column(table)
    if file_column is None:
        return []
    return [path for path in _resolve_paths(file_column, directory) if path is not None]


def list_spectra(path: str | Path) -> pd.DataFrame:
    """List the spectra in a file, or in the files of a directory, as a table for `read_scans`.

    Parameters
    ----------
    path : str or pathlib.Path
        A file, or a directory. Hidden files and subdirectories are skipped.

    Returns
    -------
    pandas.DataFrame
        One row per spectrum, numbered from 1. ``file`` is relative to the directory or, for a
        file, to its parent. ``spectrum`` is empty unless the file holds several.

    Raises
    ------
    InputError
        Listing each file that holds no spectrum.
    """
    path = Path(path).expanduser()
    paths = [path]
    if path.is_dir():
        paths = sorted(
            child
            for child in path.iterdir()
            if child.is_file() and not _SYSTEM_FILE.fullmatch(child.name)
        )
        if not paths:
            raise InputError(f"The directory {path} holds no files.")
    rows = []
    errors = RowErrors(pd.RangeIndex(1, len(paths) + 1))
    for index, file_path in enumerate(paths):
        try:
            rows += [(file_path.name, raw.name) for raw in read_raw_spectra(file_path)]
        except InputError as error:
            if file_path == path:
                raise
            errors.add_row(index, str(error))
    errors.raise_row_errors()
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), ["file", SPECTRUM_HEADER])


def _normalize_name(name: object) -> str:
    # A column of whole numbers with a gap is read as floats.
    text = f"{name:g}" if isinstance(name, float) else str(name)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _select_spectrum(raw_spectra: list[RawSpectrum], name: object, path: Path) -> RawSpectrum:
    """Return the file's only spectrum, or the one called `name`."""
    if len(raw_spectra) == 1:
        return raw_spectra[0]
    matches = [raw for raw in raw_spectra if raw.name == name] or [
        raw for raw in raw_spectra if _normalize_name(raw.name) == _normalize_name(name)
    ]
    if len(matches) != 1:
        given = "" if pd.isna(name) or name == "" else f"; got {name!r}"  # type: ignore[call-overload]
        raise InputError(
            f"{path} holds {describe_spectra(raw_spectra)}. "
            f"Name one in the table's column `{SPECTRUM_HEADER}`{given}."
        )
    return matches[0]


def _find_names(table: pd.DataFrame) -> list[object]:
    """Return each row's cell in the column `spectrum` or, without one, `sample`."""
    for header in (SPECTRUM_HEADER, "sample"):
        if (column := _find_column(table, header)) is not None:
            return column.tolist()
    return [""] * len(table)


def read_file_column(
    table: pd.DataFrame, file_column: pd.Series, directory: str | Path, unit: Unit | None
) -> list[Scan]:
    """Return one scan per row, or raise one `InputError` that lists every unreadable file."""
    scans = []
    errors = RowErrors(table.index)
    paths = _resolve_paths(file_column, directory)
    # A file that several rows name is parsed once. The others aren't kept in memory.
    read_shared_file, row_counts = cache(read_raw_spectra), Counter(paths)
    with make_progress_bar(len(table), "reading spectra", "file") as progress_bar:
        for index, (path, name) in enumerate(zip(paths, _find_names(table), strict=True)):
            try:
                if path is None:
                    raise InputError("its file cell is empty.")
                read_file = read_shared_file if row_counts[path] > 1 else read_raw_spectra
                raw = _select_spectrum(read_file(path), name, path)
                scans.append(convert_to_scan(raw, path, unit, is_default_unit=True))
            except InputError as error:
                errors.add_row(index, str(error))
            progress_bar.update()
    errors.raise_row_errors()
    return scans
