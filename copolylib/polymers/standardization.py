"""Rewriting a table of copolymers, in whatever layout, under the standard headers."""

from collections.abc import Collection, Hashable, Mapping
from string import ascii_lowercase

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.basis import find_basis_column, find_caption_basis
from copolylib.polymers.chain_columns import (
    CHAIN_NAMES,
    find_architecture_column,
    find_chain_headers,
    merge_architectures,
)
from copolylib.polymers.composition import ROUNDING_TOLERANCE
from copolylib.polymers.composition_columns import Composition, CompositionFinder
from copolylib.polymers.composition_values import convert_to_moles, read_mole_fractions
from copolylib.polymers.header_words import (
    MOLE_WORDS,
    VOLUME_WORDS,
    WEIGHT_WORDS,
    find_header_monomers,
    format_headers,
    split_header,
)
from copolylib.polymers.interpretation import Interpretation, parse_overrides
from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.omitted_monomers import check_homopolymers, check_uncounted_amounts
from copolylib.polymers.schema import (
    find_standard_columns,
    normalize_architecture,
    normalize_header,
)
from copolylib.polymers.slots import Slots, WrittenColumn
from copolylib.polymers.structure_columns import (
    find_structure_columns,
    format_missing_structure,
    get_cell_texts,
    get_text_columns,
    holds_whole_polymers,
)


