"""A whole polymer written as one text, such as ``styrene/MMA 30:70`` or ``P(S-b-MMA)``."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.polymers.composition import is_whole_composition
from copolylib.polymers.monomer_table import MonomerTable, load_monomer_table
from copolylib.polymers.repeat_units import compute_molar_mass

_NUMBER = r"(?:\d+(?:[.,]\d+)?|\.\d+)"
_BASIS = (
    r"(?:(?:by )?(?:wt|weight|mass|mole?|molar)\b\.?[ -]?(?:%|/ ?(?:wt|mol)\b|ratio)?"
    r"|w/w|% ?(?:w/w|wt|mol)?)"
)
_WEIGHT_BASIS = re.compile(r"wt|weight|mass|w/w", re.IGNORECASE)
_RATIO = rf"{_NUMBER} ?%?(?: ?[:/] ?{_NUMBER} ?%?)+"
_RATIO_CELL = re.compile(rf"'?\(?(?P<ratio>{_RATIO})\)?(?: ?\(?{_BASIS}\)?)?", re.IGNORECASE)
# Lists as pandas writes them: [0.3, 0.7] and ['St', 'MMA'].
_NUMBER_LIST = re.compile(r"[(\[](?P<items>[\d.]+(?:, [\d.]+)+)[)\]]")
_TEXT_LIST = re.compile(r"[(\[]'(?P<items>.+)',?[)\]]")
_DASHED_RATIO = re.compile(rf"{_NUMBER}(?: ?[-–] ?{_NUMBER})+")
_TRAILING_RATIO = re.compile(
    rf"(?:[ ,=]+\(?|\(|(?<=\)))(?P<ratio>{_RATIO})\)?(?:,? ?\(?{_BASIS}\)?)?\)?$", re.IGNORECASE
)
_LEADING_RATIO = re.compile(rf"(?P<ratio>{_RATIO})(?: ?{_BASIS})? ", re.IGNORECASE)
# Excel stores a typed 70:30 as a duration.
_DURATION = re.compile(r"(?P<days>\d+) days?, (?P<hours>\d+):(?P<minutes>\d\d):00")
_ARCHITECTURE_BY_WORD = {
    **dict.fromkeys(["random", "statistical", "stat", "ran", "r", "s"], "random"),
    **dict.fromkeys(["alternating", "alt", "a"], "alternating"),
    **dict.fromkeys(["block", "diblock", "b"], "block"),
    **dict.fromkeys(["gradient", "grad"], "gradient"),
}
_ARCHITECTURE_WORD = re.compile(
    r"(?:^|[ ,]+)\(?(random|statistical|alternating|alt|(?:di)?block|gradient)"
    r"(?: copolymer)?\)?(?=$|[ ,])",
    re.IGNORECASE,
)
_LINK = rf"[-‐–](co|{'|'.join(_ARCHITECTURE_BY_WORD)})[-‐–]"
_SEPARATOR = re.compile(rf"{_LINK}|\.(?!\d)| ?[/:;,+|] ?| and | |-")
_WRAPPER = re.compile(r"(?:poly|p) ?[(\[](.*)[)\]]", re.IGNORECASE)
_AMOUNT_PATTERNS = (
    re.compile(rf"(?P<amount>{_NUMBER})(?: ?{_BASIS} ?| )(?P<name>.+)", re.IGNORECASE),
    re.compile(rf"(?P<name>.+?)[ _=:]*\(?(?P<amount>{_NUMBER})(?: ?{_BASIS})?\)?", re.IGNORECASE),
)
# The input of the weighted D-MPNN: units|fraction|...|<bond:weight:weight...~chain length
_WEIGHTED_GRAPH = re.compile(
    r"(?P<units>[^|]+)\|(?P<fractions>(?:[\d.]+\|)+)(?P<bonds><[^~]*)?(?:~.*)?"
)
_GRAPH_BOND = re.compile(r"<(\d+)-(\d+):(\d*\.?\d+)")
# A dot separates two units, unless it precedes a counter-ion.
_UNIT_SEPARATOR = re.compile(r"\.(?=[^.]*\*)")
_MAX_SEPARATORS = 60
_MAX_CHARACTERS = 5_000


class Ratio(NamedTuple):
    """Relative amounts. `is_percent` and `is_by_weight` are true only if the text says so."""

    amounts: tuple[float, ...]
    is_percent: bool = False
    is_by_weight: bool = False


class WrittenPolymer(NamedTuple):
    """The parts of a polymer's text. `names` are as typed; "" is an unstated architecture.

    `subscripts` are amounts beside the names that are no `ratio`, as in PS120-b-PMMA80.
    """

    names: tuple[str, ...]
    ratio: Ratio | None = None
    architecture: str = ""
    subscripts: tuple[float, ...] = ()


def _make_ratio(numbers: str, text: str) -> Ratio:
    amounts = tuple(float(number.replace(",", ".")) for number in re.findall(_NUMBER, numbers))
    return Ratio(amounts, "%" in text, _WEIGHT_BASIS.search(text) is not None)


def parse_ratio(text: str) -> Ratio | None:
    """Parse text such as ``24:76`` or ``70/30 wt%``, or return None if it isn't a ratio."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("∶", ":").split())
    if match := _NUMBER_LIST.fullmatch(text):
        text = match["items"].replace(", ", ":")
    if match := _RATIO_CELL.fullmatch(text):
        return _make_ratio(match["ratio"], text)
    # A range looks the same as these two, so they count only if they sum to 100.
    if duration := _DURATION.fullmatch(text):
        hours = 24 * int(duration["days"]) + int(duration["hours"])
        text = f"{hours}-{duration['minutes']}"
    if _DASHED_RATIO.fullmatch(text) and sum((ratio := _make_ratio(text, "")).amounts) == 100:
        return ratio
    return None


