"""`copolylib grade`: repair and grade the submissions of a course."""

import argparse

from copolylib.cli.arguments import Subparsers, add_subcommand, parse_path


def add_parser(subparsers: Subparsers) -> None:
    """Add the `grade` subcommand."""
    parser = add_subcommand(
        subparsers, "grade", "repair and grade the submissions of a course", run_command
    )
    parser.add_argument("directory", type=parse_path, metavar="DIR", help="the course's directory")
    parser.add_argument(
        "assignments", nargs="*", metavar="ASSIGNMENT", help="a name or number (default: all)"
    )


def run_command(arguments: argparse.Namespace) -> int:
    """Print a line for each submission. The exit status is 1 if any couldn't be graded."""
    from copolylib.course.assignments import require_nbgrader

    require_nbgrader()
    from copolylib.course.grading import grade_course

    has_error = False
    for grade in grade_course(arguments.directory, arguments.assignments):
        has_error |= bool(grade.error)
        result = f"{grade.points:g} of {grade.max_points:g}  {'; '.join(grade.notes)}".strip()
        if grade.error:
            result = f"NOT GRADED  {grade.error}"
        print(f"{grade.assignment}  {grade.student_id:<12}  {result}", flush=True)
    print("These are the check cells' points. Mark the open questions in nbgrader's Formgrader.")
    return int(has_error)
