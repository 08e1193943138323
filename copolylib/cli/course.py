"""`copolylib course`: write the notebooks' exercises as an nbgrader course."""

import argparse

from copolylib.cli.arguments import Subparsers, add_notebooks_argument, add_subcommand, parse_path


def add_parser(subparsers: Subparsers) -> None:
    """Add the `course` subcommand."""
    parser = add_subcommand(
        subparsers, "course", "write the exercises as an nbgrader course", run_command
    )
    parser.add_argument("directory", type=parse_path, metavar="DIR", help="existing files are kept")
    add_notebooks_argument(parser)


def run_command(arguments: argparse.Namespace) -> int:
    """Write the course, and list each assignment."""
    from copolylib.course.assignments import write_course
    from copolylib.runner.notebooks import find_notebooks

    directory = arguments.directory
    for release in write_course(directory, find_notebooks(arguments.notebooks)):
        if release.is_new:
            print(f"created  {release.path}")
        else:
            print(f"kept     {release.path} (already exists)")
    print(f"Hand out {directory / 'lessons'} and {directory / 'release'}.")
    print(f"Keep {directory / 'source'} private: it has the solutions.")
    return 0
