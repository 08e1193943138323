"""A parsed table, and its subsets, must equal a fresh parse of the same rows."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from copolylib.polymers import Copolymers, CopolymerTable, parse_model_inputs, parse_training_rows

S, AN, BA, PHB = "*CC(*)c1ccccc1", "*CC(*)C#N", "*CC(*)C(=O)OCCCC", "*CC(=O)OC(*)C"
FRAME = pd.DataFrame(
    [
        [PHB, None, None, None, None, None, None],
        [S, AN, None, 30, None, "block", None],
        [AN, S, BA, 33.3, 33.3, None, None],
        [BA, S, BA, 10, 70, "block", None],
        [S, PHB, None, 100, 0, "gradient", None],
        [AN, BA, None, None, None, None, "AAB"],
        [BA, S, None, 71, 29, "alt", None],
    ],
    columns=["SMILES A", "SMILES B", "SMILES C", "wt% A", "wt% B", "architecture", "sequence"],
)


def assert_equals_fresh_parse(table):
    for canonical in (True, False):
        expected = Copolymers.from_frame(table.frame, canonical)
        np.testing.assert_equal(asdict(table.get_polymers(canonical)), asdict(expected))
    np.testing.assert_equal(table.get_polymer_ids(), expected.get_polymer_ids())


@given(st.lists(st.integers(0, len(FRAME) - 1), min_size=1, max_size=8))
def test_select_rows_equals_fresh_parse(rows):
    subset = CopolymerTable.from_input(FRAME).select_rows(np.array(rows))
    assert_equals_fresh_parse(subset)
    assert_equals_fresh_parse(subset.select_rows(np.arange(len(rows)) % 2 == 0))


def test_subsets_share_one_canonicalization(monkeypatch):
    table = CopolymerTable.from_input(FRAME)
    table.select_rows(np.array([0, 1])).get_polymers()
    monkeypatch.delattr(Copolymers, "canonicalize")
    assert len(table.select_rows(np.array([2, 3])).get_polymers().units) == 3


def test_training_rows_hold_parsed_table():
    rows = parse_training_rows(FRAME.assign(tg=[None, 1, 2, 3, None, 4, 5]), "tg")
    assert rows.table.frame is rows.inputs
    assert_equals_fresh_parse(rows.table)


def test_model_inputs_use_requested_extra_names():
    table = parse_model_inputs(FRAME.assign(**{"Mn (kDa)": "1,5"}), ["mn_kda"])
    assert table.frame["mn_kda"].tolist() == [1.5] * len(FRAME)
    assert_equals_fresh_parse(table)
