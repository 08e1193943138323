"""A stale hit is a wrong result, so each part of the key is changed in turn."""

import io
import os
import pickle
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from copolylib import Predictor, config, load_dataset, make_model
from copolylib.errors import CopolylibError
from copolylib.evaluation import (
    TrialScorer,
    cache_keys,
    cache_store,
    fit_and_predict,
    fit_cached,
    make_random_splits,
    predict_cached,
    run_random_search,
)
from copolylib.io.cell_values import AmbiguousNumber
from copolylib.models import get_model_class

TABLE = load_dataset("tg-vinyl").iloc[::9].reset_index(drop=True)
X, Y = TABLE.drop(columns="tg_k"), TABLE["tg_k"]
RIDGE = make_model("ridge")


@pytest.fixture(autouse=True)
def cache_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("COPOLYLIB_CACHE", str(tmp_path))
    return config.get_cache_directory()


def spy_on_method(monkeypatch, model_name, method):
    calls, model_class = [], get_model_class(model_name)
    original = getattr(model_class, method)

    def record_call(self, *arguments, **options):
        calls.append(self)
        return original(self, *arguments, **options)

    monkeypatch.setattr(model_class, method, record_call)
    return calls


@pytest.fixture
def fit_calls(monkeypatch):
    return spy_on_method(monkeypatch, "ridge", "fit")


def simulate_import(monkeypatch):
    monkeypatch.setattr(cache_keys, "_SOURCE_TIMES_AT_IMPORT", cache_keys.read_source_times())
    monkeypatch.setattr(cache_keys, "_SOURCE_HASH_AT_IMPORT", cache_keys.hash_source_code())


def replace_cell(frame, column, value):
    changed = frame.copy()
    changed.loc[len(frame) - 1, column] = value
    return changed


@pytest.mark.parametrize("name", ["ridge", "auto", "ffnn"])
def test_hit_equals_uncached_fit(name, monkeypatch):
    model = make_model(name)
    expected = clone(model).fit(X, Y).predict(X)
    calls = spy_on_method(monkeypatch, name, "fit"), spy_on_method(monkeypatch, name, "predict")
    for _ in range(2):
        fitted = fit_cached(model, X.copy(), Y.copy())
        np.testing.assert_array_equal(predict_cached(fitted, X), expected)
    assert [len(method_calls) for method_calls in calls] == [1, 1]
    np.testing.assert_array_equal(fitted.predict(X), expected)


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param((RIDGE, replace_cell(X, "smiles_a", "*CC*"), Y), id="structure"),
        pytest.param((RIDGE, replace_cell(X, "architecture", "block"), Y), id="architecture"),
        pytest.param((RIDGE, X.assign(fraction_a=X["fraction_a"] + 1e-9), Y), id="number"),
        pytest.param(
            (
                RIDGE,
                X.rename(
                    columns={
                        "smiles_a": "smiles_b",
                        "smiles_b": "smiles_a",
                        "fraction_a": "fraction_b",
                        "fraction_b": "fraction_a",
                    }
                ),
                Y,
            ),
            id="headings",
        ),
        pytest.param((RIDGE, X, Y + 1e-9), id="target"),
        pytest.param((RIDGE, X[1:], Y[1:]), id="split"),
        pytest.param((RIDGE, X[::-1], Y[::-1]), id="row order"),
        pytest.param((make_model("ridge", radius=2), X, Y), id="setting"),
        pytest.param((make_model("ridge", seed=2), X, Y), id="seed"),
        pytest.param((make_model("mean"), X, Y), id="class"),
    ],
)
def test_key_covers_input(arguments):
    assert cache_keys.compute_fit_key(*arguments) != cache_keys.compute_fit_key(RIDGE, X, Y)


def test_key_covers_nested_model_and_groups():
    keys = {
        cache_keys.compute_fit_key(Predictor(make_model("ridge", radius=radius)), X, Y, groups)
        for radius in (2, 3)
        for groups in (None, np.arange(len(X)) % 5, np.arange(len(X)) % 6)
    }
    assert len(keys) == 6


def test_key_covers_library_versions_and_arithmetic(monkeypatch):
    keys = {cache_keys.compute_fit_key(RIDGE, X, Y)}
    monkeypatch.setitem(cache_keys.get_library_versions(), "rdkit", "1.0")
    keys.add(cache_keys.compute_fit_key(RIDGE, X, Y))
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    keys.add(cache_keys.compute_fit_key(RIDGE, X, Y))
    assert len(keys) == 3


