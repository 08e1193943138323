"""`copolylib course`, graded by nbgrader itself."""

import logging
import os
import re
import subprocess
import symtable
import sys
from typing import override

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute, IgnorePattern, SaveAutoGrades
from tiny_notebooks import make_tagged_cell, run_cli, write_notebook
from traitlets.config.loader import load_pyconfig_files
from wrong_answers import WRONG_ANSWERS

from copolylib.course import derive_seed
from copolylib.runner import notebooks

SHIPPED = [path.stem for path in notebooks.list_shipped_notebooks()]
SOLUTION = re.compile(r"^ *### BEGIN SOLUTION\n(.*?)### END SOLUTION", re.DOTALL | re.MULTILINE)
HIDDEN = re.compile(r"### BEGIN HIDDEN TESTS\n(.*?)### END HIDDEN TESTS", re.DOTALL)
NO_DOWNLOADS = "import requests; del requests.Session.send"
FOX = "1 / (weight / 373 + (1 - weight) / 219)"
EXERCISES = [
    new_markdown_cell("## Exercises"),
    new_code_cell("import math\nstudent_seed = 0\nshare = (1 + student_seed) / 10"),
    new_markdown_cell("### Exercise 1: Fox"),
    make_tagged_cell(
        "solution",
        f"def fox(weight):\n    ### BEGIN SOLUTION\n    return {FOX}\n    ### END SOLUTION",
    ),
    make_tagged_cell(
        "check",
        "assert 219 < fox(share) < 373\nprint(share)\n### BEGIN HIDDEN TESTS\n"
        "assert math.isclose(fox(0.5), 275.97, abs_tol=0.01)\n### END HIDDEN TESTS",
    ),
    new_markdown_cell("A model answer.", metadata={"tags": ["answer"]}),
    new_markdown_cell("## References"),
]


def read_assignment(course, step, name):
    return nbformat.read(course / step / name / f"{name}.ipynb", 4)


def write_submission(course, name, student, rewrite=None, seed=0):
    """Submit the release with each solution passed through `rewrite` (None: no solutions)."""
    solved = {cell.id: cell.source for cell in read_assignment(course, "source", name).cells}
    node = read_assignment(course, "release", name)
    for cell in node.cells:
        if cell.id.startswith("solution") and rewrite:
            cell.source = rewrite(solved[cell.id])
        if cell.id == "student-seed":
            cell.source = f"student_seed = {seed}"
    notebooks.write_node(node, course / "submitted" / student / name / f"{name}.ipynb")


