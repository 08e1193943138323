import pickle
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from copolylib import load_dataset
from copolylib.datasets import DATASETS, load_homopolymer_tg
from copolylib.datasets.download import fetch_files
from copolylib.datasets.legacy_pickle import read_legacy_pickle
from copolylib.datasets.trimers import build_trimers
from copolylib.errors import InputError
from copolylib.polymers.copolymers import Copolymers


@pytest.mark.parametrize(
    ("name", "rows", "target", "mean"),
    [("mri", 271, "snr", 69.66), ("pha", 131, "tg_k", 262.46), ("ip-ea", 42_966, "ea_ev", -2.541)],
)
def test_published_sizes_and_means(name, rows, target, mean, published):
    frame = published(name)
    assert len(Copolymers.from_frame(frame, canonical=False)) == rows
    assert frame[target].mean() == pytest.approx(mean, abs=0.005)


def test_published_architectures(published):
    def count_architectures(name):
        return published(name)["architecture"].value_counts().to_dict()

    assert count_architectures("pha") == {"random": 96, "homopolymer": 27, "block": 8}
    assert count_architectures("tg") == {"random": 351, "homopolymer": 315}
    assert count_architectures("ip-ea") == {
        "alternating": 6138,
        "random": 3 * 6138,
        "block": 3 * 6138,
    }
    assert published("pha")["reference"].nunique() == 29


def test_tg_vinyl_is_penzel_subset_of_tg(published):
    penzel = published("tg").query("reference == 'Penzel 1997'")
    vinyl = load_dataset("tg-vinyl")
    assert sorted(vinyl["tg_k"]) == sorted(penzel["tg_k"])
    assert vinyl.attrs["data"] == "stand-in"


def test_adhesion_has_each_published_chain_once_with_its_label(published):
    frame = published("adhesion")
    assert frame["surface"].value_counts().to_dict() == dict.fromkeys([2, 3, 4], 10_051)
    paths = [path for path in fetch_files("adhesion") if "PS_1_3" in path.parent.name]
    energies, chains = (np.load(path) for path in sorted(paths, key=lambda path: path.name))
    expected = {
        "".join("AB"[bead] for bead in chain): energy
        for chain, energy in zip(chains, energies, strict=True)
    }
    rows = frame[frame["surface"] == 3]
    forward = dict(zip(rows["sequence"], rows["free_energy"], strict=True))
    assert forward | {chain[::-1]: energy for chain, energy in forward.items()} == expected


def test_dispersant_joins_its_two_files_by_row(published):
    frame = published("dispersant")
    (results_path,) = (path for path in fetch_files("dispersant") if "virial" in path.name)
    assert frame["sequence"].str.len().tolist() == pd.read_csv(results_path)["N"].tolist()
    assert frame.iloc[0].tolist() == ["ABCAABBBDACCDDCD", pytest.approx(1.42075, abs=1e-5)]


def test_enzyme_hybrids_omit_gelled_rows(published):
    frame = published("enzyme-hybrids")
    assert frame["enzyme"].value_counts().to_dict() == {"gox": 624 - 43, "hrp": 624 - 36}
    first = frame.iloc[0]
    assert (first["smiles_f"], first["dp"]) == ("*CC(*)(C)C(=O)OC", 200)
    assert first[["fraction_f", "retained_activity"]].tolist() == pytest.approx([0.5, 21.042666])
    assert len(Copolymers.from_frame(frame, canonical=False)) == len(frame)


@pytest.mark.parametrize("name", ["adhesion", "dispersant", "enzyme-hybrids"])
def test_twin_has_published_columns(name, published):
    assert load_dataset(name, "practice").dtypes.equals(published(name).dtypes)


@pytest.mark.parametrize(
    ("name", "restriction"), [("adhesion", "academic"), ("enzyme-hybrids", "non-commercial")]
)
def test_restricted_dataset_logs_its_notice(name, restriction, published, caplog):
    published(name)
    caplog.clear()
    load_dataset(name)
    assert restriction in caplog.text


def test_second_hand_homopolymers_are_a_labelled_table():
    frame = load_homopolymer_tg()
    assert len(Copolymers.from_frame(frame)) == 3
    assert frame["reference"].str.startswith("second-hand").all()


@pytest.mark.parametrize(
    "name", ["mri", "pha", "ip-ea", "tg", "tg-vinyl", "adhesion", "dispersant", "enzyme-hybrids"]
)
def test_practice_twin_is_valid_and_seeded(name):
    twin = load_dataset(name, "practice", seed=3)
    assert twin.attrs["data"] == "practice"
    assert len(Copolymers.from_frame(twin)) > 100
    assert twin.equals(load_dataset(name, "practice", seed=3))
    assert not twin.equals(load_dataset(name, "practice", seed=4))


def test_build_trimers_matches_known_molecule():
    pair = {"smiles_a": "*c1ccc(*)cc1", "smiles_b": "*c1ccc(*)s1", "ea_ev": -2.0, "ip_ev": 1.0}
    diphenylthiophene = "c1ccc(-c2ccc(-c3ccccc3)s2)cc1"
    assert build_trimers(pd.DataFrame([pair]))["trimer"].item() == diphenylthiophene


def test_unknown_name_lists_known_names():
    with pytest.raises(InputError, match=", ".join(DATASETS)):
        load_dataset("PHA")


@pytest.mark.parametrize("name", ["cellulose-acetate", "cellulose-esters", "polyolefin-nir"])
def test_spectral_twin_has_published_columns(name, published):
    def get_text_columns(frame):
        return [column for column in frame if isinstance(column, str)]

    assert get_text_columns(load_dataset(name, "practice")) == get_text_columns(published(name))


def test_cellulose_esters_series(published):
    counts = published("cellulose-esters")["series"].value_counts().to_dict()
    assert counts == {"TS_A": 7, "TS_B": 5, "TS_C": 5}


def test_pha_loads_without_pandas_unpickling(published, monkeypatch):
    expected = published("pha")
    monkeypatch.delattr(pd, "read_pickle")
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_frame_equal(load_dataset("pha"), expected)


def test_legacy_pickle_rejects_unexpected_class(tmp_path):
    (tmp_path / "table.pickle").write_bytes(pickle.dumps(Fraction(1, 2)))
    with pytest.raises(pickle.UnpicklingError, match=r"fractions\.Fraction"):
        read_legacy_pickle(tmp_path / "table.pickle")
