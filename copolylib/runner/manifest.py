"""Which files of an output directory copolylib wrote, and so may replace."""

import glob
import hashlib
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from copolylib.errors import InputError
from copolylib.files import is_read_only, write_atomically
from copolylib.runner.result_files import read_records
from copolylib.study.run_record import get_record_path, list_result_paths

MANIFEST_NAME = ".copolylib-checksums"
GENERATOR_TAG = b'<meta name="generator" content="copolylib">'
# The columns of release 0.1.0, which wrote no checksums.
FIRST_LEDGER_HEADER = [
    "id",
    "notebook",
    "claim",
    "published",
    "obtained",
    "spread",
    "data",
    "verdict",
]
# FAT file systems and zip archives store modification times in steps of two seconds.
MTIME_TOLERANCE_SECONDS = 2

logger = logging.getLogger(__name__)


class Manifest:
    """The checksum of every file that copolylib has written in one directory.

    A file that isn't listed with its current content belongs to the user. The list is only
    appended to, before the files are replaced, so it survives concurrent runs and a kill.

    Parameters
    ----------
    directory : pathlib.Path
        The output directory.
    input_paths : iterable of pathlib.Path, default=()
        Existing files that the run reads. They are never replaced, even if they are listed.
    """

    def __init__(self, directory: Path, input_paths: Iterable[Path] = ()) -> None:
        self.directory = directory
        self.path = directory / MANIFEST_NAME
        self._input_paths = list(input_paths)
        self._entries: set[bytes] = set()
        if self.path.is_file():
            self._entries.update(self.path.read_bytes().splitlines())
        self._unsaved_entries: set[bytes] = set()

    def _make_entry(self, path: Path, content_path: Path) -> bytes:
        checksum = hashlib.sha256(content_path.read_bytes()).hexdigest()
        name = path.relative_to(self.directory).as_posix()
        return f"{checksum}  {name}".encode(errors="surrogateescape")

    def _add_entry(self, entry: bytes) -> None:
        if entry not in self._entries:
            self._entries.add(entry)
            self._unsaved_entries.add(entry)

    def is_listed(self, path: Path) -> bool:
        """Return whether `path` is a file that copolylib wrote and nobody has changed."""
        return path.is_file() and self._make_entry(path, path) in self._entries

    def add_files(self, paths: Iterable[Path], *, not_newer_than: Path | None = None) -> None:
        """List existing files, except those modified later than the file `not_newer_than`."""
        latest_time = not_newer_than.stat().st_mtime if not_newer_than else float("inf")
        for path in paths:
            if path.is_file() and path.stat().st_mtime <= latest_time + MTIME_TOLERANCE_SECONDS:
                self._add_entry(self._make_entry(path, path))

    def can_write(self, path: Path) -> bool:
        """Return whether writing `path` would destroy nothing of the user's."""
        if not path.exists():
            return True
        is_input = any(
            input_path.exists() and path.samefile(input_path) for input_path in self._input_paths
        )
        return self.is_listed(path) and not is_read_only(path) and not is_input

    def check_paths(self, paths: Iterable[Path]) -> None:
        """Raise InputError, naming each of `paths` that must not be written."""
        if blocked_paths := [str(path) for path in paths if not self.can_write(path)]:
            raise InputError(
                f"The results would overwrite {', '.join(blocked_paths)}. Only unedited, writable "
                "output of an earlier run is replaced: move or delete it, or give another --out."
            )

    def choose_path(self, path: Path, can_write: Callable[[Path], bool] | None = None) -> Path:
        """Return `path` or, if it is the user's, the first free ``NAME.rerun[N].EXTENSION``."""
        can_write = can_write or self.can_write
        if can_write(path):
            return path
        infixes = itertools.chain([".rerun"], (f".rerun{count}" for count in itertools.count(2)))
        free_path = next(
            filter(can_write, (path.with_stem(path.stem + infix) for infix in infixes))
        )
        logger.warning("kept      your %s; this run's is %s", path, free_path.name)
        return free_path

    def delete_files(self, paths: Iterable[Path]) -> None:
        """Delete each of `paths` that isn't the user's."""
        for path in paths:
            if self.can_write(path):
                path.unlink(missing_ok=True)

    @contextmanager
    def write_files(self, paths: Sequence[Path]) -> Iterator[dict[Path, Path]]:
        """Yield a temporary path for each path, and replace them in order once all are written."""
        with ExitStack() as stack:
            # The stack unwinds in reverse, so the last path is replaced last.
            temporary_paths = {
                path: stack.enter_context(write_atomically(path)) for path in reversed(paths)
            }
            yield temporary_paths
            for path, temporary_path in temporary_paths.items():
                self._add_entry(self._make_entry(path, temporary_path))
            with self.path.open("ab") as file:
                file.write(b"".join(entry + b"\n" for entry in sorted(self._unsaved_entries)))
            self._unsaved_entries.clear()


def _read_header(path: Path) -> list[str]:
    if not path.is_file():
        return []
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline().rstrip("\n").split(",")


def load_run_manifest(directory: Path, input_paths: Iterable[Path] = ()) -> Manifest:
    """Return the manifest of a `run` directory, including the results that it doesn't list.

    Those are the results of a notebook that was run in Jupyter, or by copolylib 0.1.0. Their
    record was written last, so a newer file has been edited.
    """
    manifest = Manifest(directory, input_paths)
    for name, record in read_records(directory).items():
        record_path = get_record_path(directory, name)
        if not manifest.is_listed(record_path):
            other_paths = directory.glob(f"{glob.escape(name)}[._]*")
            other_paths = (path for path in other_paths if path.suffix != ".html")
            paths = [*list_result_paths(directory, name, record), *other_paths]
            manifest.add_files(paths, not_newer_than=record_path)
    if not manifest.path.exists():
        pages = [path for path in directory.glob("*.html") if path.is_file()]
        manifest.add_files(path for path in pages if GENERATOR_TAG in path.read_bytes())
        index_path, ledger_path = directory / "index.html", directory / "claims.csv"
        if manifest.is_listed(index_path) and _read_header(ledger_path) == FIRST_LEDGER_HEADER:
            manifest.add_files([ledger_path], not_newer_than=index_path)
    return manifest


def load_sweep_manifest(directory: Path) -> Manifest:
    """Return the manifest of a `sweep` directory, including the tables that 0.1.0 wrote."""
    manifest = Manifest(directory)
    if not manifest.path.exists() and any(directory.glob("runs/*/records/*.json")):
        last_columns = {"runs.csv": "status", "scores.csv": "data", "claims.csv": "verdict"}
        for name, last_column in last_columns.items():
            header = _read_header(directory / name)
            if header[:1] == ["run"] and header[-1] == last_column:
                manifest.add_files([directory / name])
        if manifest.is_listed(directory / "scores.csv"):
            manifest.add_files([directory / "scores.png"])
    return manifest
