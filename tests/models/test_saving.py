"""The model file: it round-trips, old ones keep their predictions, and bad ones are refused."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from copolylib import Predictor, load_dataset, load_model, make_model, save_model
from copolylib.errors import InputError
from copolylib.models import SPECTRAL_MODELS, deserialize_model, is_model_file, serialize_model
from copolylib.models.features import WeightedFingerprint
from copolylib.models.multi_target import list_predictors
from copolylib.models.saving import check_model_path
from copolylib.models.serialization import iter_stored_classes

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def frame():
    return load_dataset("pha", "practice").iloc[::3]


@pytest.fixture(scope="module")
def predictor(frame):
    return Predictor(make_model("ridge", extra=("pdi",))).fit(frame, frame["tg_k"])


@pytest.fixture
def saved(predictor, tmp_path):
    save_model(predictor, tmp_path / "tg.model")
    return tmp_path / "tg.model"


def read_entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def replace_entries(path, replacements):
    contents = read_entries(path) | replacements
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def update_manifest(path, edit):
    manifest = json.loads(read_entries(path)["model.json"])
    edit(manifest)
    replace_entries(path, {"model.json": json.dumps(manifest)})


def test_fixtures_cover_every_stored_class():
    manifests = b"".join(read_entries(path)["model.json"] for path in FIXTURES.glob("*/*.model"))
    classes = {name: schema.python_class for name, schema in iter_stored_classes()}
    assert [name for name in classes if f'"class": "{name}"'.encode() not in manifests] == []
    assert len(set(classes.values())) == len(classes)


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("format-*/*.model")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_fixture_keeps_its_predictions(path, tmp_path):
    table = "spectra.csv" if path.name.partition(".")[0] in SPECTRAL_MODELS else "copolymers.csv"
    if path.with_suffix(".csv").exists():
        table = f"{path.stem}.csv"
    rows, expected = (
        pd.read_csv(path.parent / table),
        pd.read_csv(path.with_suffix(".expected.csv"), keep_default_na=False),
    )
    model = load_model(path)
    table = model.predict_table(rows)
    predicted, low, high = table.iloc[:, :3].to_numpy().T
    assert ((low < predicted) & (predicted < high)).all()
    if path.parent.name == "format-1":
        # Its intervals have since been widened for rows that are unlike the training rows.
        expected_half_widths = (expected.iloc[:, 2] - expected.iloc[:, 0]).to_numpy()
        ratios = (high - predicted) / expected_half_widths
        assert (ratios > 0.8).all()
        assert ratios.min() < 1.2
        expected = expected[[expected.columns[0], "in_domain"]]
    pd.testing.assert_frame_equal(table[list(expected)], expected, rtol=1e-5, atol=1e-5)

    save_model(model, tmp_path / "again.model")
    again = load_model(tmp_path / "again.model")
    assert (
        list_predictors(again)[0].model.get_params() == list_predictors(model)[0].model.get_params()
    )
    pd.testing.assert_frame_equal(again.predict_table(rows), table)


@pytest.mark.parametrize("name", ["auto", "ridge", "mean", *SPECTRAL_MODELS])
def test_fitted_model_round_trips(name, frame, tmp_path):
    target = "tg_k"
    if name in SPECTRAL_MODELS:
        frame, target = load_dataset("cellulose-acetate", "practice").iloc[::5, 1::4], "ds"
    model = make_model(name, seed=3).fit(frame, frame[target])
    save_model(model, tmp_path / "bare.model")
    loaded = load_model(tmp_path / "bare.model")
    assert loaded.seed == 3
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame))


def test_predictor_keeps_intervals_and_held_out_rows(predictor, saved, frame):
    loaded = load_model(str(saved))
    pd.testing.assert_frame_equal(loaded.predict_table(frame), predictor.predict_table(frame))
    pd.testing.assert_frame_equal(loaded.held_out_, predictor.held_out_)


def test_file_holds_only_json_and_plain_arrays(saved):
    contents = read_entries(saved)
    manifest = json.loads(contents.pop("model.json"), parse_constant=pytest.fail)
    assert manifest["format_version"] == 3
    assert manifest["versions"]["numpy"] == np.__version__
    assert contents
    for content in contents.values():
        assert np.load(io.BytesIO(content), allow_pickle=False).dtype != object


def test_truncated_or_corrupted_file_never_changes_predictions(predictor, saved, frame):
    original, rejected_count = saved.read_bytes(), 0
    offsets = range(0, len(original), len(original) // 60)
    truncated = [original[:offset] for offset in offsets]
    changed = [
        original[:offset] + bytes([original[offset] ^ 16]) + original[offset + 1 :]
        for offset in offsets
    ]
    for content in truncated + changed:
        saved.write_bytes(content)
        try:
            loaded = load_model(saved)
        except InputError as error:
            assert "tg.model can't be loaded" in str(error)
            rejected_count += 1
        else:  # the byte was in a date, or another field that nothing reads
            np.testing.assert_array_equal(loaded.predict(frame), predictor.predict(frame))
    assert rejected_count > 1.7 * len(offsets)


def test_load_rejects_pickles(predictor, saved):
    objects = io.BytesIO()
    np.save(objects, np.array([{"any": "object"}]), allow_pickle=True)
    replace_entries(saved, {"arrays/0.npy": objects.getvalue()})
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)
    saved.write_bytes(pickle.dumps(predictor))
    with pytest.raises(InputError, match="isn't a model that copolylib saved"):
        load_model(saved)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest.update(format_version=99), "version 99.*Upgrade"),
        (lambda manifest: manifest["model"].update({"class": "pathlib.Path"}), "doesn't know"),
        (lambda manifest: manifest["model"]["state"].update(predict=1), "damaged"),
        (lambda manifest: manifest.update(model=[1, 2]), "damaged"),
    ],
)
def test_load_rejects_unknown_content(saved, edit, message):
    update_manifest(saved, edit)
    with pytest.raises(InputError, match=message):
        load_model(saved)


def test_missing_setting_takes_default(saved):
    update_manifest(saved, lambda manifest: manifest["model"]["settings"].pop("folds"))
    assert load_model(saved).folds == 5


@pytest.mark.filterwarnings("error")
def test_other_library_versions_warn_only_on_changed_predictions(saved):
    update_manifest(saved, lambda manifest: manifest["versions"].update(rdkit="2020.3"))
    load_model(saved)
    update_manifest(saved, lambda manifest: manifest.update(example_predictions=[0, 0, 0]))
    with pytest.warns(UserWarning, match=r"saved with rdkit 2020\.3"):
        load_model(saved)


def test_unstorable_model_is_rejected_before_any_write(saved, frame):
    class Subclass(type(make_model("ridge"))):
        pass

    before, y = saved.read_bytes(), frame["tg_k"]
    annotated = make_model("ridge").fit(frame, y)
    annotated.note_ = "mine"
    pipeline = make_pipeline(WeightedFingerprint(), Ridge())
    for model, message in [
        (annotated, "attribute note_ of ridge can't be saved"),
        (Subclass().fit(frame, y), "type Subclass can't be saved"),
        (Predictor(pipeline).fit(frame, y), "type Pipeline can't be saved"),
        (make_model("auto"), "fitted"),
    ]:
        for path in (saved, saved.parent / "new" / "other.model"):
            with pytest.raises(InputError, match=message):
                save_model(model, path)
        with pytest.raises(InputError, match=message):
            serialize_model(model)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_save_replaces_only_model_files_unless_forced(predictor, saved):
    save_model(predictor, saved)
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("model.json", '{"format": "another program"}')
    before = saved.read_bytes()
    with pytest.raises(InputError, match=r"isn't a copolylib model.*force=True"):
        save_model(predictor, saved)
    assert saved.read_bytes() == before
    save_model(predictor, saved, force=True)
    assert is_model_file(saved)


def test_save_rejects_extension_of_another_format(predictor, tmp_path):
    with pytest.raises(InputError, match=r"extension \.xlsx.*tg\.model"):
        save_model(predictor, tmp_path / "tg.XLSX")


def test_examples_are_stored_as_parsed(tmp_path):
    # Alone, the first, middle and last rows would be ambiguous: no percentage exceeds 1.
    table = pd.DataFrame(
        {"SMILES A": "*CC*", "SMILES B": "*CC(*)C", "B (mol%)": [0.2, 30, 0.5, 60, 0.8]}
    )
    save_model(Predictor(make_model("ridge")).fit(table, np.arange(5)), tmp_path / "y.model")
    examples = load_model(tmp_path / "y.model").examples_
    assert examples["fraction_b"].tolist() == pytest.approx([0.002, 0.005, 0.008])


def test_serialized_bytes_round_trip(predictor, frame):
    content = serialize_model(predictor)
    restored = deserialize_model(content)
    pd.testing.assert_frame_equal(restored.predict_table(frame), predictor.predict_table(frame))
    with pytest.raises(InputError, match="damaged"):
        deserialize_model(content[:-30])


def test_load_error_names_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.model can't be loaded: No such file"):
        load_model(tmp_path / "absent.model")


def test_existing_workbook_is_refused_for_its_extension(tmp_path):
    path = tmp_path / "results.xlsx"
    path.write_bytes(b"a workbook")
    with pytest.raises(InputError, match=r"extension \.xlsx"):
        check_model_path(path)


@pytest.mark.parametrize("directory", ["format-1", "format-2"])
def test_migrated_sigmoid_network_has_no_validation_rows(directory):
    network = load_model(FIXTURES / directory / "ratio-ann.model").model_.network_
    assert network.validation_rows_.size == 0
    assert len(network.validation_histories_) == len(network.histories_)
