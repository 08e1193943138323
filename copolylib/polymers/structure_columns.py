"""Finding the columns that hold a table's monomers, by what they hold."""

import re
from collections.abc import Collection, Hashable, Sequence
from enum import IntEnum
from string import ascii_lowercase

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import encode_texts
from copolylib.polymers.header_words import (
    REAGENT_WORDS,
    format_headers,
    get_marker_rank,
    split_header,
    split_marker,
)
from copolylib.polymers.measurements import is_categorical
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.notation import split_polymer
from copolylib.polymers.schema import normalize_header
from copolylib.polymers.unused_columns import PREDICTION_HEADERS, is_restatement

_SAMPLE_SIZE = 40
_STEREO_MARK = re.compile(r"[@/\\]")


class _Notation(IntEnum):
    """How a column writes its polymers, from the most to the least precise."""

    REPEAT_UNIT = 0
    SMILES = 1
    NAME = 2
    OTHER = 3


def is_structure(text: str, monomers: MonomerTable) -> bool:
    """Return whether a cell is meant as a monomer, a repeat unit or a polymer."""
    return monomers.is_recognized(text) or split_polymer(text, monomers) is not None


def sample_rows(mask: np.ndarray) -> np.ndarray:
    """Return the positions of evenly spread rows among those in `mask`."""
    rows = np.flatnonzero(mask)
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE_SIZE)).astype(int)]


def get_cell_texts(column: pd.Series) -> np.ndarray:
    """Return the stripped text of each cell, and "" for a missing value."""
    codes, texts = encode_texts(column)
    return np.array(texts, dtype=object)[codes]


def _classify_cell(text: str, monomers: MonomerTable) -> _Notation:
    if "{" in text:
        return _Notation.OTHER
    if "*" in text:
        return _Notation.REPEAT_UNIT
    polymer = split_polymer(text, monomers)
    is_name = polymer is not None and monomers.find_monomers(polymer.names[0])
    return _Notation.NAME if is_name else _Notation.SMILES


def _classify_column(
    header: Hashable, texts: np.ndarray, monomers: MonomerTable
) -> _Notation | None:
    """Return the notation of a column of polymers, or None for any other column."""
    words = set(split_header(header))
    if header in PREDICTION_HEADERS or (words & REAGENT_WORDS and "monomer" not in words):
        return None
    sample = texts[sample_rows(texts != "")]
    notations = [_classify_cell(text, monomers) for text in sample if is_structure(text, monomers)]
    is_named = bool(words & {"monomer", "comonomer", "smiles"})
    # S is more often the label of a series than styrene.
    if not is_named and split_marker(header)[0] is None and all(len(text) == 1 for text in sample):
        return None
    if 2 * len(notations) > len(sample) or (notations and is_named):
        return max(set(notations), key=notations.count)
    return _Notation.OTHER if (normalize_header(header) or "").startswith("smiles") else None


def _find_units(cells: Sequence[str], monomers: MonomerTable) -> tuple[str, ...]:
    """Return a row's units without stereochemistry, which names omit, or () if one is unknown."""
    polymers = [split_polymer(cell, monomers) for cell in cells if cell]
    names = [name for polymer in polymers if polymer for name in polymer.names]
    units = [monomers.find_unit(name) or "" for name in names]
    if not all(units) or not all(polymers):
        return ()
    return tuple(_STEREO_MARK.sub("", unit) for unit in units)


def _adds_monomers(texts: np.ndarray, others: list[np.ndarray], monomers: MonomerTable) -> bool:
    """Return whether most cells of a column hold a unit that the `others` lack."""
    votes = []
    for row in sample_rows(texts != ""):
        units = _find_units([texts[row]], monomers)
        other_units = _find_units([column[row] for column in others], monomers)
        if units and other_units:
            votes.append(not all(is_restatement(unit, other_units) for unit in units))
    return 2 * sum(votes) > len(votes)


def _sort_by_marker(headers: list[Hashable]) -> list[Hashable]:
    ranks = [get_marker_rank(marker) for marker, _ in map(split_marker, headers) if marker]
    if len(set(ranks)) < len(headers):
        return sorted(headers, key=lambda header: "comonomer" in split_header(header))
    return [header for _, header in sorted(zip(ranks, headers, strict=True))]