class Standardizer:
    """One table's conversion, which `standardize_table` runs.

    Parameters
    ----------
    sheet : pandas.DataFrame
        The table under its own headers.
    columns : mapping of str to str
        The header or constant for some standard names, as given to ``--column``.
    monomers : MonomerTable
        Resolves names.
    targets : collection
        The headers that must not be taken for a part of the polymer.
    extra : collection
        The headers that a model reads besides the polymer.
    errors : RowErrors
        Receives the rows that can't be read.
    """

    def __init__(
        self,
        sheet: pd.DataFrame,
        columns: Mapping[str, str],
        monomers: MonomerTable,
        targets: Collection[Hashable],
        extra: Collection[Hashable],
        errors: RowErrors,
    ) -> None:
        self._sheet, self._monomers, self._errors = sheet, monomers, errors
        self._overrides, self._constants = parse_overrides(sheet, columns, monomers)
        self._excluded = {*targets, *self._overrides.values()}
        self._extra = extra
        self._texts = get_text_columns(sheet)
        self._sources: dict[str, tuple[Hashable, ...]] = {}
        self._notes: list[str] = []
        self._dropped: list[Hashable] = []
        self._written: WrittenColumn | None = None

    def standardize_table(self) -> tuple[pd.DataFrame, Interpretation]:
        """Return the table with standard headers and repeat units, and how it was read."""
        structure_headers = find_structure_columns(self._texts, self._monomers, self._excluded)
        standard = find_standard_columns(self._sheet.columns) or {}
        smiles_headers = [standard[name] for name in sorted(standard) if "smiles" in name]
        # Standard headers stay, so that errors in the fractions are the same as without names.
        keeps_headers = (
            any("fraction" in name for name in standard)
            and not (self._overrides or self._constants)
            and set(structure_headers) <= set(smiles_headers)
        )
        slots = self._find_slots(smiles_headers if keeps_headers else structure_headers)
        chain_columns = self._find_chain_columns(slots)
        if slots is None and "sequence" in chain_columns:
            return self._build_table({"sequence": chain_columns["sequence"]}, None)
        if slots is not None and keeps_headers and self._written is None:
            slots.report_unknown_names(slots.has_unit, self._errors)
            self._sources |= {
                name: (standard[name],) for name in standard if name not in CHAIN_NAMES
            }
            columns = {
                header: self._sheet[header]
                for name, header in standard.items()
                if "fraction" in name
            }
            columns.update(zip(smiles_headers, slots.units.T, strict=True))
            return self._build_table(columns | chain_columns, slots)

        finder = CompositionFinder(
            self._sheet, {*self._excluded, *self._get_source_headers()}, self._monomers
        )
        compositions = self._get_given_compositions()
        if slots is None:
            slots, compositions = self._find_slots_in_headers(finder)
        elif not compositions:
            compositions = self._find_compositions(finder, slots)
        self._errors.add_rows(
            ~slots.has_unit.any(axis=1) & ~self._errors.mask,
            f"{slots.headers[0]} is empty. Repeat the monomers in every row, also in merged cells. "
            "If the row holds units, totals or a note, delete it.",
        )
        fractions = self._read_fractions(compositions, slots)
        self._check_not_blend()
        if len(slots.headers) > 1 and not self._overrides and not self._errors.mask.any():
            ignored = [*self._excluded, *self._extra, *self._get_source_headers()]
            others = self._sheet.drop(columns=ignored, errors="ignore")
            self._notes += check_uncounted_amounts(others, compositions, slots, self._monomers)
        slots.report_unknown_names(~(fractions == 0), self._errors)
        self._check_fractions(fractions, slots, chain_columns, finder, bool(compositions))
        return self._build_table(_build_slot_columns(slots, fractions) | chain_columns, slots)

    def _get_source_headers(self) -> list[Hashable]:
        return Interpretation(self._sources).headers

    def _check_not_blend(self) -> None:
        headers = self._get_source_headers()
        words = {word for header in headers for word in split_header(header)}
        if "blend" in words and "monomer" not in words and not self._overrides:
            raise InputError(
                f"{format_headers(headers)} describe a blend, which would be read as a copolymer. "
                "If it is one, name the columns with --column smiles_a=HEADER and so on."
            )

    def _find_slots(self, headers: list[Hashable]) -> Slots | None:
        """Return the monomers of the overridden columns if there are any, or else of `headers`."""
        given = sorted(name for name in self._overrides | self._constants if "smiles" in name)
        names = [f"smiles_{letter}" for letter in ascii_lowercase]
        if given:
            # The detected columns fill the slots that come before a given one.
            open_names = [name for name in names[: names.index(given[-1])] if name not in given]
            if len(open_names) > len(headers):
                raise InputError(f"--column gives {given[-1]}, but not {open_names[-1]}.")
            sources = dict(zip(open_names, headers, strict=False)) | self._overrides
            self._dropped = headers[len(open_names) :]
            if self._dropped:
                self._notes.append(
                    f"Not used, though they hold monomers: {format_headers(self._dropped)}."
                )
            names = sorted([*open_names, *given])
        else:
            sources = dict(zip(names, headers, strict=False))
            names = list(sources)
        if not names:
            return None
        self._sources |= {name: (sources[name],) for name in names if name in sources}
        texts = [
            get_cell_texts(self._sheet[sources[name]])
            if name in sources
            else np.full(len(self._sheet), self._constants[name], dtype=object)
            for name in names
        ]
        headers = [sources.get(name, name) for name in names]
        if len(texts) == 1 and holds_whole_polymers(texts[0], self._monomers):
            self._written = WrittenColumn.from_texts(
                headers[0], texts[0], self._monomers, "basis" in self._constants, self._errors
            )
            self._sources = {"polymer": self._sources.get("smiles_a", ())}
            return Slots.from_names(
                headers * self._written.names.shape[1], self._written.names, self._monomers
            )
        return Slots.from_names(headers, np.column_stack(texts), self._monomers)

    def _find_slots_in_headers(self, finder: CompositionFinder) -> tuple[Slots, list[Composition]]:
        """Return the monomers and compositions of a table with a column per monomer."""
        compositions = finder.find_named_compositions()
        names = max((composition.names for composition in compositions), key=len, default=())
        if len(names) < 2:
            if volume_headers := [
                header
                for header in self._sheet
                if VOLUME_WORDS & set(split_header(header))
                and find_header_monomers(str(header).partition(" ")[0], self._monomers)
            ]:
                raise InputError(
                    f"{format_headers(volume_headers)} give monomers by volume. "
                    "Give their masses or moles instead."
                )
            raise InputError(
                format_missing_structure(
                    self._sheet.columns, self._texts, finder.find_monomer_columns()
                )
            )
        for name in names:
            try:
                self._monomers.resolve_unit(name)
            except InputError as error:
                raise InputError(f"In the header, {error}") from None
        compositions = [other for other in compositions if set(other.names) <= set(names)]
        matrix = np.tile(np.array(names, dtype=object), (len(self._sheet), 1))
        return Slots.from_names(names, matrix, self._monomers, is_constant=True), compositions

    def _find_chain_columns(self, slots: Slots | None) -> dict[Hashable, object]:
        """Return the columns architecture, sequence and steepness, as far as the table has them."""
        headers = find_chain_headers(self._sheet.columns, self._overrides)
        architecture: object = self._constants.get("architecture")
        if architecture is not None:
            headers.pop("architecture", None)
            self._notes.append(f"Every row is {architecture}.")
        elif slots is None or slots.names.shape[1] > 1:
            candidates = {
                header: texts
                for header, texts in self._texts.items()
                if header == headers.get("architecture")
                or ("architecture" not in headers and header not in self._excluded)
            }
            if found := find_architecture_column(candidates):
                header, architecture = found
                headers = {name: other for name, other in headers.items() if other != header}
                headers["architecture"] = header
            elif slots is not None and _has_block_headers(slots) and not headers:
                architecture = np.where(slots.has_unit.sum(axis=1) > 1, "block", "")
                self._notes.append("The headers name blocks, so the architecture is block.")
        self._sources |= {name: (header,) for name, header in headers.items()}
        columns: dict[Hashable, object] = {
            name: self._sheet[header] for name, header in headers.items()
        }
        if architecture is not None:
            columns["architecture"] = architecture
        if self._written is not None and self._written.architecture.any():
            given = get_cell_texts(pd.Series(columns.get("architecture"), self._sheet.index))
            columns["architecture"] = merge_architectures(
                given, self._written.architecture, self._errors
            )
        return columns

    def _get_given_compositions(self) -> list[Composition]:
        """Return the compositions that the overrides name."""
        compositions = []
        for prefix, stated_words in (
            ("composition", set()),
            ("fraction", set() if "basis" in self._constants else {"mole"}),
            ("weight_fraction", {"weight"}),
        ):
            names = sorted(name for name in self._overrides if name.startswith(prefix))
            headers = tuple(self._overrides[name] for name in names)
            words = {word for header in headers for word in split_header(header)} | stated_words
            is_ratio = prefix == "composition"
            slots = () if is_ratio else tuple(ascii_lowercase.index(name[-1]) for name in names)
            if headers:
                compositions.append(Composition(headers, slots, frozenset(words), is_ratio))
        return compositions

    def _find_compositions(self, finder: CompositionFinder, slots: Slots) -> list[Composition]:
        slot_count = len(slots.headers)
        if slot_count == 1:
            if "smiles_a" not in self._overrides:
                self._notes += check_homopolymers(finder, slots.headers[0])
            return []
        if self._written is not None:
            if not np.isnan(self._written.amounts[slots.has_unit.sum(axis=1) > 1]).any():
                return []
            labels = [set(), {"comonomer"}, *(set() for _ in range(slot_count - 2))]
        else:
            word_sets = [set(split_header(header)) for header in slots.headers]
            labels = [words - set.intersection(*word_sets) for words in word_sets]
        compositions = finder.find_compositions(slots.units != "", labels)
        return compositions or (finder.find_block_masses() if _has_block_headers(slots) else [])

    def _find_row_bases(self) -> np.ndarray:
        """Return each row's basis or "", from --column, a column of units or a caption."""
        basis = self._constants.get("basis", "")
        texts = {key: cells for key, cells in self._texts.items() if key not in self._excluded}
        if not basis and (found := find_basis_column(texts)):
            header, bases = found
            self._sources["basis"] = (header,)
            self._errors.add_rows(
                bases == "volume", f"{header} states a volume basis. Give weights or moles instead."
            )
            return bases
        if not basis and (basis := find_caption_basis(self._sheet.attrs.get("captions", ()))):
            self._notes.append(f"A title or footnote states the basis: {basis}.")
        return np.full(len(self._sheet), basis, dtype=object)

    def _read_fractions(self, compositions: list[Composition], slots: Slots) -> np.ndarray:
        """Return each row's mole fractions from the best of `compositions` that it fills."""
        fractions = np.full(slots.units.shape, np.nan)
        bases = np.full(len(self._sheet), "", dtype=object)
        if self._written is not None or not all(other.states_basis for other in compositions):
            bases = self._find_row_bases()
        if self._written is not None and not np.isnan(self._written.amounts).all():
            words = set(split_header(slots.headers[0]))
            is_by_weight = (bases == "weight") & MOLE_WORDS.isdisjoint(words)
            is_by_weight |= self._written.is_by_weight | bool(words & WEIGHT_WORDS)
            fractions = convert_to_moles(self._written.amounts, slots.units, is_by_weight)
            self._record_basis(bool(is_by_weight.any()), bool(words & MOLE_WORDS or bases.all()))
        is_mixture = slots.has_unit.sum(axis=1) > 1
        used: list[Composition] = []
        for composition in sorted(
            compositions, key=lambda other: (other.rank, -len(other.headers))
        ):
            if any(
                isinstance(slot, int) and slot >= len(slots.headers) for slot in composition.members
            ):
                raise InputError(
                    f"{composition.describe()} is the fraction of a monomer that no column holds."
                )
            errors = RowErrors(self._sheet.index)
            values, is_by_weight = read_mole_fractions(
                self._sheet, composition, slots, self._monomers, bases, errors
            )
            is_open = np.isnan(fractions).any(axis=1) & ~self._errors.mask
            if used and composition.rank == used[0].rank:
                # A lone x1 beside a complete comp_0 and comp_1 could be either of them.
                if composition.is_ratio or len(composition.headers) >= len(used[0].headers):
                    is_valid = ~errors.mask & ~self._errors.mask
                    _check_agreement(used[0], composition, fractions[is_valid], values[is_valid])
                continue
            is_filled = is_open & (errors.mask | ~np.isnan(values).any(axis=1))
            if used and not (is_filled & is_mixture).any():
                continue
            errors.keep_rows(is_open)
            self._errors.merge_errors(errors)
            fractions[is_filled] = values[is_filled]
            self._record_composition(composition, int(is_filled.sum()) if used else 0)
            self._record_basis(
                bool(is_by_weight.any()), composition.states_basis or bool(bases.all())
            )
            used.append(composition)
        return fractions

    def _record_composition(self, composition: Composition, gap_count: int) -> None:
        name = "composition" if composition.is_ratio else "fractions"
        name = f"fallback {name}" if gap_count else name
        self._sources[name] = self._sources.get(name, ()) + composition.headers
        label = composition.describe()
        if gap_count:
            self._notes.append(
                f"{label} fills the gaps in the composition ({gap_count:,} of the rows)."
            )
        if len(composition.headers) == 1 and not composition.is_ratio and not composition.names:
            slot = ascii_lowercase[int(composition.members[0])]
            self._notes.append(f"{label} is the fraction of smiles_{slot}.")
        if composition.is_feed:
            self._notes.append(
                f"A feed ratio ({label}) stands in for the composition, which can differ from it."
            )

    def _record_basis(self, is_by_weight: bool, is_stated: bool) -> None:
        if is_by_weight:
            self._notes.append("Amounts by weight are converted to mole fractions.")
        elif not is_stated:
            self._notes.append(
                "Amounts that state no basis are read as molar; "
                "for weight, use --column basis=weight."
            )

    def _check_fractions(
        self,
        fractions: np.ndarray,
        slots: Slots,
        chain_columns: dict[Hashable, object],
        finder: CompositionFinder,
        has_composition: bool,
    ) -> None:
        """Report the rows that have several monomers and nothing that gives their ratio."""
        unit_counts = slots.has_unit.sum(axis=1)
        chain = pd.DataFrame(chain_columns, self._sheet.index).reindex(columns=CHAIN_NAMES)
        architectures = map(normalize_architecture, get_cell_texts(chain["architecture"]))
        is_implied = np.array([name == "alternating" for name in architectures])
        is_implied |= get_cell_texts(chain["sequence"]) != ""
        message = "there are several units but no fractions."
        if self._written is not None and self._written.has_subscripts:
            message += (
                " If the numbers in the names are chain lengths, use --column basis=mole; "
                "if they are molar masses, use --column basis=weight."
            )
        elif not has_composition:
            likely = format_headers(finder.list_likely_columns(), 3)
            message += (
                f"{f' The likely columns are {likely}.' if likely else ''} Name their column "
                "with --column fraction_a=HEADER or composition=HEADER, or use "
                "--column architecture=alternating."
            )
        if not has_composition and self._written is None and len(slots.headers) > 2:
            message += (
                f" If not all of {format_headers(slots.headers)} hold monomers, name those that "
                "do with --column smiles_a=HEADER and so on."
            )
        is_unknown = np.isnan(fractions).any(axis=1) & (unit_counts > 1) & ~is_implied
        self._errors.add_rows(is_unknown & ~self._errors.mask, message)

    def _build_table(
        self, columns: dict[Hashable, object], slots: Slots | None
    ) -> tuple[pd.DataFrame, Interpretation]:
        """Return `columns` followed by the table's other columns, and the interpretation."""
        others = self._sheet.drop(columns=[*self._get_source_headers(), *self._dropped])
        # Such a column would be read as a part of the polymer when the table is parsed again.
        others = others.rename(
            columns=lambda header: (
                f"{header} (not used)"
                if normalize_header(header) or split_header(header) == ["smiles", "0"]
                else header
            )
        )
        frame = pd.concat([pd.DataFrame(columns, self._sheet.index), others], axis=1)
        renamed = [
            f"{format_headers(headers, 30)} as {name}"
            for name, headers in self._sources.items()
            if headers and list(map(normalize_header, headers)) != [name]
        ]
        notes = [f"Read {'; '.join(renamed)}."] if renamed else []
        units = slots.get_conversions() if slots else {}
        full_names = {
            text: matches[0].name
            for text in units
            if (matches := self._monomers.find_monomers(text))
        }
        return frame, Interpretation(
            self._sources, units, full_names, (*notes, *dict.fromkeys(self._notes))
        )


