"""Monomers by name: the shipped table, a lab's own, and the repeat unit that a text stands for."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from copolylib.errors import InputError
from copolylib.files import SHIPPED_DATA
from copolylib.io.cell_values import is_missing
from copolylib.io.row_errors import RowErrors
from copolylib.io.tables import read_table_cells
from copolylib.polymers.canonicalization import canonicalize_homopolymer
from copolylib.polymers.repeat_units import validate_unit
from copolylib.polymers.unit_spellings import UnresolvedUnitError, convert_smiles

_GREEK_LETTERS = str.maketrans({"α": "alpha", "δ": "delta", "ε": "epsilon", "ω": "omega"})
# PDMAEMA is the polymer of DMAEMA, but PEA or PPO needn't be that of EA or PO.
_POLYMER_PREFIX = re.compile(r"[Pp][Oo][Ll][Yy]|[Pp](?=\()|[Pp](?=[a-z]?[A-Z]\w{3})")
_NAME_HEADER = re.compile(r"name|abbr|acronym|synonym|alias|short|code|label|\bid\b|^monomers?$")
_NAME_WITH_ALIAS = re.compile(r"(?P<name>.+) \((?P<alias>[^()]+)\)?")
_MAX_NAME_LENGTH = 200


class Monomer(NamedTuple):
    """A row of a monomer table. `aliases` has every text that stands for it."""

    name: str
    abbreviation: str
    aliases: tuple[str, ...]
    unit: str


@lru_cache(maxsize=50_000)
def _make_key(name: str) -> str:
    """Return `name` without case, punctuation and a leading "n-". SMILES is unchanged."""
    if re.search(r"[=#*]", name):
        return name
    name = unicodedata.normalize("NFKC", name).casefold().translate(_GREEK_LETTERS)
    # E/MA isn't EMA.
    return re.sub(r"^n[-‐–]|_|[^\w/:;+|]", "", name)


class MonomerTable:
    """Monomers, and the repeat units that their names and abbreviations stand for.

    Create one with `load_monomer_table`.

    Parameters
    ----------
    monomers : iterable of Monomer
        The rows.
    base : MonomerTable, optional
        The table for the names that `monomers` lack.

    Attributes
    ----------
    monomers : tuple of Monomer
        The rows, followed by those of `base`.
    """

    def __init__(self, monomers: Iterable[Monomer], base: MonomerTable | None = None) -> None:
        own_monomers = tuple(monomers)
        own_index = defaultdict(list)
        for monomer in own_monomers:
            for key in dict.fromkeys(map(_make_key, monomer.aliases)):
                own_index[key].append(monomer)
        own_index.pop("", None)
        self.monomers: tuple[Monomer, ...] = own_monomers + (base.monomers if base else ())
        self._index: dict[str, list[Monomer]] = (base._index if base else {}) | own_index

    def add_names(self, units: Mapping[str, str]) -> MonomerTable:
        """Return a new table in which each name in `units` stands for its repeat unit."""
        rows = (Monomer(name, name, (name,), validate_unit(unit)) for name, unit in units.items())
        return MonomerTable(rows, self)

    def find_monomers(self, name: str) -> list[Monomer]:
        """Return the monomers that `name` can mean. Case matters only if it tells them apart."""
        if len(name) > _MAX_NAME_LENGTH:
            return []
        matches = self._index.get(_make_key(name), [])
        if not matches and (prefix := _POLYMER_PREFIX.match(name)):
            matches = self._index.get(_make_key(name[prefix.end() :].lstrip(" ([")), [])
        if not matches and (parts := _NAME_WITH_ALIAS.fullmatch(name)):
            # Both parts of "styrene (St)" must agree, as "PS (isotactic)" is another polymer.
            units = {monomer.unit for monomer in self.find_monomers(parts["alias"])}
            if units:
                matches = [row for row in self.find_monomers(parts["name"]) if row.unit in units]
        matches = [monomer for monomer in matches if name in monomer.aliases] or matches
        return list({monomer.unit: monomer for monomer in matches}.values())

    def is_recognized(self, text: str) -> bool:
        """Return whether `text` is meant as a monomer or a repeat unit, even if it is ambiguous."""
        try:
            return bool(self.find_monomers(text) or convert_smiles(text))
        except UnresolvedUnitError:
            return True

    def find_unit(self, text: str) -> str | None:
        """Return the repeat unit that `text` stands for, or None if there is no single one."""
        if matches := self.find_monomers(text):
            return matches[0].unit if len(matches) == 1 else None
        try:
            return convert_smiles(text)
        except UnresolvedUnitError:
            return None

    def resolve_unit(self, text: str) -> str:
        """Return the repeat unit that `text` stands for, as the function `resolve_unit` does."""
        text = text.strip()
        matches = self.find_monomers(text)
        if len(matches) > 1:
            choices = " or ".join(f"{monomer.name} ({monomer.unit})" for monomer in matches)
            raise UnresolvedUnitError(
                f"{text!r} is ambiguous: it can mean {choices}. "
                "Write the name in full, or define it in your own monomer table."
            )
        if unit := matches[0].unit if matches else convert_smiles(text):
            return unit
        if re.search(r"[*={]", text) or len(text) > _MAX_NAME_LENGTH:
            return validate_unit(text)
        keys = get_close_matches(_make_key(text), self._index, n=2, cutoff=0.85)
        names = " or ".join(dict.fromkeys(self._index[key][0].name for key in keys))
        raise InputError(
            f"{text[:80]!r} isn't a known monomer{f' (did you mean {names}?)' if names else ''}. "
            "Write its repeat unit as SMILES with two *, or define it in your own monomer table."
        )

    @cached_property
    def _monomer_by_unit(self) -> dict[str, Monomer]:
        # A unit as written comes first: lactide and lactic acid have one canonical form.
        rows = self.monomers[::-1]
        by_canonical = {canonicalize_homopolymer(monomer.unit): monomer for monomer in rows}
        return by_canonical | {monomer.unit: monomer for monomer in rows}

    def get_name(self, unit: str, abbreviate: bool = False) -> str:
        """Return the name of a repeat unit, as the function `get_unit_name` does."""
        known = self._monomer_by_unit
        monomer = known.get(unit) or known.get(canonicalize_homopolymer(unit))
        if monomer is None:
            return unit
        is_unambiguous = self.find_monomers(monomer.abbreviation) == [monomer]
        return monomer.abbreviation if abbreviate and is_unambiguous else monomer.name


def _split_names(cell: str) -> list[str]:
    return [name.strip() for name in re.split(r";|, ", cell) if not is_missing(name)]


@cache
def _load_shipped_table() -> MonomerTable:
    with (SHIPPED_DATA / "monomers.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    monomers = []
    for name, abbreviations, synonyms, unit in rows:
        aliases = (*_split_names(abbreviations), name, *_split_names(synonyms))
        monomers.append(Monomer(name, aliases[0], aliases, unit))
    return MonomerTable(monomers)


def _read_own_table(path: str | Path) -> MonomerTable:
    shipped = _load_shipped_table()
    cells = read_table_cells(path)

    def rank_unit_column(header: str) -> tuple[int, int]:
        texts = cells.texts[header]
        return sum(text.count("*") > 1 for text in texts), sum(
            shipped.is_recognized(text) + ("=" in text) for text in texts
        )

    # Of two columns of names, the first defines and the last is defined by the shipped table.
    unit_header = max(reversed(cells.texts), key=rank_unit_column)
    other_headers = [header for header in cells.texts if header != unit_header]
    if not other_headers or not any(rank_unit_column(unit_header)) or "*" in unit_header:
        raise InputError(
            f"{path} isn't a monomer table. It needs a header row, a column of names and a column "
            "of repeat units, such as: name,abbreviations,repeat_unit"
        )
    name_headers = [header for header in other_headers if _NAME_HEADER.search(header.casefold())]
    errors = RowErrors(cells.index)
    monomers = []
    for row, text in enumerate(cells.texts[unit_header]):
        names = [
            name
            for header in name_headers or other_headers[:1]
            for name in _split_names(cells.texts[header][row])
        ]
        try:
            if names and not is_missing(text):
                unit = shipped.resolve_unit(text)
                monomers.append(Monomer(max(names, key=len), min(names, key=len), (*names,), unit))
        except InputError as error:
            errors.add_row(row, f"{unit_header}: {error}")
    try:
        errors.raise_row_errors()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return MonomerTable(monomers, shipped)


def load_monomer_table(path: str | Path | MonomerTable | None = None) -> MonomerTable:
    """Load the shipped table of common monomers, together with a lab's own.

    Parameters
    ----------
    path : str, pathlib.Path or MonomerTable, optional
        A CSV or xlsx file with a column of repeat units (or monomer SMILES), and columns of names
        or abbreviations. Its names take precedence. A `MonomerTable` is returned unchanged.

    Returns
    -------
    MonomerTable
    """
    if isinstance(path, MonomerTable):
        return path
    return _load_shipped_table() if path is None else _read_own_table(path)


def resolve_unit(text: str, monomer_table: str | Path | MonomerTable | None = None) -> str:
    """Return the repeat unit that a name, an abbreviation or a SMILES string stands for.

    Parameters
    ----------
    text : str
        For example ``styrene``, ``MMA``, ``C=Cc1ccccc1`` or ``*CC(*)c1ccccc1``.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `load_monomer_table`.

    Returns
    -------
    str
        A validated repeat unit.

    Raises
    ------
    InputError
        If `text` is unknown or invalid. If it is ambiguous, the message lists the choices.
    """
    return load_monomer_table(monomer_table).resolve_unit(text)


def get_unit_name(
    unit: str, monomer_table: str | Path | MonomerTable | None = None, abbreviate: bool = False
) -> str:
    """Return the name of a repeat unit's monomer.

    Parameters
    ----------
    unit : str
        A repeat unit in any spelling.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `load_monomer_table`.
    abbreviate : bool, default=False
        If true, return the usual abbreviation, unless that is ambiguous.

    Returns
    -------
    str
        `unit` itself if it has no name.
    """
    return load_monomer_table(monomer_table).get_name(unit, abbreviate)
