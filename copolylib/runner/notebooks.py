"""Finding, reading and writing notebooks: the shipped ones, and a user's own."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from copolylib.config import get_default_profile, get_default_source
from copolylib.errors import InputError
from copolylib.files import SHIPPED_NOTEBOOKS, write_atomically
from copolylib.study import parameters
from copolylib.study.profiles import NOTEBOOKS, get_reading_order

PARAMETERS_TAG = "parameters"
INJECTED_TAG = "injected-parameters"
PRACTICE_SUFFIX = " (practice data)"
TITLE_PATTERN = re.compile(r"^# +(.+)$", re.MULTILINE)
STUDY_PATTERN = re.compile(r"""\bStudy\(\s*["']([^"'\n]+)["']""")
LOAD_PATTERN = re.compile(r"""\bstudy\.load_(?:table_or_)?dataset\(\s*["']([\w-]+)["']""")
REPLACEABLE_LOAD_PATTERN = re.compile(r"""\.load_table_or_dataset\(\s*["']([\w-]+)["']""")
# The group is empty if the name isn't a literal.
FIXED_LOAD_PATTERN = re.compile(r"""\.load_dataset\(\s*(?:["']([\w-]+)["'])?""")
STRING_PATTERN = re.compile(r"""["']([\w-]+)["']""")

type ParameterValues = dict[str, object]


@dataclass(frozen=True)
class Notebook:
    """A notebook that can be executed with parameters.

    Attributes
    ----------
    name : str
        The file name without its extension. The results are saved under it.
    node : nbformat.NotebookNode
        The content, without any injected parameters.
    study_name : str
        The name that the notebook passes to `Study`, which a renamed copy keeps.
    defaults : dict
        The parameters that the parameters cell declares or the study's class defaults, with values.
    injected : dict
        The parameters that an earlier run injected, if the file is an executed notebook.
    """

    name: str
    node: NotebookNode
    study_name: str
    defaults: ParameterValues
    injected: ParameterValues

    @property
    def cost(self) -> int:
        """The relative running time, or 0 if it is unknown."""
        return NOTEBOOKS[self.study_name].cost if self.study_name in NOTEBOOKS else 0

    def resolve_parameters(self, overrides: Mapping[str, object]) -> ParameterValues:
        """Return the validated parameters to inject, with the profile and source made explicit."""
        if "out" in overrides:
            raise InputError("Give the output directory with --out, not as a parameter.")
        values = {**self.injected, **overrides}
        fallbacks = {"profile": get_default_profile(), "source": get_default_source("local")}
        for name, fallback in fallbacks.items():
            if name in self.defaults and values.get(name) in (None, "None"):
                values[name] = self.defaults[name] or fallback
        spec = NOTEBOOKS.get(self.study_name)
        parameter_class = spec.parameter_class if spec else parameters.StudyParameters
        try:
            return parameters.validate_overrides(self.defaults, values, parameter_class)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def list_datasets(self, values: Mapping[str, object]) -> tuple[str, ...]:
        """Return the data sets that a run with the parameters `values` may load."""
        from copolylib.datasets import DATASETS

        values = {**self.defaults, **values}
        code = _join_code_cells(self.node)
        if spec := NOTEBOOKS.get(self.study_name):
            # An edited copy may load more than the shipped notebook.
            names = {*spec.datasets, *LOAD_PATTERN.findall(code)} - {"ip-ea-trimers"}
            if values.get("trimers") == "original":
                names.add("ip-ea-trimers")
        else:
            # A user's study may pass a name through a variable or a parameter.
            names = {*STRING_PATTERN.findall(code), *map(str, values.values())}
        fixed_names = set(FIXED_LOAD_PATTERN.findall(code))
        if values.get("table") and "" not in fixed_names:
            names -= set(REPLACEABLE_LOAD_PATTERN.findall(code)) - fixed_names
        return tuple(sorted(names & DATASETS.keys()))


def _join_code_cells(node: NotebookNode) -> str:
    return "\n".join(cell.source for cell in node.cells if cell.cell_type == "code")


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Return whether `cell` has the tag `tag`."""
    return tag in cell.metadata.get("tags", ())


def _find_title_cell(node: NotebookNode) -> NotebookNode | None:
    markdown_cells = (cell for cell in node.cells if cell.cell_type == "markdown")
    return next((cell for cell in markdown_cells if TITLE_PATTERN.search(cell.source)), None)


def get_title(node: NotebookNode) -> str:
    """Return the first top-level heading, or an empty string."""
    cell = _find_title_cell(node)
    return TITLE_PATTERN.findall(cell.source)[0].strip() if cell else ""


def set_practice_suffix(node: NotebookNode, uses_practice_data: bool) -> None:
    """Add `PRACTICE_SUFFIX` to the title, or remove it."""
    cell = _find_title_cell(node)
    if cell is None:
        return
    title = get_title(node).removesuffix(PRACTICE_SUFFIX)
    if uses_practice_data:
        title += PRACTICE_SUFFIX
    # A function as the replacement keeps the title's backslashes literal.
    cell.source = TITLE_PATTERN.sub(lambda _: f"# {title}", cell.source, count=1)


def hash_cells(node: NotebookNode) -> str:
    """Return a hash that changes when a cell is edited, but not when it is only run or saved."""
    cells = [(cell.cell_type, cell.source) for cell in node.cells if cell.source.strip()]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()


def read_node(path: Path) -> NotebookNode:
    """Return the content of an .ipynb file."""
    try:
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except ValueError, AttributeError, nbformat.ValidationError:
        raise InputError(f"{path} isn't a Jupyter notebook.") from None


def write_node(node: NotebookNode, path: Path) -> None:
    """Write an .ipynb file atomically."""
    with write_atomically(path) as temporary_path:
        nbformat.write(node, temporary_path)


def _parse_tagged_cells(node: NotebookNode, tag: str, path: Path) -> ParameterValues:
    source = "\n".join(cell.source for cell in node.cells if has_tag(cell, tag))
    try:
        return parameters.parse_parameter_cell(source)
    except SyntaxError as error:
        raise InputError(
            f"{path}: line {error.lineno} of the cell tagged {tag} isn't Python: {error.msg}."
        ) from None


def _get_class_defaults(study_name: str) -> ParameterValues:
    """Return the parameters that a shipped study's class defaults, which its cell may omit."""
    if study_name not in NOTEBOOKS:
        return {}
    return {
        name: field.default
        for name, field in NOTEBOOKS[study_name].parameter_class.model_fields.items()
        if not field.is_required() and name not in parameters.StudyParameters.model_fields
    }


def read_notebook(path: Path) -> Notebook:
    """Read a notebook, and separate it from what an earlier run added to it."""
    node = read_node(path)
    set_practice_suffix(node, uses_practice_data=False)
    study_match = STUDY_PATTERN.search(_join_code_cells(node))
    study_name = study_match[1] if study_match else path.stem
    declared = _parse_tagged_cells(node, PARAMETERS_TAG, path)
    injected = _parse_tagged_cells(node, INJECTED_TAG, path)
    injected.pop("out", None)
    node.cells = [cell for cell in node.cells if not has_tag(cell, INJECTED_TAG)]
    return Notebook(
        name=path.stem,
        node=node,
        study_name=study_name,
        defaults=_get_class_defaults(study_name) | declared,
        injected=injected,
    )


def list_shipped_notebooks() -> list[Path]:
    """Return the paths of the shipped notebooks, in order."""
    return sorted(SHIPPED_NOTEBOOKS.glob("*.ipynb"), key=lambda path: get_reading_order(path.name))


def _locate_notebook(identifier: str) -> Path:
    path = Path(identifier).expanduser()
    if path.suffix == ".ipynb" and path.is_file():
        return path
    shipped_paths = list_shipped_notebooks()
    for path in shipped_paths:
        if identifier in (path.name, path.stem) or identifier.zfill(2) == path.stem[:2]:
            return path
    raise InputError(
        f"There is no notebook {identifier}. Give the path of an .ipynb file, "
        f"or the name or number of one of: {', '.join(path.stem for path in shipped_paths)}."
    )


def find_notebooks(identifiers: Sequence[str]) -> list[Notebook]:
    """Return the notebooks with these names, numbers or paths; with none, all that ship."""
    paths = [_locate_notebook(identifier) for identifier in identifiers]
    path_by_name: dict[str, Path] = {}
    for path in paths or list_shipped_notebooks():
        first_path = path_by_name.setdefault(path.stem, path)
        if not first_path.samefile(path):
            raise InputError(
                f"{first_path} and {path} have the same name, so their results would too. "
                "Rename one."
            )
    return [read_notebook(path) for path in path_by_name.values()]
