"""Saving the result of a job, without losing earlier results or any file of the user's."""

import logging
from collections.abc import Collection
from datetime import datetime
from pathlib import Path, PurePosixPath

import nbformat
from nbformat import NotebookNode

from copolylib.errors import InputError
from copolylib.files import SHIPPED_NOTEBOOKS, check_writable_directory, is_read_only
from copolylib.runner import notebooks, report
from copolylib.runner.execution import Job, Result
from copolylib.runner.job_files import JobFiles
from copolylib.runner.manifest import Manifest, load_run_manifest
from copolylib.runner.result_files import read_record
from copolylib.study.run_record import RunRecord, get_record_path, list_result_paths

FAILED_INFIX = ".failed"

logger = logging.getLogger(__name__)


def check_output_directory(directory: Path, subdirectory_names: Collection[str]) -> None:
    """Raise InputError unless `directory` and these subdirectories can be written."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"--out must name a directory, but {directory} is a file.")
    shipped = SHIPPED_NOTEBOOKS.resolve()
    if directory.resolve() in (shipped, shipped.parent, shipped.parent / "figures"):
        raise InputError(f"{directory} holds the shipped notebooks or figures. Give another --out.")
    for path in (directory, *(directory / name for name in subdirectory_names)):
        check_writable_directory(path, directory)


def check_run_directory(directory: Path, names: Collection[str]) -> None:
    """Raise InputError unless the results of the notebooks `names` can be saved in `directory`."""
    check_output_directory(directory, ["claims", "figures", "records", "scores"])
    # The report finds these files by name, so they can't be saved under another.
    paths = [directory / "index.html", directory / "claims.csv"]
    for name in names:
        paths += [directory / f"{name}.html", *list_result_paths(directory, name)]
    load_run_manifest(directory).check_paths(paths)


def _make_stamp(node: NotebookNode, path: Path) -> dict[str, str]:
    return {"file": path.name, "fingerprint": notebooks.hash_cells(node)}


def _can_write_notebook(path: Path) -> bool:
    """Return whether `path` is absent, or a run wrote it and no cell was edited since."""
    if not path.exists():
        return True
    if not path.is_file() or is_read_only(path):
        return False
    # Jupyter changes the bytes of a notebook that it merely opens, so the cells are compared.
    try:
        node = notebooks.read_node(path)
    except InputError:
        return False
    return node.metadata.get("copolylib") == _make_stamp(node, path)


def _rename_file(file: str, study_name: str, name: str) -> str:
    """Replace the study's name, under which a renamed copy writes, by the notebook's."""
    path = PurePosixPath(file)
    if not path.name.startswith(study_name):
        return file
    return str(path.with_name(name + path.name.removeprefix(study_name)))


def _extract_record(job: Job, result: Result) -> tuple[RunRecord, dict[str, bytes]]:
    """Return the record of a result and its other files, all under the notebook's name."""
    name = job.notebook.name
    record = RunRecord(notebook=job.notebook.study_name, parameters=job.parameters)
    files = dict(result.files)
    record_files = [file for file in files if PurePosixPath(file).full_match("records/*.json")]
    if len(record_files) == 1:
        record = RunRecord.model_validate_json(files.pop(record_files[0]))
    if result.error:
        # The figures are in the notebook, and partial output must not pass for a result.
        files, record.figures = {}, []
    for figure in record.figures:
        figure.name = _rename_file(figure.name, record.notebook, name)
    notebooks.set_practice_suffix(result.node, record.uses_practice_data)
    record.title = notebooks.get_title(result.node)
    record.parameters["out"] = job.output_directory.as_posix()
    record.seconds = round(result.seconds, 1)
    record.finished_at = datetime.now().astimezone().replace(microsecond=0)
    record.error = result.error
    return record, {_rename_file(file, record.notebook, name): files[file] for file in files}


def _delete_stale_files(
    manifest: Manifest, name: str, earlier_record: RunRecord, new_paths: Collection[Path]
) -> None:
    """Delete the earlier results that the new files didn't replace."""
    directory = manifest.directory
    paths = list_result_paths(directory, name, earlier_record)
    if earlier_record.failed_rerun:
        failed_path = directory / Path(earlier_record.failed_rerun.file).name
        paths.append(directory / Path(earlier_record.failed_rerun.page).name)
        if _can_write_notebook(failed_path):
            failed_path.unlink(missing_ok=True)
    manifest.delete_files(path for path in paths if path not in new_paths)


def save_result(job: Job, result: Result, page_names: Collection[str] | None = None) -> RunRecord:
    """Save a result in its job's output directory.

    No file is replaced until all are written. If the job failed and the directory has good
    results of the same notebook, those stay, and the failure is saved as ``NAME.failed.ipynb``.

    Parameters
    ----------
    job : Job
        The job that was executed.
    result : Result
        Its result.
    page_names : collection of str, optional
        The notebooks that have a page in the report. If given, this notebook's page is written.

    Returns
    -------
    RunRecord
        The record of this result.
    """
    directory, name = job.output_directory, job.notebook.name
    input_paths = [path for _, path in JobFiles.from_job(job).parameter_files]
    manifest = load_run_manifest(directory, input_paths)
    earlier_record = read_record(directory, name)
    record, files = _extract_record(job, result)
    saved_record, stem = record, name
    if result.error and earlier_record and not earlier_record.error:
        saved_record = earlier_record.model_copy(update={"failed_rerun": record})
        stem = name + FAILED_INFIX
    is_failed_rerun = saved_record is not record

    path_by_file = {file: manifest.choose_path(directory / file) for file in files}
    contents = {path_by_file[file]: content for file, content in files.items()}
    for figure in record.figures:
        if figure_path := path_by_file.get(f"figures/{figure.name}"):
            figure.name = figure_path.name
    notebook_path = manifest.choose_path(directory / f"{stem}.ipynb", _can_write_notebook)
    record.file = notebook_path.name
    result.node.metadata.copolylib = _make_stamp(result.node, notebook_path)
    contents[notebook_path] = (nbformat.writes(result.node) + "\n").encode()
    if page_names is not None:
        page_path = manifest.choose_path(directory / f"{stem}.html")
        record.page = page_path.name
        contents[page_path] = report.render_page(name, result, page_names, is_failed_rerun)
    # The record is replaced last, and so marks the other files as complete.
    contents[get_record_path(directory, name)] = saved_record.to_json()
    with manifest.write_files(list(contents)) as temporary_paths:
        for path, content in contents.items():
            temporary_paths[path].write_bytes(content)
    if earlier_record and not is_failed_rerun:
        _delete_stale_files(manifest, name, earlier_record, contents)

    if not result.error:
        logger.info("finished  %s in %.0f s", job.label, result.seconds)
    else:
        logger.error("FAILED    %s: %s\n          (see %s)", job.label, result.error, notebook_path)
    if is_failed_rerun:
        logger.warning("kept      the earlier results of %s, which the report marks as such", name)
    return record
