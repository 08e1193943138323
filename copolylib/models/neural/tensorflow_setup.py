"""Importing this module imports TensorFlow, with copolylib's defaults and without its notices."""

import os
from importlib import import_module
from pathlib import Path

from copolylib.config import set_tensorflow_defaults

_STDERR_DESCRIPTOR = 2


def _import_tensorflow_silently() -> None:
    """TensorFlow writes a notice on oneDNN to standard error before it reads its log level."""
    saved_descriptor = os.dup(_STDERR_DESCRIPTOR)
    try:
        with Path(os.devnull).open("w") as null_file:
            os.dup2(null_file.fileno(), _STDERR_DESCRIPTOR)
            import_module("tensorflow")
    finally:
        os.dup2(saved_descriptor, _STDERR_DESCRIPTOR)
        os.close(saved_descriptor)


set_tensorflow_defaults()
_import_tensorflow_silently()
