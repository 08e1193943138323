"""The installed versions that are recorded with a result."""

import platform
from contextlib import suppress
from functools import cache
from importlib import metadata

LIBRARIES = (
    "copolylib", "keras", "keras-tuner", "numpy", "pandas", "rdkit", "scikit-learn", "scipy",
    "shap", "tensorflow", "tensorflow-cpu",
)  # fmt: skip


@cache
def get_library_versions() -> dict[str, str]:
    """Return the versions of Python and of the installed `LIBRARIES`."""
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
