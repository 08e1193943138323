"""`copolylib sweep` on local processes."""

import subprocess
from pathlib import Path

import psutil
import pytest
from tiny_notebooks import (
    BLOCKING_CODE,
    CLI_COMMAND,
    read_csv_rows,
    run_cli,
    wait_until,
    write_notebook,
)

pytestmark = pytest.mark.usefixtures("shipped")


def read_started_seeds():
    return sorted(Path("starts").read_text().split())


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killed_sweep_resumes_and_reruns_only_changed_inputs(tmp_path, capsys):
    code = (
        BLOCKING_CODE.format(directory=str(tmp_path))
        + "value = seed * int(Path(table).read_text())"
    )
    notebook = write_notebook(tmp_path / "tiny.ipynb", code, "table = None\nmetric = 'rmse'")
    Path("factor.txt").write_text("10")
    Path("grid.yaml").write_text("seed: [1, 2, '1']\nmetric: =1+1\ntable: factor.txt")
    arguments = ["sweep", notebook, "grid.yaml", "--out", "sweep", "--jobs", "1"]

    def is_second_run_blocked():
        assert process.poll() is None
        return Path("blocked").exists() and any(Path().glob("sweep/runs/*/records/*.json"))

    with subprocess.Popen([*CLI_COMMAND, *arguments]) as process:
        try:
            wait_until(is_second_run_blocked)
        finally:
            process.kill()
    wait_until(lambda: has_exited(int(Path("pids").read_text().split()[0])))

    assert run_cli(*arguments) == 0
    assert read_started_seeds() == ["1", "2", "2"]
    scores = read_csv_rows(Path("sweep/scores.csv"))
    assert [(row["seed"], row["metric"], row["value"]) for row in scores] == [
        ("1", "rmse", "10"),
        ("2", "rmse", "20"),
    ]
    assert scores[0]["parameter_metric"] == "'=1+1"
    assert [row["obtained"] for row in read_csv_rows(Path("sweep/claims.csv"))] == ["1 K", "2 K"]
    assert Path("sweep/scores.png").read_bytes().startswith(b"\x89PNG")

    Path("grid.yaml").write_text("seed: [1]\nmetric: =1+1\ntable: factor.txt")
    Path("factor.txt").write_text("not a number")
    assert run_cli(*arguments) == 1
    assert [row["status"] for row in read_csv_rows(Path("sweep/runs.partial.csv"))] == ["failed"]
    assert read_csv_rows(Path("sweep/scores.csv")) == scores
    assert "ValueError" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("sead: [1, 2]", "Did you mean seed?"),
        ("seed: [1, two]", "got 'two'"),
        ("seed: 1, 2, 3", "got '1, 2, 3'"),
        ("seed: [1]\nseed: [2]", "more than once"),
        ("seed: []", "no list of values"),
        ("seed: 1:5", "got '1:5'"),
        ("seed:", "no list of values"),
        ("seed:\n\t- 1", "Line 2 of grid.yaml"),
        ("- 1\n- 2", "names no parameters"),
        ("", "names no parameters"),
        ("profile: [smoke]", "both in the grid and on the command line"),
        (f"seed: {list(range(101))}\nsplits: {list(range(100))}", "The limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_sweep_rejects_invalid_grid_before_execution(tmp_path, capsys, grid, message):
    Path("grid.yaml").write_text(grid)
    notebook = write_notebook(tmp_path / "tiny.ipynb")
    assert run_cli("sweep", notebook, "grid.yaml", "--out", "sweep", "--profile", "smoke") == 1
    assert message in capsys.readouterr().err
    assert not Path("sweep").exists()