def _parse_weighted_graph(match: re.Match[str]) -> WrittenPolymer:
    units = _UNIT_SEPARATOR.split(match["units"])
    ratio = _make_ratio(match["fractions"], "")
    slots = {end: slot for slot, unit in enumerate(units) for end in re.findall(r"\*:(\d+)", unit)}
    weights: dict[bool, list[float]] = {True: [], False: []}
    for first, second, weight in _GRAPH_BOND.findall(match["bonds"] or ""):
        weights[slots.get(first) == slots.get(second)].append(float(weight))
    within_unit, between_units = weights[True], weights[False]
    architecture = "random"
    if between_units and not within_unit and len(set(ratio.amounts)) == 1:
        architecture = "alternating"
    elif between_units and within_unit and np.mean(within_unit) > 2 * np.mean(between_units):
        architecture = "block"
    return WrittenPolymer(tuple(units), ratio, architecture)


def _is_one_monomer(text: str, monomers: MonomerTable) -> bool:
    if "*" in text:
        return text.count("*") == 2 and monomers.find_unit(text) is not None
    is_list = "." in text and sum(map(monomers.is_recognized, text.split("."))) > 1
    return not is_list and monomers.is_recognized(text)


def _parse_part(text: str, monomers: MonomerTable) -> tuple[str, float] | None:
    """Return the monomer and its amount (NaN if none) in text such as ``12 mol% 3HV``."""
    if _is_one_monomer(text, monomers):
        return text, np.nan
    for pattern in _AMOUNT_PATTERNS:
        if (match := pattern.fullmatch(text)) and _is_one_monomer(match["name"], monomers):
            return match["name"], float(match["amount"].replace(",", "."))
    return None


def _split_parts(
    text: str, monomers: MonomerTable
) -> tuple[list[tuple[str, float]], set[str]] | None:
    """Return the monomers of `text` and its links, or None if a part isn't a monomer."""
    separators = list(_SEPARATOR.finditer(text))
    if len(separators) > _MAX_SEPARATORS:
        return None
    parts: list[tuple[str, float]] = []
    links: set[str] = set()
    start = 0
    # Names and SMILES may hold separators themselves, so the longest part wins.
    while len(parts) < len(ascii_lowercase):
        for separator in (None, *reversed(separators)):
            end = separator.start() if separator else len(text)
            if end > start and (part := _parse_part(text[start:end].strip(), monomers)):
                parts.append(part)
                if separator is None:
                    return parts, links
                links.add(_ARCHITECTURE_BY_WORD.get(separator[1], ""))
                start = separator.end()
                break
        else:
            break
    return None


def _get_inline_ratio(amounts: np.ndarray, text: str) -> Ratio | None:
    """Return the ratio of amounts that stand beside their monomers, of which one may be omitted."""
    is_omitted = np.isnan(amounts)
    if is_omitted.all():
        return None
    if is_omitted.sum() == 1 and "%" in text:
        amounts = np.where(is_omitted, 100 - np.nansum(amounts), amounts)
    # The subscripts of PEG2000-b-PCL50 may be molar masses or chain lengths.
    if not ((amounts >= 0).all() and is_whole_composition(amounts)):
        return None
    return Ratio(tuple(amounts.tolist()), False, _WEIGHT_BASIS.search(text) is not None)


