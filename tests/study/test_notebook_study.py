import json

import numpy as np
import pandas as pd
import pytest

from copolylib import load_dataset
from copolylib.errors import InputError
from copolylib.evaluation import estimate_exact, estimate_mean, estimate_single_run
from copolylib.files import SHIPPED_NOTEBOOKS
from copolylib.runner import read_notebook
from copolylib.study import Claim, ReplicationParameters, Study, notebook_study, plots, reference
from copolylib.study.profiles import NOTEBOOKS
from copolylib.study.protocol_changes import has_changed_protocol

RULE = {"scope": "replication", "statistic": "RMSE", "relation": "equal", "value": 2, "margin": 1}
FIRST = Claim(id="T1", text="text", published="0.10", **RULE)
SECOND = Claim(id="T2", text="text", published="NA", **RULE)
INSIDE, OUTSIDE = estimate_exact(2), estimate_exact(5)


class Parameters(ReplicationParameters):
    table: str | None = None
    epochs: int | None = None


@pytest.fixture
def make_study(tmp_path):
    def make_study(**given):
        return Study(
            "lesson",
            Parameters.bind({"profile": "quick", "out": tmp_path, "side_tests": None} | given),
        )

    return make_study


def read_claims(directory):
    return pd.read_csv(directory / "claims/lesson.csv", dtype=str, keep_default_na=False)


@pytest.mark.parametrize(
    ("estimate", "data", "profile", "expected"),
    [
        (INSIDE, "original", "quick", ["reproduced", "replication"]),
        (OUTSIDE, "stand-in", "paper", ["not reproduced", "robustness"]),
        (estimate_mean([9, 9]), "original", "quick", ["inconclusive", "replication"]),
        (None, "original", "paper", ["not testable", "replication"]),
        (INSIDE, "practice", "paper", ["not testable", "replication"]),
        (OUTSIDE, "simulated", "paper", ["not testable", "replication"]),
        (INSIDE, "original", "smoke", ["not testable", "replication"]),
    ],
)
def test_verdict_and_scope(make_study, tmp_path, estimate, data, profile, expected):
    study = make_study(profile=profile)
    study.record_claim(FIRST, estimate, data=data)
    study.write_ledger()
    assert read_claims(tmp_path).loc[0, ["verdict", "scope"]].tolist() == expected


@pytest.mark.parametrize("name", NOTEBOOKS)
@pytest.mark.parametrize("profile", ["quick", "paper"])
def test_default_parameters_keep_protocol(name, profile):
    values = read_notebook(SHIPPED_NOTEBOOKS / f"{name}.ipynb").defaults | {"profile": profile}
    assert not has_changed_protocol(name, NOTEBOOKS[name].parameter_class.bind(values))


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"seed": 2, "shuffles": 3, "epochs": 500}, "replication"),
        ({"epochs": 5}, "robustness"),
        ({"bits": 64}, "robustness"),
    ],
)
def test_changed_protocol_is_no_replication(tmp_path, overrides, expected):
    name = "06_pha_dnn"
    defaults = read_notebook(SHIPPED_NOTEBOOKS / f"{name}.ipynb").defaults
    values = defaults | overrides | {"profile": "quick", "out": tmp_path}
    study = Study(name, NOTEBOOKS[name].parameter_class.bind(values))
    study.record_claim(FIRST, OUTSIDE, data="original")
    assert study.write_ledger().loc["T1", "scope"] == expected


@pytest.mark.parametrize("estimate", [np.nan, 0.3, "2", True])
def test_value_without_interval_raises(make_study, estimate):
    with pytest.raises(InputError, match="estimate must be an Estimate"):
        make_study().record_claim(FIRST, estimate, data="original")


def test_single_run_needs_prediction_interval(make_study):
    claim = Claim(id="X", text="text", **RULE | {"relation": "single run", "baseline": 20})
    study = make_study()
    with pytest.raises(InputError, match="estimate_single_run"):
        study.record_claim(claim, estimate_mean([1, 2, 3]), data="original")
    study.record_claim(claim, estimate_single_run([1, 2, 3]), data="original")
    row = study.write_ledger().loc["X"]
    assert (row["estimate"], row["verdict"]) == ("2.0 (−3.0 to 7.0)", "reproduced")


SCORES = pd.DataFrame(
    {
        "model": ["b", "NA"],
        "split": [0, 1],
        "condition": ["1", "2"],
        "value": [0.1, np.nan],
        "r": 2.0,
    }
)


@pytest.fixture
def reference_run(make_study, monkeypatch, tmp_path):
    study = make_study(profile="paper", out=tmp_path / "paper")
    study.run_experiment("search", lambda: SCORES, "original", side_test=True)
    study.record_claim(FIRST, OUTSIDE, data="original")
    study.write_ledger()
    rows = pd.read_csv(tmp_path / "paper/scores/lesson.csv", dtype=str, keep_default_na=False)
    rows.assign(notebook="lesson").to_csv(tmp_path / "paper/scores.csv", index=False)
    (tmp_path / "paper/claims/lesson.csv").rename(tmp_path / "paper/claims.csv")
    monkeypatch.setattr(reference, "REFERENCE_DIRECTORY", tmp_path / "paper")


