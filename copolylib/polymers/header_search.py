"""Finding the header of a table of copolymers or spectra among the first rows of a file."""

from collections.abc import Collection
from itertools import zip_longest

import numpy as np

from copolylib.io.cell_values import is_missing, parse_number
from copolylib.io.rows import HEADER_SEARCH_COLUMNS, Header, find_first_wide_row
from copolylib.polymers.header_words import WEIGHT_WORDS, find_header_monomers, split_header
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.notation import parse_ratio
from copolylib.polymers.schema import normalize_header
from copolylib.polymers.structure_columns import is_structure

_MAX_SAMPLED_CELLS = 12
_STRUCTURE_HINTS = ("smiles", "monomer", "polymer", "name", "unit")


def _is_number(cell: str) -> bool:
    return not np.isnan(parse_number(cell.rstrip("% "), ".")) or parse_ratio(cell) is not None


def _count_filled(cells: list[str]) -> int:
    return sum(not is_missing(cell) for cell in cells)


def _find_first_structure_row(rows: list[list[str]], monomers: MonomerTable) -> int | None:
    """Return the position of the first row of a column that mostly holds monomers or polymers."""
    # Notes above a table, such as "Monomer: styrene", fill fewer cells than its rows.
    first_wide_row = find_first_wide_row(rows)
    starts = []
    for column in zip_longest(*rows, fillvalue=""):
        filled = [
            row for row in range(first_wide_row + 1, len(rows)) if not is_missing(column[row])
        ]
        matches = (
            row
            for row in filled
            if not _is_number(column[row]) and is_structure(column[row], monomers)
        )
        if (start := next(matches, None)) is not None:
            sample = [column[row] for row in filled if row >= start][:_MAX_SAMPLED_CELLS]
            if 2 * sum(is_structure(cell, monomers) for cell in sample) > len(sample):
                starts.append(start)
    return min(starts, default=None)


def _find_row_below_monomers(rows: list[list[str]], monomers: MonomerTable) -> int | None:
    """Return the position of the first row of numbers below a row that names several monomers."""
    has_monomers = False
    for position, cells in enumerate(rows):
        if not any(map(_is_number, cells)):
            found = filter(None, (find_header_monomers(cell, monomers) for cell in cells))
            has_monomers |= sum(len(names) for names, _ in found) > 1
        elif has_monomers:
            return position
    return None


def _is_two_row_header(upper: list[str], lower: list[str]) -> bool:
    """Return whether `lower` is a row of units or of subheadings that can't stand alone."""
    if not any(upper[1:]) or not any(lower[1:]):
        return False
    names = list(filter(None, lower))
    has_gap = any(above and not below for above, below in zip_longest(upper, lower))
    states_weight = any(WEIGHT_WORDS & set(split_header(cell)) for cell in upper[1:])
    is_title = bool(upper[0]) and _count_filled(upper) == 2 and len(names) > 2
    return not is_title and (has_gap or states_weight or len(set(names)) < len(names))


def _join_header_rows(upper: list[str], lower: list[str]) -> list[str]:
    """Return one name per column. A heading extends over the empty cells to its right."""
    names, heading = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        heading = above or (heading if below else "")
        if heading and below and not below.startswith(("(", "[")):
            below = f"({below})"
        names.append(f"{heading} {below}".strip())
    return names


def _number_duplicates(names: list[str]) -> list[str]:
    """Number the names that repeat, as "mol%" does beside each monomer."""
    return [
        f"{name} {names[: index + 1].count(name)}" if name and names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _infer_header(rows: list[list[str]], monomers: MonomerTable) -> Header | None:
    """Return the widest row of words above the first row of polymers."""
    if max(map(len, rows)) > HEADER_SEARCH_COLUMNS:
        return None
    end = _find_first_structure_row(rows, monomers) or _find_row_below_monomers(rows, monomers)
    if end is None:
        return None
    candidates = [position for position in range(end) if not any(map(_is_number, rows[position]))]
    if not candidates:
        return None

    def rank_row(position: int) -> tuple[int, int]:
        has_hint = any(hint in " ".join(rows[position]).casefold() for hint in _STRUCTURE_HINTS)
        # In a table without numbers, a later row may be a polymer with an unknown name.
        is_header_like = has_hint or any(map(_is_number, rows[end]))
        return _count_filled(rows[position]), position if is_header_like else -1

    position = max(candidates, key=rank_row)
    names = rows[position]
    for upper in (position, position - 1):
        if {upper, upper + 1} <= set(candidates) and _is_two_row_header(*rows[upper : upper + 2]):
            position, names = upper + 1, _join_header_rows(*rows[upper : upper + 2])
            break
    # With the wrong delimiter, the rows split and the header doesn't.
    is_wide = 2 * _count_filled(names) > np.median(list(map(_count_filled, rows[end:])))
    return Header(position, _number_duplicates(names), is_inferred=True) if is_wide else None


def find_header(
    rows: list[list[str]], monomers: MonomerTable, known_headers: Collection[str] = ()
) -> int | Header | None:
    """Return the header by its standard names or `known_headers`, or else by what is below it."""
    for position, cells in enumerate(rows):
        candidates = [cell for cell in cells if "smiles" in cell.casefold()]
        if "smiles_a" in map(normalize_header, candidates):
            return position
    # "File" is also a common label in the notes above a table.
    body = range(find_first_wide_row(rows), len(rows))
    for position in body:
        if "file" in map(str.casefold, rows[position]):
            return position
    if header := _infer_header(rows, monomers):
        return header
    names = {"sequence", *map(str.casefold, known_headers)}
    for position in body:
        if not names.isdisjoint(map(str.casefold, rows[position])):
            return Header(position, rows[position], is_inferred=True)
    return None
