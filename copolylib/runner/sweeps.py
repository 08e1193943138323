"""The directory of a sweep: one subdirectory per run, and the tables gathered from them."""

import csv
import dataclasses
import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Literal

from copolylib.runner.execution import Job
from copolylib.runner.job_files import JobFiles
from copolylib.runner.manifest import Manifest, load_sweep_manifest
from copolylib.runner.notebooks import hash_cells
from copolylib.runner.planning import format_parameter
from copolylib.runner.result_files import CsvRow, read_record, read_rows, write_rows
from copolylib.runner.results import check_output_directory
from copolylib.study.claims import LEDGER_COLUMNS

GATHERED_FILES = ("scores.csv", "claims.csv", "scores.png", "runs.csv")
PARTIAL_INFIX = ".partial"
RUN_ID_LENGTH = 12


@dataclasses.dataclass(frozen=True)
class SweepSummary:
    """What `gather_results` wrote.

    Attributes
    ----------
    file_names : list of str
        The gathered files.
    failed_count : int
        The number of runs that haven't finished.
    is_partial : bool
        Whether the files were written beside those of an earlier sweep, instead of over them.
    uses_practice_data : bool
        Whether any score or claim rests on practice data.
    """

    file_names: list[str]
    failed_count: int
    is_partial: bool
    uses_practice_data: bool


def check_sweep_directory(directory: Path) -> None:
    """Raise InputError if a sweep can't be saved in `directory`."""
    check_output_directory(directory, ["runs"])
    load_sweep_manifest(directory).check_paths(directory / name for name in GATHERED_FILES)


def assign_run_directories(jobs: Sequence[Job], directory: Path) -> list[Job]:
    """Give each job a directory named by the hash of its code, parameters and input files."""
    code_key = [hash_cells(jobs[0].notebook.node), metadata.version("copolylib")]
    compute_checksum = cache(JobFiles.compute_checksum)
    assigned_jobs = []
    for job in jobs:
        values = job.notebook.defaults | job.parameters
        key = [code_key, values, compute_checksum(JobFiles.from_job(job))]
        digest = hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode())
        run_directory = directory / "runs" / digest.hexdigest()[:RUN_ID_LENGTH]
        assigned_jobs.append(dataclasses.replace(job, output_directory=run_directory))
    return assigned_jobs


def get_run_status(job: Job) -> Literal["not run", "failed", "finished"]:
    """Return the status that the job's record gives."""
    record = read_record(job.output_directory, job.notebook.name)
    if record is None:
        return "not run"
    return "failed" if record.error else "finished"


def _select_finished_ids(runs: Iterable[CsvRow]) -> set[str]:
    return {run["run"] for run in runs if run["status"] == "finished"}


def _read_gathered_ids(manifest: Manifest) -> set[str]:
    """Return the ids of the runs whose results the directory's tables hold."""
    path = manifest.directory / "runs.csv"
    if not manifest.is_listed(path):
        return set()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return _select_finished_ids(csv.DictReader(file))


def gather_results(
    jobs: Sequence[Job], parameter_names: Sequence[str], directory: Path
) -> SweepSummary:
    """Write runs.csv, scores.csv, claims.csv and scores.png from the runs' directories.

    While a run is unfinished, tables that hold other runs are kept, and the new files are named
    ``scores.partial.csv`` and so on.
    """
    from copolylib.runner.sweep_plot import plot_scores, select_numeric_scores
    from copolylib.study.scores import SCORE_COLUMNS

    reserved_columns = {"run", "status", *SCORE_COLUMNS, *LEDGER_COLUMNS}
    column_by_name = {
        name: f"parameter_{name}" if name in reserved_columns else name for name in parameter_names
    }
    runs: list[CsvRow] = []
    scores: list[CsvRow] = []
    claims: list[CsvRow] = []
    for job in jobs:
        run_directory, notebook_name = job.output_directory, job.notebook.name
        key = {"run": run_directory.name}
        for name, column in column_by_name.items():
            key[column] = format_parameter(job.parameters[name])
        status = get_run_status(job)
        runs.append(key | {"status": status})
        if status == "finished":
            scores += [key | row for row in read_rows(run_directory, "scores", notebook_name)]
            claims += [key | row for row in read_rows(run_directory, "claims", notebook_name)]

    manifest = load_sweep_manifest(directory)
    finished_ids = _select_finished_ids(runs)
    failed_count = sum(run["status"] != "finished" for run in runs)
    is_partial = failed_count > 0 and not _read_gathered_ids(manifest) <= finished_ids
    final_paths = {name: directory / name for name in GATHERED_FILES}
    partial_paths = {
        name: path.with_stem(path.stem + PARTIAL_INFIX) for name, path in final_paths.items()
    }
    target_paths = partial_paths if is_partial else final_paths
    paths = {name: manifest.choose_path(path) for name, path in target_paths.items()}
    stale_paths = [] if is_partial else list(partial_paths.values())
    numeric_scores = select_numeric_scores(scores)
    if numeric_scores.empty:
        stale_paths.append(paths.pop("scores.png"))

    parameter_columns = list(column_by_name.values())
    tables = {
        "runs.csv": (["status"], runs),
        "scores.csv": (SCORE_COLUMNS, scores),
        "claims.csv": (LEDGER_COLUMNS, claims),
    }
    with manifest.write_files(list(paths.values())) as temporary_paths:
        for name, (columns, rows) in tables.items():
            write_rows(temporary_paths[paths[name]], ["run", *parameter_columns, *columns], rows)
        if not numeric_scores.empty:
            plot_scores(numeric_scores, parameter_columns, temporary_paths[paths["scores.png"]])
    manifest.delete_files(stale_paths)
    return SweepSummary(
        file_names=[path.name for path in paths.values()],
        failed_count=failed_count,
        is_partial=is_partial,
        uses_practice_data=any(row["data"] == "practice" for row in scores + claims),
    )