def read_points(course, name, student):
    """The points scored and the points possible in each check cell."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "copolymers") as book:
        grades = book.find_submission_notebook(name, name, student).grades
        checks = sorted((g for g in grades if g.name.startswith("check")), key=lambda g: g.name)
        return [grade.score for grade in checks], [grade.max_score for grade in checks]


def test_course_is_gradable_and_keeps_instructor_edits(tmp_path):
    notebook = write_notebook(tmp_path / "fox.ipynb", extra_cells=EXERCISES)
    course = tmp_path / "my course"
    assert run_cli("course", course, notebook) == 0
    released = (course / "release" / "fox" / "fox.ipynb").read_text()
    lesson = (course / "lessons" / "fox.ipynb").read_text()
    for hidden_part in (FOX, "275.97", "A model answer"):
        assert hidden_part not in released + lesson
    assert "References" in lesson
    assert "References" not in released

    warn = "import warnings; warnings.warn('Right all the same'); return"
    write_submission(course, "fox", "right", lambda code: code.replace("return", warn), seed=4)
    # Averaging the temperatures passes the visible check, but not the hidden one.
    write_submission(course, "fox", "wrong", lambda code: code.replace(FOX, "219 + 154 * weight"))
    subprocess.run([sys.executable, "-m", "nbgrader", "autograde", "fox"], cwd=course, check=True)
    assert read_points(course, "fox", "right") == ([1], [1])
    assert read_points(course, "fox", "wrong") == ([0], [1])
    assert read_assignment(course, "autograded/right", "fox").cells[5].outputs[0].text == "0.5\n"

    source = course / "source" / "fox" / "fox.ipynb"
    source.write_text(edited := source.read_text().replace("1: Fox", "1: Blends"))
    assert run_cli("course", course, notebook) == 0
    assert source.read_text() == edited


def test_course_rejects_notebook_without_exercises(tmp_path, capsys):
    assert run_cli("course", tmp_path / "course", write_notebook(tmp_path / "bare.ipynb")) == 1
    assert "bare has no markdown cell that starts with `## Exercises`" in capsys.readouterr().err
    assert not (tmp_path / "course").exists()


@pytest.mark.parametrize("file", ["gradebook.db", "release/fox/handout.html"])
def test_course_refuses_directory_where_nbgrader_would_change_user_file(tmp_path, capsys, file):
    notebook = write_notebook(tmp_path / "fox.ipynb", extra_cells=EXERCISES)
    path = tmp_path / "course" / file
    path.parent.mkdir(parents=True)
    path.write_text("my notes")
    assert run_cli("course", tmp_path / "course", notebook) == 1
    assert "Move" in capsys.readouterr().err
    assert path.read_text() == "my notes"
    assert not (tmp_path / "course" / "lessons").exists()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course")
    assert run_cli("course", directory) == 0
    return directory


@pytest.fixture(scope="module")
def autograde(course):
    """Grade in one kernel, reset between notebooks, so that libraries are imported once."""
    kernel_client = NotebookClient(new_notebook(), kernel_name="python3", startup_timeout=300)

    class SharedKernelExecute(Execute):
        @override
        def start_new_kernel_client(self):
            self.kc = kernel_client.kc

        @override
        def preprocess(self, nb, resources):
            kernel_client.kc.execute("%reset -f", silent=True)
            return super().preprocess(nb, resources, km=kernel_client.km)

    def run_autograde(name):
        Autograde(
            coursedir=CourseDirectory(root=str(course), course_id="copolymers", assignment_id=name),
            autograde_preprocessors=[SharedKernelExecute, IgnorePattern, SaveAutoGrades],
            config=load_pyconfig_files(["nbgrader_config.py"], str(course)),
            log=logging.getLogger(__name__),
        ).start()

    with kernel_client.setup_kernel(
        cwd=course, env=os.environ | {"COPOLYLIB_DATA": str(course / "none")}
    ):
        assert (
            kernel_client.wait_for_reply(kernel_client.kc.execute(NO_DOWNLOADS))["content"][
                "status"
            ]
            == "ok"
        )
        yield run_autograde


@pytest.mark.parametrize("name", SHIPPED)
def test_release_has_no_solution_hidden_test_or_output(course, name):
    source, release = (
        read_assignment(course, "source", name),
        read_assignment(course, "release", name),
    )
    lesson = nbformat.read(course / "lessons" / f"{name}.ipynb", 4)
    assert not any("### BEGIN" in cell.source for cell in lesson.cells + release.cells)
    assert not any(notebooks.has_tag(cell, "answer") for cell in lesson.cells)
    kinds = [cell.id.partition("-")[0] for cell in release.cells]
    assert kinds.count("check") >= 3
    assert {"student", "solution", "answer"} <= set(kinds)
    for source_cell, released_cell in zip(source.cells, release.cells, strict=True):
        assert not released_cell.get("outputs")
        if released_cell.id.startswith("answer"):
            assert released_cell.source == "YOUR ANSWER HERE"
        elif released_cell.id.startswith(("solution", "check")):
            hidden_parts = SOLUTION.findall(source_cell.source) + HIDDEN.findall(source_cell.source)
            # An exercise may have a first check that hides nothing.
            assert hidden_parts or released_cell.id.startswith("check")
            assert not any(
                hidden_part.strip() in released_cell.source for hidden_part in hidden_parts
            )


@pytest.mark.filterwarnings("ignore:Object of type <Submitted")  # nbgrader's own use of SQLAlchemy
@pytest.mark.parametrize("name", SHIPPED)
def test_autograde_awards_points_only_to_correct_answers(course, autograde, name):
    wrong_answers = iter(WRONG_ANSWERS[name[:2]])
    write_submission(course, name, "right", str, seed=20231234)
    write_submission(course, name, "wrong", lambda code: f"{code}\n{next(wrong_answers)}")
    write_submission(course, name, "untouched")
    autograde(name)
    points, max_points = read_points(course, name, "right")
    assert points == max_points
    assert not any(read_points(course, name, "untouched")[0])

    # Each wrong answer ran, and a check of its own exercise caught it with a message.
    right, wrong = (read_assignment(course, f"autograded/{id}", name) for id in ("right", "wrong"))
    errors_by_solution = {}
    for cell in wrong.cells:
        errors = [output for output in cell.get("outputs", ()) if "ename" in output]
        if cell.id.startswith("solution"):
            exercise_errors = errors_by_solution[cell.id] = []
        if cell.id.startswith("check"):
            exercise_errors += [(error.ename, bool(error.evalue)) for error in errors]
        else:
            assert not errors, cell.id
    for cell_id, errors in errors_by_solution.items():
        assert ("AssertionError", True) in errors, cell_id
    assert all(cell.outputs for cell in right.cells if cell.id.startswith("check"))

    def collect_setup_outputs(node):
        return [cell.get("outputs") for cell in node.cells if cell.id.startswith("text")]

    assert collect_setup_outputs(right) != collect_setup_outputs(wrong)


def list_assigned_names(cells):
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    symbols = symtable.symtable(code, "cells", "exec").get_symbols()
    return {item.get_name() for item in symbols if item.is_assigned() and not item.is_comp_iter()}


@pytest.mark.parametrize("name", SHIPPED)
def test_exercises_share_no_variable_with_lesson(course, name):
    lesson = nbformat.read(course / "lessons" / f"{name}.ipynb", 4)
    exercises = read_assignment(course, "source", name)
    assert list_assigned_names(lesson.cells) & list_assigned_names(exercises.cells) <= {"_"}


@pytest.mark.parametrize("name", SHIPPED)
def test_rubric_adds_up_to_points_of_answer(course, name):
    for cell in read_assignment(course, "source", name).cells:
        if cell.id.startswith("answer"):
            rubric = cell.source.partition("**Rubric**")[2]
            points = re.findall(r"^- .*?(\d+) points?\b", rubric, re.MULTILINE)
            assert sum(map(int, points)) == cell.metadata.nbgrader.points


def test_grade_repairs_or_reports_each_submission(tmp_path, capsys):
    notebook = write_notebook(tmp_path / "fox.ipynb", extra_cells=EXERCISES)
    course = tmp_path / "course"
    assert run_cli("course", course, notebook) == 0

    def edit_submission(student, edit_cells):
        write_submission(course, "fox", student, str)
        node = read_assignment(course, f"submitted/{student}", "fox")
        edit_cells(node.cells)
        notebooks.write_node(node, course / "submitted" / student / "fox" / "fox.ipynb")

    def damage_cells(cells):
        stub = read_assignment(course, "release", "fox").cells[4]
        # A duplicate of the untouched stub takes the place of the check cell.
        cells[5] = new_code_cell(stub.source, metadata=stub.metadata)
        cells[2].source = "share = 0"
        cells.insert(2, new_code_cell("student_seed = 1"))

    edit_submission("4", damage_cells)
    (course / "submitted/4/fox/fox.ipynb").rename(course / "submitted/4/fox/fox (1).ipynb")
    edit_submission("0", lambda cells: cells.append(new_code_cell("import os; os._exit(1)")))
    edit_submission("1", list.clear)
    edit_submission("2", list)
    (course / "submitted/2/fox/fox.ipynb").write_text("not JSON")
    (course / "submitted/3").mkdir()
    submitted = {path: path.read_bytes() for path in course.glob("submitted/*/*/*")}
    capsys.readouterr()

    assert run_cli("grade", course) == 1
    *lines, repaired, _ = capsys.readouterr().out.splitlines()
    causes = ["kernel died", "none of this assignment", "isn't a Jupyter", "no notebook"]
    for line, cause in zip(lines, causes, strict=True):
        assert "NOT GRADED" in line
        assert cause in line
    assert repaired.endswith(
        "1 of 1  graded fox (1).ipynb; worked with the seed of '1'; restored text-1; "
        "merged 2 copies of solution-3; restored check-1"
    )
    assert read_points(course, "fox", "4") == ([1], [1])
    cells = {cell.id: cell for cell in read_assignment(course, "autograded/4", "fox").cells}
    assert cells["check-1"].outputs[0].text == "0.5\n"
    assert submitted == {path: path.read_bytes() for path in course.glob("submitted/*/*/*")}


def test_derive_seed():
    assert [derive_seed(id) for id in ("", " 0042", 20231234)] == [0, 42, 20231234]
    # The CRC-32 of "abc" is 0x352441C2.
    assert derive_seed("ABC ") == 0x352441C2
