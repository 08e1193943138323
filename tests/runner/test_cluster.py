"""Sweeps on a Dask cluster on the loopback interface."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from tiny_notebooks import BLOCKING_CODE, read_csv_rows, run_cli, wait_until, write_notebook

from copolylib.datasets import published_files
from copolylib.runner import cluster

pytestmark = pytest.mark.usefixtures("shipped")


def test_cluster_receives_inputs_and_retries_job_of_killed_worker(tmp_path, monkeypatch):
    from distributed import LocalCluster

    code = BLOCKING_CODE.format(directory=str(tmp_path)) + (
        "published = Path(os.environ['COPOLYLIB_DATA'], 'pha.txt')\n"
        f"for path in (Path(table), published):\n"
        f"    assert not path.resolve().is_relative_to({str(tmp_path / 'client')!r})\n"
        "assert model == 'auto' and os.environ['COPOLYLIB_THREADS'] == '1'\n"
        "assert os.environ['COPOLYLIB_CACHE'] == 'off'\n"
        "scan = Path(table).parent / '../scans/first.txt'\n"
        "value = seed * int(scan.read_text()) + int(published.read_text())"
    )
    client = tmp_path / "client"
    declared = "table = None\nmodel = 'auto'"
    notebook = write_notebook(client / "tiny.ipynb", code, declared, study_name="03_pha_tg")
    for directory in ("tables", "scans"):
        (client / directory).mkdir()
    table = client / "tables" / "scans.csv"
    table.write_text("File,mw\n..\\scans\\first.txt,5\n")
    (client / "scans" / "first.txt").write_text("10")
    # A word that happens to be a file's name must reach the notebook as it is.
    (client / "auto").touch()
    (client / "pha.txt").write_text("500")
    (client / "grid.yaml").write_text("seed: [1, 2, 3]")
    file = published_files.PublishedFile("pha", "pha.txt", "", "")
    monkeypatch.setattr(published_files, "get_published_files", lambda name: [file])
    monkeypatch.setattr("copolylib.cli.sweep.provide_datasets", lambda jobs: None)

    with ExitStack() as stack:
        scheduler = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address=None)
        )
        workers = {}
        for name in ("first", "second"):
            (tmp_path / name).mkdir()
            worker = subprocess.Popen(
                [
                    *(sys.executable, "-m", "distributed.cli.dask_worker"),
                    *(scheduler.scheduler_address, "--host", "127.0.0.1", "--nthreads", "1"),
                    *("--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
                ],
                cwd=tmp_path / name,
                env=os.environ
                | {"COPOLYLIB_DATA": str(tmp_path / name), "COPOLYLIB_CACHE": "cache"},
            )
            stack.enter_context(worker)
            stack.callback(worker.kill)
            workers[worker.pid] = worker
        scheduler.wait_for_workers(2, timeout=300)

        def kill_blocked_worker():
            wait_until((tmp_path / "blocked").exists)
            workers[int((tmp_path / "pids").read_text().split()[1])].kill()

        kill_future = stack.enter_context(ThreadPoolExecutor()).submit(kill_blocked_worker)
        monkeypatch.chdir(client)
        monkeypatch.setenv("COPOLYLIB_DATA", str(client))
        monkeypatch.setenv("COPOLYLIB_CACHE", str(client))
        options = ["--no-cache", "-p", "table", table, "--scheduler", scheduler.scheduler_address]
        assert run_cli("sweep", notebook, "grid.yaml", "--out", "sweep", *options) == 0
        kill_future.result()

    assert [row["value"] for row in read_csv_rows(client / "sweep" / "scores.csv")] == [
        "510",
        "520",
        "530",
    ]
    assert (tmp_path / "starts").read_text().split().count("2") == 2
    assert len(list(client.glob("sweep/runs/*/figures/tiny_seed*.png"))) == 3


def test_connection_error_names_scheduler(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 0.2)
    Path("grid.yaml").write_text("seed: [1]")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistening.getsockname()[1]}"
        notebook = write_notebook(tmp_path / "tiny.ipynb")
        assert run_cli("sweep", notebook, "grid.yaml", "--out", "s", "--scheduler", address) == 1
    assert f"No Dask scheduler responds at {address}" in capsys.readouterr().err
