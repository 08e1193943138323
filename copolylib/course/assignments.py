"""Each notebook's exercises as an nbgrader assignment, and the rest of it as a lesson."""

import copy
import logging
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from copolylib.course.seeds import SEED_CELL_ID, format_seed_cell
from copolylib.errors import CopolylibError, InputError
from copolylib.files import check_writable_directory, write_bytes_atomically
from copolylib.runner.execution import KERNELSPEC, build_search_path
from copolylib.runner.notebooks import Notebook, get_title, has_tag, write_node

COURSE_ID = "copolymers"
EXERCISES_HEADING = "## Exercises"
MAX_CHECK_POINTS = 3
WRITTEN_ANSWER_POINTS = 2
SEED_PATTERN = re.compile(r"^(#.*\n)*student_seed = .*\n?", re.MULTILINE)
POINTS_TAG_PATTERN = re.compile(r"points-(\d+)")
INSTRUCTIONS = """\
These exercises go with the lesson `{name}`. Wherever a cell asks for your code or your \
answer, put it in place of those lines. The cells after each piece of code check it at once; \
grading uses further tests. Before you hand in, restart the kernel and run all cells."""
NBGRADER_CONFIG = f"""\
from pathlib import Path

c = get_config()
c.CourseDirectory.course_id = "{COURSE_ID}"
c.CourseDirectory.root = str(Path(__file__).parent)
# Seconds per cell. The default of 30 is too short for a first import on a busy server.
c.Execute.timeout = 120
# Ignore standard error, or a warning in a check cell would cost a correct answer its points.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "(?s)."
"""


@dataclass(frozen=True)
class Release:
    """The students' version of an assignment, and whether this call created it."""

    path: Path
    is_new: bool


def _get_first_markdown_line(cell: NotebookNode) -> str:
    if cell.cell_type != "markdown":
        return ""
    return cell.source.strip().partition("\n")[0].strip()


def _find_exercise_cells(notebook: Notebook) -> slice:
    """Return the range of cells from `EXERCISES_HEADING` to the next heading of its level."""
    first_lines = [_get_first_markdown_line(cell) for cell in notebook.node.cells]
    if EXERCISES_HEADING not in first_lines:
        raise InputError(
            f"{notebook.name} has no markdown cell that starts with `{EXERCISES_HEADING}`."
        )
    start = first_lines.index(EXERCISES_HEADING)
    for index in range(start + 1, len(first_lines)):
        if first_lines[index].startswith("## "):
            return slice(start, index)
    return slice(start, None)


def _get_points(cell: NotebookNode, default: int) -> int:
    matches = filter(None, map(POINTS_TAG_PATTERN.fullmatch, cell.metadata.get("tags", ())))
    return next((int(match[1]) for match in matches), default)


def _make_nbgrader_cell(cell: NotebookNode, index: int, check_number: int) -> NotebookNode:
    """Return a copy of `cell` without outputs, with the nbgrader metadata for its tag."""
    role: dict[str, bool | int]
    if has_tag(cell, "solution"):
        cell_id = f"solution-{index}"
        role = {"grade": False, "solution": True, "locked": False}
    elif has_tag(cell, "check"):
        cell_id = f"check-{check_number}"
        # Later exercises are harder, and are worth more points.
        points = _get_points(cell, default=min(check_number, MAX_CHECK_POINTS))
        role = {"grade": True, "solution": False, "locked": True, "points": points}
    elif has_tag(cell, "answer"):
        cell_id = f"answer-{index}"
        points = _get_points(cell, default=WRITTEN_ANSWER_POINTS)
        role = {"grade": True, "solution": True, "locked": False, "points": points}
    else:
        cell_id = f"text-{index}"
        role = {"grade": False, "solution": False, "locked": True}
    metadata = {"nbgrader": {**role, "grade_id": cell_id, "schema_version": 3, "task": False}}
    make_cell = new_code_cell if cell.cell_type == "code" else new_markdown_cell
    return make_cell(cell.source, id=cell_id, metadata=metadata)