@pytest.mark.parametrize("file", ["models/neural/training.py", "polymers/fingerprints.py"])
def test_key_covers_source_code(file, monkeypatch, tmp_path, fit_calls):
    package = shutil.copytree(cache_keys.PACKAGE_DIRECTORY, tmp_path / "package")
    monkeypatch.setattr(cache_keys, "PACKAGE_DIRECTORY", package)
    simulate_import(monkeypatch)
    fit_cached(RIDGE, X, Y)
    (package / file).write_bytes((package / file).read_bytes() + b"EDITED = True\n")
    # The process that saw the edit bypasses the cache, and the next one has new keys.
    for _ in range(2):
        fit_cached(RIDGE, X, Y)
    assert len(fit_calls) == 3
    simulate_import(monkeypatch)
    for _ in range(2):
        fit_cached(RIDGE, X, Y)
    assert len(fit_calls) == 4


def test_reverted_edit_bypasses_cache(monkeypatch, tmp_path):
    path = tmp_path / "module.py"
    path.write_text("RATE = 1")
    os.utime(path, (0, 0))
    monkeypatch.setattr(cache_keys, "PACKAGE_DIRECTORY", tmp_path)
    simulate_import(monkeypatch)
    cache_keys.compute_fit_key(RIDGE, X, Y)
    for source in ("RATE = 2", "RATE = 1"):
        path.write_text(source)
    with pytest.raises(cache_keys.UncacheableError, match="code has changed"):
        cache_keys.compute_fit_key(RIDGE, X, Y)


def test_key_covers_type_of_text():
    keys = {
        cache_keys.compute_fit_key(RIDGE, X.assign(mw=pd.Series([cell], dtype=object)), Y)
        for cell in ("1.050", AmbiguousNumber("1.050"))
    }
    assert len(keys) == 2


def test_key_covers_variable_width_strings():
    keys = {
        cache_keys.compute_fit_key(RIDGE, X, Y, np.array(labels, np.dtypes.StringDType()))
        for labels in (["a" * 20, "a" * 20], ["a" * 20, "b" * 20])
    }
    assert len(keys) == 2


def test_prediction_of_objects_is_returned_uncached(cache_directory):
    fitted = Predictor(make_model("mean")).fit(X, Y)
    assert predict_cached(fitted, X, "predict_table").shape == fitted.predict_table(X).shape
    assert not cache_directory.exists()


def test_key_covers_architecture_that_function_builds(monkeypatch):
    calls, options = spy_on_method(monkeypatch, "keras", "fit"), {"activation": "relu"}
    from keras import layers

    def build_network(inputs):
        return layers.Dense(1)(layers.Dense(4, **options)(inputs["vector"]))

    model = make_model("keras", build=build_network, epochs=2)
    first, second = (fit_cached(model, X, Y) for _ in range(2))
    assert (len(calls), second.build) == (1, build_network)
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
    options["activation"] = "tanh"
    fit_cached(model, X, Y)
    assert len(calls) == 2


def test_network_with_custom_code_is_not_cached(cache_directory):
    model = make_model("keras", epochs=1)
    from keras import layers

    model.set_params(build=lambda inputs: layers.Dense(1)(layers.Lambda(abs)(inputs["vector"])))
    assert predict_cached(fit_cached(model, X, Y), X).shape == (len(X),)
    assert not cache_directory.exists()


def test_unseeded_model_has_no_key():
    with pytest.raises(cache_keys.UncacheableError, match="seed=None"):
        cache_keys.compute_fit_key(make_model("ridge", seed=None), X, Y)


def test_subclass_is_not_cached(cache_directory):
    class Subclass(get_model_class("ridge")):
        pass

    predict_cached(fit_cached(Subclass(), X, Y), X)
    assert not cache_directory.exists()


def test_prediction_key_covers_rows_and_refitted_state():
    fitted = fit_cached(RIDGE, X, Y)
    first = predict_cached(fitted, X)
    np.testing.assert_allclose(predict_cached(fitted, X[::-1]), first[::-1])
    fitted.fit(X, Y + 100)
    np.testing.assert_allclose(predict_cached(fitted, X), first + 100, rtol=1e-4)


def test_rerun_fits_only_what_changed(fit_calls):
    def run_experiment(split_count, radius):
        models = {"fixed": RIDGE, "varied": make_model("ridge", radius=radius)}
        fit_calls.clear()
        fit_and_predict(models, TABLE, "tg_k", make_random_splits(TABLE, split_count, 0.2, 1))
        return len(fit_calls)

    assert [run_experiment(2, 1), run_experiment(2, 2), run_experiment(3, 2)] == [4, 2, 2]


