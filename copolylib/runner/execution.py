"""Notebook execution. Results are returned in memory, so an interrupted run changes no file."""

import asyncio
import copy
import logging
import os
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import nbformat
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from copolylib.config import THREADS_VARIABLE, get_thread_count
from copolylib.runner.notebooks import (
    INJECTED_TAG,
    PARAMETERS_TAG,
    Notebook,
    ParameterValues,
    has_tag,
)

BYTES_PER_NOTEBOOK = 3 * 10**9
POLL_INTERVAL_SECONDS = 0.3
STARTUP_TIMEOUT_SECONDS = 300
KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
PROGRESS_BAR_FORMAT = "{desc}  {bar:20} cell {n}/{total}, {elapsed}"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One execution of one notebook.

    Attributes
    ----------
    label : str
        The name in progress messages.
    notebook : Notebook
        The notebook to execute.
    parameters : dict
        The validated values to inject.
    output_directory : pathlib.Path
        Where the results will be saved.
    """

    label: str
    notebook: Notebook
    parameters: ParameterValues
    output_directory: Path


@dataclass
class Result:
    """The outcome of a job.

    Attributes
    ----------
    node : nbformat.NotebookNode
        The executed notebook.
    error : str
        The exception that stopped it, or an empty string.
    seconds : float
        The elapsed time.
    files : dict of str to bytes
        The files that the notebook wrote, by POSIX path relative to its output directory.
    """

    node: NotebookNode
    error: str = ""
    seconds: float = 0.0
    files: dict[str, bytes] = field(default_factory=dict)


type CompletedJobs = Generator[tuple[Job, Result]]


class _CurrentInterpreterKernelManager(AsyncKernelManager):
    """Finds no kernelspec, so that Jupyter starts the interpreter that it runs in."""

    def __init__(self, **options: object) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def build_search_path() -> str:
    """Return PATH with this environment's scripts first, whether or not it is activated."""
    return os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


def prepare_notebook(job: Job, output_directory: Path) -> NotebookNode:
    """Return a copy of the job's notebook without outputs, and with its parameters injected."""
    node = nbformat.v4.upgrade(copy.deepcopy(job.notebook.node))
    node.metadata.kernelspec = KERNELSPEC
    for cell in node.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    indices = [index for index, cell in enumerate(node.cells) if has_tag(cell, PARAMETERS_TAG)]
    if not indices:
        return node
    values = dict(job.parameters)
    if "out" in job.notebook.defaults:
        values["out"] = output_directory.as_posix()
    # papermill fills this cell. Without it, a second parameters cell would override the values.
    node.cells.insert(indices[-1] + 1, nbformat.v4.new_code_cell(metadata={"tags": [INJECTED_TAG]}))
    # papermill expects the metadata that its own loader adds.
    node.metadata.papermill = {}
    for cell in node.cells:
        cell.metadata.setdefault("tags", [])
    node = parameterize_notebook(node, values)
    del node.metadata["papermill"]
    return node


def _set_kernel_thread_count(client: NotebookClient, thread_count: int) -> None:
    assert client.kc
    code = f"__import__('os').environ[{THREADS_VARIABLE!r}] = '{thread_count}'"
    client.kc.execute(code, silent=True)


async def _execute_cancellably(
    client: NotebookClient, should_continue: Callable[[int], bool], **kernel_options: object
) -> None:
    task = asyncio.ensure_future(client.async_execute(reset_kc=False, **kernel_options))
    while not task.done():
        await asyncio.wait([task], timeout=POLL_INTERVAL_SECONDS)
        # Waiting for the first cell lets the kernel start, so that there is a process to kill.
        if not should_continue(client.code_cells_executed) and client.code_cells_executed:
            client.shutdown_kernel = "immediate"
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
            raise RuntimeError("interrupted")
    task.result()


def _describe_kernel_failure(error: RuntimeError, kernel_log: IO[bytes]) -> str:
    message = f"{error}; it may have run out of memory."
    kernel_log.seek(0)
    lines = kernel_log.read().decode(errors="replace").splitlines()
    error_lines = [line for line in lines if "Error" in line]
    return f"{message} {error_lines[-1]}" if error_lines else message


def _replace_temporary_directory(node: NotebookNode, job: Job, temporary_directory: Path) -> None:
    """Make the injected cell and the printed paths name the job's output directory."""
    final_node = prepare_notebook(job, job.output_directory)
    for cell, final_cell in zip(node.cells, final_node.cells, strict=True):
        cell.source = final_cell.source
        for output in cell.get("outputs", ()):
            if output.output_type == "stream":
                output.text = output.text.replace(
                    str(temporary_directory), str(job.output_directory)
                )


