"""Notebook execution on a Dask cluster. Tasks carry their files, so no disk is shared."""

import dataclasses
import io
import logging
import os
import posixpath
import tempfile
import warnings
import zipfile
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import TYPE_CHECKING

from copolylib import config
from copolylib.errors import CopolylibError
from copolylib.runner.execution import CompletedJobs, Job, Result, execute_job, prepare_notebook
from copolylib.runner.job_files import JobFiles

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_TIMEOUT_SECONDS = 10

logger = logging.getLogger(__name__)


def connect_to_scheduler(address: str) -> Client:
    """Return a client of the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise CopolylibError(
            '--scheduler needs Dask. In copolylib\'s directory, run: uv pip install ".[cluster]"'
        ) from None
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CopolylibError(f"No Dask scheduler responds at {address} ({error}).") from None


def _get_archive_name(path: Path) -> str:
    # The whole absolute path is kept, since a table may name other files by relative path.
    return Path("user", *path.parts[1:]).as_posix()


def _build_archive(files: JobFiles) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files.list_user_files():
            archive.writestr(_get_archive_name(path), path.read_bytes())
        for name, path in files.published_files:
            archive.writestr(f"published/{name}", path.read_bytes())
    return buffer.getvalue()


def _execute_on_worker(
    job: Job, archive_bytes: bytes, working_directory_name: str, use_cache: bool
) -> Result:
    with tempfile.TemporaryDirectory(prefix="copolylib-") as directory_name:
        root = Path(directory_name)
        with zipfile.ZipFile(io.BytesIO(archive_bytes)) as archive:
            archive.extractall(root)
        working_directory = root / working_directory_name
        working_directory.mkdir(parents=True, exist_ok=True)
        environment = {config.DATA_VARIABLE: str(root / "published")}
        if config.THREADS_VARIABLE not in os.environ:
            # Dask counts each of a worker's threads as one core.
            environment[config.THREADS_VARIABLE] = "1"
        if not use_cache:
            environment[config.CACHE_VARIABLE] = config.CACHE_DISABLED
        return execute_job(job, working_directory=working_directory, environment=environment)


def execute_jobs_on_cluster(client: Client, jobs: Sequence[Job]) -> CompletedJobs:
    """Submit every job, and yield each with its result as it completes."""
    from distributed import as_completed

    if not client.nthreads():
        logger.info("waiting   for a worker to join the cluster")
    archive_futures: dict[JobFiles, Future] = {}
    job_by_future: dict[Future, Job] = {}
    working_directory_name = _get_archive_name(Path.cwd())
    # A worker uses a cache directory of its own, so only the choice to bypass it is sent.
    use_cache = config.get_cache_directory() is not None
    for job in jobs:
        files = JobFiles.from_job(job)
        if files not in archive_futures:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                # Submitted as a task, since scattered data is lost with the worker that holds it.
                archive_futures[files] = client.submit(bytes, _build_archive(files), pure=False)
        relative_paths = {
            name: posixpath.relpath(_get_archive_name(path), working_directory_name)
            for name, path in files.parameter_files
        }
        remote_job = dataclasses.replace(job, parameters={**job.parameters, **relative_paths})
        future = client.submit(
            _execute_on_worker,
            remote_job,
            archive_futures[files],
            working_directory_name,
            use_cache,
            pure=False,
        )
        job_by_future[future] = job
    for future in as_completed(list(job_by_future), loop=client.loop):
        job = job_by_future.pop(future)
        try:
            result = future.result()
        except CancelledError:
            raise CopolylibError(
                "The connection to the scheduler was lost. The same command resumes the sweep."
            ) from None
        except Exception as error:  # Any failure on a worker fails one job, not the sweep.
            node = prepare_notebook(job, job.output_directory)
            result = Result(node, error=f"{type(error).__name__}: {error}")
        future.release()
        yield job, result
