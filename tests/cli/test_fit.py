"""`copolylib fit`."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from copolylib import load_dataset, load_model, make_model, read_copolymers
from copolylib.files import SHIPPED_DATA
from copolylib.spectra import MAX_SCANS

EXAMPLE = SHIPPED_DATA / "example_copolymers.csv"
STYRENE = "*CC(*)c1ccccc1"
BUTYL_ACRYLATE = "*CC(*)C(=O)OCCCC"


def test_example_table_matches_shipped_measurements():
    keys = ["smiles_a", "smiles_b", "fraction_a"]
    both = read_copolymers(EXAMPLE).merge(load_dataset("tg-vinyl"), on=keys, how="left")
    assert (both["tg_c"] == both["tg_k"] - 273).all()


def test_fit_prints_scores_baseline_and_skipped_rows(invoke):
    frame = pd.read_csv(EXAMPLE, dtype=str).rename(columns={"tg_c": "Tg (°C)"})
    frame.loc[[0, 5], "Tg (°C)"] = [None, "n/a"]
    frame.to_excel("mine.xlsx", index=False, startrow=2)
    output = invoke("fit", "mine.xlsx", "--target", "tg_c", "--model", "ridge", "--out", "m").out
    assert "Left out 2 rows with no Tg (°C): row 4, 9." in output
    assert "Columns not used: name_a, name_b." in output
    held_out = load_model("m").held_out_
    for label, column in [("ridge", "predicted"), ("baseline", "baseline")]:
        (line,) = (line for line in output.splitlines() if line.startswith(label))
        rmse = np.sqrt(np.mean((held_out[column] - held_out["measured"]) ** 2))
        assert float(line.split()[-2]) == pytest.approx(rmse, abs=0.06)
    header = invoke("predict", "m", "mine.xlsx").out.splitlines()[0]
    assert ",Tg (°C),Tg (°C)_pred,Tg (°C)_low,Tg (°C)_high,in_domain," in header


def test_fit_uses_extra_and_group_columns(invoke):
    frame = load_dataset("pha", "practice")
    frame.loc[3, ["tg_k", "pdi"]] = np.nan
    frame.to_csv("pha.csv", index=False)
    options = ["--model", "ridge", "--extra", "pdi", "--group", "reference", "--out", "m"]
    assert "the same reference" in invoke("fit", "pha.csv", "--target", "tg_k", *options).out
    held_out = load_model("m").held_out_
    assert (held_out.groupby(frame["reference"].drop(3).to_numpy())["fold"].nunique() == 1).all()

    assert "No pdi for 1 row: imputed" in invoke("predict", "m", "pha.csv").err
    assert "no column 'pdi'" in invoke("predict", "m", EXAMPLE, status=1).err
    frame.iloc[[0, 0]].drop(columns="pdi").assign(PDI=[1.5, 3]).to_csv("new.csv", index=False)
    assert pd.read_csv(io.StringIO(invoke("predict", "m", "new.csv").out))["tg_k_pred"].is_unique


def test_fit_reports_all_invalid_rows_and_writes_nothing(invoke, tmp_path):
    (tmp_path / "bad.csv").write_text(f"smiles_a,tg\nP3,1\n{STYRENE},<20\n{BUTYL_ACRYLATE},3\n")
    message = invoke("fit", "bad.csv", "--target", "tg", "--out", "m", status=1).err
    assert "row 2: smiles_a" in message
    assert "row 3: tg" in message
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target tm", "Its columns are: name_a"),
        ("--target fraction_a", "describes the polymer"),
        ("--extra tg_c", "is the target"),
        ("--model fox --extra name_a", "reads only the composition"),
        ("--column smiles_a=name_a smiles_a=name_b", "gives smiles_a twice"),
        ("--report page.pdf", "must end in .html"),
        ("--report m.html --out m.html", ".html"),
        ("--group name_b", "row 2: name_b is empty"),
        ("--model forest", "The models are"),
        ("--model pls", "can't read a table of copolymers"),
        ("--model keras", "needs a build function"),
        ("--seed -1", "seed must be an integer"),
        ("--out .", "is a directory"),
        ("--out mine.csv", "would overwrite"),
        ("--out mine.csv --force", "would overwrite"),
        ("--out model.xlsx", "model.model"),
        ("--out mine.csv/m", "can't be written"),
    ],
)
def test_fit_rejects_invalid_options(invoke, tmp_path, options, message):
    (tmp_path / "mine.csv").write_bytes(EXAMPLE.read_bytes())
    arguments = ["fit", "mine.csv", "--target", "tg_c", "--out", "m", *options.split()]
    assert message in invoke(*arguments, status=1).err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [EXAMPLE.read_bytes()]


@pytest.mark.parametrize("name", ["auto-ir", "pls", "ratio-ann"])
def test_fit_reads_wide_table_of_spectra(invoke, spectra, name):
    unseen = spectra["sample"].isin(["practice-06", "practice-11"])
    spectra[~unseen].to_csv("known.csv", index=False)
    spectra[unseen].to_csv("new.csv", index=False)
    invoke("fit", "known.csv", "--target", "ds", "--group", "sample", "--model", name, "--out", "m")
    predictions = pd.read_csv(io.StringIO(invoke("predict", "m", "new.csv").out))
    assert (predictions["ds_pred"] - predictions["ds"]).abs().mean() < spectra["ds"].std() / 3
    assert (
        (predictions["ds_low"] < predictions["ds_pred"])
        & (predictions["ds_pred"] < predictions["ds_high"])
    ).all()
    assert "file" in invoke("predict", "m", EXAMPLE, status=1).err


def test_fit_groups_scans_by_sample_or_target(invoke, spectra):
    jittered = spectra.assign(ds=spectra["ds"] + 1e-4 * np.arange(len(spectra)))
    for frame in (jittered, spectra.assign(sample=spectra.index), spectra.assign(sample=None)):
        frame.to_csv("scans.csv", index=False)
        output = invoke("fit", "scans.csv", "--target", "ds", "--model", "pls", "--out", "m").out
        assert f"({spectra['sample'].nunique()} different samples)" in output


def test_fit_reads_listed_spectrum_files(invoke, spectra, tmp_path):
    (directory := tmp_path / "scans").mkdir()
    values = spectra.drop(columns=["sample", "ds"])
    for number, scan in values.iterrows():
        scan.to_csv(directory / f"{number}.csv", header=False)
    files = pd.DataFrame(
        {"file": [f"{number}.csv" for number in values.index], "ds": spectra["ds"]}
    )
    files.to_csv(directory / "list.csv", index=False)
    unit = ["--unit", "absorbance"]
    assert "auto-ir" in invoke("fit", "scans/list.csv", "--target", "ds", "--out", "m", *unit).out
    predictions = pd.read_csv(io.StringIO(invoke("predict", "m", "scans/list.csv", *unit).out))
    expected = make_model("auto-ir").fit(values, spectra["ds"]).predict(values)
    assert predictions["ds_pred"].to_numpy() == pytest.approx(expected, abs=1e-5)

    (directory / "list.csv").unlink()
    for path, row_count in [("scans", len(files)), ("scans/2.csv", 1)]:
        listed = pd.read_csv(io.StringIO(invoke("predict", "m", path, *unit).out))
        assert len(listed.merge(predictions, on=["file", "ds_pred"])) == row_count


def test_fit_replaces_only_a_writable_model_without_force(invoke):
    arguments = ["fit", EXAMPLE, "--target", "tg_c", "--model", "mean", "--out", "saved"]
    Path("saved").write_text("my notes")
    assert "--force" in invoke(*arguments, status=1).err
    assert Path("saved").read_text() == "my notes"
    invoke(*arguments, "--force")
    invoke(*arguments)
    Path("saved").chmod(0o444)
    assert "read-only" in invoke(*arguments, status=1).err


def test_fit_never_overwrites_listed_spectrum(invoke):
    Path("unmeasured.0").write_text("1000,0.1")
    Path("list.csv").write_text("file,ds\nother.0,1\nunmeasured.0,\n")
    arguments = ["fit", "list.csv", "--target", "ds", "--out", "./unmeasured.0", "--force"]
    assert "would overwrite the input file" in invoke(*arguments, status=1).err


def test_fit_checks_scan_limit_before_reading_files(invoke):
    count = MAX_SCANS + 1
    table = pd.DataFrame({"file": [f"absent{index}.csv" for index in range(count)]})
    table.assign(ds=range(count)).to_csv("list.csv", index=False)
    stderr = invoke("fit", "list.csv", "--target", "ds", "--out", "m", status=1).err
    assert f"{MAX_SCANS:,}" in stderr
    assert "absent" not in stderr


def test_fit_names_suspect_row_and_prints_interval_by_novelty(invoke):
    frame = pd.read_csv(EXAMPLE)
    frame.loc[70, "tg_c"] += 273
    frame.to_csv("mixed.csv", index=False)
    output = invoke("fit", "mixed.csv", "--target", "tg_c", "--out", "m").out
    assert f"row 72: tg_c is {frame['tg_c'][70]}," in output
    half_widths = dict(reversed(pair) for pair in re.findall(r"\+/- ([\d.]+) for a (.+)", output))
    assert float(half_widths["new composition"]) < float(half_widths["new monomer"])


def test_fit_states_logarithmic_scale_and_scores_on_it(invoke):
    frame = pd.read_csv(EXAMPLE)
    frame.assign(sigma=10 ** (-frame["tg_c"] / 25)).to_csv("sigma.csv", index=False)
    output = invoke("fit", "sigma.csv", "--target", "sigma", "--model", "ridge", "--out", "m").out
    assert "logarithmic scale" in output
    assert "multiplied or divided by" in output
    held_out = load_model("m").held_out_
    expected = np.sqrt(np.mean(np.log10(held_out["predicted"] / held_out["measured"]) ** 2))
    (line,) = (line for line in output.splitlines() if line.startswith("ridge"))
    assert float(line.split()[-2]) == pytest.approx(expected, rel=0.01)


def test_fit_prints_how_it_read_spectra(invoke, spectra):
    spectra.rename(columns={"sample": "Sample ID"}).assign(operator="AB").to_csv(
        "s.csv", index=False
    )
    output = invoke("fit", "s.csv", "--target", "ds", "--model", "pls", "--out", "m").out
    wavenumbers = spectra.columns[2:].astype(float)
    assert f"from {wavenumbers.min():g} to {wavenumbers.max():g} 1/cm" in output
    assert "as absorbance" in output
    assert "scans with the same Sample ID or ds" in output
    assert "Columns not used: operator." in output


def test_fit_takes_table_after_targets(invoke):
    output = invoke("fit", "--target", "tg_c", EXAMPLE, "--model", "mean", "--out", "m").out
    assert "Fitted mean to tg_c" in output
    assert "TABLE is missing" in invoke("fit", "--target", "tg_c", "--out", "m", status=1).err


def test_fit_takes_data_set_unless_file_has_its_name(invoke):
    options = ["--model", "fox", "--out", "m"]
    output = invoke("fit", "tg-vinyl", "--target", "tg_k", *options).out
    assert "Penzel" in output
    assert "tg_k is taken to be in kelvin" in output
    Path("tg-vinyl").write_bytes(EXAMPLE.read_bytes())
    assert "to be in °C" in invoke("fit", "tg-vinyl", "--target", "tg_c", *options).out
    assert "data sets are: mri" in invoke("fit", "vinyl", "--target", "y", *options, status=1).err


def test_fit_reads_several_targets_of_spectra(invoke, spectra):
    spectra.assign(twice=(2 * spectra["ds"]).mask(spectra.index < 20)).to_csv("s.csv", index=False)
    invoke("fit", "s.csv", "--target", "ds", "twice", "--model", "pls", "--out", "m")
    predictions = pd.read_csv(io.StringIO(invoke("predict", "m", "s.csv").out))
    assert (predictions["twice_pred"] - 2 * predictions["ds_pred"]).abs().median() < 0.1
