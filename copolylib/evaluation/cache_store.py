"""A directory of byte strings by key, with a size limit. Several processes may share it."""

import logging
import os
import re
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from copolylib.config import CACHE_VARIABLE, get_cache_size_limit

# A scan leaves this fraction of the size limit free, and the next is due once that is written.
SCAN_INTERVAL_FRACTION = 0.02
# A temporary file of this age was left by a killed process.
ORPHAN_AGE_SECONDS = 3600
# The directory may hold a user's own files, which are never counted or deleted.
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}\.(zip|\w+\.tmp)")

logger = logging.getLogger(__name__)
_eviction_lock = threading.Lock()
# By directory and size limit.
_bytes_until_scan: dict[tuple[Path, int], int] = {}


def read_entry(directory: Path, key: str) -> bytes | None:
    """Return the content stored under `key` and mark it as recently used, or return None."""
    path = directory / f"{key}.zip"
    try:
        content = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return content


def write_entry(directory: Path, key: str, content: bytes) -> None:
    """Store `content` atomically. A failure is logged, since the caller's result is still valid."""
    size_limit = get_cache_size_limit()
    if len(content) > size_limit:
        return
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(
            dir=directory, prefix=f"{key}.", suffix=".tmp", delete_on_close=False
        ) as file:
            file.write(content)
            file.close()
            Path(file.name).replace(directory / f"{key}.zip")
        _enforce_size_limit(directory, size_limit, len(content))
    except OSError as error:
        _warn_unwritable(directory, str(error.strerror))


@cache
def _warn_unwritable(directory: Path, cause: str) -> None:
    logger.warning(
        "Fits are not cached, because %s can't be written (%s). Set %s to another directory.",
        directory,
        cause,
        CACHE_VARIABLE,
    )


def _enforce_size_limit(directory: Path, size_limit: int, written_bytes: int) -> None:
    """Evict entries if the limit may be exceeded. A scan takes longer than a small fit."""
    with _eviction_lock:
        remaining_bytes = _bytes_until_scan.get((directory, size_limit), 0) - written_bytes
        if remaining_bytes < 0:
            remaining_bytes = int(SCAN_INTERVAL_FRACTION * size_limit)
            _evict_entries(directory, max_bytes=size_limit - remaining_bytes)
        _bytes_until_scan[directory, size_limit] = remaining_bytes


def _evict_entries(directory: Path, max_bytes: int) -> None:
    """Delete orphaned temporary files, then entries until `max_bytes` remain.

    Entries go in descending order of size × time since their last use. One large entry then frees
    the space of hundreds of small ones, but a new one outlasts those that are no longer used.
    """
    entries = []
    for item in os.scandir(directory):
        # Another process may delete or rename the file at any moment.
        with suppress(OSError):
            if not _ENTRY_NAME.fullmatch(item.name):
                continue
            status = item.stat()
            age_seconds = time.time() - status.st_mtime
            if item.name.endswith(".zip"):
                entries.append((status.st_size * age_seconds, status.st_size, item.path))
            elif age_seconds > ORPHAN_AGE_SECONDS:
                Path(item.path).unlink()
    excess_bytes = sum(size for _, size, _ in entries) - max_bytes
    for _, size, path in sorted(entries, reverse=True):
        if excess_bytes <= 0:
            break
        with suppress(OSError):
            Path(path).unlink()
        excess_bytes -= size
