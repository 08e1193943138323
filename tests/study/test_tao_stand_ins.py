"""The sample sizes of the notebooks on stand-in data."""

import pytest

from copolylib.study import ConjugatedParameters

VARIABLES = {
    "trimers": "built", "rows": None, "ffnn_rows": None, "splits": None, "side_tests": None,
    "networks": ["ffnn"], "test_share": 0.2, "epochs": None, "chain_length": 100, "radius": 3,
    "max_features": None, "profile": "paper",
}  # fmt: skip


@pytest.mark.parametrize(
    ("table", "rows", "expected"),
    [(None, None, 800), ("mine.csv", None, 1_000_000), ("mine.csv", 200, 200)],
)
def test_own_table_is_sampled_only_on_request(table, rows, expected):
    assert ConjugatedParameters.bind(VARIABLES | {"table": table, "rows": rows}).rows == expected
