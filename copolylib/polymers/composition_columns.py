"""Finding the columns that hold a table's composition, by their sums and their headers."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from copolylib.io.cell_values import parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.polymers import header_words as vocabulary
from copolylib.polymers.basis import split_cell_basis
from copolylib.polymers.composition import is_whole_composition
from copolylib.polymers.header_words import (
    find_header_monomers,
    find_markers,
    get_marker_rank,
    is_composition_header,
    replace_prefixed_units,
    split_header,
    split_marker,
    split_ratio_header,
)
from copolylib.polymers.measurements import is_categorical
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.notation import parse_ratio
from copolylib.polymers.structure_columns import get_cell_texts, sample_rows

# Alone, as in "S content (wt%)", this is more often the element than styrene.
SULFUR_SYMBOL = "S"
_FOREIGN_WORDS = vocabulary.REAGENT_WORDS | vocabulary.VOLUME_WORDS
_SHARE_WORDS = vocabulary.FRACTION_WORDS - {"composition", "comp"}
# Conversions and reactivity ratios come one per monomer too, and can sum to 1 or 100 by chance.
_KINETIC_WORDS = {"conv", "conversion", "yield", "reactivity", "r"}
_RECIPE_REAGENTS = vocabulary.REAGENT_WORDS | {"i", "aibn", "acva", "bpo", "cpdb", "cpadb", "ddmat"}
_QUOTIENT_WORDS = frozenset({"feed", "mole"})
_SYMBOL_LIKE_NAME = re.compile(r"\bMA\b")
_BLOCK_MASS_WORDS = {"mn", "m", "n", "block", "g", "mol", "kda", "da"}


@dataclass(frozen=True)
class Composition:
    """Columns that give the composition.

    Attributes
    ----------
    headers : tuple
        A column of numbers per monomer, or one column of ratios.
    members : tuple of int or tuple of str
        The slot or the monomer of each column, or of each term of the ratios. Empty for ratios in
        the order of the row's monomers.
    words : frozenset of str
        The words of the headers, without those that identify the monomer.
    is_ratio : bool
        Whether the cells are ratios such as 24:76.
    is_relative : bool
        Whether the numbers are masses, parts or chain lengths, which needn't sum to 1 or 100.
    is_monomer_term : tuple of bool
        For ratios that also count reagents, as [M1]:[M2]:[CTA] does, a mask of the monomers' terms.
    """

    headers: tuple[Hashable, ...]
    members: tuple[int, ...] | tuple[str, ...]
    words: frozenset[str]
    is_ratio: bool = False
    is_relative: bool = False
    is_monomer_term: tuple[bool, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The monomers that the headers name."""
        return tuple(member for member in self.members if isinstance(member, str))

    @property
    def is_by_weight(self) -> bool:
        """Whether the headers state a weight basis."""
        return bool(self.words & vocabulary.WEIGHT_WORDS)

    @property
    def states_basis(self) -> bool:
        """Whether the headers say if the amounts are by weight or molar."""
        return self.is_by_weight or bool(self.words & vocabulary.MOLE_WORDS)

    @property
    def is_in_percent(self) -> bool:
        """Whether the values are known to be percentages."""
        return bool(self.words & {"percent", "pct", "percentage"})

    @property
    def is_feed(self) -> bool:
        """Whether the headers describe the reaction mixture rather than the polymer."""
        return bool(self.words & (vocabulary.FEED_WORDS | (vocabulary.AMOUNT_WORDS - {"dp"})))

    @property
    def rank(self) -> tuple[int, bool, bool]:
        """A key that is lowest for the most direct statement of the polymer's composition."""
        # By convention, F is a mole fraction in the copolymer and f one in the feed.
        is_measured = self.words & vocabulary.MEASURED_WORDS or (
            "f" in self.words and str(self.headers[0]).startswith("F")
        )
        return 2 if self.is_feed else 0 if is_measured else 1, self.is_relative, self.is_by_weight

    def describe(self) -> str:
        """Return the headers, for a message."""
        return ", ".join(map(repr, self.headers))