def test_interrupted_search_resumes(monkeypatch, fit_calls):
    monkeypatch.setenv("COPOLYLIB_THREADS", "1")
    scorer = TrialScorer(TABLE, "tg_k", make_random_splits(TABLE, 1, 0.2, 1))

    def run_search():
        spaces = {"ridge": lambda hp: {"max_features": hp.Int("max_features", 5, 60)}}
        return run_random_search(scorer, {"ridge": RIDGE}, spaces, 4, seed=0)

    def fail_third_fit(*arguments):
        if len(fit_calls) == 2:
            raise MemoryError
        return fit_cached(*arguments)

    with monkeypatch.context() as patch, pytest.raises(CopolylibError):
        patch.setattr("copolylib.evaluation.search.fit_cached", fail_third_fit)
        run_search()
    resumed = run_search()
    assert len(fit_calls) == 4
    monkeypatch.setenv("COPOLYLIB_CACHE", "off")
    pd.testing.assert_frame_equal(resumed, run_search())
    assert len(fit_calls) == 8


def flip_middle_byte(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: content[:50], lambda _: b"", flip_middle_byte])
def test_damaged_entries_are_recomputed(damage, cache_directory):
    expected = predict_cached(fit_cached(RIDGE, X, Y), X)
    for path in cache_directory.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(predict_cached(fit_cached(RIDGE, X, Y), X), expected)


def test_entry_with_pickle_is_not_unpickled(cache_directory, monkeypatch):
    expected = predict_cached(fit_cached(RIDGE, X, Y), X)
    pickled = io.BytesIO()
    np.save(pickled, np.array([None]), allow_pickle=True)
    for path in cache_directory.iterdir():
        with (
            zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old,
            zipfile.ZipFile(path, "w") as new,
        ):
            for name in old.namelist():
                new.writestr(name, pickled.getvalue() if name.endswith(".npy") else old.read(name))
    unpickled = []
    monkeypatch.setattr(pickle, "load", lambda *arguments, **_: unpickled.append(arguments))
    np.testing.assert_array_equal(predict_cached(fit_cached(RIDGE, X, Y), X), expected)
    assert not unpickled


def test_unwritable_cache_only_warns(cache_directory, caplog):
    cache_directory.write_text("a file, not a directory")
    assert fit_cached(RIDGE, X, Y).score(X, Y) > 0.5
    assert "COPOLYLIB_CACHE" in caplog.text


def test_size_limit_evicts_least_recently_used(cache_directory, monkeypatch):
    monkeypatch.setenv("COPOLYLIB_CACHE_MB", "1")
    keys = [letter * 64 for letter in "abc"]
    for age, key in enumerate(keys[:2]):
        cache_store.write_entry(cache_directory, key, bytes(400_000))
        os.utime(cache_directory / f"{key}.zip", (age, age))
    for name in ("notes.zip", f"{keys[0]}.killed.tmp"):
        (cache_directory / name).write_bytes(bytes(2_000_000))
        os.utime(cache_directory / name, (0, 0))
    cache_store.read_entry(cache_directory, keys[0])
    cache_store.write_entry(cache_directory, keys[2], bytes(400_000))
    remaining = sorted(path.name for path in cache_directory.iterdir())
    assert remaining == [f"{keys[0]}.zip", f"{keys[2]}.zip", "notes.zip"]


def test_large_entry_replaces_unused_small_entries(cache_directory, monkeypatch):
    monkeypatch.setenv("COPOLYLIB_CACHE_MB", "3")
    for index in range(7):
        cache_store.write_entry(cache_directory, f"{index:064}", bytes(400_000))
        os.utime(cache_directory / f"{index:064}.zip", (index, index))
    cache_store.write_entry(cache_directory, "a" * 64, bytes(2_000_000))
    assert cache_store.read_entry(cache_directory, "a" * 64) is not None


def test_size_limit_holds_without_scan_after_each_write(cache_directory, monkeypatch):
    monkeypatch.setenv("COPOLYLIB_CACHE_MB", "1")
    scans, evict_entries = [], cache_store._evict_entries
    monkeypatch.setattr(
        cache_store,
        "_evict_entries",
        lambda *arguments, **options: scans.append(evict_entries(*arguments, **options)),
    )
    for index in range(300):
        cache_store.write_entry(cache_directory, f"{index:064}", bytes(5000))
        assert len(list(cache_directory.iterdir())) * 5000 <= 10**6
    assert len(scans) == 60


def test_entry_is_whole_under_concurrent_and_killed_writers(cache_directory):
    key, size = "a" * 64, 2_000_000
    script = f"""
import pathlib, runpy, sys
write_entry = runpy.run_path({cache_store.__file__!r})["write_entry"]
for index in range(5000):
    write_entry(pathlib.Path(sys.argv[1]), {key!r}, sys.argv[2].encode() * {size})
    if index == 0:
        print(flush=True)
"""
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", script, cache_directory, letter], stdout=subprocess.PIPE
        )
        for letter in "xy"
    ]
    try:
        assert all(writer.stdout.readline() for writer in writers)
        contents = {cache_store.read_entry(cache_directory, key) for _ in range(200)}
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    contents.add(cache_store.read_entry(cache_directory, key))
    assert contents <= {b"x" * size, b"y" * size}
