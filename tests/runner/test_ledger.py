"""A run beside the reference run: on the terminal, and in the report."""

import math
from pathlib import Path

import pytest
from tiny_notebooks import read_html, read_record_json, run_cli, write_notebook

from copolylib.cli.ledger_summary import print_summary
from copolylib.datasets.download import NoConnectionError
from copolylib.runner import RunRecord, data_access, report
from copolylib.runner.forest_plot import AXIS_WIDTH, compute_positions
from copolylib.runner.ledger import Comparison, format_tallies
from copolylib.runner.result_files import write_rows
from copolylib.study import reference
from copolylib.study.claims import LEDGER_COLUMNS

REFERENCE_ROW = dict.fromkeys(LEDGER_COLUMNS, "") | {
    "id": "T1", "notebook": "02_mri_agents_snr", "claim": "R² <b>is</b> 0.7.", "data": "original",
    "verdict": "reproduced", "scope": "replication", "estimate": "0.72", "low": "0.7",
    "high": "0.74", "margin": "0.05", "relation": "equal", "claimed": "0.7", "range_low": "0.6",
    "range_high": "0.84", "source": "this run",
}  # fmt: skip
NEW_ROW = REFERENCE_ROW | {"verdict": "inconclusive", "estimate": "0.8", "low": "", "high": ""}


@pytest.mark.parametrize(
    ("changes", "is_within_range", "is_contradicted"),
    [
        ({}, True, False),
        ({"estimate": "0.5"}, False, False),
        ({"estimate": "0.5", "verdict": "not reproduced"}, False, True),
        ({"estimate": "0.5", "verdict": "not reproduced", "data": "own"}, None, False),
        ({"verdict": "not reproduced", "scope": "robustness"}, None, False),
        ({"source": "reference run"}, None, False),
        ({"verdict": "not testable"}, None, False),
    ],
)
def test_comparison(changes, is_within_range, is_contradicted):
    comparison = Comparison(NEW_ROW | changes, REFERENCE_ROW)
    assert comparison.is_within_range is is_within_range
    assert comparison.is_contradicted is is_contradicted


def test_tallies_keep_scopes_apart():
    rows = [REFERENCE_ROW, NEW_ROW, REFERENCE_ROW | {"scope": "extension"}]
    assert format_tallies(rows) == [
        "replication: 1 reproduced, 1 inconclusive",
        "extension: 1 reproduced",
    ]


def test_forest_positions():
    positions = compute_positions(REFERENCE_ROW | {"relation": "at most", "high": "0.825"})
    assert positions["low"] == AXIS_WIDTH / 2
    assert positions["high"] == AXIS_WIDTH * 3 / 4
    assert positions["tolerated_low"] == 0
    assert positions["estimate"] < positions["tolerated_high"] < positions["high"]
    assert all(map(math.isfinite, compute_positions(NEW_ROW | {"margin": "0"}).values()))


def test_long_ledger_fits_one_screen_and_report_has_every_claim(tmp_path, monkeypatch, capsys):
    ids = [f"T{number}" for number in range(60)]
    name = REFERENCE_ROW["notebook"]
    write_rows(tmp_path / "claims.csv", LEDGER_COLUMNS, [REFERENCE_ROW | {"id": id} for id in ids])
    monkeypatch.setattr(reference, "REFERENCE_DIRECTORY", tmp_path)
    rows = [NEW_ROW | {"id": id} for id in ids]
    rows[-1]["estimate"] = "-0.1"
    directory = tmp_path / "results"
    write_rows(directory / "claims" / f"{name}.csv", LEDGER_COLUMNS, rows)
    record = RunRecord(notebook=name)
    (directory / "records").mkdir()
    (directory / "records" / f"{name}.json").write_bytes(record.to_json())

    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    print_summary(directory, {name: record})
    *lines, _ = capsys.readouterr().out.splitlines()
    assert len(lines) < 23
    assert max(map(len, lines)) <= 80
    assert any(line.startswith("T59") and line.endswith("-0.1, OUT OF RANGE") for line in lines)
    assert lines[-1].startswith("59 of 60 new estimates")

    report.write_index(directory)
    page = read_html(directory / "index.html")
    assert len(page.select(".forest circle")) == len(page.select(".ledger tbody tr")) == 60
    assert not page.select("b")


@pytest.mark.parametrize(
    ("arguments", "expected"), [([], "smoke"), (["--profile", "quick"], "quick")]
)
def test_offline_run_is_brief_unless_profile_is_given(
    shipped, monkeypatch, capsys, arguments, expected
):
    def fail_download(name):
        raise NoConnectionError(name)

    monkeypatch.setenv("COPOLYLIB_DATA", "empty")
    monkeypatch.setattr(data_access, "fetch_files", fail_download)
    write_notebook(shipped / "01_first.ipynb", 'value = len("mri")')
    write_notebook(shipped / "02_second.ipynb")
    assert run_cli("run", *arguments) == 0
    assert ("There is no network" in capsys.readouterr().out) == (expected == "smoke")
    assert read_record_json(Path("results"), "01_first")["parameters"]["profile"] == expected
    assert read_record_json(Path("results"), "02_second")["parameters"]["profile"] == "quick"
