"""The argument types and options that several subcommands share."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from copolylib.errors import InputError

NOTEBOOK_HELP = "a notebook's name or number, or the path of your own copy"


class Subparsers(Protocol):
    """The result of `ArgumentParser.add_subparsers`, whose class is private to argparse."""

    def add_parser(self, name: str, *, help: str, description: str) -> argparse.ArgumentParser: ...


def add_subcommand(
    subparsers: Subparsers, name: str, summary: str, handler: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    """Add a subcommand whose `handler` takes the parsed arguments and returns the exit status."""
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = subparsers.add_parser(name, help=summary, description=description)
    parser.set_defaults(handler=handler)
    return parser


def parse_path(text: str) -> Path:
    """Return `text` as a path, with a leading ``~`` expanded if it names a home directory."""
    try:
        return Path(text).expanduser()
    except RuntimeError:
        # As for Excel's lock file ~$sheet.xlsx. Readers would expand a relative path again.
        return Path(text).absolute()


def parse_positive_integer(text: str) -> int:
    """Return `text` as an integer >= 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer >= 1; got {text!r}")
    return int(text)


def parse_assignment(text: str) -> tuple[str, str]:
    """Return the two sides of ``NAME=VALUE``."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"must have the form NAME=VALUE; got {text!r}")
    return name, value


def collect_assignments[Value](pairs: Iterable[tuple[str, Value]], option: str) -> dict[str, Value]:
    """Return the `pairs` of `option` as a dictionary, unless a name has two values."""
    values: dict[str, Value] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} twice, as {values[name]} and as {value}.")
    return values


def add_assignments_option(
    parser: argparse.ArgumentParser, option: str, metavar: str, description: str
) -> None:
    """Add an option that takes any number of ``NAME=VALUE``, and may be repeated."""
    parser.add_argument(
        option,
        type=parse_assignment,
        nargs="+",
        action="extend",
        default=[],
        metavar=metavar,
        help=description,
    )


def add_layout_options(parser: argparse.ArgumentParser) -> None:
    """Add `--sheet` and `--column`, which say where the table is and what its columns hold."""
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook that has several")
    description = "say what a column holds, such as smiles_a=PSMILES or weight_fraction_b=BA"
    add_assignments_option(parser, "--column", "STANDARD=HEADER", description)


def add_monomer_table_option(parser: argparse.ArgumentParser) -> None:
    """Add `--monomer-table`, a laboratory's own monomer names."""
    parser.add_argument(
        "--monomer-table",
        type=parse_path,
        metavar="FILE",
        help="a table of your own monomer names and their repeat units",
    )


def add_notebooks_argument(parser: argparse.ArgumentParser) -> None:
    """Add the optional list of notebooks."""
    parser.add_argument(
        "notebooks", nargs="*", metavar="NOTEBOOK", help=f"{NOTEBOOK_HELP} (default: all)"
    )


def add_execution_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of the subcommands that execute notebooks."""
    parser.add_argument(
        "--profile",
        choices=["smoke", "quick", "paper"],
        help="how much training to do (default: COPOLYLIB_PROFILE, or else quick)",
    )
    parser.add_argument(
        "--data",
        choices=["published", "practice"],
        help="use only this kind of data (default: published, where available)",
    )
    parser.add_argument(
        "-p",
        "--parameter",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter, such as -p seed 2 or -p networks cnn,rnn; may be repeated",
    )
    parser.add_argument(
        "--no-cache",
        action="store_true",
        help="train every model, without reading or writing the cache of fits",
    )


def collect_parameters(arguments: argparse.Namespace) -> dict[str, str]:
    """Return the notebook parameters that `-p`, `--profile` and `--data` set."""
    pairs = list(arguments.parameters)
    if arguments.profile:
        pairs.append(("profile", arguments.profile))
    if arguments.data:
        pairs.append(("source", arguments.data))
    parameters: dict[str, str] = {}
    for name, value in pairs:
        if name in parameters and parameters[name] != value:
            raise InputError(
                f"{name} is given twice, as {parameters[name]} and as {value}. "
                "For a list, use commas; to try each value, use `copolylib sweep`."
            )
        parameters[name] = value
    return parameters


def add_unit_option(parser: argparse.ArgumentParser) -> None:
    """Add `--unit`, the intensity unit of spectra."""
    parser.add_argument(
        "--unit", help="the intensity unit of spectra whose files state none, such as absorbance"
    )


def add_force_option(parser: argparse.ArgumentParser) -> None:
    """Add `--force`, which lets `--out` replace any file but an input."""
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace --out even if it is read-only, or isn't an earlier output of this command",
    )
