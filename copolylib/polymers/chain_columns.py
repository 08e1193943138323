"""Finding the columns that give the order of a chain's units: architecture, sequence, steepness."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.io.row_errors import RowErrors
from copolylib.polymers.schema import normalize_architecture, normalize_header, tokenize_header
from copolylib.polymers.unused_columns import find_placeholders

CHAIN_NAMES = ("architecture", "sequence", "steepness")
_ORDERED = ("block", "alternating", "gradient")
_ARCHITECTURE_BY_INITIAL = {"R": "random", "B": "block", "A": "alternating", "G": "gradient"}


def find_chain_headers(
    headers: Iterable[Hashable], overrides: Mapping[str, Hashable]
) -> dict[str, Hashable]:
    """Return the header of each of `CHAIN_NAMES` that `overrides` or the table has."""
    found: dict[str, Hashable] = {}
    for header in headers:
        name = normalize_header(header) or ""
        if name in CHAIN_NAMES and name not in overrides and header not in overrides.values():
            if name in found:
                raise InputError(f"The columns {found[name]!r} and {header!r} both mean {name}.")
            found[name] = header
    return found | {name: overrides[name] for name in CHAIN_NAMES if name in overrides}


def find_architecture_column(
    columns: dict[Hashable, np.ndarray],
) -> tuple[Hashable, np.ndarray] | None:
    """Return the first of the text `columns` that mostly holds architectures, not all random.

    Its cells are returned with initials spelled out, and without placeholders and remarks.
    """
    for header, cells in columns.items():
        codes, distinct_texts = pd.factorize(cells)
        words = set(tokenize_header(header))
        # R and B are architectures only under a header such as Random/Block.
        initials = _ARCHITECTURE_BY_INITIAL if words & {*_ORDERED, "architecture"} else {}
        texts = [initials.get(text.upper(), text.partition(" (")[0]) for text in distinct_texts]
        is_filled = ~find_placeholders(texts)
        names = np.array([normalize_architecture(text) or "" for text in texts], dtype=object)
        is_ordered = np.isin(names, _ORDERED)
        is_named = (names != "") & is_filled
        if is_ordered.any() and 2 * is_named[codes].sum() > is_filled[codes].sum():
            return header, np.where(is_filled, np.array(texts, dtype=object), "")[codes]
    return None


def merge_architectures(given: np.ndarray, from_names: np.ndarray, errors: RowErrors) -> np.ndarray:
    """Fill the gaps in a column of architectures with those of names such as PS-b-PMMA."""
    is_different = [
        bool(text and name) and normalize_architecture(text) != name
        for text, name in zip(given, from_names, strict=True)
    ]
    errors.add_rows(np.array(is_different), "the polymer's name and its architecture disagree.")
    return np.where(given == "", from_names, given)
