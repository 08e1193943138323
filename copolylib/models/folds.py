"""The splits on which a `Predictor` is scored and calibrated."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from copolylib.errors import InputError
from copolylib.models.monomer_similarity import encode_monomer_sets

# Further held-out rows of a large table would take time, and barely move a score or a quantile.
SUFFICIENT_TEST_ROWS = 2000
# Holding out a monomer that nearly every row has leaves a model unlike the one being calibrated.
MIN_TRAINING_FRACTION = 0.25
MIN_TRAINING_ROWS = 2


class RowSplit(NamedTuple):
    """The positions of the training rows and of the test rows."""

    train: np.ndarray
    test: np.ndarray


def _truncate_splits(splits: list[RowSplit]) -> list[RowSplit]:
    """Keep the first splits that together hold out `SUFFICIENT_TEST_ROWS`."""
    test_row_counts = np.cumsum([len(split.test) for split in splits])
    return splits[: np.searchsorted(test_row_counts, SUFFICIENT_TEST_ROWS) + 1]


def _split_groups(groups: np.ndarray, fold_count: int, seed: int) -> list[RowSplit]:
    # Imported here, because loading a model and predicting don't need this slow import.
    from sklearn.model_selection import GroupKFold

    fold_count = min(fold_count, len(np.unique(groups)))
    if fold_count < 2:
        return []
    folds = GroupKFold(fold_count, shuffle=True, random_state=seed)
    return [RowSplit(*split) for split in folds.split(groups, groups=groups)]


def _has_enough_rows(train: np.ndarray, row_count: int) -> bool:
    return len(train) >= max(MIN_TRAINING_ROWS, MIN_TRAINING_FRACTION * row_count)


def make_group_splits(
    groups: np.ndarray, sample_ids: np.ndarray, fold_count: int, seed: int
) -> list[RowSplit]:
    """Hold out whole `groups`. No sample is on both sides, even if several groups have it."""
    splits = [
        RowSplit(train[~np.isin(sample_ids[train], sample_ids[test])], test)
        for train, test in _split_groups(groups, fold_count, seed)
    ]
    if not splits:
        raise InputError("All rows are in one group, so none can be held out.")
    if min(len(split.train) for split in splits) < MIN_TRAINING_ROWS:
        raise InputError(
            f"The groups hold the same polymers, so holding one out leaves fewer than "
            f"{MIN_TRAINING_ROWS} training rows. Group by another column, or by none."
        )
    return _truncate_splits(splits)


def make_pair_splits(composition: sparse.csr_array, fold_count: int, seed: int) -> list[RowSplit]:
    """Hold out all compositions of some combinations of monomers, the columns of `composition`.

    Only rows whose monomers all remain in training are tested.
    """
    splits = []
    for train, test in _split_groups(encode_monomer_sets(composition), fold_count, seed):
        is_new = composition[train].sum(axis=0) == 0
        test = test[composition[test] @ is_new == 0]
        if len(test) and _has_enough_rows(train, composition.shape[0]):
            splits.append(RowSplit(train, test))
    return _truncate_splits(splits)


def make_monomer_splits(
    composition: sparse.csr_array, fold_count: int, seed: int
) -> list[RowSplit]:
    """Hold out every row that contains any of some monomers, the columns of `composition`."""
    rng = np.random.default_rng(seed)
    row_count, monomer_count = composition.shape
    row_counts = np.bincount(composition.indices, minlength=monomer_count)
    # Assigned in order of frequency, so that each fold gets its share of the frequent monomers.
    order = np.lexsort((rng.random(monomer_count), -row_counts))
    order = order[row_counts[order] <= (1 - MIN_TRAINING_FRACTION) * row_count]
    splits = []
    for fold in range(min(fold_count, len(order))):
        is_test = composition[:, order[fold::fold_count]].sum(axis=1) > 0
        train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
        if _has_enough_rows(train, row_count):
            splits.append(RowSplit(train, np.sort(rng.permutation(test)[:SUFFICIENT_TEST_ROWS])))
    return splits


def find_new_monomers(composition: sparse.csr_array, split: RowSplit) -> np.ndarray:
    """Return, for each test row, the column of its most abundant monomer that training lacks."""
    is_new = composition[split.train].sum(axis=0) == 0
    return sparse.csr_array(composition[split.test] * is_new).argmax(axis=1)
