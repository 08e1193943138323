import random

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.model_selection import train_test_split

from copolylib import InputError, load_dataset, make_model
from copolylib.datasets import get_status
from copolylib.study import tao_protocol

GENERATOR = rdFingerprintGenerator.GetMorganGenerator(radius=3)


def load_published(name):
    if get_status(name) != "verified":
        pytest.skip(f"{name} isn't downloaded")
    return load_dataset(name)


def count_ids(smiles):
    return GENERATOR.GetSparseCountFingerprint(Chem.MolFromSmiles(smiles)).GetNonzeroElements()


def draw_chain(percentages, is_block):
    if is_block:
        return [slot for slot, count in enumerate(percentages) for _ in range(count)]
    random.seed(10)
    chain, free_positions = [None] * 100, list(range(100))
    for slot, count in enumerate(percentages):
        for position in random.sample(free_positions, count):
            chain[position] = slot
        free_positions = [position for position in free_positions if chain[position] is None]
    return chain


def encode_rows(row_units, row_percentages, are_blocks):
    """Encode a table with RDKit and `random` alone. Weights are percentages."""
    columns = list(set([key for units in row_units for unit in units for key in count_ids(unit)]))  # noqa: C403
    images, vectors, chains = [], [], []
    for units, percentages, is_block in zip(row_units, row_percentages, are_blocks, strict=True):
        counts = np.array([[ids.get(key, 0) for key in columns] for ids in map(count_ids, units)])
        chains.append(draw_chain(percentages, is_block))
        images.append(counts[chains[-1]])
        vectors.append(np.array(percentages) @ counts)
    return np.array(images), np.array(vectors), np.array(chains)


def get_inputs(frame, dataset):
    """Return the arrays that a network with the published settings gets."""
    settings = tao_protocol.get_published_settings("fusion", dataset)
    vocabulary = tao_protocol.build_vocabulary(frame, dataset)
    model = make_model("fusion", vocabulary=vocabulary, **settings)
    model._fit_inputs(frame, len(frame) // 2)
    names = ["image", "vector", "pattern"]
    return model._encode_rows(frame, names).to_dense(names)


@pytest.mark.parametrize("kind", ["published", "practice"])
def test_mri_inputs_match_plain_implementation(kind):
    frame = load_published("mri") if kind == "published" else load_dataset("mri", "practice")
    percentages = (100 * frame.filter(like="fraction_")).round().astype(int).to_numpy().tolist()
    units = frame.filter(like="smiles_").to_numpy()
    images, vectors, chains = encode_rows(units, percentages, [False] * len(frame))
    inputs = get_inputs(frame, "mri")
    assert inputs["image"].shape == (len(frame), 100, 80)
    np.testing.assert_array_equal(inputs["image"], images)
    np.testing.assert_allclose(inputs["vector"], vectors / 100, rtol=1e-5)
    np.testing.assert_array_equal(inputs["pattern"][:, :, 0], chains)


def test_pha_inputs_match_plain_implementation():
    frame = load_published("pha")
    percentages_a = [int(float(f"{100 * fraction:.4f}")) for fraction in frame["fraction_a"]]
    images, vectors, chains = encode_rows(
        frame[["smiles_a", "smiles_b"]].fillna("C").to_numpy(),
        [(percentage, 100 - percentage) for percentage in percentages_a],
        frame["architecture"] == "block",
    )
    inputs = get_inputs(frame, "pha")
    assert inputs["image"].shape == (131, 100, 125)
    np.testing.assert_array_equal(inputs["image"], images)
    np.testing.assert_array_equal(inputs["vector"], vectors)
    np.testing.assert_array_equal(inputs["pattern"][:, :, 0], chains == 0)


@pytest.mark.parametrize(("zero_count", "is_kept"), [(4669, True), (4670, False)])
def test_dataset_1_keeps_columns_with_fewer_than_4670_zeros(zero_count, is_kept):
    frame = pd.DataFrame({"trimer": ["CC"] * zero_count + ["OO"] * (4914 - zero_count)})
    expected = set(count_ids("CC")) | (set(count_ids("OO")) if is_kept else set())
    assert set(tao_protocol.build_vocabulary(frame, "ip-ea")) == expected


def test_dataset_1_pattern_is_all_ones():
    frame = pd.DataFrame({"trimer": ["c1ccccc1", "c1ccsc1"]})
    assert (get_inputs(frame, "ip-ea")["pattern"] == 1).all()


def test_max_features_keeps_most_frequent_columns_in_set_order():
    frame = pd.DataFrame({"smiles_a": ["*CC(*)C", "*CC(*)C", "*OCCO*"]})
    frequent = count_ids("*CC(*)C")
    columns = tao_protocol.build_vocabulary(frame, "mri")
    kept = tao_protocol.build_vocabulary(frame, "mri", max_features=len(frequent))
    assert kept.tolist() == [key for key in columns if key in frequent]


@pytest.mark.parametrize(
    ("network", "dataset", "target", "expected"),
    [
        ("ffnn", "ip-ea", None, {"batch_size": 128, "epochs": 300, "loss": "mse"}),
        ("cnn", "ip-ea", "ip_ev", {"kernels": (10, 8, 4), "learning_rate": 0.001, "dropout": 0}),
        ("cnn", "ip-ea", "ea_ev", {"filters": (24, 32, 32), "batch_size": 32, "pool_size": 1}),
        ("cnn", "mri", None, {"learning_rate": 0.005, "loss": "mae", "target_offset": 0}),
        ("fusion", "mri", None, {"loss": "mae", "validation_split": 0.2}),
        ("fusion", "mri-notebook", None, {"loss": "mse", "validation_split": 0}),
        ("rnn", "mri-notebook", None, {"epochs": 200, "validation_split": 0.2}),
        ("fusion", "pha", None, {"epochs": 500, "target_offset": 273.15}),
        ("rnn", "tg", "density", {"epochs": 120, "batch_size": 64, "target_offset": 0}),
    ],
)
def test_published_settings(network, dataset, target, expected):
    model = make_model(network, **tao_protocol.get_published_settings(network, dataset, target))
    assert {name: getattr(model, name) for name in expected} == expected


def test_unknown_dataset_is_refused():
    with pytest.raises(InputError, match="dataset must be one of"):
        tao_protocol.get_published_settings("cnn", "adhesion")


def test_published_splits_match_train_test_split():
    expected = train_test_split(np.arange(100), test_size=0.2, random_state=200)
    splits = tao_protocol.make_published_splits(pd.DataFrame({"x": range(100)}), 0.2)
    ((train, test),) = splits["fusion"]
    assert [train.tolist(), test.tolist()] == [rows.tolist() for rows in expected]