def _has_block_headers(slots: Slots) -> bool:
    """Return whether the monomers are in several columns such as "Block 1" and "Core block"."""
    word_sets = [set(split_header(header)) for header in set(slots.headers)]
    return len(word_sets) > 1 and all(
        words & {"block", "building"} == {"block"} for words in word_sets
    )


def _check_agreement(
    first: Composition, second: Composition, fractions: np.ndarray, other_fractions: np.ndarray
) -> None:
    if (np.abs(fractions - other_fractions) > 4 * ROUNDING_TOLERANCE).any():
        key = "composition" if first.is_ratio else "fraction_a"
        raise InputError(
            f"The composition is ambiguous: {first.describe()} and {second.describe()} both give "
            f"one, and they disagree. Choose with --column {key}=HEADER."
        )


def _build_slot_columns(slots: Slots, fractions: np.ndarray) -> dict[Hashable, object]:
    """Return the columns smiles_a, ..., fraction_a, ..."""
    units = slots.units
    if slots.is_constant:
        # A row uses only a few of the table's monomers.
        is_absent = fractions == 0
        order = np.argsort(is_absent, axis=1, kind="stable")
        slot_count = max(int((fractions > 0).sum(axis=1).max()), 1)
        if slot_count > len(ascii_lowercase):
            raise InputError(f"A row has {slot_count} monomers; a polymer has up to 26 units.")
        units = np.take_along_axis(np.where(is_absent, "", units), order[:, :slot_count], axis=1)
        fractions = np.take_along_axis(fractions, order[:, :slot_count], axis=1)
    letters = ascii_lowercase[: units.shape[1]]
    return {
        **{f"smiles_{letter}": column for letter, column in zip(letters, units.T, strict=True)},
        **{
            f"fraction_{letter}": column
            for letter, column in zip(letters, fractions.T, strict=True)
        },
    }