@lru_cache(maxsize=10_000)
def split_polymer(text: str, monomers: MonomerTable) -> WrittenPolymer | None:
    """Split the text of a polymer into its parts, or return None if it doesn't describe one."""
    if match := _WEIGHTED_GRAPH.fullmatch(text):
        return _parse_weighted_graph(match)
    if match := _TEXT_LIST.fullmatch(text):
        items = tuple(re.split("', ?'", match["items"].replace("\\\\", "\\")))
        is_valid = len(items) <= len(ascii_lowercase) and any(map(monomers.is_recognized, items))
        return WrittenPolymer(items) if is_valid else None
    if _is_one_monomer(text, monomers):
        return WrittenPolymer((text,))
    if len(text) > _MAX_CHARACTERS:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    architectures = {
        _ARCHITECTURE_BY_WORD[word.lower()] for word in _ARCHITECTURE_WORD.findall(text)
    }
    text = _ARCHITECTURE_WORD.sub("", text).strip(" ,")
    ratio = None
    if match := _TRAILING_RATIO.search(text) or _LEADING_RATIO.match(text):
        ratio = _make_ratio(match["ratio"], match[0])
        text = (text[: match.start()] + text[match.end() :]).strip()
    wrapper = _WRAPPER.fullmatch(text)
    split = (wrapper and _split_parts(wrapper[1], monomers)) or _split_parts(text, monomers)
    if not split:
        return None
    parts, links = split
    names, amounts = zip(*parts, strict=True)
    architectures = (architectures | links) - {""}
    has_amounts = not np.isnan(amounts).all()
    # PS1 is a sample's label.
    if len(architectures) > 1 or (has_amounts and (ratio or len(names) == 1)):
        return None
    ratio = ratio or _get_inline_ratio(np.array(amounts), text)
    subscripts = () if ratio or np.isnan(amounts).any() else amounts
    return WrittenPolymer(names, ratio, next(iter(architectures), ""), subscripts)


def require_polymer(text: str, monomers: MonomerTable) -> WrittenPolymer:
    """Return `split_polymer(text)`, or raise an `InputError` that names the unknown part."""
    if polymer := split_polymer(text, monomers):
        return polymer
    names = _TRAILING_RATIO.sub("", _ARCHITECTURE_WORD.sub("", text[:_MAX_CHARACTERS])).strip()
    wrapper = _WRAPPER.fullmatch(names)
    separator = r"[,;] |\.(?=[^.]*\*)" if "*" in names else rf"{_LINK.replace('(', '(?:')}|/"
    for name in re.split(separator, wrapper[1] if wrapper else names):
        monomers.resolve_unit(name)
    raise InputError(f"{text[:80]!r} isn't a polymer such as 'styrene/MMA 30:70 wt% block'.")


def check_ratio(ratio: Ratio, unit_count: int) -> None:
    """Raise an `InputError` unless `ratio` is a composition of `unit_count` units."""
    if len(ratio.amounts) != unit_count:
        raise InputError(f"has {len(ratio.amounts)} amounts for {unit_count} monomers.")
    if not sum(ratio.amounts) > 0:
        raise InputError("has no amount above zero.")
    if ratio.is_percent and not is_whole_composition(np.array(ratio.amounts)):
        raise InputError(f"is in percent, but sums to {sum(ratio.amounts):g}.")


def parse_polymer(
    text: str, monomer_table: str | Path | MonomerTable | None = None
) -> pd.DataFrame:
    """Parse a polymer that is written as one text.

    Parameters
    ----------
    text : str
        Monomers, their ratio and optionally the architecture: ``styrene``, ``S/MMA 30:70``,
        ``S/MMA/BA 20:30:50 wt% block`` or ``poly(styrene-alt-maleic anhydride)``. The ratio is
        molar unless it says ``wt%``. SMILES may take the place of names.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        As in `load_monomer_table`.

    Returns
    -------
    pandas.DataFrame
        One row, with ``smiles_a``, ..., ``fraction_a``, ... (mole fractions) and ``architecture``.

    Raises
    ------
    InputError
        Names the part of `text` that is unknown, ambiguous or missing.
    """
    monomers = load_monomer_table(monomer_table)
    names, ratio, architecture, _ = require_polymer(text.strip(), monomers)
    units = [monomers.resolve_unit(name) for name in names]
    if ratio is None and len(units) > 1 and architecture != "alternating":
        raise InputError(
            f"{text[:80]!r} has several monomers but no composition. Write their ratio after "
            f"them, such as {':'.join('1' * len(units))}."
        )
    ratio = ratio or Ratio((1.0,) * len(units))
    try:
        check_ratio(ratio, len(units))
    except InputError as error:
        raise InputError(f"{text[:80]!r} {error}") from None
    amounts = np.array(ratio.amounts)
    if ratio.is_by_weight:
        amounts /= [compute_molar_mass(unit) for unit in units]
    letters = ascii_lowercase[: len(units)]
    row = {
        **{f"smiles_{letter}": unit for letter, unit in zip(letters, units, strict=True)},
        **{
            f"fraction_{letter}": fraction
            for letter, fraction in zip(letters, amounts / amounts.sum(), strict=True)
        },
        "architecture": architecture or "random",
    }
    return pd.DataFrame([row])
