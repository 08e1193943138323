"""Grading a course's submissions with nbgrader, one at a time so that none stops the rest."""

import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import PyFileConfigLoader

from copolylib.course.submissions import find_submitted_notebook, repair_submission
from copolylib.errors import CopolylibError, InputError
from copolylib.runner.execution import build_search_path
from copolylib.runner.notebooks import read_node, write_node

# nbgrader logs a traceback for each failure, which `Grade.error` summarizes.
_nbgrader_logger = logging.Logger("nbgrader", level=logging.CRITICAL)


@dataclass(frozen=True)
class Grade:
    """The points that one submission's check cells earned, or the error that prevented grading."""

    assignment: str
    student_id: str
    points: float = 0.0
    max_points: float = 0.0
    notes: Sequence[str] = ()
    error: str = ""


def _grade_submission(directory: Path, submission: Path) -> Grade:
    name, student_id = submission.name, submission.parent.name
    release = read_node(directory / "release" / name / f"{name}.ipynb")
    path = find_submitted_notebook(submission, name)
    node, notes = repair_submission(read_node(path), release, student_id)
    if path.stem != name:
        notes.insert(0, f"graded {path.name}")

    config = PyFileConfigLoader("nbgrader_config.py", str(directory)).load_config()
    # nbgrader reads a copy, so that the student's own files stay as they were handed in.
    with tempfile.TemporaryDirectory(dir=directory, prefix="repaired-") as temporary_directory:
        repaired = Path(temporary_directory, student_id, name)
        shutil.copytree(submission, repaired, ignore=shutil.ignore_patterns("*.ipynb"))
        write_node(node, repaired / f"{name}.ipynb")
        course = CourseDirectory(
            config=config,
            root=str(directory),
            assignment_id=name,
            submitted_directory=Path(temporary_directory).name,
        )
        grader = Autograde(coursedir=course, config=config, force=True, log=_nbgrader_logger)
        try:
            # nbgrader's use of SQLAlchemy warns for each new submission.
            with warnings.catch_warnings(action="ignore"):
                grader.start()
        except NbGraderException as error:
            # Only an error of the gradebook or of nbgrader's format is chained to this one.
            cause = error.__context__ or "its kernel died or stopped responding"
            raise CopolylibError(f"nbgrader couldn't run the notebook: {cause}") from None
    with Gradebook(course.db_url, course.course_id) as gradebook:
        graded = gradebook.find_submission_notebook(name, name, student_id)
        return Grade(name, student_id, graded.code_score, graded.max_code_score, notes)


def _select_assignments(directory: Path, identifiers: Sequence[str]) -> list[str]:
    names = sorted(path.name for path in directory.glob("release/*") if path.is_dir())
    if not (names and (directory / "nbgrader_config.py").is_file()):
        raise InputError(f"{directory} isn't a course. Create one with `copolylib course`.")
    selected = []
    for identifier in identifiers:
        matches = [name for name in names if identifier == name or identifier.zfill(2) == name[:2]]
        if not matches:
            raise InputError(f"There is no assignment {identifier}. Accepted: {', '.join(names)}.")
        selected += matches
    return list(dict.fromkeys(selected)) or names


def grade_course(directory: Path, identifiers: Sequence[str]) -> Iterator[Grade]:
    """Grade every submission of the named assignments, or of all, into the gradebook."""
    directory = directory.resolve()
    names = _select_assignments(directory, identifiers)
    students = sorted(path for path in directory.glob("submitted/[!.]*") if path.is_dir())
    names = [name for name in names if any((student / name).is_dir() for student in students)]
    if not names:
        raise InputError(f"There is nothing to grade in {directory}/submitted/STUDENT/ASSIGNMENT/.")
    os.environ["PATH"] = build_search_path()
    for name in names:
        for student in students:
            try:
                yield _grade_submission(directory, student / name)
            except (CopolylibError, OSError) as error:
                yield Grade(name, student.name, error=str(error))
