"""Every environment variable that configures copolylib or its TensorFlow."""

import os
from pathlib import Path

import platformdirs

from copolylib.errors import InputError

PROFILE_VARIABLE = "COPOLYLIB_PROFILE"
SOURCE_VARIABLE = "COPOLYLIB_SOURCE"
DATA_VARIABLE = "COPOLYLIB_DATA"
THREADS_VARIABLE = "COPOLYLIB_THREADS"
CACHE_VARIABLE = "COPOLYLIB_CACHE"
CACHE_SIZE_VARIABLE = "COPOLYLIB_CACHE_MB"
# The value of CACHE_VARIABLE that disables the fit cache.
CACHE_DISABLED = "off"
DEFAULT_CACHE_MEGABYTES = 4000

_TENSORFLOW_DEFAULTS = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # TensorFlow leaves oneDNN off on most laptops, where its convolutions are several times faster.
    "TF_ENABLE_ONEDNN_OPTS": "1",
    # The operations are too small to share among threads. Whole fits run in parallel instead,
    # which is faster and gives the same sums on any number of cores.
    "TF_NUM_INTRAOP_THREADS": "1",
}


def _get_integer(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal():
        raise InputError(f"{variable} must be an integer >= 0; got {text!r}.")
    return int(text)


def get_default_profile() -> str:
    """Return the value of ``COPOLYLIB_PROFILE``, or else ``"quick"``."""
    return os.environ.get(PROFILE_VARIABLE) or "quick"


def get_default_source(fallback: str = "published") -> str:
    """Return the value of ``COPOLYLIB_SOURCE``, or else `fallback`."""
    return os.environ.get(SOURCE_VARIABLE) or fallback


def get_data_directory() -> Path:
    """Return the directory of the published files: ``COPOLYLIB_DATA``, or the user's cache."""
    return Path(
        os.environ.get(DATA_VARIABLE) or platformdirs.user_cache_dir("copolylib")
    ).expanduser()


def get_thread_count() -> int:
    """Return the number of parallel fits: ``COPOLYLIB_THREADS``, or the number of usable cores."""
    import joblib

    return _get_integer(THREADS_VARIABLE, default=0) or joblib.cpu_count()


def get_cache_directory() -> Path | None:
    """Return the directory of the fit cache, or None if ``COPOLYLIB_CACHE`` disables it."""
    value = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("copolylib")
    return None if value.lower() == CACHE_DISABLED else Path(value).expanduser() / "fits"


def get_cache_size_limit() -> int:
    """Return the most bytes that the fit cache may hold, from ``COPOLYLIB_CACHE_MB``."""
    return _get_integer(CACHE_SIZE_VARIABLE, DEFAULT_CACHE_MEGABYTES) * 10**6


def disable_cache() -> None:
    """Bypass the fit cache in this process, and in the processes that it starts."""
    os.environ[CACHE_VARIABLE] = CACHE_DISABLED


def get_tensorflow_settings() -> dict[str, str]:
    """Return the effective value of each variable that can change TensorFlow's arithmetic."""
    return {
        name: os.environ.get(name, default)
        for name, default in _TENSORFLOW_DEFAULTS.items()
        if name != "TF_CPP_MIN_LOG_LEVEL"
    }


def set_tensorflow_defaults() -> None:
    """Set the variables that TensorFlow reads on import, unless the user has set them."""
    for name, value in _TENSORFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
