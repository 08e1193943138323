"""Downloads, `copolylib data` and the fallback of `copolylib run`, against a loopback server."""

import hashlib
import socket
import threading
import time
from collections import defaultdict
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from copolylib import load_dataset
from copolylib.cli.main import main
from copolylib.config import get_data_directory
from copolylib.datasets import DATASETS, download, get_status, published_files
from copolylib.datasets.published_files import PublishedFile
from copolylib.errors import DataUnavailableError
from copolylib.runner.data_access import provide_data

CONTENT = b"TRIMER,IP (eV),EA (eV)\n" + b"c1ccsc1,1.5,-2.5\n" * 5000
TRIMERS = "ip-ea-trimers"


class Handler(BaseHTTPRequestHandler):
    """Serves CONTENT, after the faults that `server.faults` lists for the path."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append((self.path, self.headers, self.client_address))
        faults = self.server.faults[self.path.lstrip("/")]
        fault = faults.pop(0) if faults else {}
        time.sleep(fault.get("delay", 0))
        offset = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if fault.get("ignore_range"):
            offset = 0
        body = fault.get("body", CONTENT)[offset:]
        success = 200 if not offset else 206 if body else 416
        self.send_response(fault.get("status", success))
        self.send_header("Content-Length", str(len(body)))
        if "retry_after" in fault:
            self.send_header("Retry-After", str(fault["retry_after"]))
        self.end_headers()
        self.wfile.write(body[: fault.get("truncate")])
        self.close_connection = "truncate" in fault

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults = [], defaultdict(list)
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        checksum = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
        server.files = {
            name: PublishedFile(
                name, name, f"http://127.0.0.1:{server.server_port}/{name}", checksum
            )
            for name in DATASETS
            if name != "tg-vinyl"
        }
        monkeypatch.setattr(published_files, "read_registry", server.files.values)
        monkeypatch.setattr(download, "BACKOFF_FACTOR_SECONDS", 0.001)
        monkeypatch.setenv("COPOLYLIB_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        download._get_session.cache_clear()
        yield server
        download._get_session().close()
        download._get_session.cache_clear()
        server.shutdown()


@pytest.fixture
def disconnect(server):
    """Point data sets at a loopback port that is bound but not listening."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        def disconnect_datasets(*names):
            for name in names:
                url = f"http://127.0.0.1:{closed.getsockname()[1]}/{name}"
                server.files[name] = replace(server.files[name], url=url)

        yield disconnect_datasets


def provide_datasets(*names, source="local"):
    notebook = SimpleNamespace(list_datasets=lambda parameters: names)
    provide_data([SimpleNamespace(notebook=notebook, parameters={"source": source})])


def read_statuses(capsys):
    lines = capsys.readouterr().out.splitlines()
    return dict(line.split(maxsplit=1) for line in lines if line.split(" ")[0] in DATASETS)


def test_file_is_downloaded_once_with_project_user_agent(server):
    git_blob = hashlib.sha1(b"blob 85023\0" + CONTENT).hexdigest()
    server.files[TRIMERS] = replace(server.files[TRIMERS], checksum=f"git-blob:{git_blob}")
    for _ in range(2):
        frame = load_dataset(TRIMERS)
    assert frame.iloc[0].to_dict() == {"trimer": "c1ccsc1", "ea_ev": -2.5, "ip_ev": 1.5}
    ((_, headers, _),) = server.requests
    assert headers["User-Agent"].startswith("copolylib/")


def test_requests_share_one_connection(server):
    for name in ("mri", "pha", "tg"):
        download.fetch_files(name)
    assert len({address for _, _, address in server.requests}) == 1


