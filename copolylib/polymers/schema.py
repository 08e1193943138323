"""The table format: which columns describe the polymer, however their headers are typed."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable
from string import ascii_lowercase

from copolylib.errors import InputError

MAX_CHAIN_LENGTH = 10_000
ARCHITECTURES = ("random", "alternating", "block", "gradient", "homopolymer", "sequence")
_ARCHITECTURE_SYNONYMS = {
    "": "random",
    "rand": "random",
    "bcp": "block",
    "statistical": "random",
    "stat": "random",
    "ran": "random",
    "alt": "alternating",
    "diblock": "block",
    "grad": "gradient",
    "homo": "homopolymer",
}
_FRACTION_TOKENS = {"fraction", "frac", "percent", "pct"}
_WEIGHT_TOKENS = {"weight", "wt", "mass"}
_MOLE_TOKENS = {"mole", "mol", "molar"}
_IGNORED_TOKENS = {"monomer", "unit", "repeat", "of", "in"}
_SLOT_TOKEN = re.compile(r"[a-z]|\d+")
_SLOT_BY_NUMBER = {str(number): letter for number, letter in enumerate(ascii_lowercase, 1)}


def tokenize_header(header: Hashable) -> list[str]:
    """Split a column header into lowercase words and numbers.

    Parameters
    ----------
    header : str
        A header such as ``Fraction A (wt%)`` or ``fractionA_wt%``.

    Returns
    -------
    list of str
        Without punctuation, except that ``%`` becomes "percent".
    """
    text = unicodedata.normalize("NFC", str(header))
    text = re.sub(r"(?<=[a-z])(?=[A-Z]\b)", " ", text).replace("%", " percent ")
    return re.findall(r"[^\W\d_]+|\d+", text.casefold())


def normalize_header(header: Hashable) -> str | None:
    """Return the header's standard name, or None if its column doesn't describe the polymer."""
    tokens = [token for token in tokenize_header(header) if token not in _IGNORED_TOKENS]
    if tokens in (["architecture"], ["sequence"], ["steepness"]):
        return tokens[0]
    if tokens == ["smiles"]:
        return "smiles_a"
    slots = [_SLOT_BY_NUMBER.get(token, token) for token in tokens if _SLOT_TOKEN.fullmatch(token)]
    quantity = {token for token in tokens if not _SLOT_TOKEN.fullmatch(token)}
    if len(slots) != 1 or slots[0].isdigit():
        return None
    if quantity == {"smiles"}:
        return f"smiles_{slots[0]}"
    if quantity & _FRACTION_TOKENS:
        if quantity <= _FRACTION_TOKENS | _MOLE_TOKENS:
            return f"fraction_{slots[0]}"
        if quantity <= _FRACTION_TOKENS | _WEIGHT_TOKENS:
            return f"weight_fraction_{slots[0]}"
    return None


def normalize_architecture(text: str) -> str | None:
    """Return the member of `ARCHITECTURES` that `text` names, or None. Empty text is random."""
    name = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
    name = re.sub(r"^(?:linear|ab) |[ _-](?:co|ter)-?polymers?$", "", name)
    name = _ARCHITECTURE_SYNONYMS.get(name, name)
    return name if name in ARCHITECTURES else None


def is_in_percent(header: Hashable) -> bool:
    """Return whether `header` states that its column holds percentages."""
    return bool({"percent", "pct"} & set(tokenize_header(header)))


def is_bead_table(standard_names: Collection[str]) -> bool:
    """Return whether a table with these columns holds beads: a sequence, and no SMILES."""
    has_smiles = any(name.startswith("smiles_") for name in standard_names)
    return "sequence" in standard_names and not has_smiles


def find_polymer_columns(headers: Iterable[Hashable]) -> dict[str, Hashable]:
    """Return the table's own header for each standard name that it has."""
    headers = list(headers)
    columns: dict[str, Hashable] = {}
    for header in headers:
        if re.fullmatch(r"smiles (0|2[7-9]|[3-9]\d|\d{3,})", " ".join(tokenize_header(header))):
            raise InputError(
                f"Column {header!r}: the standard headers number the units from 1 to 26. "
                "Read a table of another layout with read_copolymers."
            )
        if name := normalize_header(header):
            if name in columns:
                raise InputError(f"The columns {columns[name]!r} and {header!r} both mean {name}.")
            columns[name] = header
    if is_bead_table(columns):
        return columns
    if "smiles_a" not in columns:
        raise InputError(
            "The table has no column smiles_a. It needs the repeat units in smiles_a, smiles_b, "
            "... and their mole fractions in fraction_a, fraction_b, ..., or chains of "
            "coarse-grained beads in a column sequence. Its columns are: "
            f"{', '.join(str(header)[:40] for header in headers[:30])}."
        )
    for name, header in columns.items():
        if "fraction" in name and f"smiles_{name[-1]}" not in columns:
            raise InputError(f"The table has {header!r} but no column smiles_{name[-1]}.")
    return columns


def find_standard_columns(headers: Iterable[Hashable]) -> dict[str, Hashable] | None:
    """Return `find_polymer_columns(headers)`, or None if the headers aren't a standard table's."""
    try:
        return find_polymer_columns(headers)
    except InputError:
        return None
