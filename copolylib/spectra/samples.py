"""Assignment of replicate scans to samples, which cross-validation must keep together."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from copolylib.errors import InputError
from copolylib.io.cell_values import encode_texts

# The fewest samples that can be cross-validated.
MIN_SAMPLE_COUNT = 4

_SAMPLE = r"(?:sample|specimen|smpl|probe|proben|muestra|amostra|campione|[eé]chantillon)s?"
_MATERIAL = r"(?:polymer|copolymer|material|film|resin|compound|formulation)"
_IDENTIFIER = (
    r"(?:id|identifier|name|no|nr|n[o°º]?|num|number|nummer|code|label|ref|key|index|description)"
)
# "Sample ID (lab)" has a remark after its identifier, whereas "Sample (mg)" is a quantity.
_TRAILING_REMARK = re.compile(rf"({_IDENTIFIER})[\s.]*[(\[].*")
# Matched without punctuation, so "Sample ID", "sample_no." and "SampleName" all match.
_SAMPLE_HEADER = re.compile(
    rf"(?:lab|lims|{_MATERIAL}|{_IDENTIFIER}(?:of|de)?)?{_SAMPLE}{_IDENTIFIER}{{0,2}}"
)
# Headers such as "name" and "Polymer ID", which may also label classes or count replicates.
_GENERIC_HEADER = re.compile(rf"(?:lab|lims|{_MATERIAL})?{_IDENTIFIER}")


@dataclass(frozen=True)
class SampleAssignment:
    """The sample of each scan.

    Attributes
    ----------
    groups : ndarray of int, shape (n_scans,)
        Equal for the scans of one sample. Pass it to a model's ``fit`` as `groups`.
    columns : tuple
        The headers of the columns that identified samples. Empty if only the targets did.
    """

    groups: np.ndarray
    columns: tuple[Hashable, ...]


def _encode_labels(column: pd.Series) -> np.ndarray:
    """Return an integer code per row. Each missing label gets a code of its own."""
    codes, texts = encode_texts(column)
    labels = np.array([" ".join(text.casefold().split()) or None for text in texts], dtype=object)
    label_codes = pd.factorize(labels)[0][codes]
    return np.where(label_codes < 0, len(texts) + np.arange(len(column)), label_codes)


def _merge_groups(groups: np.ndarray, other_groups: np.ndarray) -> np.ndarray:
    """Return the connected components of the rows that share a code in either array."""
    other_nodes = groups.max() + 1 + other_groups
    node_count = other_nodes.max() + 1
    edges = coo_array((np.ones(len(groups)), (groups, other_nodes)), (node_count, node_count))
    return connected_components(edges, directed=False)[1][groups]


def _merge_equal_targets(groups: np.ndarray, targets: pd.Series) -> np.ndarray:
    """Merge the groups whose targets have the same range, and number them by that range."""
    by_group = targets.groupby(groups)
    bounds = [by_group.transform("min"), by_group.transform("max")]
    return targets.groupby(bounds, dropna=False).ngroup().to_numpy()


def _is_target_explained(groups: np.ndarray, targets: pd.Series) -> bool:
    """Return whether the targets' ranks vary less than half as much within groups as overall."""
    ranks = targets.rank()
    residuals = ranks - ranks.groupby(groups).transform("mean")
    degrees_of_freedom = len(groups) - len(np.unique(groups))
    return bool((residuals**2).sum() < 0.5 * ranks.var() * degrees_of_freedom)


def _is_sample_grouping(groups: np.ndarray, targets: pd.Series, has_sample_header: bool) -> bool:
    """Return whether `groups` are samples, rather than replicate numbers or a few classes."""
    if _is_target_explained(groups, targets):
        return has_sample_header or len(np.unique(groups)) >= MIN_SAMPLE_COUNT
    # Replicate numbers cut across equal targets, so merging the two leaves hardly any groups.
    target_codes = pd.factorize(targets, use_na_sentinel=False)[0]
    component_count = len(np.unique(_merge_groups(groups, target_codes)))
    return has_sample_header and component_count >= MIN_SAMPLE_COUNT


def assign_samples(table: pd.DataFrame, targets: ArrayLike) -> SampleAssignment:
    """Determine which scans are replicates of one sample.

    Scans belong to one sample if they share a label in a column that identifies samples, such as
    ``sample``, ``Sample ID``, ``sample_no``, ``specimen`` or ``name``. Samples with equal targets
    are then merged, since replicates often have labels of their own, or none.

    Parameters
    ----------
    table : pandas.DataFrame
        One row per scan, including its label columns.
    targets : array-like of shape (n_scans,)
        The numeric target of each scan.

    Returns
    -------
    SampleAssignment
        The sample of each scan, and the columns that were used.
    """
    target_values = pd.Series(pd.to_numeric(np.ravel(np.asarray(targets)), errors="coerce"))
    if len(target_values) != len(table):
        raise InputError(
            f"targets must have one value for each of the {len(table)} scans; "
            f"got {len(target_values)}."
        )
    groups = np.arange(len(table))
    columns = []
    for index, header in enumerate(table.columns):
        if not isinstance(header, str) or header == getattr(targets, "name", None):
            continue
        letters = re.sub(r"[\W_]", "", _TRAILING_REMARK.sub(r"\1", header.casefold()))
        has_sample_header = _SAMPLE_HEADER.fullmatch(letters) is not None
        if not (has_sample_header or _GENERIC_HEADER.fullmatch(letters)):
            continue
        label_codes = _encode_labels(table.iloc[:, index])
        if len(np.unique(label_codes)) == len(table):
            continue
        merged_groups = _merge_groups(groups, label_codes)
        if _is_sample_grouping(merged_groups, target_values, has_sample_header):
            groups = merged_groups
            columns.append(header)
    return SampleAssignment(_merge_equal_targets(groups, target_values), tuple(columns))
