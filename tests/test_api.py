"""The public API is documented, the notebooks use nothing else, and imports point down."""

import ast
import inspect
import re
import symtable
import tomllib
from importlib import import_module, metadata
from pathlib import Path
from sys import stdlib_module_names

import nbformat
import pytest

from copolylib.study.parameters import parse_parameter_cell
from copolylib.study.profiles import NOTEBOOKS

ROOT = Path(__file__).parents[1]
PUBLIC_MODULES = [
    "copolylib",
    "copolylib.course",
    "copolylib.datasets",
    "copolylib.evaluation",
    "copolylib.io",
    "copolylib.models",
    "copolylib.models.neural",
    "copolylib.models.spectral",
    "copolylib.polymers",
    "copolylib.screening",
    "copolylib.spectra",
    "copolylib.study",
]
# A package imports only from those after it.
LAYERS = [
    "cli", "course", "runner", "study", "evaluation", "screening", "models", "datasets", "spectra",
    "polymers", "io", "parallel", "config", "files", "versions", "errors",
]  # fmt: skip


def parse_notebook(name):
    """Return the parameters cell's source, and the syntax tree of the other code cells."""
    cells = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4).cells
    declaration, *others = (cell.source for cell in cells if cell.cell_type == "code")
    return declaration, ast.parse("\n".join(others))


def list_imported_modules(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def iter_public_callables(module):
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    ]
    for name in names:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from iter_public_callables(value)
        elif callable(value) and value.__module__.startswith("copolylib"):
            yield value


@pytest.mark.parametrize("module_name", PUBLIC_MODULES)
def test_docstrings_describe_every_parameter(module_name):
    from numpydoc.docscrape import NumpyDocString
    from pydantic import BaseModel

    undocumented = []
    for value in iter_public_callables(import_module(module_name)):
        if not value.__doc__:
            undocumented.append(value.__name__)
        elif not (inspect.isclass(value) and issubclass(value, BaseModel | Exception)):
            sections = NumpyDocString(inspect.getdoc(value))
            entries = [*sections["Parameters"], *sections["Attributes"]]
            documented = re.findall(r"\w+", " ".join(entry.name for entry in entries))
            undocumented += [
                f"{value.__name__}({name})"
                for name in inspect.signature(value).parameters
                if name not in documented and not name.startswith("_")
            ]
    assert undocumented == []


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebook_imports_only_public_names(name):
    private = []
    for path in list_imported_modules(parse_notebook(name)[1]):
        module, _, attribute = path.rpartition(".")
        if (
            path.startswith("copolylib.")
            and path not in PUBLIC_MODULES
            and not (module in PUBLIC_MODULES and attribute in import_module(module).__all__)
        ):
            private.append(path)
    assert private == []


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebook_declares_parameters_and_never_reassigns_them(name):
    declaration, tree = parse_notebook(name)
    declared = set(parse_parameter_cell(declaration))
    fields = NOTEBOOKS[name].parameter_class.model_fields
    required = {field_name for field_name, field in fields.items() if field.is_required()}
    assert required | {"profile", "source", "seed", "out"} <= declared <= set(fields)
    assigned = {
        symbol.get_name()
        for symbol in symtable.symtable(ast.unparse(tree), name, "exec").get_symbols()
        if symbol.is_assigned() or symbol.is_imported()
        if not symbol.is_comp_iter()
    }
    assert set(fields) & assigned == set()


def test_imports_point_down():
    upward = []
    for path in (ROOT / "copolylib").rglob("*.py"):
        layer = path.relative_to(ROOT / "copolylib").parts[0].removesuffix(".py")
        if layer in LAYERS:
            above = [f"copolylib.{name}." for name in LAYERS[: LAYERS.index(layer)]]
            modules = list_imported_modules(ast.parse(path.read_bytes()))
            upward += [(path.name, name) for name in modules if f"{name}.".startswith(tuple(above))]
    assert upward == []


def test_imported_libraries_are_declared():
    def normalize_name(requirement):
        return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {normalize_name(requirement) for group in groups for requirement in group}
    trees = [ast.parse(path.read_bytes()) for path in (ROOT / "copolylib").rglob("*.py")]
    trees += [parse_notebook(name)[1] for name in NOTEBOOKS]
    imported = {name.partition(".")[0] for tree in trees for name in list_imported_modules(tree)}
    distributions = metadata.packages_distributions()
    undeclared = [
        name
        for name in sorted(imported - stdlib_module_names - {"copolylib"})
        if not declared & set(map(normalize_name, distributions.get(name, [name])))
    ]
    assert undeclared == []