def execute_job(
    job: Job,
    *,
    should_continue: Callable[[int], bool] = lambda started_cell_count: True,
    working_directory: Path | None = None,
    environment: Mapping[str, str] | None = None,
    get_kernel_thread_count: Callable[[], int] | None = None,
) -> Result:
    """Execute a job in a new kernel. A failure is returned in the result, not raised.

    Parameters
    ----------
    job : Job
        The notebook and its parameters.
    should_continue : callable, optional
        Polled with the number of cells started. The kernel is killed when it returns False.
    working_directory : pathlib.Path, optional
        The kernel's working directory. The default is that of this process.
    environment : mapping of str to str, optional
        Environment variables to set in the kernel, besides the inherited ones.
    get_kernel_thread_count : callable, optional
        Called before each cell. Returns the number of fits that may run in parallel.

    Returns
    -------
    Result
        The executed notebook and the files that it wrote.
    """
    start_time = time.monotonic()
    variables = {**os.environ, "TQDM_DISABLE": "1", "PATH": build_search_path()}
    variables.update(environment or {})
    with (
        tempfile.TemporaryDirectory(prefix="copolylib-") as directory_name,
        tempfile.TemporaryFile() as kernel_log,
    ):
        temporary_directory = Path(directory_name)
        result = Result(prepare_notebook(job, temporary_directory))
        client = NotebookClient(
            result.node,
            kernel_name=KERNELSPEC["name"],
            kernel_manager_class=_CurrentInterpreterKernelManager,
            startup_timeout=STARTUP_TIMEOUT_SECONDS,
            record_timing=False,
            coalesce_streams=True,
        )
        if get_kernel_thread_count:
            client.on_cell_execute = lambda **_: _set_kernel_thread_count(
                client, get_kernel_thread_count()
            )
        try:
            asyncio.run(
                _execute_cancellably(
                    client,
                    should_continue,
                    cwd=working_directory,
                    env=variables,
                    stdout=kernel_log,
                    stderr=kernel_log,
                )
            )
        except CellExecutionError as error:
            result.error = f"{error.ename}: {error.evalue}"
        except RuntimeError as error:
            result.error = _describe_kernel_failure(error, kernel_log)
        for path in sorted(temporary_directory.rglob("*")):
            if path.is_file():
                result.files[path.relative_to(temporary_directory).as_posix()] = path.read_bytes()
    _replace_temporary_directory(result.node, job, temporary_directory)
    result.seconds = time.monotonic() - start_time
    return result


def get_default_max_workers() -> int:
    """Return the number of notebooks that the cores and the memory can run in parallel."""
    memory_limit = psutil.virtual_memory().total // BYTES_PER_NOTEBOOK
    return max(1, min(get_thread_count(), memory_limit))


def execute_jobs(jobs: Sequence[Job], max_workers: int | None = None) -> CompletedJobs:
    """Execute jobs in parallel, and yield each with its result as it completes.

    Each job has a kernel process, on which a thread waits. Closing the generator kills the kernels.
    """
    stop_event = threading.Event()
    worker_count = max_workers or get_default_max_workers()
    core_count = get_thread_count()
    completed_jobs: list[Job] = []

    def get_cores_per_job() -> int:
        # The value grows as the queue empties, so that the last notebook gets every core.
        running_count = min(worker_count, len(jobs) - len(completed_jobs))
        return max(1, core_count // running_count)

    def execute_with_progress(job: Job) -> tuple[Job, Result]:
        if not sys.stderr.isatty():
            logger.info("started   %s", job.label)
        code_cells = [cell for cell in job.notebook.node.cells if cell.cell_type == "code"]
        with tqdm(
            total=len(code_cells) + 1,  # with the injected cell
            desc=job.label,
            bar_format=PROGRESS_BAR_FORMAT,
            leave=False,
            disable=None,  # only on a terminal
        ) as progress_bar:

            def update_progress(started_cell_count: int) -> bool:
                progress_bar.n = started_cell_count
                progress_bar.refresh()
                return not stop_event.is_set()

            result = execute_job(
                job, should_continue=update_progress, get_kernel_thread_count=get_cores_per_job
            )
        completed_jobs.append(job)
        return job, result

    pool = ThreadPoolExecutor(worker_count)
    with logging_redirect_tqdm([logging.getLogger("copolylib")]):
        try:
            for future in as_completed([pool.submit(execute_with_progress, job) for job in jobs]):
                yield future.result()
        finally:
            stop_event.set()
            pool.shutdown(cancel_futures=True)
