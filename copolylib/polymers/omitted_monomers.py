"""Checks that no monomer is left out of a polymer because its column wasn't recognized."""

import re
from collections.abc import Hashable

import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.polymers import header_words as vocabulary
from copolylib.polymers.composition_columns import SULFUR_SYMBOL, Composition, CompositionFinder
from copolylib.polymers.header_words import (
    find_header_monomers,
    format_headers,
    replace_prefixed_units,
    split_header,
    split_marker,
)
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.slots import Slots
from copolylib.polymers.unused_columns import is_restatement

_SHARE_WORDS = vocabulary.FRACTION_WORDS | {"ratio"}
# Unlike "wt%" or "x", these can't be the concentration of a homopolymer.
_COPOLYMER_WORDS = {"composition", "comp", "feed", "mol", "mole", "molar", "copolymer"}
_MONOMER_LIKE_NAME = re.compile(
    r"(?i:acryl|vinyl|styren|allyl|lactone|(?:co|ter)monomer)|\w(?:MA|Am)\b"
)


def is_copolymer_header(header: Hashable, monomers: MonomerTable) -> bool:
    """Return whether `header` could be that of a composition or of a second monomer."""
    marker, words = split_marker(header)
    if marker in ("2", "b") and "monomer" in words:
        return True
    return not _SHARE_WORDS.isdisjoint(words) and (
        set(words) <= vocabulary.COMPOSITION_WORDS or bool(find_header_monomers(header, monomers))
    )


def check_homopolymers(finder: CompositionFinder, structure_header: Hashable) -> list[str]:
    """Raise an `InputError` if a table with one monomer per row has a composition.

    Returns a note on the columns that could be either a composition or a concentration.
    """
    marker, structure_words = split_marker(structure_header)
    implies_comonomer = marker == "1" or "monomer" in structure_words
    certain, possible = finder.find_mixture_columns(), []
    for header in finder.find_share_columns():
        words = set(split_header(header))
        if words <= vocabulary.COMPOSITION_WORDS and words & _SHARE_WORDS:
            possible.append(header)
            if implies_comonomer or words & _COPOLYMER_WORDS:
                certain = certain or (header,)
    if certain:
        raise InputError(
            f"The composition seems to be in {format_headers(certain)}, but only "
            f"{structure_header!r} holds monomers. Give each polymer one row, and name the other "
            "monomer, or its column, with --column smiles_b=...; for homopolymers, use --column "
            f"'smiles_a={structure_header}'."
        )
    note = f"Every row is read as a homopolymer, without regard to {format_headers(possible)}."
    return [note] if possible else []


def check_uncounted_amounts(
    others: pd.DataFrame, compositions: list[Composition], slots: Slots, monomers: MonomerTable
) -> list[str]:
    """Raise an `InputError` if a column of `others` is the amount of a monomer that `slots` lack.

    Ratios and amounts, unlike fractions, have no sum that would show the omission. Returns a note
    on the other amounts beside those of `compositions`, such as an initiator's.
    """
    units = tuple(filter(None, pd.unique(slots.units.ravel())))
    counted = {header for composition in compositions for header in composition.headers}
    amount_words = vocabulary.AMOUNT_WORDS & {
        word for other in compositions if other.is_relative for word in other.words
    }
    uncounted = []
    for header, column in others.items():
        words = set(replace_prefixed_units(split_header(header)))
        if words & vocabulary.REAGENT_WORDS or not words & {*vocabulary.QUANTITY_WORDS, "ml"}:
            continue
        # A volume isn't among the words of a composition, and "(EA)" is elemental analysis.
        text = re.sub(r"(?i)\b[mμµu]l\b|\(EA\)", "g", str(header))
        names, other_words = find_header_monomers(text, monomers) or ((), ())
        if names:
            meanings = [row.unit for name in names for row in monomers.find_monomers(name)]
            is_monomer = (
                names != (SULFUR_SYMBOL,)
                and vocabulary.is_composition_header(other_words)
                and not any(is_restatement(unit, units) for unit in meanings)
            )
        elif words & amount_words and header not in counted:
            uncounted.append(header)
            is_monomer = bool(_MONOMER_LIKE_NAME.search(text))
        else:
            continue
        if is_monomer and (parse_numbers(column, RowErrors(others.index))[0] > 0).any():
            raise InputError(
                f"{header!r} seems to be the amount of another monomer, which the composition "
                "omits. Give every monomer's amount in the same way, and define an unknown one in "
                "a file for --monomer-table. If it is no monomer, add a word such as 'solvent' or "
                "'additive' to its header."
            )
    note = f"Not counted, as they name no known monomer: {format_headers(uncounted)}."
    return [note] if uncounted else []
