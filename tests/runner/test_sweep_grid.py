"""Reading a sweep's grid."""

from pathlib import Path

import pytest

from copolylib.runner.sweep_grid import read_grid

pytestmark = pytest.mark.usefixtures("shipped")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_grid_is_independent_of_encoding(encoding):
    text = "# Two seeds\r\nseed:\r\n  - 1\r\n  - 2\r\nnetworks: [[cnn, rnn], ffnn]\r\nsplits: 3\r\n"
    Path("grid.yaml").write_bytes(text.encode(encoding))
    assert read_grid(Path("grid.yaml")) == {
        "seed": [1, 2],
        "networks": [["cnn", "rnn"], "ffnn"],
        "splits": [3],
    }


def test_read_grid_accepts_leading_zeros_and_no_break_spaces():
    Path("grid.yaml").write_text("seed:\xa0[007,\xa0010]", encoding="utf-8")
    assert read_grid(Path("grid.yaml")) == {"seed": [7, 10]}
