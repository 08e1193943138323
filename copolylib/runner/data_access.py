"""Downloading the data sets that a run needs, and reporting the source of each."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from copolylib.datasets import DATASETS, get_status, resolve_local_source
from copolylib.datasets.download import NoConnectionError, fetch_files
from copolylib.errors import DataUnavailableError
from copolylib.runner.execution import Job


class DownloadResult(NamedTuple):
    """A data set's status after any download, and the error if it is unavailable."""

    status: str
    error: DataUnavailableError | None = None


def _download_dataset(name: str) -> DownloadResult:
    status = get_status(name)
    if status in ("shipped", "verified"):
        return DownloadResult(status)
    try:
        fetch_files(name)
    except NoConnectionError as error:
        return DownloadResult("no connection", error)
    except DataUnavailableError as error:
        return DownloadResult("corrupt" if status == "corrupt" else "download failed", error)
    return DownloadResult("downloaded")


def _start_download(name: str) -> Future[DownloadResult]:
    future: Future[DownloadResult] = Future()

    def complete_future() -> None:
        try:
            future.set_result(_download_dataset(name))
        except Exception as error:
            future.set_exception(error)

    # An executor joins its threads at exit, so Ctrl-C would wait for every transfer and retry.
    threading.Thread(target=complete_future, daemon=True).start()
    return future


def download_datasets(names: Iterable[str]) -> dict[str, DownloadResult]:
    """Download data sets concurrently, so that their connection timeouts overlap."""
    futures = {name: _start_download(name) for name in dict.fromkeys(names)}
    return {name: future.result() for name, future in futures.items()}


def provide_data(jobs: Sequence[Job]) -> set[str]:
    """Download what the jobs need, and print the source of each data set.

    Practice data replace a missing data set only under the source `local`, and only if no
    publisher could be connected to. Any other failure raises `DataUnavailableError`. The names of
    the replaced data sets are returned.
    """
    requirements = sorted(
        {
            (name, job.parameters.get("source", "published"))
            for job in jobs
            for name in job.notebook.list_datasets(job.parameters)
        }
    )
    results = download_datasets(name for name, source in requirements if source != "practice")
    is_offline = not any(
        result.status in ("downloaded", "download failed") for result in results.values()
    )
    errors = []
    replaced_names = set()
    for name, source in requirements:
        if source == "practice":
            description = "practice data, as requested"
        elif (result := results[name]).error is None:
            description = f"published ({DATASETS[name].role}), {result.status}"
        elif source == "local" and is_offline and result.status == "no connection":
            substitute, substitute_source = resolve_local_source(name)
            replaced_names.add(name)
            is_practice = substitute_source == "practice"
            description = f"no network: using {'practice data' if is_practice else substitute}"
        else:
            description = result.status
            errors.append(str(result.error))
        print(f"{name:<18} {description}", flush=True)
    if errors:
        advice = "Run again to resume the downloads, or pass --data practice to run without them."
        raise DataUnavailableError("\n\n".join([*errors, advice]))
    return replaced_names
