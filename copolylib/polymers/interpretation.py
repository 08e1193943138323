"""The record of how a table was read, and the user's overrides of it."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from copolylib.errors import InputError
from copolylib.polymers.measurements import find_column, is_categorical
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.schema import normalize_architecture

_STANDARD_NAME = re.compile(
    r"(smiles|fraction|weight_fraction)_[a-z]|composition|architecture|sequence|steepness"
)
_MAX_LISTED_UNITS = 30


@dataclass(frozen=True)
class Interpretation:
    """What was taken for what in a table of copolymers.

    Attributes
    ----------
    columns : dict of str to tuple
        The table's own headers behind each standard name.
    units : dict of str to str
        The repeat unit of each name, abbreviation or monomer SMILES.
    full_names : dict of str to str
        The monomer that each name or abbreviation was taken for.
    notes : tuple of str
        The assumptions made, such as that a feed ratio stands in for the composition.
    """

    columns: dict[str, tuple[Hashable, ...]]
    units: dict[str, str] = field(default_factory=dict)
    full_names: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def headers(self) -> list[Hashable]:
        """Every header that describes the polymer."""
        return list(dict.fromkeys(header for group in self.columns.values() for header in group))

    def describe(self) -> list[str]:
        """Return lines of text for the user. A table in the standard format has none."""
        lines = list(self.notes)
        if self.units:
            lines.append("Repeat units:")
        for text, unit in list(self.units.items())[:_MAX_LISTED_UNITS]:
            name = self.full_names.get(text, text)
            lines.append(f"  {text}{'' if name == text else f' ({name})'}: {unit}")
        if len(self.units) > _MAX_LISTED_UNITS:
            lines.append(f"  and {len(self.units) - _MAX_LISTED_UNITS:,} more.")
        return lines


def parse_overrides(
    sheet: pd.DataFrame, columns: Mapping[str, str], monomers: MonomerTable
) -> tuple[dict[str, Hashable], dict[str, str]]:
    """Split the `columns` option into headers and constants, each by its standard name."""
    headers: dict[str, Hashable] = {}
    constants = {}
    for key, value in columns.items():
        name = key.strip().casefold()
        if name == "basis":
            if value not in ("weight", "mole"):
                raise InputError(f"--column basis must be weight or mole; got {value!r}.")
            constants[name] = value
            continue
        if not _STANDARD_NAME.fullmatch(name):
            raise InputError(
                f"--column {key}: the name must be smiles_a, fraction_a or weight_fraction_a "
                "(or b, c, ...), composition, basis, architecture, sequence or steepness."
            )
        is_constant = (name == "architecture" and value and normalize_architecture(value)) or (
            name.startswith("smiles") and monomers.is_recognized(value)
        )
        try:
            header = find_column(sheet, value)
        except InputError as error:
            if not is_constant:
                raise InputError(f"--column {key}={value}: {error}") from None
            constants[name] = value
            continue
        # A column of numbers that is named after a monomer holds its fraction.
        if is_constant and name != "architecture" and not is_categorical(sheet[header]):
            constants[name] = value
        elif header in headers.values():
            raise InputError(f"--column names {header!r} more than once.")
        else:
            headers[name] = header
    return headers, constants
