"""The tables of a sweep: what a rerun replaces, and what it keeps. No kernel is started."""

from pathlib import Path

import pytest
from tiny_notebooks import read_csv_rows, run_cli, simulate_execution, write_notebook


@pytest.fixture(autouse=True)
def simulated_kernel(shipped, monkeypatch):
    monkeypatch.setattr("copolylib.runner.execution.execute_job", simulate_execution)
    write_notebook(shipped / "tiny.ipynb", "value = 12 // seed", "label = ''")


def run_sweep(grid):
    Path("grid.yaml").write_text(grid)
    return run_cli("sweep", "tiny", "grid.yaml", "--out", "sweep")


def read_values(name):
    return [row["value"] for row in read_csv_rows(Path("sweep", name))]


@pytest.mark.parametrize("name", ["claims.csv", "scores.csv", "runs.csv", "scores.png"])
def test_sweep_refuses_to_overwrite_user_file(capsys, name):
    Path("sweep/runs").mkdir(parents=True)
    Path("sweep", name).write_text("run,note\n")
    assert run_sweep("seed: [1]") == 1
    assert f"would overwrite sweep/{name}" in capsys.readouterr().err
    assert Path("sweep", name).read_text() == "run,note\n"


def test_incomplete_sweep_keeps_tables_of_other_runs(capsys):
    assert run_sweep("seed: [1]") == 0
    # The earlier run is part of this grid, so replacing the tables loses nothing.
    assert run_sweep("seed: [0, 1, 2]") == 1
    assert read_values("scores.csv") == ["12", "6"]

    assert run_sweep("seed: [0, 3]") == 1
    assert "scores.partial.csv" in capsys.readouterr().out
    assert (read_values("scores.csv"), read_values("scores.partial.csv")) == (["12", "6"], ["4"])

    assert run_sweep("seed: [3]") == 0
    assert read_values("scores.csv") == ["4"]
    assert not list(Path("sweep").glob("*partial*"))


def test_plot_accepts_invalid_mathtext_in_values():
    assert run_sweep("label: ['$x_$', '<b>']") == 0
    assert Path("sweep/scores.png").read_bytes().startswith(b"\x89PNG")
