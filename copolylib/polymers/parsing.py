"""Parsing and validation of the columns of a DataFrame that describe its polymers."""

import re
from collections.abc import Callable, Hashable
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import encode_texts, find_missing_cells, parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.io.rows import MAX_ROWS
from copolylib.polymers.beads import BEADS
from copolylib.polymers.canonicalization import canonicalize_units
from copolylib.polymers.composition import ROUNDING_TOLERANCE, normalize_rows, parse_fractions
from copolylib.polymers.monomer_table import resolve_unit
from copolylib.polymers.repeat_units import compute_molar_mass, validate_unit
from copolylib.polymers.schema import (
    ARCHITECTURES,
    MAX_CHAIN_LENGTH,
    find_polymer_columns,
    is_bead_table,
    normalize_architecture,
)
from copolylib.polymers.unused_columns import check_unused_columns


class ParsedRows(NamedTuple):
    """The attributes of `Copolymers`, and a mask of the slots that have a SMILES, even at 0%."""

    units: tuple[str, ...]
    members: np.ndarray
    fractions: np.ndarray
    architecture: np.ndarray
    sequence: np.ndarray
    steepness: np.ndarray
    has_unit: np.ndarray


def parse_valid_rows(frame: pd.DataFrame) -> ParsedRows:
    """Parse the polymers as written, or raise one `InputError` that lists every invalid row."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Copolymers must be in a pandas DataFrame; got {type(frame).__name__}.")
    errors = RowErrors(frame.index)
    rows = parse_rows(frame, errors, resolve_unit)
    errors.raise_row_errors()
    return rows


def check_row_count(frame: pd.DataFrame) -> None:
    """Raise an `InputError` if the table is empty or too long."""
    if not 0 < len(frame) <= MAX_ROWS:
        raise InputError(f"The table has {len(frame):,} rows; it may have 1 to {MAX_ROWS:,}.")


def parse_rows(
    frame: pd.DataFrame, errors: RowErrors, parse_unit: Callable[[str], str] = validate_unit
) -> ParsedRows:
    """Parse the polymers as written. The result is undefined in the rows added to `errors`."""
    columns = find_polymer_columns(frame.columns)
    check_row_count(frame)
    if is_bead_table(columns):
        return _parse_beads(frame, columns["sequence"], errors)
    last_letter = max(name[-1] for name in columns if name.startswith("smiles_"))
    letters = ascii_lowercase[: ascii_lowercase.index(last_letter) + 1]

    def get_slot_headers(quantity: str) -> list[Hashable | None]:
        return [columns.get(f"{quantity}_{letter}") for letter in letters]

    def get_optional_column(name: str) -> pd.Series:
        return frame[columns[name]] if name in columns else pd.Series(np.nan, frame.index)

    units, members, has_unit = _parse_units(frame, get_slot_headers("smiles"), errors, parse_unit)
    errors.add_rows(
        ~has_unit.any(axis=1),
        f"{columns['smiles_a']} is empty. If the row holds units, totals or a note, delete it.",
    )
    architecture = _parse_architectures(get_optional_column("architecture"), errors)
    sequence, fractions = _parse_sequences(get_optional_column("sequence"), has_unit, errors)
    errors.add_rows(
        (architecture == "sequence") & (sequence == "") & ~errors.mask, "the sequence is empty."
    )
    architecture[sequence != ""] = "sequence"
    steepness, _ = parse_numbers(get_optional_column("steepness"), errors)
    steepness[architecture != "gradient"] = np.nan
    errors.add_rows(steepness < 0, "the steepness is negative.")

    by_mole = parse_fractions(frame, get_slot_headers("fraction"), has_unit, errors)
    by_weight = parse_fractions(frame, get_slot_headers("weight_fraction"), has_unit, errors)
    if units and not np.isnan(by_weight).all():
        molar_masses = np.array([compute_molar_mass(unit) for unit in units])
        by_weight = normalize_rows(by_weight / molar_masses[members])
    for alternative in (by_mole, by_weight):
        errors.add_rows(
            ~errors.mask & (np.abs(fractions - alternative) > 4 * ROUNDING_TOLERANCE).any(axis=1),
            "its mole fractions, weight fractions or sequence disagree. Give just one of them.",
        )
        fractions = np.where(np.isnan(fractions), alternative, fractions)
    # A single unit and alternating units default to equal fractions.
    has_default = has_unit[:, 0] & ((has_unit.sum(axis=1) == 1) | (architecture == "alternating"))
    equal_fractions = normalize_rows(has_unit.astype(float))
    fractions = np.where(np.isnan(fractions) & has_default[:, None], equal_fractions, fractions)
    is_unknown = np.isnan(fractions).any(axis=1)
    errors.add_rows(is_unknown & ~errors.mask & ~has_unit[:, 0], f"{columns['smiles_a']} is empty.")
    errors.add_rows(is_unknown & ~errors.mask, "there are several units but no fraction_a.")

    rows = ParsedRows(units, members, fractions, architecture, sequence, steepness, has_unit)
    _check_homopolymers(rows, errors)
    row_units = np.array([*units, ""], dtype=object)[np.where(has_unit, members, -1)]
    is_random_by_default = (
        find_missing_cells(get_optional_column("architecture"))
        & (architecture == "random")
        & ((fractions > 0).sum(axis=1) > 1)
    )
    check_unused_columns(frame, row_units, is_random_by_default, errors)
    return rows


def _parse_beads(frame: pd.DataFrame, header: Hashable, errors: RowErrors) -> ParsedRows:
    """Parse a bead table, whose sequences alone define the polymers. Slot i holds letter i."""
    sequence, counts, lengths = _count_letters(frame[header], ascii_uppercase, errors)
    errors.add_rows(lengths == 0, "the sequence is empty.")
    is_architecture = np.isin(sequence, [name.upper() for name in ARCHITECTURES])
    errors.add_rows(
        (counts.sum(axis=1) != lengths) | is_architecture,
        lambda row: (
            "in a table without smiles_a, a sequence is a chain of beads with one letter for each, "
            f"such as AABAB; got {str(frame[header].iloc[row])[:40]!r}."
        ),
    )
    # A column of repeat units under an unknown header must not be dropped in silence.
    check_unused_columns(frame, np.full((len(frame), 2), ""), np.zeros(len(frame), bool), errors)
    bead_indices = np.flatnonzero(counts.any(axis=0))
    counts = counts[:, : bead_indices.max(initial=0) + 1]
    has_unit = counts > 0
    return ParsedRows(
        units=tuple(BEADS[index] for index in bead_indices),
        members=np.where(has_unit, has_unit.any(axis=0).cumsum() - 1, 0),
        fractions=normalize_rows(counts.astype(float)),
        architecture=np.full(len(frame), "sequence", dtype=np.array(ARCHITECTURES).dtype),
        sequence=sequence,
        steepness=np.full(len(frame), np.nan),
        has_unit=has_unit,
    )


def _check_homopolymers(rows: ParsedRows, errors: RowErrors) -> None:
    is_present = rows.fractions > 0
    is_mixed = (rows.architecture == "homopolymer") & (is_present.sum(axis=1) > 1) & ~errors.mask
    for row in np.flatnonzero(is_mixed):
        units = tuple(rows.units[member] for member in rows.members[row, is_present[row]])
        is_mixed[row] = len(set(canonicalize_units(units))) > 1
    errors.add_rows(is_mixed, "it is called a homopolymer but has several different units.")


def _parse_units(
    frame: pd.DataFrame,
    headers: list[Hashable | None],
    errors: RowErrors,
    parse_unit: Callable[[str], str],
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """Return the distinct units, each slot's index into them, and a mask of non-empty slots."""
    index_by_unit: dict[str, int] = {}
    members = np.zeros((len(frame), len(headers)), dtype=np.int64)
    has_unit = np.zeros(members.shape, dtype=bool)
    for slot, header in enumerate(headers):
        if header is None:
            continue
        codes, texts = encode_texts(frame[header])
        indices = np.zeros(len(texts), dtype=np.int64)
        messages = np.full(len(texts), "", dtype=object)
        for code, text in enumerate(texts):
            if not text:
                continue
            try:
                indices[code] = index_by_unit.setdefault(parse_unit(text), len(index_by_unit))
            except InputError as error:
                messages[code] = f"{header}: {error}"
        members[:, slot] = indices[codes]
        has_unit[:, slot] = np.array([bool(text) for text in texts])[codes]
        row_messages = messages[codes]
        errors.add_rows(row_messages != "", row_messages.item)
    return tuple(index_by_unit), members, has_unit


