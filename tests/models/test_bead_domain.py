"""`Predictor` on tables of coarse-grained beads."""

import numpy as np
import pandas as pd
import pytest
from polymer_tables import STYRENE, make_table

from copolylib import Predictor, load_dataset, load_model, make_model, save_model
from copolylib.errors import InputError


def make_chains(count, seed):
    rng = np.random.default_rng(seed)
    b_counts = rng.integers(7, 14, count)
    return ["".join(rng.permutation(list("A" * (20 - n) + "B" * n))) for n in b_counts]


@pytest.fixture(scope="module")
def chains():
    return make_chains(80, seed=0)


@pytest.fixture(scope="module")
def predictor(chains):
    y = [chain.count("B") + 0.1 * chain.count("AB") for chain in chains]
    return Predictor(make_model("ridge"), "y").fit(pd.DataFrame({"sequence": chains}), y)


def test_novelty_names_each_reason(predictor, chains):
    expected = {
        chains[3][::-1]: "none",
        "ABBABAABABBAABBBAABA": "new sequence",
        "ABBABAABABBAABBBAABC": "new bead",
        chains[3] + "A": "chain length out of range",
        "AAAABAAAAAAAAAABAAAA": "composition out of range",
        "A" * 10 + "B" * 10: "sequence out of range",
    }
    table = predictor.predict_table(pd.DataFrame({"sequence": list(expected)}))
    assert table["novelty"].tolist() == list(expected.values())
    assert table["in_domain"].tolist() == [True, True, False, False, False, False]
    widths = table["y_high"] - table["y_low"]
    assert widths[2:].min() > 3 * widths[:2].max()
    assert list(predictor.typical_half_widths_) == ["new sequence"]


def test_nearest_chain_has_least_hamming_distance_in_either_direction(predictor, chains):
    def count_differences(first, second):
        return min(sum(map(str.__ne__, first, b, strict=True)) for b in (second, second[::-1]))

    queries = make_chains(20, seed=1)
    nearest = predictor.predict_table(pd.DataFrame({"sequence": queries}))["nearest_training"]
    for query, found in zip(queries, nearest, strict=True):
        least = min(count_differences(query, chain) for chain in chains)
        assert count_differences(query, found) == least


def test_unequal_chains_round_trip(tmp_path):
    frame = load_dataset("dispersant", "practice")[:50]
    predictor = Predictor(make_model("ridge")).fit(frame, frame["free_energy"])
    save_model(predictor, tmp_path / "beads.model")
    table = load_model(tmp_path / "beads.model").predict_table(frame)
    pd.testing.assert_frame_equal(table, predictor.predict_table(frame))
    assert table["nearest_training"].tolist() == frame["sequence"].tolist()


def test_other_kind_of_table_is_refused(predictor, chains):
    with pytest.raises(InputError, match="fitted to sequences of beads"):
        predictor.predict_table(make_table([STYRENE]))
    with pytest.raises(InputError, match="needs molar masses"):
        make_model("fox").fit(pd.DataFrame({"sequence": chains}), np.arange(80))
