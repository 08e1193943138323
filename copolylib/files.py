"""The paths of the shipped files, atomic writes, and the check that precedes an overwrite."""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from copolylib.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel has these directories inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
SHIPPED_DATA = _ROOT / "data"
SHIPPED_NOTEBOOKS = _ROOT / "notebooks"


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block ends without an error.

    An existing file keeps its mode. A symbolic link stays a link, and its target is replaced.

    Parameters
    ----------
    path : str or pathlib.Path
        The file to write. Missing parent directories are created.

    Yields
    ------
    pathlib.Path
        A path with the same file name, on the same file system.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as directory:
        temporary_path = Path(directory) / Path(path).name
        yield temporary_path
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)


def write_bytes_atomically(path: str | Path, content: bytes) -> None:
    """Write `content` to `path` with `write_atomically`."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def is_read_only(path: Path) -> bool:
    """Return whether the existing file `path` is write-protected."""
    # os.access alone is true of every file for root.
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def check_writable_directory(directory: Path, output_path: Path) -> None:
    """Raise InputError, naming `output_path`, unless `directory` is writable or can be created."""
    directory = directory.resolve()
    existing = next(path for path in (directory, *directory.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"{output_path} can't be written: {existing} isn't a writable directory.")


def check_output_path(
    path: str | Path,
    *,
    kind: str,
    is_same_kind: Callable[[Path], bool],
    inputs: Iterable[Path] = (),
    force: bool = False,
    force_option: str = "--force",
) -> None:
    """Check that writing to `path` is possible and destroys none of the user's work.

    Parameters
    ----------
    path : str or pathlib.Path
        The file that will be written.
    kind : str
        What may be replaced, for the error message, such as ``"a copolylib model"``.
    is_same_kind : callable
        Called with an existing, non-empty file. Returns whether it is an earlier output.
    inputs : iterable of pathlib.Path, default=()
        The files that are being read. They are never replaced, even with `force`.
    force : bool, default=False
        Whether to replace a file that is read-only or of another kind.
    force_option : str, default="--force"
        How the user sets `force`, for the error message.

    Raises
    ------
    InputError
        If `path` can't or mustn't be written.
    """
    # This is the file that write_atomically replaces, even if `path` is `missing/../name`.
    target = Path(path).resolve()
    check_writable_directory(target.parent, Path(path))
    if not target.exists():
        return
    if not target.is_file():
        file_type = "a directory" if target.is_dir() else "a device or pipe"
        raise InputError(f"The output must be a regular file, and {path} is {file_type}.")
    for input_path in inputs:
        if input_path.exists() and target.samefile(input_path):
            raise InputError(
                f"Writing {path} would overwrite the input file {input_path}. Use another name."
            )
    if force:
        return
    advice = f"Use another name, or {force_option} to overwrite it."
    if is_read_only(target):
        raise InputError(f"{path} is read-only. {advice}")
    # An empty file, such as one that mktemp made, holds nothing to lose.
    if target.stat().st_size > 0 and not is_same_kind(target):
        raise InputError(f"{path} exists and isn't {kind}. {advice}")