class CompositionFinder:
    """The search for a table's composition.

    Parameters
    ----------
    sheet : pandas.DataFrame
        The table.
    excluded : collection
        The headers that can't be the composition.
    monomers : MonomerTable
        For the monomers that headers name.
    """

    def __init__(
        self, sheet: pd.DataFrame, excluded: Collection[Hashable], monomers: MonomerTable
    ) -> None:
        self._monomers = monomers
        self._sheet = sheet
        self._numbers: dict[Hashable, np.ndarray] = {}
        self._ratios: list[Hashable] = []
        self._recipes: list[Hashable] = []
        for header, column in sheet.items():
            words = set(split_header(header))
            is_kinetic = words & _KINETIC_WORDS and not words & (_SHARE_WORDS - {"percent", "x"})
            is_foreign = bool(words & _FOREIGN_WORDS)
            if header in excluded or words & vocabulary.VOLUME_WORDS:
                continue
            errors = RowErrors(sheet.index)
            try:
                values, _ = parse_numbers(split_cell_basis(column)[0], errors)
            except TypeError:  # cells such as lists aren't hashable
                continue
            if errors.mask.any():
                texts = column.iloc[sample_rows(errors.mask)].astype("str")
                if 2 * sum(parse_ratio(text) is not None for text in texts) > len(texts):
                    if len(split_ratio_header(header)) > 2:
                        self._recipes.append(header)
                    if not is_foreign:
                        self._ratios.append(header)
                    continue
            # Cells such as "7.5 g" are refused by row if the column turns out to be needed.
            if not (is_foreign or is_kinetic or (errors.mask.any() and is_categorical(column))):
                self._numbers[header] = values

    def _stack_numbers(self, headers: Collection[Hashable]) -> np.ndarray:
        return np.column_stack([self._numbers[header] for header in headers])

    def is_whole(self, composition: Composition) -> bool:
        """Return whether most rows with several values sum to 1 or 100."""
        if composition.is_ratio:
            texts = get_cell_texts(self._sheet[composition.headers[0]])
            ratios = filter(None, map(parse_ratio, texts[sample_rows(texts != "")]))
            is_whole = [is_whole_composition(np.array(ratio.amounts)) for ratio in ratios]
            return bool(2 * sum(is_whole) > len(is_whole))
        values = self._stack_numbers(composition.headers)
        is_mixed = (values > 0).sum(axis=1) > 1
        values = values[is_mixed]
        return bool(2 * is_whole_composition(values).sum() > len(values))

    def _make_composition(
        self,
        headers: Collection[Hashable],
        members: tuple[int, ...] | tuple[str, ...],
        words: Collection[str],
        is_complete: bool,
    ) -> Composition | None:
        """Return columns of numbers as a composition, if their sums or their `words` say so."""
        words = frozenset(words)
        composition = Composition(tuple(headers), members, words)
        values = self._stack_numbers(headers)
        if np.isnan(values).all():
            return None
        # A table of homopolymers alone has no mixture whose sum could be checked.
        is_pure = bool(composition.names) and np.isin(np.nansum(values, axis=1), (1, 100)).all()
        if is_complete and (self.is_whole(composition) or is_pure):
            is_relative = bool(words & vocabulary.AMOUNT_WORDS)
            return Composition(tuple(headers), members, words, is_relative=is_relative)
        # Both bases together, as in "g/mol" and "molar mass", mean a molar mass.
        is_molar_mass = composition.is_by_weight and words & vocabulary.MOLE_WORDS
        if not is_composition_header(words) or is_molar_mass:
            return None
        is_amount = bool(words & (vocabulary.AMOUNT_WORDS | vocabulary.RATIO_WORDS))
        is_amount |= is_complete and words - vocabulary.FEED_WORDS in ({"mol"}, {"mass"})
        if not is_amount or words & _SHARE_WORDS:
            return composition
        return (
            Composition(tuple(headers), members, words, is_relative=True) if is_complete else None
        )

    def find_named_compositions(self) -> list[Composition]:
        """Return the groups of columns whose headers name monomers, as "MMA (mol%)" does."""
        families: dict[tuple[frozenset[str], bool], dict[Hashable, str]] = defaultdict(dict)
        compositions = []
        for header in [*self._ratios, *self._numbers]:
            names, words = find_header_monomers(header, self._monomers) or ((), ())
            if header in self._ratios and len(names) > 1:
                compositions.append(Composition((header,), names, frozenset(words), is_ratio=True))
            elif len(names) == 2 and is_quotient_header(header):
                compositions.append(Composition((header,), names, _QUOTIENT_WORDS, is_ratio=True))
            elif header in self._numbers and len(names) == 1:
                base_words = frozenset(replace_prefixed_units(words))
                families[base_words, str(header)[0] == "F" and "f" in words][header] = names[0]
        for (base_words, _), family in families.items():
            members = tuple(family.values())
            if composition := self._make_composition(family, members, base_words, len(family) > 1):
                compositions.append(composition)
        for header in self._recipes:
            terms = split_ratio_header(header)
            mask = tuple(bool(self._monomers.find_monomers(term)) for term in terms)
            names = tuple(compress(terms, mask))
            # An unknown term that directly follows the monomers may be another one.
            first_other = set(split_header(terms[min(len(names), len(terms) - 1)]))
            if len(names) > 1 and first_other & _RECIPE_REAGENTS:
                compositions.append(_make_recipe(header, names, mask))
        return compositions

    def _find_recipes(self, labels: list[set[str]]) -> Iterator[Composition]:
        """Yield the ratios that count every slot, as [M1]:[M2]:[CTA] and [M2]/[M1] do."""
        for header in filter(is_quotient_header, self._numbers):
            terms = str(header).split("/")[:2]
            order = [_match_slot(set(split_header(term)), labels) for term in terms]
            if len(labels) == 2 and order in ([0, 1], [1, 0]):
                quotient_slots = (0, 1) if order[0] == 0 else (1, 0)
                yield Composition((header,), quotient_slots, _QUOTIENT_WORDS, is_ratio=True)
        for header in self._recipes:
            slots = [
                _match_slot(set(split_header(term)), labels) for term in split_ratio_header(header)
            ]
            members = tuple(slot for slot in slots if slot is not None)
            if sorted(members) == list(range(len(labels))) and None in slots:
                yield _make_recipe(header, members, tuple(slot is not None for slot in slots))

    def find_block_masses(self) -> list[Composition]:
        """Return the columns such as "Mn A" and "Mn B", which are the blocks' weight ratio."""
        ranks = {}
        for header in self._numbers:
            marker, words = split_marker(header)
            if marker and "mn" in words and set(replace_prefixed_units(words)) <= _BLOCK_MASS_WORDS:
                ranks[header] = get_marker_rank(marker)
        if len(ranks) < 2 or sorted(ranks.values()) != list(range(1, len(ranks) + 1)):
            return []
        slots = tuple(rank - 1 for rank in ranks.values())
        return [Composition(tuple(ranks), slots, frozenset({"weight"}), is_relative=True)]

    def find_monomer_columns(self) -> list[Hashable]:
        """Return the columns of numbers whose headers name one monomer."""
        return [header for header in self._numbers if find_header_monomers(header, self._monomers)]

    def _find_ratios(self, has_unit: np.ndarray, labels: list[set[str]]) -> Iterator[Composition]:
        for header in self._ratios:
            named = find_header_monomers(header, self._monomers)
            if named and len(named[0]) > 1:
                continue
            words = split_header(header)
            markers = find_markers(words)
            # B:A lists the second monomer first.
            slots = tuple(_match_slot({marker}, labels) for marker in markers)
            is_ordered = len(slots) > 1 and None not in slots and len(set(slots)) == len(slots)
            members = (
                tuple(slot or 0 for slot in slots)
                if is_ordered and has_unit.shape[1] == len(slots)
                else ()
            )
            other_words = frozenset(words) - {*markers, *set().union(*labels)}
            composition = Composition((header,), members, other_words, is_ratio=True)
            is_named = is_composition_header(other_words) or (
                is_ordered and other_words <= vocabulary.COMPOSITION_WORDS
            )
            if is_named or ("i" not in words and self.is_whole(composition)):
                yield composition

    def _find_families(self, labels: list[set[str]]) -> Iterator[Composition]:
        """Yield the groups of columns whose headers differ only in the monomer that they count."""
        numbered: dict[tuple[object, ...], dict[Hashable, int]] = defaultdict(dict)
        for header in self._numbers:
            marker, stem = split_marker(header)
            if marker:
                key = replace_prefixed_units(stem), str(header)[0] == "F"
                numbered[key][header] = get_marker_rank(marker)
        used: set[Hashable] = set()
        for ranks in numbered.values():
            headers = sorted(ranks, key=ranks.__getitem__)
            if len(set(ranks.values())) == len(headers) == len(labels):
                used.update(headers)
                _, words = split_marker(headers[0])
                slots = tuple(range(len(labels)))
                if composition := self._make_composition(headers, slots, words, True):
                    yield composition
        labeled: dict[tuple[frozenset[str], bool], dict[int, Hashable]] = defaultdict(dict)
        for header in self._numbers:
            header_words = set(split_header(header))
            slot = _match_slot(header_words, labels)
            # A/B is a quotient.
            if (
                header in used
                or slot is None
                or len(find_markers(split_header(header))) > 1 + ("c" in header_words)
            ):
                continue
            other_words = frozenset(header_words - labels[slot] - {split_marker(header)[0]})
            labeled[other_words, str(header)[0] == "F" and "f" in other_words][slot] = header
        for (other_words, _), family in labeled.items():
            # A lone "MA (mol%)" names a monomer, not monomer A.
            if len(family) == 1 and _SYMBOL_LIKE_NAME.search(str(*family.values())):
                continue
            if composition := self._make_composition(
                family.values(), tuple(family), other_words, len(family) == len(labels)
            ):
                yield composition

    def _find_unlabeled(self, has_unit: np.ndarray) -> Iterator[Composition]:
        """Yield adjacent columns that sum to 1 or 100, or one that the homopolymers orient."""
        headers, slot_count = list(self._numbers), has_unit.shape[1]
        for start in range(len(headers) - slot_count + 1):
            window = tuple(headers[start : start + slot_count])
            words = frozenset(word for header in window for word in split_header(header))
            composition = Composition(window, tuple(range(slot_count)), words)
            is_named = any(find_header_monomers(header, self._monomers) for header in window)
            if not is_named and self.is_whole(composition):
                yield composition
                return
        is_homopolymer = has_unit[:, 0] & (has_unit.sum(axis=1) == 1)
        for header, values in self._numbers.items():
            words = frozenset(split_header(header))
            pure = values[is_homopolymer & ~np.isnan(values)]
            if slot_count == 2 and len(pure) and is_composition_header(words):
                if (pure == 100).all():
                    yield Composition((header,), (0,), words | {"percent"})
                elif (pure == 1).all():
                    yield Composition((header,), (0,), words)
                elif not pure.any():
                    yield Composition((header,), (1,), words)

    def find_compositions(self, has_unit: np.ndarray, labels: list[set[str]]) -> list[Composition]:
        """Return the candidates for monomers in slots, whose headers have the words in `labels`."""
        compositions = [*self._find_ratios(has_unit, labels), *self._find_families(labels)]
        compositions += self._find_recipes(labels)
        return compositions + self.find_named_compositions() or list(self._find_unlabeled(has_unit))

    def list_likely_columns(self) -> list[Hashable]:
        """Return the columns that could be a composition, those with a fitting header first."""
        bounded = [
            header
            for header, values in self._numbers.items()
            if not ((values < 0) | (values > 100)).any() and (values > 0).any()
        ]
        return sorted(
            [*self._ratios, *bounded],
            key=lambda header: vocabulary.QUANTITY_WORDS.isdisjoint(split_header(header)),
        )

    def find_share_columns(self) -> list[Hashable]:
        """Return the columns of numbers from 0 to 100 that have a value other than 0, 1 or 100."""
        return [
            header
            for header, values in self._numbers.items()
            if not ((values < 0) | (values > 100)).any()
            and ((values > 0) & ~np.isin(values, (1, 100))).any()
        ]

    def find_mixture_columns(self) -> tuple[Hashable, ...]:
        """Return the headers of a composition of two monomers, or () if the table has none."""
        has_unit = np.ones((len(self._sheet), 2), dtype=bool)
        for composition in self.find_compositions(has_unit, [{"1"}, {"2"}]):
            if composition.is_ratio:
                is_mixture = self.is_whole(composition) or bool(composition.members)
            elif len(composition.headers) > 1:
                is_mixture = self.is_whole(composition)
            else:
                is_mixture = composition.names != (SULFUR_SYMBOL,) and (
                    composition.headers[0] in self.find_share_columns()
                )
            if is_mixture:
                return composition.headers
        return ()


