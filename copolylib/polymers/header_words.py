"""What the words of a header say about a column that may hold monomers or their composition."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

from copolylib.polymers.monomer_table import MonomerTable
from copolylib.polymers.schema import tokenize_header

FRACTION_WORDS = {"fraction", "fractions", "frac", "percent", "pct", "percentage", "content"}
FRACTION_WORDS |= {"composition", "comp", "proportion", "share", "x", "f", "w"}
RATIO_WORDS = {"ratio", "ratios", "parts", "phr", "phm", "eq", "equiv", "equivalents"}
AMOUNT_WORDS = {"g", "mg", "kg", "grams", "mmol", "μmol", "moles", "dp", "amount"}
WEIGHT_WORDS = {"weight", "wt", "mass", "w", "g", "mg", "kg", "grams", "phr", "phm"}
MOLE_WORDS = {"mol", "mole", "molar", "moles", "mmol", "dp", "eq", "equiv", "equivalents"}
MOLE_WORDS |= {"μmol"}
FEED_WORDS = {"feed", "fed", "initial", "nominal", "target", "theoretical", "theory", "theo"}
FEED_WORDS |= {"th", "charged", "recipe"}
MEASURED_WORDS = {"nmr", "measured", "actual", "found", "exp", "experimental", "incorporated"}
MEASURED_WORDS |= {"incorporation", "copolymer", "polymer", "final", "obtained"}
MEASURED_WORDS |= {"determined", "observed", "obs", "ftir", "ir", "uv", "titration", "cumulative"}
REAGENT_WORDS = {"solvent", "initiator", "catalyst", "cat", "cta", "raft", "ligand", "water"}
REAGENT_WORDS |= {"additive", "surfactant", "antisolvent", "precipitant", "eluent", "substrate"}
REAGENT_WORDS |= {"buffer", "medium", "emulsifier", "matrix", "standard", "calibration"}
VOLUME_WORDS = {"vol", "volume", "v", "phi", "φ", "ml", "μl", "ul"}
QUANTITY_WORDS = FRACTION_WORDS | RATIO_WORDS | AMOUNT_WORDS | WEIGHT_WORDS | MOLE_WORDS
QUANTITY_WORDS |= FEED_WORDS | {"nmr", "incorporated", "incorporation"}
_FILLER_WORDS = {"monomer", "monomers", "mon", "mono", "m", "unit", "units", "repeat", "block"}
_FILLER_WORDS |= {"component", "of", "in", "by", "from", "the", "h", "co", "calc", "calculated"}
COMPOSITION_WORDS = QUANTITY_WORDS | MEASURED_WORDS | _FILLER_WORDS

_WORD = re.compile(r"[^\W_]+|%")
_SYMBOL_PREFIX = re.compile(r"[fFxXwW](?=[A-Z])")
_FOOTNOTE_MARK = re.compile("[ᵃᵇᶜᵈᵉᶠᵍʰ†‡]")
# Spellings of a basis that `tokenize_header` doesn't split into known words.
_BASIS_SPELLINGS = (
    (r"\b[mμu]l\b", "ml"),
    (r"(wt|weight|mass|molar|mole?|vol)(?=pct|perc|frac|ratio)", r" \1 "),
    (r"\b(?:wf|ω)(?![a-z])", "wt fraction "),
    (r"(?-i:\bm/m\b)", "wt"),
    (r"\b(?:gew|wgt|pbw)(?![a-z])", "wt "),
)
# Each unit of an amount, as a base unit and a factor.
_BASE_UNITS = {"mg": ("g", 1e-3), "kg": ("g", 1e3), "grams": ("g", 1.0), "μmol": ("mmol", 1e-3)}
_MAX_WORDS = 16
# Letters past e are more often symbols or units: f, g, k, m, n.
_MARKER_LETTERS = "abcde"


def _normalize_text(header: Hashable) -> str:
    # NFKC would turn a footnote mark into a letter that counts a monomer.
    return unicodedata.normalize("NFKC", _FOOTNOTE_MARK.sub("", str(header)))


def split_header(header: Hashable) -> list[str]:
    """Return `tokenize_header(header)`, with symbols such as FA and fA_feed split as well."""
    text = _normalize_text(header).replace("_", " ")
    for pattern, replacement in _BASIS_SPELLINGS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    text = re.sub(r"\b([fFxXwW])(?=M\d\b)", r"\1 ", text)
    text = re.sub(r"\b([FXWM])([A-E])\b", r"\1 \2", text)
    text = re.sub(r"(?i)\bco[- ]monomer", "comonomer", text)
    return tokenize_header(re.sub(r"(?i)\b(1h|13c)[- ]?nmr", "nmr", text))


def replace_prefixed_units(words: Iterable[str]) -> tuple[str, ...]:
    """Return `words` with base units, so that "St (g)" and "AN (mg)" have the same words."""
    return tuple(_BASE_UNITS.get(word, (word,))[0] for word in words)


def get_unit_factor(header: Hashable) -> float:
    """Return the factor that converts the column's amounts to their base unit: 0.001 for mg."""
    return next((_BASE_UNITS[word][1] for word in split_header(header) if word in _BASE_UNITS), 1)


