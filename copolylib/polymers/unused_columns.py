"""Columns that no model reads, and the errors for those that would change the polymer."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.cell_values import encode_texts
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.canonicalization import canonicalize_homopolymer, split_unit
from copolylib.polymers.repeat_units import validate_unit
from copolylib.polymers.schema import normalize_header, tokenize_header

# `predict` writes these columns, which describe the training polymers.
PREDICTION_HEADERS = ("novelty", "nearest_training")
_RANDOM_TOKENS = {"random", "ran", "rand", "statistical", "stat", "homopolymer", "homo"}
_ORDERED_TOKENS = {"block", "blocky", "bcp", "alternating", "alt"}
_ORDERED_TOKENS |= {"gradient", "grad", "tapered", "graft"}
_QUALIFIER_TOKENS = {"copolymer", "terpolymer", "polymer", "linear", "star", "di", "tri", "multi"}
_QUALIFIER_TOKENS |= {"co", "a", "b", "c", "ab", "aba", "bab", "abc"}
_ARCHITECTURE_TOKENS = _RANDOM_TOKENS | _ORDERED_TOKENS | _QUALIFIER_TOKENS
_SEQUENCE = re.compile(r"(?=.*A)(?=.*B)[ABC]{6,}")
# Source-based names, such as PS-b-PMMA and poly(styrene-alt-maleic anhydride).
_ORDERED_NAME = re.compile(r"\b(?:P|[Pp]oly)[^;]{0,80}?-(?:b|block|alt|grad)-[A-Za-z(]")
_PLACEHOLDERS = {"", "?", "no", "other", "unknown", "unspecified", "not reported", "not specified"}
# A dot separates two units, unless it precedes a counter-ion.
_UNIT_SEPARATOR = re.compile(r"[\s,;|]+|\.(?=[^.]*\*)")
_MAX_ARCHITECTURE_CHARACTERS = 40


def find_unused_columns(frame: pd.DataFrame, used: Iterable[Hashable] = ()) -> list[Hashable]:
    """List the columns of a table of copolymers that a model doesn't read.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table, under its own headers.
    used : iterable of str, default=()
        The names of the target, extra and group columns. Case and punctuation are ignored in a
        name that isn't a header.

    Returns
    -------
    list
        The headers that neither describe the polymer nor are in `used`, in the table's order.
    """
    names = [name for name in used if name is not None]
    inexact_names = [tokenize_header(name) for name in names if name not in frame.columns]
    return [
        header
        for header in frame.columns
        if header not in names
        and not normalize_header(header)
        and tokenize_header(header) not in inexact_names
    ]


def check_unused_columns(
    frame: pd.DataFrame, row_units: np.ndarray, is_random_by_default: np.ndarray, errors: RowErrors
) -> None:
    """Add to `errors` the rows whose unused columns describe a different polymer.

    `row_units` has each row's SMILES by slot, and "" in empty slots. `is_random_by_default` marks
    the copolymers that state no architecture.
    """
    for position, header in enumerate(frame.columns):
        if header in PREDICTION_HEADERS or normalize_header(header):
            continue
        column = frame.iloc[:, position]
        names_comonomer = row_units.shape[1] == 1 and _is_comonomer_header(header)
        if pd.api.types.is_numeric_dtype(column) and not names_comonomer:
            continue
        try:
            codes, texts = encode_texts(column)
        except TypeError:  # cells such as lists and arrays aren't hashable, and aren't text
            continue
        if is_random_by_default.any():
            _check_architectures(header, codes, texts, is_random_by_default, errors)
        _check_repeat_units(header, codes, texts, row_units, errors)
        if names_comonomer:
            is_given = ~find_placeholders([text.strip("0.,% ") for text in texts])[codes]
            errors.add_rows(
                is_given & ~errors.mask,
                f"the unused column {header!r} gives a comonomer, but there is no smiles_b. "
                "Put its repeat unit in smiles_b and its fraction in fraction_b.",
            )


def _is_comonomer_header(header: Hashable) -> bool:
    return "comonomer" in "".join(tokenize_header(header))


def find_placeholders(texts: list[str]) -> np.ndarray:
    """Return a mask of the texts that state nothing, such as "unknown"."""
    return np.array([text.casefold() in _PLACEHOLDERS for text in texts])


def _tokenize_architecture(text: str) -> set[str]:
    """Return the words of `text`, with "block" for compounds such as "pentablock"."""
    text = re.sub(r"[a-z]*block(?:copolymer)?s?\b", " block ", text.casefold().replace("_", " "))
    return set(re.findall(r"\w+", text))


def _check_architectures(
    header: Hashable, codes: np.ndarray, texts: list[str], rows: np.ndarray, errors: RowErrors
) -> None:
    lines = "\n".join(texts).casefold()
    if not any(token in lines for token in (*_ORDERED_TOKENS, "ab", "ba", "-b-")):
        return
    is_architecture = np.zeros(len(texts), dtype=bool)
    is_ordered = np.zeros(len(texts), dtype=bool)
    has_architecture_header = not {"architecture", "topology"}.isdisjoint(tokenize_header(header))
    for code, text in enumerate(texts):
        if _SEQUENCE.fullmatch(text):
            is_architecture[code] = is_ordered[code] = True
        elif len(text) <= _MAX_ARCHITECTURE_CHARACTERS:
            # A remark in parentheses, as in "block (RAFT)", may hold any word.
            tokens = _tokenize_architecture(text.partition("(")[0])
            is_architecture[code] = has_architecture_header or tokens <= _ARCHITECTURE_TOKENS
            is_architecture[code] &= bool(tokens & (_RANDOM_TOKENS | _ORDERED_TOKENS))
            is_ordered[code] = is_architecture[code] and bool(tokens & _ORDERED_TOKENS)
    # A column of notes may hold the word "block" now and then.
    filled_count = (~find_placeholders(texts))[codes].sum()
    is_ordered &= has_architecture_header or 2 * is_architecture[codes].sum() >= filled_count
    is_ordered |= [_ORDERED_NAME.search(text) is not None for text in texts]
    errors.add_rows(
        rows & is_ordered[codes],
        lambda row: (
            f"the unused column {header!r} holds the architecture {texts[codes[row]][:40]!r}, "
            "but the row would be read as random. Give it in a column named architecture "
            "(or sequence)."
        ),
    )


def _check_repeat_units(
    header: Hashable, codes: np.ndarray, texts: list[str], row_units: np.ndarray, errors: RowErrors
) -> None:
    units_by_code = [_parse_units(text) if "*" in text else [] for text in texts]
    is_other_unit = np.array([bool(units) for units in units_by_code])[codes] & ~errors.mask
    for row in np.flatnonzero(is_other_unit):
        is_other_unit[row] = not all(
            is_restatement(unit, tuple(row_units[row])) for unit in units_by_code[codes[row]]
        )
    errors.add_rows(
        is_other_unit,
        lambda row: (
            f"the unused column {header!r} holds the repeat unit {texts[codes[row]][:80]!r}, which "
            "isn't among the row's. Name the columns smiles_b, fraction_b and so on, or delete it."
        ),
    )


def _parse_units(text: str) -> list[str]:
    """Return the repeat units of a cell that holds one, or a list of them."""
    units = []
    for part in _UNIT_SEPARATOR.split(text) if text.count("*") > 2 else [text]:
        if part.count("*") == 2:
            with suppress(InputError):
                units.append(validate_unit(part))
    return units


def _collect_segments(units: Iterable[str]) -> set[str]:
    segments = (segment for unit in units for segment in split_unit(unit))
    return {min(segment.smiles, segment.reversed_smiles) for segment in segments}


@lru_cache(maxsize=100_000)
def is_restatement(unit: str, slots: tuple[str, ...]) -> bool:
    """Return whether `unit` is one of a row's units in any spelling, or is all of them joined."""
    units = [smiles for smiles in slots if smiles]
    if unit in units or canonicalize_homopolymer(unit) in map(canonicalize_homopolymer, units):
        return True
    return len(units) > 1 and _collect_segments([unit]) == _collect_segments(units)