def _parse_architectures(column: pd.Series, errors: RowErrors) -> np.ndarray:
    codes, texts = encode_texts(column)
    names = [normalize_architecture(text) or "" for text in texts]
    architectures = np.array(names, dtype=np.array(ARCHITECTURES).dtype)[codes]
    errors.add_rows(
        architectures == "",
        lambda row: (
            f"the architecture {texts[codes[row]][:40]!r} isn't one of "
            f"{', '.join(ARCHITECTURES[:-1])}."
        ),
    )
    return architectures


def _count_letters(
    column: pd.Series, letters: str, errors: RowErrors
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's normalized sequence, its count of each of `letters`, and its length."""
    codes, texts = encode_texts(column)
    sequences = [re.sub(r"[\s-]", "", text).upper() for text in texts]
    counts = np.array([list(map(sequence.count, letters)) for sequence in sequences])[codes]
    lengths = np.array([len(sequence) for sequence in sequences])[codes]
    errors.add_rows(
        lengths > MAX_CHAIN_LENGTH,
        lambda row: f"the sequence has {lengths[row]:,} units; the limit is {MAX_CHAIN_LENGTH:,}.",
    )
    return np.array(sequences, dtype=object)[codes], counts, lengths


def _parse_sequences(
    column: pd.Series, has_unit: np.ndarray, errors: RowErrors
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's sequence and its mole fractions, which are NaN if it has no sequence."""
    letters = ascii_uppercase[: has_unit.shape[1]]
    sequences, counts, lengths = _count_letters(column, letters, errors)
    errors.add_rows(
        counts.sum(axis=1, where=has_unit) != lengths,
        "the sequence may hold only the letters of the row's units: A for smiles_a, and so on.",
    )
    return sequences, normalize_rows(counts.astype(float))
