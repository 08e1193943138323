"""Repeat units, tables of copolymers, chains and fingerprints."""

from copolylib.polymers.beads import get_bead_sequences, is_bead
from copolylib.polymers.canonicalization import canonicalize_homopolymer, canonicalize_units
from copolylib.polymers.chains import build_chains
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.fingerprints import (
    compute_bit_fingerprints,
    compute_count_fingerprints,
    compute_topological_fingerprints,
    count_substructures,
    select_substructures,
)
from copolylib.polymers.hydrolysis import hydrolyze_unit
from copolylib.polymers.interpretation import Interpretation
from copolylib.polymers.measurements import find_column
from copolylib.polymers.monomer_table import (
    MonomerTable,
    get_unit_name,
    load_monomer_table,
    resolve_unit,
)
from copolylib.polymers.notation import parse_polymer
from copolylib.polymers.reading import (
    InterpretedTable,
    parse_model_inputs,
    read_copolymers,
    read_input_cells,
    read_input_table,
)
from copolylib.polymers.repeat_units import cap_ends, compute_molar_mass, join_units, validate_unit
from copolylib.polymers.schema import tokenize_header
from copolylib.polymers.stereochemistry import count_stereo_features
from copolylib.polymers.table import CopolymerTable
from copolylib.polymers.training_sets import TrainingRows, parse_training_rows, parse_training_sets
from copolylib.polymers.unused_columns import find_unused_columns

__all__ = [
    "CopolymerTable",
    "Copolymers",
    "Interpretation",
    "InterpretedTable",
    "MonomerTable",
    "TrainingRows",
    "build_chains",
    "canonicalize_homopolymer",
    "canonicalize_units",
    "cap_ends",
    "compute_bit_fingerprints",
    "compute_count_fingerprints",
    "compute_molar_mass",
    "compute_topological_fingerprints",
    "count_stereo_features",
    "count_substructures",
    "find_column",
    "find_unused_columns",
    "get_bead_sequences",
    "get_unit_name",
    "hydrolyze_unit",
    "is_bead",
    "join_units",
    "load_monomer_table",
    "parse_model_inputs",
    "parse_polymer",
    "parse_training_rows",
    "parse_training_sets",
    "read_copolymers",
    "read_input_cells",
    "read_input_table",
    "resolve_unit",
    "select_substructures",
    "tokenize_header",
    "validate_unit",
]
