import numpy as np
import pandas as pd
import pytest

from copolylib import InputError, make_model
from copolylib.models import WeightedFingerprint, deserialize_model, serialize_model
from copolylib.polymers import Copolymers, CopolymerTable, build_chains, get_bead_sequences

SEQUENCES = ["AABD", "dbaa", "B-D-B", "AAAA", "AAA"]


def make_table(sequences=SEQUENCES, **columns):
    return pd.DataFrame({"sequence": sequences, **columns})


def make_random_table(row_count=40):
    rng = np.random.default_rng(0)
    lengths = rng.integers(16, 21, row_count)
    return make_table(["".join(rng.choice(list("ABC"), length)) for length in lengths])


def test_reversed_chains_are_equal_and_lengths_differ():
    assert CopolymerTable.from_input(make_table()).get_polymer_ids().tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(("canonical", "second"), [(False, "DBAA"), (True, "AABD")])
def test_letters_survive_canonicalization(canonical, second):
    polymers = Copolymers.from_frame(make_table(), canonical)
    assert polymers.has_beads
    assert get_bead_sequences(polymers).tolist() == ["AABD", second, "BDB", "AAAA", "AAA"]
    assert build_chains(polymers, 5)[2].tolist() == [1, 3, 1, -1, -1]


def test_selected_rows_keep_their_letters():
    table = CopolymerTable.from_input(make_table()).select_rows(np.array([2]))
    for canonical in (False, True):
        assert get_bead_sequences(table.get_polymers(canonical)).tolist() == ["BDB"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (make_table(["AB", None]), "sequence is empty"),
        (make_table([None]), "sequence is empty"),
        (make_table(["0101"]), "one letter for each.*0101"),
        (make_table(["random"]), "one letter for each.*random"),
        (make_table(["AB"], structure="*CC*"), "holds the repeat unit"),
    ],
)
def test_invalid_bead_table_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        Copolymers.from_frame(table)


def test_features_are_fractions_and_length():
    table = make_table(["DDAB", "DD"])
    featurizer = WeightedFingerprint(center=True).fit(table)
    names = ["bead A", "bead B", "bead D", "chain length"]
    assert featurizer.get_feature_names_out().tolist() == names
    np.testing.assert_allclose(featurizer.transform(table), [[0.25, 0.25, 0.5, 1], [0, 0, 1, -1]])


def test_beads_and_repeat_units_are_not_interchangeable():
    units = pd.DataFrame({"smiles_a": ["*CC*"]})
    with pytest.raises(InputError, match=r"for beads.*has repeat units"):
        WeightedFingerprint().fit(make_table()).transform(units)
    with pytest.raises(InputError, match=r"for repeat units.*has beads"):
        WeightedFingerprint().fit(units).transform(make_table())


def test_ridge_learns_chain_length():
    table = make_random_table()
    lengths = table["sequence"].str.len()
    np.testing.assert_allclose(
        make_model("ridge").fit(table, lengths).predict(table), lengths, 1e-2
    )


def test_network_gets_padded_one_hot_chains():
    from keras import layers

    def build(inputs):
        image = layers.Concatenate()([inputs["image"], inputs["pattern"]])
        return layers.Dense(1)(layers.Flatten()(image))

    table = make_random_table()
    model = make_model("keras", build=build, epochs=1, canonical=False)
    model = deserialize_model(serialize_model(model.fit(table, np.arange(len(table)))))
    rows = make_table(["CB", "A" * 20])
    stock_model, arrays = model.to_keras(rows)
    expected = np.zeros((20, 16))
    expected[[0, 1], [2, 1]] = 1
    np.testing.assert_array_equal(arrays["image"][0], expected)
    assert arrays["pattern"][0, :, 0].tolist() == [2, 1] + [-1] * 18
    center, scale = model.target_scaling_
    stock_predictions = center + scale * np.ravel(stock_model(arrays))
    np.testing.assert_allclose(model.predict(rows), stock_predictions, atol=1e-3)
    with pytest.raises(InputError, match=r"21 units.*chain_length"):
        model.predict(make_table(["A" * 21]))
