import numpy as np
import pandas as pd
import pytest

from copolylib.errors import InputError
from copolylib.spectra import (
    assign_samples,
)

LABELS = np.repeat(list("abcde"), 3)
EXPECTED_GROUPS = np.repeat(range(5), 3)
# Each scan has a measurement of its own, so equal targets don't reveal the replicates.
TARGETS = EXPECTED_GROUPS + np.tile([0.01, 0.02, 0.03], 5)


@pytest.mark.parametrize(
    "header",
    ["sample", "Sample ID", "sample_no.", "SampleName", "Sample #", "Specimen", "Polymer ID", "id"],
)
def test_sample_column_groups_replicates(header):
    assignment = assign_samples(pd.DataFrame({header: LABELS}), TARGETS)
    np.testing.assert_array_equal(assignment.groups, EXPECTED_GROUPS)
    assert assignment.columns == (header,)


@pytest.mark.parametrize("header", ["sample mass", "Sample type", "operator", 1724.0])
def test_other_columns_are_ignored(header):
    assignment = assign_samples(pd.DataFrame({header: LABELS}), TARGETS)
    assert len(set(assignment.groups)) == len(TARGETS)
    assert assignment.columns == ()


def test_equal_targets_group_scans_with_unique_labels():
    table = pd.DataFrame({"Sample ID": [f"scan {index}" for index in range(15)]})
    assignment = assign_samples(table, 10.0 * EXPECTED_GROUPS)
    np.testing.assert_array_equal(assignment.groups, EXPECTED_GROUPS)
    assert assignment.columns == ()


def test_replicate_counter_is_not_a_sample_column():
    table = pd.DataFrame({"specimen": np.tile([1, 2, 3], 5), "sample name": LABELS})
    assignment = assign_samples(table, TARGETS)
    np.testing.assert_array_equal(assignment.groups, EXPECTED_GROUPS)
    assert assignment.columns == ("sample name",)


@pytest.mark.parametrize("header", ["No.", "sample no"])
def test_unbalanced_replicate_counter_does_not_split_equal_targets(header):
    scan_counts = [6, 2, 5, 3, 4]
    table = pd.DataFrame({header: np.concatenate([np.arange(count) for count in scan_counts])})
    expected = np.repeat(range(5), scan_counts)
    np.testing.assert_array_equal(assign_samples(table, 10.0 * expected).groups, expected)


def test_generic_column_of_a_few_classes_is_ignored():
    table = pd.DataFrame({"name": ["PE"] * 9 + ["PP"] * 6})
    np.testing.assert_array_equal(assign_samples(table, EXPECTED_GROUPS).groups, EXPECTED_GROUPS)


def test_coarser_of_two_sample_columns_decides():
    table = pd.DataFrame({"specimen": np.arange(15) // 3 * 2 + np.tile([0, 0, 1], 5)})
    assignment = assign_samples(table.assign(sample=LABELS), TARGETS)
    np.testing.assert_array_equal(assignment.groups, EXPECTED_GROUPS)


def test_labels_ignore_case_and_missing_labels_differ():
    table = pd.DataFrame({"sample": ["PS 1", "ps 1 ", "", None, "n/a", "PS 2"]})
    assert assign_samples(table, [1, 1.1, 2, 3, 4, 4]).groups.tolist() == [0, 0, 1, 2, 3, 3]


def test_target_count_must_match():
    with pytest.raises(InputError, match="each of the 15 scans; got 2"):
        assign_samples(pd.DataFrame({"sample": LABELS}), [1, 2])


@pytest.mark.parametrize(
    ("header", "expected_count"),
    [("Sample ID (lab)", 5), ("Sample description", 5), ("Sample (mg)", 10)],
)
def test_sample_header_may_end_in_remark(header, expected_count):
    table = pd.DataFrame({header: np.repeat([3, 4, 5, 6, 7], 2)})
    assert len(set(assign_samples(table, np.arange(10.0)).groups)) == expected_count
