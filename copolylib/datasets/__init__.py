"""The published data sets and their practice twins."""

from copolylib.datasets.catalog import DATASETS, load_dataset, resolve_local_source
from copolylib.datasets.infrared import make_nist_folds
from copolylib.datasets.loaders import (
    EXAMPLE_TABLE,
    MRI_UNITS,
    load_gradient_chains,
    load_homopolymer_tg,
)
from copolylib.datasets.published_files import get_checksum, get_status
from copolylib.datasets.trimers import build_trimers

__all__ = [
    "DATASETS",
    "EXAMPLE_TABLE",
    "MRI_UNITS",
    "build_trimers",
    "get_checksum",
    "get_status",
    "load_dataset",
    "load_gradient_chains",
    "load_homopolymer_tg",
    "make_nist_folds",
    "resolve_local_source",
]
