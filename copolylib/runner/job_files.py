"""The files that a job reads: to detect changes in them, and to send them to a cluster."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from copolylib.errors import InputError
from copolylib.runner.execution import Job

NON_PATH_PARAMETERS = ("profile", "source", "out")


def _find_file(text: str) -> Path | None:
    # Symbolic links aren't resolved: a table's files are relative to the link, not its target.
    path = os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111
    # Unlike Path.is_file, this accepts any text, such as one that is too long for a path.
    return Path(path) if os.path.isfile(path) else None  # noqa: PTH113


def _find_listed_spectra(table_path: Path) -> list[Path]:
    """Return the existing files that a table names in its `file` column."""
    from copolylib.polymers import read_input_table
    from copolylib.spectra import list_spectrum_files

    try:
        table = read_input_table(table_path, as_text=True)
    except InputError:
        # Not every file is a table, and the notebook reports a malformed one.
        return []
    paths = [_find_file(str(path)) for path in list_spectrum_files(table, table_path.parent)]
    return [path for path in paths if path]


@dataclass(frozen=True)
class JobFiles:
    """The input files of a job. Instances are hashable.

    Attributes
    ----------
    parameter_files : tuple of (str, pathlib.Path)
        Each parameter that names an existing file, with that file.
    published_files : tuple of (str, pathlib.Path)
        Each published file on disk that the job may load, with its name in the data directory.
    """

    parameter_files: tuple[tuple[str, Path], ...]
    published_files: tuple[tuple[str, Path], ...]

    @classmethod
    def from_job(cls, job: Job) -> JobFiles:
        """Find the input files of `job`."""
        from copolylib.datasets.published_files import get_published_files

        values = job.notebook.defaults | job.parameters
        parameter_files = []
        for name, value in values.items():
            may_be_path = isinstance(value, str) and name not in NON_PATH_PARAMETERS
            if may_be_path and (path := _find_file(str(value))):
                parameter_files.append((name, path))
        published_files = []
        if values.get("source") != "practice":
            for dataset in job.notebook.list_datasets(values):
                for file in get_published_files(dataset):
                    if file.path.is_file():
                        published_files.append((file.file, file.path))
        return cls(tuple(parameter_files), tuple(published_files))

    def list_user_files(self) -> list[Path]:
        """Return the files that the parameters name, and the spectra that those list."""
        paths = {path for _, path in self.parameter_files}
        spectrum_paths = {file for path in paths for file in _find_listed_spectra(path)}
        return sorted(paths | spectrum_paths)

    def compute_checksum(self) -> str:
        """Hash the user's files by content, and the published ones by name: theirs is pinned."""
        digest = hashlib.sha256(" ".join(name for name, _ in self.published_files).encode())
        for path in self.list_user_files():
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()
