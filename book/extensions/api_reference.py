"""Writes the API reference into book/api/, with a page for each public module."""

import inspect
import shutil
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from sphinx.application import Sphinx

INTRODUCTION = """\
These are the names that the notebooks import, and that a program of your own can rely on. Any other
name may change between releases. In Jupyter, Shift-Tab shows the same text.
"""


def list_public_members(module: ModuleType) -> dict[str, object]:
    """Return what ``__all__`` lists or, without one, the public names that the module defines."""
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    ]
    return {name: getattr(module, name) for name in names}


def iter_public_modules(module: ModuleType) -> Iterator[ModuleType]:
    """Yield `module`, and the modules that its ``__all__`` lists."""
    yield module
    for value in list_public_members(module).values():
        if inspect.ismodule(value):
            yield from iter_public_modules(value)


def format_heading(title: str, underline: str) -> str:
    return f"{title}\n{underline * len(title)}\n"


def format_class(name: str, cls: type, members: dict[str, object]) -> str:
    """Document the inherited methods too, except those of a base class on the same page."""
    bases = [base.__name__ for base in cls.__mro__[1:] if members.get(base.__name__) is base]
    text = f".. autoclass:: {name}\n   :members:\n   :inherited-members: {', '.join(bases)}\n"
    return f"{text}\n   A subclass of `{bases[0]}`.\n" if bases else text


def format_member(name: str, members: dict[str, object]) -> str:
    value = members[name]
    if inspect.isclass(value):
        return format_class(name, value, members)
    if callable(value):
        return f".. autofunction:: {name}\n"
    return f".. py:data:: {name}\n\n   {describe_constant(value)}\n"


def describe_constant(value: object) -> str:
    if isinstance(value, Path):
        # Its directory depends on the installation.
        return f"The path of ``{value.name}``."
    if isinstance(value, dict):
        return f"A dict with the keys ``{list(value)}``."
    return f"``{value!r}``"


def format_module_page(module: ModuleType, path_by_object: dict[object, str]) -> str:
    """Return a module's page. An object in `path_by_object` is linked, and any other is added."""
    summary, entries = [], []
    members = list_public_members(module)
    for name, value in members.items():
        if inspect.ismodule(value):
            summary.append(value.__name__)
            continue
        path = f"{module.__name__}.{name}"
        if callable(value):
            summary.append(path_by_object.setdefault(value, path))
        if not callable(value) or path_by_object[value] == path:
            entries.append(format_member(name, members))
    return "\n".join([
        format_heading(module.__name__, "="),
        f".. automodule:: {module.__name__}\n",
        ".. currentmodule:: None\n",
        format_summary(f"~{path}" for path in summary),
        f".. currentmodule:: {module.__name__}\n",
        *entries,
    ])  # fmt: skip


def format_summary(paths: Iterable[str]) -> str:
    return ".. autosummary::\n   :nosignatures:\n\n" + "".join(f"   {path}\n" for path in paths)


def write_pages(app: Sphinx) -> None:
    modules = [
        module
        for name in app.config.api_packages
        for module in iter_public_modules(import_module(name))
    ]
    path_by_object: dict[object, str] = {}
    pages = {module.__name__: format_module_page(module, path_by_object) for module in modules}
    pages["index"] = "\n".join([
        format_heading("API reference", "="),
        INTRODUCTION,
        format_summary(pages),
        ".. toctree::\n   :hidden:\n\n" + "".join(f"   {name}\n" for name in pages),
    ])  # fmt: skip
    directory = Path(app.srcdir, "book", "api")
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for name, text in pages.items():
        (directory / f"{name}.rst").write_text(text, encoding="utf-8")


def skip_foreign_member(
    app: Sphinx, parent_type: str, name: str, member: object, skip: bool, options: object
) -> bool | None:
    """Skip what a class inherits from another library, and fields that its docstring lists."""
    function = member.fget if isinstance(member, property) else getattr(member, "func", member)
    is_own = inspect.isroutine(function) and (
        getattr(function, "__module__", None) or ""
    ).startswith("copolylib")
    return None if is_own else True


def setup(app: Sphinx) -> None:
    app.add_config_value("api_packages", [], "env")
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-skip-member", skip_foreign_member)
