"""Re-exports that import their module on first use, so that `--help` starts instantly."""

from collections.abc import Mapping
from importlib import import_module


def import_attribute(package_name: str, name: str, module_by_name: Mapping[str, str]) -> object:
    """Return `name` from the module that `module_by_name` gives, for a package's `__getattr__`."""
    if name not in module_by_name:
        raise AttributeError(f"module {package_name!r} has no attribute {name!r}")
    return getattr(import_module(module_by_name[name], package_name), name)
