"""Saving results: what a rerun replaces, and what it keeps. No kernel is started."""

import json
import os
import time
import zipfile
from pathlib import Path

import pytest
from tiny_notebooks import read_csv_rows, read_html, run_cli, simulate_execution, write_notebook

from copolylib.runner import manifest, read_record, read_records, report

RELEASED_RESULTS = Path(__file__).parents[1] / "fixtures" / "results-0.1.0.zip"
OUTPUT_DIRECTORY = Path("results")
SCREEN_CODE = (
    "from pathlib import Path\nvalue = seed\nPath(out, 'tiny_screen.csv').write_text(str(seed))"
)


@pytest.fixture(autouse=True)
def notebook_path(shipped, monkeypatch):
    monkeypatch.setattr("copolylib.runner.execution.execute_job", simulate_execution)
    # The released notebooks name a published data set, which these tests mustn't download.
    monkeypatch.setattr("copolylib.runner.data_access.provide_data", lambda jobs: set())
    return write_notebook(shipped / "tiny.ipynb", SCREEN_CODE, "table = None")


def read_tree(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def extract_released_results():
    """Extract what copolylib 0.1.0 wrote for two tiny notebooks, of which the second fails."""
    with zipfile.ZipFile(RELEASED_RESULTS) as archive:
        archive.extractall()
    timestamp = time.time() - 3600
    for path in read_tree("."):
        os.utime(path, (timestamp, timestamp))


@pytest.mark.parametrize(
    "file",
    [
        "claims.csv",
        "index.html",
        "tiny.html",
        "claims/tiny.csv",
        "scores/tiny.csv",
        "records/tiny.json",
    ],
)
@pytest.mark.parametrize("has_earlier_run", [False, True])
def test_run_refuses_to_overwrite_user_file(capsys, file, has_earlier_run):
    if has_earlier_run:
        assert run_cli("run") == 0
    path = OUTPUT_DIRECTORY / file
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as stream:
        stream.write("my notes\n")
    expected = read_tree(OUTPUT_DIRECTORY)
    capsys.readouterr()
    assert run_cli("run") == 1
    stderr = capsys.readouterr().err
    assert str(path) in stderr
    assert "started" not in stderr
    assert read_tree(OUTPUT_DIRECTORY) == expected


def test_rerun_saves_beside_edited_read_only_and_input_files():
    assert run_cli("run") == 0
    screen_path = OUTPUT_DIRECTORY / "tiny_screen.csv"
    figure_path = OUTPUT_DIRECTORY / "figures" / "tiny_seed1.png"
    figure_path.write_text("annotated")
    (OUTPUT_DIRECTORY / "tiny.ipynb").chmod(0o444)
    assert run_cli("run", "-p", "table", screen_path) == 0
    record = read_record(OUTPUT_DIRECTORY, "tiny")
    assert (record.file, record.figures[0].name) == ("tiny.rerun.ipynb", "tiny_seed1.rerun.png")
    assert (OUTPUT_DIRECTORY / "tiny_screen.rerun.csv").exists()

    assert run_cli("run", "-p", "seed", 2) == 0
    assert screen_path.read_text() == "2"
    assert figure_path.read_text() == "annotated"
    assert {path.name for path in figure_path.parent.iterdir()} == {
        "tiny_seed1.png",
        "tiny_seed2.png",
    }


def test_failed_rerun_keeps_earlier_results_until_next_success(notebook_path, capsys):
    assert run_cli("run", "-p", "seed", 5) == 0
    expected = read_tree(OUTPUT_DIRECTORY)
    write_notebook(notebook_path, "raise ValueError('out of <memory>')")
    capsys.readouterr()
    assert run_cli("run") == 1
    stdout = capsys.readouterr().out
    assert "Failed: tiny." in stdout
    assert "5 K" not in stdout
    changed = {path.name for path, content in expected.items() if path.read_bytes() != content}
    assert changed == {"index.html", "tiny.json", manifest.MANIFEST_NAME}
    index = read_html(OUTPUT_DIRECTORY / "index.html")
    assert "Results of an earlier run, because the latest run failed: tiny." in index.text
    assert "ValueError: out of <memory>" in index.text
    assert "earlier run" in index.select_one(".ledger tbody tr").text
    failed_page = read_html(OUTPUT_DIRECTORY / index.find("a", string="latest run")["href"])
    assert "stopped early" in failed_page.text

    write_notebook(notebook_path)
    assert run_cli("run") == 0
    assert not list(OUTPUT_DIRECTORY.glob("*failed*"))
    assert not read_html(OUTPUT_DIRECTORY / "index.html").select(".earlier-run")


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (OSError("full"), 1)])
def test_interrupted_save_changes_no_file(monkeypatch, error, status):
    assert run_cli("run") == 0
    expected = read_tree(OUTPUT_DIRECTORY)
    write_bytes = Path.write_bytes

    def write_unless_record(path, content):
        if path.suffix == ".json":
            raise error
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_unless_record)
    assert run_cli("run", "-p", "seed", 2) == status
    assert read_tree(OUTPUT_DIRECTORY) == expected


def test_run_replaces_results_that_jupyter_wrote():
    assert run_cli("run") == 0
    (OUTPUT_DIRECTORY / "claims" / "tiny.csv").write_text("id\n")
    (OUTPUT_DIRECTORY / "records" / "tiny.json").write_text(json.dumps({"notebook": "tiny"}))
    assert run_cli("run", "-p", "seed", 2) == 0
    assert read_csv_rows(OUTPUT_DIRECTORY / "claims.csv")[0]["obtained"] == "2 K"


def test_released_results_open_whole():
    extract_released_results()
    directory = Path("run")
    for name, record in read_records(directory).items():
        expected = json.loads((directory / "records" / f"{name}.json").read_bytes())
        assert json.loads(record.to_json()).items() >= expected.items()
    expected_claims = read_csv_rows(directory / "claims.csv")
    expected_index = read_html(directory / "index.html")
    report.write_index(directory)
    claims = read_csv_rows(directory / "claims.csv")
    assert claims == [dict.fromkeys(claims[0], "") | row for row in expected_claims]
    index = read_html(directory / "index.html")
    for cell in expected_index.select(".ledger td"):
        assert cell.text.strip() in index.select_one(".ledger").text
    for selector in (".notebooks", "figure", "details"):
        assert (
            index.select_one(selector).text.split()
            == expected_index.select_one(selector).text.split()
        )


def test_rerun_replaces_released_results():
    extract_released_results()
    assert run_cli("run", "first.ipynb", "-p", "seed", 2, "--out", "run") == 0
    assert Path("run/first_screen.csv").read_text() == "seed\n2\n"
    assert [path.name for path in Path("run/figures").iterdir()] == ["first_seed2.png"]
    assert run_cli("run", "second.ipynb", "--out", "run") == 1
    assert (
        run_cli("sweep", "first.ipynb", "grid.yaml", "-p", "profile", "smoke", "--out", "sweep")
        == 0
    )
    assert not list(Path().rglob("*.rerun*"))


def test_rerun_keeps_released_results_that_were_edited(capsys):
    extract_released_results()
    Path("run/first_screen.csv").write_text("my shortlist")
    Path("run/claims.csv").touch()
    assert run_cli("run", "first.ipynb", "--out", "run") == 1
    assert "would overwrite run/claims.csv" in capsys.readouterr().err
    Path("run/claims.csv").unlink()
    assert run_cli("run", "first.ipynb", "--out", "run") == 0
    assert Path("run/first_screen.csv").read_text() == "my shortlist"