def get_text_columns(sheet: pd.DataFrame) -> dict[Hashable, np.ndarray]:
    """Return the cells of each column that holds words or is empty."""
    columns = {}
    for header, column in sheet.items():
        if pd.api.types.infer_dtype(column) not in ("string", "mixed-integer", "empty"):
            if column.isna().all():
                columns[header] = np.full(len(column), "", dtype=object)
            continue
        texts = get_cell_texts(column)
        sample = texts[sample_rows(~np.isin(texts, ["", "0"]))]
        if not len(sample) or is_categorical(pd.Series(sample)):
            columns[header] = texts
    return columns


def find_structure_columns(
    columns: dict[Hashable, np.ndarray], monomers: MonomerTable, excluded: Collection[Hashable]
) -> list[Hashable]:
    """Return the headers of the text `columns` that together hold each row's monomers, in order.

    The most precise notation wins, and a column that restates the others is left out.
    """
    columns = {header: texts for header, texts in columns.items() if header not in excluded}
    notations = {
        header: notation
        for header, texts in columns.items()
        if (notation := _classify_column(header, texts, monomers)) is not None
    }
    selected: list[Hashable] = []
    for header in sorted(notations, key=lambda key: (notations[key], not normalize_header(key))):
        others = [columns[other] for other in selected]
        if header in selected or (others and not _adds_monomers(columns[header], others, monomers)):
            continue
        # The name of the whole polymer beside a column of its comonomers.
        if not any(_adds_monomers(texts, [columns[header]], monomers) for texts in others):
            selected.clear()
        # Monomer 2 belongs with Monomer 1, whatever it holds.
        _, stem = split_marker(header)
        selected += [
            other
            for other in columns
            if other == header
            or (
                other not in selected
                and split_marker(other)[1] == stem
                and split_marker(other)[0] != split_marker(header)[0]
            )
        ]
    if len(selected) == 1 and not holds_whole_polymers(columns[selected[0]], monomers):
        comonomers = [header for header in columns if "comonomer" in split_header(header)]
        selected += [
            header
            for header in comonomers
            if header not in selected and set(split_marker(header)[1]) <= {"comonomer", "name"}
        ]
    if len(selected) > len(ascii_lowercase):
        raise InputError(f"{len(selected)} columns hold monomers; a polymer has up to 26 units.")
    return _sort_by_marker([header for header in columns if header in selected])


def holds_whole_polymers(texts: np.ndarray, monomers: MonomerTable) -> bool:
    """Return whether a cell of the column holds several monomers, as P(S-co-MMA) does."""
    polymers = (split_polymer(text, monomers) for text in dict.fromkeys(texts) if text)
    return any(polymer and len(polymer.names) > 1 for polymer in polymers)


def format_missing_structure(
    headers: Collection[Hashable],
    columns: dict[Hashable, np.ndarray],
    monomer_headers: list[Hashable],
) -> str:
    """Return the error message for a table without monomers, naming the likely text `columns`."""
    if monomer_headers:
        return (
            f"The headers {format_headers(monomer_headers)} name monomers, but their rows "
            "don't sum to 1 or 100. Define any other monomer in a file for --monomer-table, or "
            "name each with --column smiles_a=NAME --column fraction_a=HEADER, and so on."
        )
    hints = {
        "monomer",
        "smiles",
        "psmiles",
        "polymer",
        "copolymer",
        "unit",
        "name",
        "structure",
    }
    likely = sorted(
        (header for header, texts in columns.items() if texts.any()),
        key=lambda header: hints.isdisjoint(split_header(header)),
    )
    examples = ", ".join(
        f"{header!r} (such as {next(filter(None, columns[header]))[:40]!r})"
        for header in likely[:3]
    )
    advice = f"The likely columns are {examples}. " if likely else ""
    return (
        "The table has no column smiles_a, and no other column holds repeat units, monomer "
        f"SMILES or known monomer names. {advice}Define your own names in a file for "
        "--monomer-table, or name the column with --column smiles_a=HEADER. "
        f"The columns are: {format_headers(headers, 30)}."
    )
