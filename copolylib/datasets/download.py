"""Downloads of published files, with retries and resumption."""

import logging
import threading
from functools import cache
from http import HTTPStatus
from importlib import metadata
from pathlib import Path

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import ConnectTimeoutError, HTTPError, MaxRetryError

from copolylib.config import get_data_directory
from copolylib.datasets.published_files import PublishedFile, get_published_files
from copolylib.errors import DataUnavailableError
from copolylib.parallel import make_progress_bar

CONNECT_TIMEOUT_SECONDS = 10
READ_TIMEOUT_SECONDS = 30
MAX_RETRIES = 6
BACKOFF_FACTOR_SECONDS = 1.0
MAX_RETRY_AFTER_SECONDS = 300
# GitHub answers 429 to bursts of requests from one address.
MAX_CONNECTIONS_PER_HOST = 4
CHUNK_BYTES = 16_384

logger = logging.getLogger(__name__)
_session_lock = threading.Lock()


class NoConnectionError(DataUnavailableError):
    """No connection to the publisher could be opened, as when there is no network."""


class _LoggingRetry(Retry):
    """Reports each wait for a server, and refuses one that would look like a hang."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response is not None:
            seconds = self.get_retry_after(response) or self.get_backoff_time()
            if seconds > MAX_RETRY_AFTER_SECONDS:
                raise requests.HTTPError(
                    f"the server answered HTTP {response.status}, and asks for a retry in "
                    f"{seconds:.0f} s"
                )
            logger.warning(
                "HTTP %d from the publisher; retrying in %.0f s.", response.status, seconds
            )
        super().sleep(response)


@cache
def _get_session() -> requests.Session:
    retry = _LoggingRetry(
        total=MAX_RETRIES,
        # One more attempt only, so that a machine with no network finds out quickly.
        connect=1,
        other=0,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        backoff_factor=BACKOFF_FACTOR_SECONDS,
        raise_on_status=False,
    )
    adapter = HTTPAdapter(pool_maxsize=MAX_CONNECTIONS_PER_HOST, pool_block=True, max_retries=retry)
    session = requests.Session()
    session.mount("https://", adapter)
    session.mount("http://", adapter)
    # Zenodo has answered 403 to the default User-Agent of requests.
    session.headers["User-Agent"] = f"copolylib/{metadata.version('copolylib')}"
    # A Range counts encoded bytes, so a compressed transfer couldn't be resumed.
    session.headers["Accept-Encoding"] = "identity"
    return session


def _is_connection_failure(error: requests.RequestException) -> bool:
    """Return whether the name lookup or the TCP connection failed, unlike TLS, a proxy or HTTP."""
    cause = error.args[0] if error.args else None
    # NewConnectionError and NameResolutionError are subclasses of ConnectTimeoutError.
    return isinstance(cause, MaxRetryError) and isinstance(cause.reason, ConnectTimeoutError)


def _transfer_remainder(url: str, partial_path: Path, offset: int) -> bool:
    """Write the bytes from `offset` on to `partial_path`. Return whether the body was complete."""
    with _session_lock:
        session = _get_session()
    headers = {"Range": f"bytes={offset}-"} if offset else {}
    timeout = (CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS)
    with session.get(url, headers=headers, stream=True, timeout=timeout) as response:
        if offset and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return True
        if not response.ok:
            raise requests.HTTPError(
                f"the server answered HTTP {response.status_code} {response.reason}"
            )
        is_resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        with partial_path.open("ab" if is_resumed else "wb") as partial_file:
            try:
                partial_file.writelines(response.raw.stream(CHUNK_BYTES, decode_content=True))
            except HTTPError:
                return False
    return True


def _transfer_file(file: PublishedFile) -> None:
    partial_path = file.path.with_name(f"{file.path.name}.part")
    for _ in range(MAX_RETRIES + 1):
        offset = partial_path.stat().st_size if partial_path.exists() else 0
        if not _transfer_remainder(file.url, partial_path, offset):
            continue
        if file.has_valid_checksum(partial_path):
            partial_path.replace(file.path)
            return
        partial_path.unlink()
        # After a resumed transfer the earlier bytes may be at fault, so start again from zero.
        if not offset:
            raise DataUnavailableError(file.format_error("the download doesn't match its checksum"))
    raise DataUnavailableError(
        file.format_error(f"the transfer was interrupted {MAX_RETRIES + 1} times")
    )


def _download_file(file: PublishedFile) -> None:
    try:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        # Concurrent notebooks may need the same data set.
        with FileLock(get_data_directory() / f".{file.dataset}.lock"):
            if not file.path.is_file():
                _transfer_file(file)
    except requests.HTTPError as error:
        raise DataUnavailableError(file.format_error(str(error))) from error
    except requests.RequestException as error:
        if _is_connection_failure(error):
            raise NoConnectionError(file.format_error("no connection to its publisher")) from error
        raise DataUnavailableError(file.format_error(f"the request failed: {error}")) from error
    except OSError as error:
        cause = f"its directory can't be written ({error.strerror})"
        raise DataUnavailableError(file.format_error(cause)) from error


def fetch_files(name: str) -> list[Path]:
    """Return the verified files of the data set `name`, downloading those that are missing."""
    files = get_published_files(name)
    has_connected = False
    with make_progress_bar(len(files), name, "file") as progress_bar:
        for file in files:
            if not file.path.is_file():
                try:
                    _download_file(file)
                except NoConnectionError as error:
                    if has_connected:
                        raise DataUnavailableError(str(error)) from error
                    raise
                has_connected = True
            elif not file.has_valid_checksum(file.path):
                # The user may have edited it, so it isn't replaced.
                cause = "the file on disk doesn't match its checksum"
                raise DataUnavailableError(file.format_error(cause))
            progress_bar.update()
    return [file.path for file in files]
