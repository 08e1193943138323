"""The monomers of each row of a table, in the order of their columns or of their mention."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.notation import Ratio, WrittenPolymer, check_ratio, require_polymer


@dataclass(frozen=True)
class Slots:
    """Each row's monomers. The arrays hold text, of shape (n_rows, n_slots), with "" for none.

    Attributes
    ----------
    headers : tuple
        The source of each slot, for messages.
    names : ndarray
        The monomers as typed.
    units : ndarray
        Their repeat units.
    messages : ndarray
        Why a name has no repeat unit.
    is_constant : bool
        Whether every row has the same `names`, as in a table with a column per monomer.
    """

    headers: tuple[Hashable, ...]
    names: np.ndarray
    units: np.ndarray
    messages: np.ndarray
    is_constant: bool = False

    @cached_property
    def has_unit(self) -> np.ndarray:
        """A mask of the slots that have a name, even an unknown one."""
        return self.names != ""

    @classmethod
    def from_names(
        cls,
        headers: Sequence[Hashable],
        names: np.ndarray,
        monomers: MonomerTable,
        is_constant: bool = False,
    ) -> Slots:
        """Resolve `names`, each distinct one once."""
        codes, distinct_names = pd.factorize(names.ravel())
        units, messages = np.full((2, len(distinct_names)), "", dtype=object)
        for code, name in enumerate(distinct_names):
            try:
                units[code] = name and monomers.resolve_unit(name)
            except InputError as error:
                messages[code] = str(error)
        codes = codes.reshape(names.shape)
        return cls(tuple(headers), names, units[codes], messages[codes], is_constant)

    def report_unknown_names(self, is_present: np.ndarray, errors: RowErrors) -> None:
        """Add to `errors` the rows with a slot in `is_present` that has no repeat unit."""
        for slot, header in enumerate(self.headers):
            is_unknown = (self.messages[:, slot] != "") & is_present[:, slot]
            if is_unknown.any():
                errors.add_rows(is_unknown, (f"{header}: " + self.messages[:, slot]).item)

    def get_conversions(self) -> dict[str, str]:
        """Return the repeat unit of each name that isn't written as one."""
        pairs = dict(zip(self.names.ravel(), self.units.ravel(), strict=True))
        # Removing the brackets and numbers of [*:1] isn't worth a mention; a new cut is.
        return {
            name: unit
            for name, unit in pairs.items()
            if unit and ("*" not in name or re.sub(r"\[\d*\*(:\d+)?\]", "*", name) != unit)
        }


@dataclass(frozen=True)
class WrittenColumn:
    """A column that holds a whole polymer per cell, split into arrays by row.

    `has_subscripts` is true if a name's numbers could be either chain lengths or molar masses.
    """

    names: np.ndarray
    amounts: np.ndarray
    is_by_weight: np.ndarray
    architecture: np.ndarray
    has_subscripts: bool

    @classmethod
    def from_texts(
        cls,
        header: Hashable,
        texts: np.ndarray,
        monomers: MonomerTable,
        has_basis: bool,
        errors: RowErrors,
    ) -> WrittenColumn:
        """Split each distinct text, and add the rows of those that aren't polymers to `errors`.

        If `has_basis` is true, subscripts are read as the ratio.
        """
        codes, distinct_texts = pd.factorize(texts)
        polymers = [WrittenPolymer(())] * len(distinct_texts)
        messages = np.full(len(distinct_texts), "", dtype=object)
        for code, text in enumerate(distinct_texts):
            prefix = ""
            try:
                if text:
                    polymer = require_polymer(text, monomers)
                    prefix = f"{text[:80]!r} "
                    if has_basis and polymer.subscripts:
                        polymer = polymer._replace(ratio=Ratio(polymer.subscripts))
                    if polymer.ratio:
                        check_ratio(polymer.ratio, len(polymer.names))
                    polymers[code] = polymer
            except InputError as error:
                messages[code] = f"{header}: {prefix}{error}"
        errors.add_rows(messages[codes] != "", messages[codes].item)
        shape = len(polymers), max(1, *(len(polymer.names) for polymer in polymers))
        names, amounts = np.full(shape, "", dtype=object), np.full(shape, np.nan)
        for code, polymer in enumerate(polymers):
            names[code, : len(polymer.names)] = polymer.names
            if polymer.ratio:
                amounts[code] = 0
                amounts[code, : len(polymer.names)] = polymer.ratio.amounts
        is_by_weight = np.array([bool(ratio and ratio.is_by_weight) for _, ratio, *_ in polymers])
        architecture = np.array([polymer.architecture for polymer in polymers], dtype=object)
        has_subscripts = any(polymer.subscripts for polymer in polymers)
        return cls(
            names[codes], amounts[codes], is_by_weight[codes], architecture[codes], has_subscripts
        )