def test_retry_waits_for_retry_after(server, monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    server.faults["mri"] = [{"status": 429, "retry_after": 7}, {"status": 503}, {"status": 502}]
    download.fetch_files("mri")
    assert waits == pytest.approx([7, 0.002, 0.004])
    assert get_status("mri") == "verified"


def test_read_timeout_is_retried(server, monkeypatch):
    monkeypatch.setattr(download, "READ_TIMEOUT_SECONDS", 0.5)
    server.faults["mri"] = [{"delay": 1.5}]
    provide_datasets("mri")
    assert get_status("mri") == "verified"


@pytest.mark.parametrize("second_response", [{}, {"ignore_range": True}])
def test_interrupted_transfer_resumes(server, second_response):
    server.faults["mri"] = [{"truncate": 40_000}, second_response]
    (path,) = download.fetch_files("mri")
    assert path.read_bytes() == CONTENT
    assert 30_000 < int(server.requests[1][1]["Range"][6:-1]) <= 40_000


@pytest.mark.parametrize(
    ("partial", "request_count"),
    [(CONTENT[:100], 1), (CONTENT, 1), (b"stale", 2)],
    ids=["prefix", "complete", "stale"],
)
def test_partial_file_of_killed_run_resumes(server, partial, request_count):
    get_data_directory().mkdir()
    (get_data_directory() / "mri.part").write_bytes(partial)
    (path,) = download.fetch_files("mri")
    assert (path.read_bytes(), len(server.requests)) == (CONTENT, request_count)
    assert server.requests[0][1]["Range"] == f"bytes={len(partial)}-"


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([{"status": 404}], "HTTP 404"),
        ([{"status": 403}], "HTTP 403"),
        ([{"status": 429}] * 7, "HTTP 429"),
        ([{"status": 429, "retry_after": 3600}], "HTTP 429.*3600 s"),
        ([{"body": CONTENT.upper()}], "checksum"),
        ([{"truncate": 0}] * 7, "interrupted 7 times"),
    ],
)
def test_failed_download_is_error_and_never_practice_data(server, faults, cause):
    server.faults["mri"] = list(faults)
    with pytest.raises(DataUnavailableError, match=f"(?s){cause}.*127.0.0.1.*save it as"):
        provide_datasets("mri")
    assert get_status("mri") == "missing"
    provide_datasets("mri")
    assert get_status("mri") == "verified"


def test_no_network_falls_back_only_for_local_source(disconnect, capsys):
    disconnect("mri", "tg")
    provide_datasets("mri", "tg")
    assert read_statuses(capsys) == {
        "mri": "no network: using practice data",
        "tg": "no network: using tg-vinyl",
    }
    with pytest.raises(DataUnavailableError, match="no connection"):
        provide_datasets("mri", source="published")


def test_single_unreachable_publisher_is_error(disconnect):
    disconnect("tg")
    with pytest.raises(DataUnavailableError, match="tg can't be used: no connection"):
        provide_datasets("mri", "tg")


def test_practice_source_needs_no_download(server, capsys):
    provide_datasets("mri", source="practice")
    assert read_statuses(capsys) == {"mri": "practice data, as requested"}
    assert not server.requests


def test_keyboard_interrupt_does_not_wait_for_downloads(server, monkeypatch):
    is_started, is_released, threads = threading.Event(), threading.Event(), []

    def block_download(name):
        threads.append(threading.current_thread())
        is_started.set()
        is_released.wait(10)

    def interrupt_wait(future, timeout=None):
        is_started.wait(10)
        raise KeyboardInterrupt

    monkeypatch.setattr("copolylib.runner.data_access.fetch_files", block_download)
    monkeypatch.setattr("concurrent.futures.Future.result", interrupt_wait)
    assert main(["data", "mri"]) == 130
    assert [(thread.is_alive(), thread.daemon) for thread in threads] == [(True, True)]
    is_released.set()


def test_edited_file_is_rejected_and_kept(server):
    (path,) = download.fetch_files("mri")
    path.write_bytes(b"edited")
    with pytest.raises(DataUnavailableError, match="on disk doesn't match"):
        download.fetch_files("mri")
    assert path.read_bytes() == b"edited"


def test_data_command_lists_downloads_and_verifies(server, capsys):
    assert main(["data", "--list"]) == 0
    assert read_statuses(capsys)["mri"] == "missing"
    assert not server.requests

    assert main(["data"]) == 0
    statuses = read_statuses(capsys)
    assert (statuses["mri"], statuses["tg-vinyl"]) == ("downloaded", "shipped")
    assert statuses[TRIMERS].startswith("missing (optional")

    assert main(["data", "mri", TRIMERS]) == 0
    assert read_statuses(capsys) == {"mri": "verified", TRIMERS: "downloaded"}

    (get_data_directory() / "mri").write_text("edited")
    assert main(["data", "--list"]) == 1
    assert read_statuses(capsys)["mri"] == "corrupt"


def test_data_command_downloads_remaining_datasets_after_failure(server, capsys):
    server.faults["mri"] = [{"status": 404}]
    assert main(["data"]) == 1
    assert f"save it as {get_data_directory() / 'mri'}" in capsys.readouterr().err
    assert get_status("tg") == "verified"


def test_data_command_rejects_unknown_name(server, capsys):
    assert main(["data", "phb"]) == 1
    assert "The data sets are: mri, pha" in capsys.readouterr().err
