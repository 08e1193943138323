"""What a `Predictor` keeps of its training rows: a label for each, and a few examples."""

from string import ascii_lowercase

import numpy as np
import pandas as pd

from copolylib.models.extra_columns import ExtraEncoder
from copolylib.polymers import CopolymerTable, MonomerTable, get_unit_name
from copolylib.polymers.beads import get_bead_sequences
from copolylib.polymers.schema import tokenize_header


def _get_unit_names(table: CopolymerTable, monomer_table: MonomerTable) -> np.ndarray:
    """Return each slot's entry in `name_a`, `name_b`, ..., or else its monomer's name or SMILES."""
    unit_names = [get_unit_name(unit, monomer_table, True) for unit in table.written.units]
    names = np.array(unit_names, object)[table.written.members]
    slot_count = names.shape[1]
    slot_by_words = {frozenset(["name"]): 0} if slot_count == 1 else {}
    for slot in range(slot_count):
        for suffix in (ascii_lowercase[slot], str(slot + 1)):
            slot_by_words[frozenset(["name", suffix])] = slot
    for header, column in table.frame.items():
        words = frozenset(tokenize_header(header)) - {"monomer", "unit"}
        if words in slot_by_words:
            texts = column.astype("string").fillna("").str.strip().to_numpy(object)
            names[texts != "", slot_by_words[words]] = texts[texts != ""]
    return names


def _format_polymer(names: list[str], fractions: list[float], architecture: str) -> str:
    units = [pair for pair in zip(names, fractions, strict=True) if pair[1] > 0]
    if len(units) == 1:
        return units[0][0]
    label = " / ".join(f"{name} {100 * fraction:.3g} mol%" for name, fraction in units)
    return label if architecture == "random" else f"{label}, {architecture}"


def format_row_labels(
    inputs: CopolymerTable | pd.DataFrame, monomer_table: MonomerTable
) -> np.ndarray:
    """Return labels such as "MMA 30 mol% / BA 70 mol%" for polymers, or "row 7" for spectra."""
    if isinstance(inputs, pd.DataFrame):
        return np.array([f"row {label}" for label in inputs.index], object)
    polymers = inputs.written
    if polymers.has_beads:
        return get_bead_sequences(polymers)
    columns = (_get_unit_names(inputs, monomer_table), polymers.fractions, polymers.architecture)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return np.array([_format_polymer(*row) for row in rows], object)


def build_standard_frame(table: CopolymerTable, extra_encoder: ExtraEncoder) -> pd.DataFrame:
    """Return only what a model reads of `table`, with standard headers and parsed values.

    A few rows of the user's own columns could be read otherwise than the whole table was.
    """
    polymers = table.written
    extra = {name: column.to_numpy() for name, column in extra_encoder.parse_columns(table).items()}
    if polymers.has_beads:
        return pd.DataFrame({"sequence": get_bead_sequences(polymers), **extra})
    units = np.array(polymers.units, object)[polymers.members]
    units[polymers.fractions == 0] = None
    letters = ascii_lowercase[: units.shape[1]]
    return pd.DataFrame(
        {
            **{f"smiles_{letter}": units[:, slot] for slot, letter in enumerate(letters)},
            **{f"fraction_{letter}": polymers.fractions[:, i] for i, letter in enumerate(letters)},
            "architecture": polymers.architecture,
            "sequence": polymers.sequence,
            "steepness": polymers.steepness,
            **extra,
        }
    )
