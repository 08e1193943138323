"""Reading the columns of a `Composition` as mole fractions by slot."""

from itertools import compress

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import encode_texts, parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.basis import split_cell_basis
from copolylib.polymers.composition import complete_fractions, normalize_rows
from copolylib.polymers.composition_columns import Composition, is_quotient_header
from copolylib.polymers.header_words import get_unit_factor
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.notation import Ratio, check_ratio, parse_ratio
from copolylib.polymers.repeat_units import compute_molar_mass
from copolylib.polymers.slots import Slots
from copolylib.polymers.unused_columns import is_restatement

# Among ratios that sum to 100, one that sums to this is mistyped rather than in parts.
_MISTYPED_SUMS = (80, 120)


def _match_members(
    composition: Composition, slots: Slots, monomers: MonomerTable
) -> list[np.ndarray]:
    """Return for each member of `composition` the slot that it has in each row, or -1."""
    matches = []
    for member in composition.members:
        if isinstance(member, int):
            matches.append(np.full(len(slots.units), member))
            continue
        table_units = list(filter(None, pd.unique(slots.units.ravel())))
        # An ambiguous abbreviation has the only one of its meanings that the table uses.
        meanings = [
            monomer.unit
            for monomer in monomers.find_monomers(member)
            if any(is_restatement(other, (monomer.unit,)) for other in table_units)
        ]
        unit = meanings[0] if len(meanings) == 1 else monomers.resolve_unit(member)
        spellings = [other for other in table_units if is_restatement(other, (unit,))]
        is_match = pd.DataFrame(slots.units).isin(spellings).to_numpy()
        if member in slots.names[0] and slots.is_constant:
            is_match = slots.names == member
        matches.append(np.where(is_match.any(axis=1), is_match.argmax(axis=1), -1))
    return matches


def _scatter_values(
    values: np.ndarray,
    composition: Composition,
    slots: Slots,
    monomers: MonomerTable,
    errors: RowErrors,
) -> np.ndarray:
    """Move each column of `values` to the slot of its member."""
    scattered = np.full(slots.units.shape, np.nan)
    rows = np.arange(len(values))
    for member, column, slot in zip(
        composition.members, values.T, _match_members(composition, slots, monomers), strict=True
    ):
        scattered[rows[slot >= 0], slot[slot >= 0]] = column[slot >= 0]
        errors.add_rows(
            (slot < 0) & (column > 0),
            f"{composition.describe()} gives an amount of {member}, which the row lacks.",
        )
    return scattered


