"""The publishers' files: their addresses, and whether a copy on disk is intact."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from copolylib.config import DATA_VARIABLE, get_data_directory
from copolylib.files import SHIPPED_DATA


@dataclass(frozen=True)
class PublishedFile:
    """One row of `data/registry.csv`. `file` is relative to the data directory."""

    dataset: str
    file: str
    url: str
    checksum: str

    @property
    def path(self) -> Path:
        """The file's path in the data directory."""
        return get_data_directory() / self.file

    def has_valid_checksum(self, path: Path) -> bool:
        """Return whether the content at `path` is the published content."""
        algorithm, expected = self.checksum.split(":")
        content = path.read_bytes()
        if algorithm == "git-blob":
            return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == expected
        return hashlib.new(algorithm, content).hexdigest() == expected

    def format_error(self, cause: str) -> str:
        """Return a message with `cause` and the steps to obtain the file manually."""
        return (
            f"The data set {self.dataset} can't be used: {cause}.\n"
            f"Download {self.url}\nand save it as {self.path}\n"
            f"({DATA_VARIABLE} names the directory that holds the published files.)"
        )


@cache
def read_registry() -> tuple[PublishedFile, ...]:
    """Return every published file."""
    with (SHIPPED_DATA / "registry.csv").open(encoding="utf-8") as rows:
        return tuple(PublishedFile(**row) for row in csv.DictReader(rows))


def get_published_files(name: str) -> list[PublishedFile]:
    """Return the files of the data set `name`: none, if it ships with the package."""
    return [file for file in read_registry() if file.dataset == name]


def get_status(name: str) -> Literal["shipped", "verified", "missing", "corrupt"]:
    """Check a data set's files on disk, without using the network.

    Parameters
    ----------
    name : str
        The data set.

    Returns
    -------
    {"shipped", "verified", "missing", "corrupt"}
        "corrupt" if any file fails its checksum, and otherwise "missing" if any is absent.
    """
    files = get_published_files(name)
    if not files:
        return "shipped"
    present = [file for file in files if file.path.is_file()]
    if not all(file.has_valid_checksum(file.path) for file in present):
        return "corrupt"
    return "verified" if len(present) == len(files) else "missing"


def get_checksum(name: str) -> str:
    """Combine the checksums of a data set's files.

    Parameters
    ----------
    name : str
        The data set.

    Returns
    -------
    str
        One SHA-256 digest, in hexadecimal.
    """
    checksums = " ".join(file.checksum for file in get_published_files(name))
    return hashlib.sha256(checksums.encode()).hexdigest()
