"""`copolylib copy`: copy the shipped notebooks to a working directory."""

import argparse

from copolylib.cli.arguments import Subparsers, add_subcommand, parse_path


def add_parser(subparsers: Subparsers) -> None:
    """Add the `copy` subcommand."""
    parser = add_subcommand(
        subparsers, "copy", "copy the notebooks to a working directory", run_command
    )
    parser.add_argument("directory", type=parse_path, metavar="DIR", help="existing files are kept")


def run_command(arguments: argparse.Namespace) -> int:
    """Copy each notebook that the directory lacks."""
    from copolylib.files import write_bytes_atomically
    from copolylib.runner.notebooks import list_shipped_notebooks

    for source_path in list_shipped_notebooks():
        target_path = arguments.directory / source_path.name
        if target_path.exists():
            print(f"kept    {target_path} (already exists)")
        else:
            write_bytes_atomically(target_path, source_path.read_bytes())
            print(f"copied  {target_path}")
    return 0