def _read_ratios(
    column: pd.Series,
    composition: Composition,
    slots: Slots,
    monomers: MonomerTable,
    errors: RowErrors,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the amounts by slot, and a mask of the rows whose cell states a weight basis."""
    codes, texts = encode_texts(column)
    ratios = list(map(parse_ratio, texts))
    if is_quotient_header(column.name) and not any(ratios):
        ratios = [parse_ratio(f"{text}:1") for text in texts]
    sums = np.array([sum(ratio.amounts) if ratio else np.nan for ratio in ratios])
    is_in_percent = 2 * (np.abs(sums - 100) <= 1)[codes].sum() > (sums > 0)[codes].sum()
    member_count = len(composition.members)
    has_unit = np.ones((len(column), member_count), bool) if member_count else slots.has_unit
    amounts = np.full(has_unit.shape, np.nan)
    is_homopolymer = slots.has_unit.sum(axis=1) == 1
    messages = np.full(len(column), "", dtype=object)
    # Rows with the same cell and the same filled slots are parsed once.
    keys = np.column_stack([codes, is_homopolymer, has_unit])
    for rows in pd.DataFrame(keys).groupby(list(range(keys.shape[1]))).indices.values():
        row, code = rows[0], codes[rows[0]]
        text, ratio = texts[code], ratios[code]
        if not text or (ratio is None and is_homopolymer[row] and text.rstrip("%") in ("1", "100")):
            continue
        try:
            if ratio is None:
                raise InputError(
                    "isn't a ratio such as 24:76. If a spreadsheet changed it to a time, format "
                    "the column as text and type it again."
                )
            is_percent = ratio.is_percent or composition.is_in_percent
            is_percent |= is_in_percent and _MISTYPED_SUMS[0] < sums[code] < _MISTYPED_SUMS[1]
            if mask := composition.is_monomer_term:
                if len(ratio.amounts) != len(mask):
                    raise InputError(f"has {len(ratio.amounts)} terms; its header has {len(mask)}.")
                ratio, is_percent = Ratio(tuple(compress(ratio.amounts, mask))), False
            amounts[rows] = _assign_terms(ratio._replace(is_percent=is_percent), has_unit[row])
        except InputError as error:
            messages[rows] = f"{column.name} is {text[:40]!r}, which {error}"
    errors.add_rows(messages != "", messages.item)
    if member_count:
        amounts = _scatter_values(amounts, composition, slots, monomers, errors)
    is_by_weight = np.array([bool(ratio and ratio.is_by_weight) for ratio in ratios])[codes]
    return amounts, is_by_weight


def _assign_terms(ratio: Ratio, has_unit: np.ndarray) -> np.ndarray:
    """Return the amount in each slot. Empty slots have no term, or a zero."""
    terms, amounts = np.array(ratio.amounts), np.zeros(len(has_unit))
    is_positive = terms > 0
    unit_count = int(has_unit.sum())
    if len(terms) > unit_count and np.array_equal(
        np.flatnonzero(is_positive), np.flatnonzero(has_unit)
    ):
        terms = terms[is_positive]
    elif len(terms) > unit_count and not terms[unit_count:].any():
        terms = terms[:unit_count]
    check_ratio(ratio._replace(amounts=tuple(terms)), unit_count)
    amounts[has_unit] = terms
    return amounts


def convert_to_moles(
    amounts: np.ndarray, units: np.ndarray, is_by_weight: np.ndarray
) -> np.ndarray:
    """Return the mole fractions of `amounts`, which are masses in the rows `is_by_weight`."""
    if is_by_weight.any():
        codes, distinct_units = pd.factorize(units.ravel())
        masses = np.array([compute_molar_mass(unit) if unit else 1 for unit in distinct_units])
        amounts = np.where(
            is_by_weight[:, None], amounts / masses[codes].reshape(units.shape), amounts
        )
    return normalize_rows(amounts)


def read_mole_fractions(
    sheet: pd.DataFrame,
    composition: Composition,
    slots: Slots,
    monomers: MonomerTable,
    row_bases: np.ndarray,
    errors: RowErrors,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mole fractions by slot (NaN in rows without any), and the rows given by weight.

    `row_bases` has each row's basis, which applies if the headers of `composition` state none.
    """
    is_by_weight = np.full(len(sheet), composition.is_by_weight)
    if not composition.states_basis:
        is_by_weight = row_bases == "weight"
    if composition.is_ratio:
        column = sheet[composition.headers[0]]
        amounts, states_weight = _read_ratios(column, composition, slots, monomers, errors)
        is_by_weight |= states_weight
        has_signs = np.zeros(amounts.shape, dtype=bool)
    else:
        columns, weight_masks = zip(
            *(split_cell_basis(sheet[header]) for header in composition.headers), strict=True
        )
        is_by_weight |= np.any(weight_masks, axis=0)
        values, signs = zip(*(parse_numbers(column, errors) for column in columns), strict=True)
        numbers = np.column_stack(values)
        if composition.is_relative:
            numbers *= list(map(get_unit_factor, composition.headers))
        amounts = _scatter_values(numbers, composition, slots, monomers, errors)
        has_signs = (
            _scatter_values(
                np.column_stack(signs), composition, slots, monomers, RowErrors(sheet.index)
            )
            > 0
        )
    has_values = ~np.isnan(amounts).all(axis=1)
    is_relative = composition.is_ratio or composition.is_relative
    # In a column per monomer, an empty cell means that the monomer is absent.
    is_absent = ~slots.has_unit | (
        slots.is_constant and len(composition.members) == amounts.shape[1]
    )
    amounts[has_values[:, None] & np.isnan(amounts) & is_absent] = 0
    if is_relative:
        is_invalid = ~(amounts >= 0) | ((amounts > 0) & ~slots.has_unit)
        errors.add_rows(
            has_values & (is_invalid.any(axis=1) | ~amounts.any(axis=1)) & ~errors.mask,
            f"{composition.describe()} must give one amount for each of the row's monomers.",
        )
    else:
        slot_headers = dict(zip(composition.members, composition.headers, strict=True))
        headers = [
            slot_headers.get(slot, composition.headers[0]) for slot in range(amounts.shape[1])
        ]
        amounts = complete_fractions(
            amounts, has_signs, composition.is_in_percent, headers, slots.has_unit, errors
        )
    return convert_to_moles(amounts, slots.units, is_by_weight), is_by_weight & has_values