def test_quick_side_test_is_read_from_reference_and_labelled(make_study, reference_run, tmp_path):
    study = make_study()
    scores = study.run_experiment("search", pytest.fail, "practice", side_test=True)
    pd.testing.assert_frame_equal(scores, SCORES)
    study.record_claim(FIRST, OUTSIDE, data="practice", experiment="search")
    study.record_claim(SECOND, INSIDE, data="original")
    study.write_ledger()
    assert read_claims(tmp_path)[["source", "data", "reference_verdict"]].to_numpy().tolist() == [
        ["reference run", "original", "not reproduced"],
        ["this run", "original", ""],
    ]


@pytest.mark.parametrize(
    ("given", "data", "side_test"),
    [({}, "own", True), ({"side_tests": True}, "original", True), ({}, "original", False)],
)
def test_experiment_is_computed(make_study, reference_run, given, data, side_test):
    study = make_study(**given)
    scores = study.run_experiment("search", lambda: SCORES.assign(r=7), data, side_test)
    assert scores["r"].tolist() == [7, 7]


@pytest.mark.parametrize(
    ("data", "expected"),
    [("stand-in", "reproduced on a stand-in"), ("own", "reproduced on your data")],
)
def test_ledger_qualifies_verdict(make_study, data, expected):
    study = make_study()
    study.record_claim(FIRST, INSIDE, data=data)
    assert study.write_ledger().loc["T1", "verdict"] == expected


def test_claim_takes_weakest_data_kind(make_study):
    study = make_study()
    data = [load_dataset("tg-vinyl"), load_dataset("pha", "practice")]
    study.record_claim(FIRST, INSIDE, data=data)
    assert study.write_ledger().loc["T1", ["data", "verdict"]].tolist() == [
        "practice",
        "not testable",
    ]


@pytest.mark.parametrize(
    "make_data",
    [
        lambda practice: practice.merge(pd.DataFrame({"architecture": ["random"], "code": [1]})),
        lambda practice: pd.concat([practice, load_dataset("tg-vinyl")]),
        lambda practice: None,
        lambda practice: [],
        lambda practice: "measured",
    ],
)
def test_unknown_data_kind_raises(make_study, make_data):
    data = make_data(load_dataset("pha", "practice"))
    with pytest.raises(InputError, match="kind of data is unknown"):
        make_study().record_claim(FIRST, INSIDE, data=data)


def test_rerun_of_set_up_keeps_saved_claims(make_study, tmp_path):
    study = make_study()
    for claim in (FIRST, SECOND):
        study.record_claim(claim, INSIDE, obtained="old", data="original")
    study.record_scores("test", pd.DataFrame({"model": ["m"], "split": 0, "r2": 0.5}), "original")
    study.write_ledger()
    saved = read_claims(tmp_path)

    for seed in (1, 2):
        assert make_study(seed=seed).write_ledger().index.tolist() == ["T1", "T2"]
        pd.testing.assert_frame_equal(read_claims(tmp_path), saved)

    study = make_study()
    study.record_claim(FIRST, INSIDE, obtained="new", data="original")
    study.write_ledger()
    pd.testing.assert_frame_equal(read_claims(tmp_path), saved.assign(obtained=["new", "old"]))
    assert pd.read_csv(tmp_path / "scores/lesson.csv")["value"].tolist() == [0.5]


def test_claims_from_other_parameters_are_not_mixed(make_study):
    for seed, claim in enumerate([FIRST, SECOND]):
        study = make_study(seed=seed)
        study.record_claim(claim, INSIDE, data="original")
        ledger = study.write_ledger()
    assert ledger.index.tolist() == ["T2"]


@pytest.mark.parametrize("profile", ["quick", "paper"])
def test_published_network_has_published_settings(make_study, profile):
    network = make_study(profile=profile).make_published_network("fusion", "pha")
    assert (network.batch_size, network.epochs, network.loss) == (32, 500, "mae")
    assert not network.rescale
    assert make_study(profile=profile, epochs=7).make_published_network("cnn", "pha").epochs == 7


def test_target_without_table_raises(make_study):
    with pytest.raises(InputError, match=r"no column 'modulus'.*give table too"):
        make_study().load_table_or_dataset("tg-vinyl", "modulus")


def test_own_table_in_celsius_with_gaps(make_study, tmp_path):
    vinyl = load_dataset("tg-vinyl").head(30)
    table = vinyl.drop(columns="tg_k").assign(**{"Tg (°C)": vinyl["tg_k"] - 273.15})
    table.loc[3, "Tg (°C)"] = np.nan
    table.to_csv(tmp_path / "own.csv", index=False, sep=";", decimal=",")
    loaded = make_study(table=tmp_path / "own.csv").load_table_or_dataset("pha", "tg_k")
    np.testing.assert_allclose(loaded["tg_k"], vinyl["tg_k"].drop(3))
    assert loaded.attrs["data"] == "own"


def test_column_heading_stays_text_in_figure_and_caption(make_study, monkeypatch, tmp_path):
    displayed = []
    monkeypatch.setattr(notebook_study, "display", lambda *items: displayed.extend(items))
    heading = "<b>$x_$</b>"
    figure, (axis,) = plots.make_panels(1)
    plots.plot_parity(axis, [1, 2], [1, 3], heading)
    study = make_study()
    study.show_figure(figure, "parity", heading, "own")
    study.write_ledger()
    assert "&lt;b&gt;$x_$&lt;/b&gt;" in displayed[1].data
    (entry,) = json.loads((tmp_path / "records/lesson.json").read_bytes())["figures"]
    assert entry["caption"] == r"\<b\>\$x\_\$\</b\>"