def is_quotient_header(header: Hashable) -> bool:
    """Return whether `header` is a quotient of concentrations, such as [M1]/[M2] or [St]0/[BA]0."""
    return re.fullmatch(r"\[[^][]+\][0₀]? ?/ ?\[[^][]+\][0₀]?", str(header)) is not None


def _make_recipe(
    header: Hashable, members: tuple[int, ...] | tuple[str, ...], is_monomer_term: tuple[bool, ...]
) -> Composition:
    words = vocabulary.WEIGHT_WORDS.intersection(split_header(header)) or {"mole"}
    return Composition(
        (header,), members, frozenset({"feed", *words}), True, is_monomer_term=is_monomer_term
    )


def _match_slot(words: set[str], labels: list[set[str]]) -> int | None:
    """Return the slot whose label is among `words`, or else the one that their marker counts."""
    matches = [slot for slot, label in enumerate(labels) if label and label <= words]
    if matches:
        return max(matches, key=lambda slot: len(labels[slot]))
    markers = find_markers(sorted(words))
    marked = [
        slot for slot, label in enumerate(labels) if len(markers) == 1 and markers[0] in label
    ]
    if len(marked) == 1:
        return marked[0]
    label_markers = find_markers(sorted(set().union(*labels)))
    if len(markers) != 1 or any(
        other.isdecimal() == markers[0].isdecimal() for other in label_markers
    ):
        return None
    rank = get_marker_rank(markers[0])
    return rank - 1 if 1 <= rank <= len(labels) else None
