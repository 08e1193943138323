"""The basis of amounts (weight or mole), as a cell, a column of units or a caption states it."""

import re
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from copolylib.io.cell_values import encode_texts
from copolylib.polymers import header_words as vocabulary
from copolylib.polymers.header_words import split_header

_WORDS_BY_BASIS = {
    "weight": vocabulary.WEIGHT_WORDS,
    "mole": vocabulary.MOLE_WORDS,
    "volume": vocabulary.VOLUME_WORDS,
}
_CELL_WORDS = vocabulary.COMPOSITION_WORDS | vocabulary.VOLUME_WORDS
_HEADER_WORDS = vocabulary.COMPOSITION_WORDS | {"basis", "type", "kind"}
# The lookbehinds exclude a concentration, such as "5 wt% in THF".
_CAPTION_BASIS = re.compile(
    r"(?<!\d)(?<!\d )(?<!%)(?<!% )"
    r"\b(?:(?:wt|weight|mass|mole?|molar)[. -]*(?:%|percent|fraction|ratio)|w/w|by weight)",
    re.IGNORECASE,
)
_CELL_BASIS = re.compile(r"(?<=\d) ?(?:(wt|weight|mass)|mole?)[. -]*%$", re.IGNORECASE)


def split_cell_basis(column: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Return `column` with cells such as "25 wt%" as "25%", and a mask of those by weight."""
    if pd.api.types.is_numeric_dtype(column):
        return column, np.zeros(len(column), dtype=bool)
    codes, texts = encode_texts(column)
    matches = list(map(_CELL_BASIS.search, texts))
    is_by_weight = np.array([bool(match and match[1]) for match in matches], dtype=bool)[codes]
    if any(matches):
        cells = np.array([_CELL_BASIS.sub("%", text) for text in texts], dtype=object)[codes]
        column = pd.Series(cells, column.index, name=column.name)
    return column, is_by_weight


def parse_basis(text: str) -> str:
    """Return "weight", "mole" or "volume" for a cell such as "wt%", and "" for any other."""
    words = set(split_header(text))
    bases = [basis for basis, basis_words in _WORDS_BY_BASIS.items() if words & basis_words]
    return bases[0] if len(bases) == 1 and words <= _CELL_WORDS else ""


def find_basis_column(
    columns: Mapping[Hashable, np.ndarray],
) -> tuple[Hashable, np.ndarray] | None:
    """Return the first of the text `columns` that mostly states a basis, and each row's basis."""
    for header, texts in columns.items():
        if set(split_header(header)) <= _HEADER_WORDS:
            codes, distinct_texts = pd.factorize(texts)
            bases = np.array(list(map(parse_basis, distinct_texts)), dtype=object)[codes]
            if 2 * (bases != "").sum() > (texts != "").sum():
                return header, bases
    return None


def find_caption_basis(captions: Iterable[str]) -> str:
    """Return the basis that a table's titles and footnotes state, or "" unless there is one."""
    bases = {parse_basis(match) for text in captions for match in _CAPTION_BASIS.findall(text)}
    return bases.pop() if len(bases) == 1 else ""