def split_ratio_header(header: Hashable) -> list[str]:
    """Return the terms of a header such as "Feed [M1]:[M2]:[CTA] (mol)", without other words."""
    text = _normalize_text(header)
    if len(terms := re.findall(r"\[([^][]+)\]", text)) > 2:
        return terms
    match = re.search(r"[\w-]+(?: ?[:/] ?[\w-]+){2,}", text[:200])
    return re.split(" ?[:/] ?", match[0]) if match else []


def find_markers(words: list[str]) -> list[str]:
    """Return the numbers among `words` that can count monomers, or else the letters that can."""
    numbers = [word for word in words if word.isdecimal() and len(word) <= 2]
    return numbers or [word for word in words if len(word) == 1 and word in _MARKER_LETTERS]


def split_marker(header: Hashable) -> tuple[str | None, tuple[str, ...]]:
    """Return the number or letter that counts the header's monomer, and its other words."""
    words = split_header(header)
    markers = find_markers(words)
    if not markers:
        return None, tuple(words)
    index = len(words) - 1 - words[::-1].index(markers[-1])
    return markers[-1], (*words[:index], *words[index + 1 :])


def get_marker_rank(marker: str) -> int:
    """Return the position that `marker` counts: 1 for "1" and for "a"."""
    return int(marker) if marker.isdecimal() else _MARKER_LETTERS.index(marker) + 1


def is_composition_header(words: Iterable[str]) -> bool:
    """Return whether `words` name a composition and nothing else, unlike "conversion (%)"."""
    word_set = set(words)
    return word_set <= COMPOSITION_WORDS and bool(word_set & QUANTITY_WORDS)


def find_header_monomers(
    header: Hashable, monomers: MonomerTable
) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """Return the monomers in a header such as "MMA (mol%)" or "St:BA feed", and its other words."""
    text = _normalize_text(header)
    if monomers.is_recognized(text) and " " not in text:
        return (text,), ()
    spans = [match.span() for match in _WORD.finditer(text)]
    if len(spans) > _MAX_WORDS:
        return None
    is_other = [set(split_header(text[slice(*span)])) <= COMPOSITION_WORDS for span in spans]
    for first in range(len(spans)):
        for last in range(len(spans) - 1, first - 1, -1):
            start, end = spans[first][0], spans[last][1]
            name, words = text[start:end], split_header(f"{text[:start]} {text[end:]}")
            names = tuple(part.strip(" []") for part in re.split("[:/]", name))
            if "%" not in name and all(map(monomers.find_monomers, names)):
                return names, tuple(words)
            if _SYMBOL_PREFIX.match(name) and monomers.find_monomers(name[1:]):
                return (name[1:],), (name[0].lower(), *words)
            if not is_other[last]:
                break
        if not is_other[first]:
            break
    return None


def format_headers(headers: Iterable[Hashable], limit: int = 6) -> str:
    """Return the first `limit` headers, quoted, for a message."""
    return ", ".join(repr(str(header)[:60]) for header in list(headers)[:limit])