def build_assignment(notebook: Notebook) -> NotebookNode:
    """Return the instructor's version: the exercises, with their solutions and hidden tests."""
    cells = []
    check_count = 0
    has_seed_cell = False
    for index, original in enumerate(notebook.node.cells[_find_exercise_cells(notebook)]):
        if has_tag(original, "check"):
            check_count += 1
        cell = _make_nbgrader_cell(original, index, check_count)
        if index == 0:
            heading = f"# Exercises: {get_title(notebook.node) or notebook.name}"
            introduction = f"{heading}\n\n{INSTRUCTIONS.format(name=notebook.name)}"
            cell.source = cell.source.replace(EXERCISES_HEADING, introduction, 1)
        elif cell.cell_type == "code" and not has_seed_cell and SEED_PATTERN.search(cell.source):
            # nbgrader restores locked cells before grading, so the seed needs a cell of its own.
            cell.source = SEED_PATTERN.sub("", cell.source, count=1).strip()
            cells.append(new_code_cell(format_seed_cell(""), id=SEED_CELL_ID))
            has_seed_cell = True
        cells.append(cell)
    return new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC})


def build_lesson(notebook: Notebook) -> NotebookNode:
    """Return the notebook without its exercises, which contain the solutions."""
    node = copy.deepcopy(notebook.node)
    del node.cells[_find_exercise_cells(notebook)]
    return node


def _generate_release(directory: Path, name: str) -> None:
    from nbgrader.converters import GenerateAssignment, NbGraderException
    from nbgrader.coursedir import CourseDirectory

    course = CourseDirectory(root=str(directory.resolve()), course_id=COURSE_ID, assignment_id=name)
    try:
        GenerateAssignment(coursedir=course, log=logging.getLogger("nbgrader")).start()
    except NbGraderException as error:
        raise CopolylibError(f"nbgrader couldn't generate the release of {name}: {error}") from None


def _is_gradebook(path: Path) -> bool:
    query = "SELECT name FROM sqlite_master WHERE name = 'submitted_assignment'"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query).fetchone() is not None
    except sqlite3.DatabaseError:
        return False


def _check_course_directory(directory: Path, names: Sequence[str]) -> None:
    """Raise InputError if nbgrader would change or delete a file of the user's."""
    check_writable_directory(directory, directory)
    gradebook_path = directory / "gradebook.db"
    if gradebook_path.exists() and not _is_gradebook(gradebook_path):
        raise InputError(
            f"{gradebook_path} isn't an nbgrader gradebook. Move it, or use another directory."
        )
    for name in names:
        release_directory = directory / "release" / name
        has_release = (release_directory / f"{name}.ipynb").exists()
        if not has_release and any(release_directory.glob("*")):
            raise InputError(
                f"{release_directory} has files but no {name}.ipynb, and nbgrader replaces that "
                "directory whole. Move the files, or use another directory."
            )


def require_nbgrader() -> None:
    """Raise CopolylibError unless nbgrader is installed."""
    if not find_spec("nbgrader"):
        raise CopolylibError(
            'The course needs nbgrader. In copolylib\'s directory, run: uv pip install ".[course]"'
        )


def write_course(directory: Path, notebooks: Sequence[Notebook]) -> Iterator[Release]:
    """Write each file of the course that `directory` lacks, and yield each notebook's release."""
    require_nbgrader()
    # Built first, so that a notebook without exercises fails before anything is written.
    assignments = [build_assignment(notebook) for notebook in notebooks]
    _check_course_directory(directory, [notebook.name for notebook in notebooks])
    # nbgrader runs `alembic` to create its gradebook.
    os.environ["PATH"] = build_search_path()
    config_path = directory / "nbgrader_config.py"
    if not config_path.exists():
        write_bytes_atomically(config_path, NBGRADER_CONFIG.encode())
    for notebook, assignment in zip(notebooks, assignments, strict=True):
        file_name = f"{notebook.name}.ipynb"
        lesson_path = directory / "lessons" / file_name
        source_path = directory / "source" / notebook.name / file_name
        release_path = directory / "release" / notebook.name / file_name
        if not lesson_path.exists():
            write_node(build_lesson(notebook), lesson_path)
        if not source_path.exists():
            write_node(assignment, source_path)
        is_new = not release_path.exists()
        if is_new:
            # nbgrader skips an assignment whose directory exists, even if it is empty.
            if release_path.parent.is_dir():
                release_path.parent.rmdir()
            _generate_release(directory, notebook.name)
        yield Release(release_path, is_new)
