"""`copolylib data`: list, download and verify the data sets."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from copolylib.cli.arguments import Subparsers, add_subcommand
from copolylib.errors import DataUnavailableError

if TYPE_CHECKING:
    from copolylib.runner.execution import Job


def add_parser(subparsers: Subparsers) -> None:
    """Add the `data` subcommand."""
    parser = add_subcommand(
        subparsers, "data", "list, download and verify the data sets", run_command
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="(default: those that the notebooks use)"
    )
    parser.add_argument("--list", action="store_true", help="download nothing")


def provide_datasets(jobs: Sequence[Job]) -> set[str]:
    """Download the data sets that `jobs` load, and return those that need a substitute."""
    from copolylib.runner.data_access import provide_data

    return provide_data(jobs)


def run_command(arguments: argparse.Namespace) -> int:
    """Print the status of each data set, after downloading it unless `--list` is given."""
    from copolylib.config import get_data_directory
    from copolylib.datasets.catalog import DATASETS, get_dataset
    from copolylib.datasets.published_files import get_status
    from copolylib.runner.data_access import download_datasets
    from copolylib.study.profiles import NOTEBOOKS

    listed = {name: get_dataset(name) for name in arguments.names or DATASETS}
    required = arguments.names or [name for spec in NOTEBOOKS.values() for name in spec.datasets]
    results = download_datasets(() if arguments.list else required)
    statuses = {
        name: results[name].status if name in results else get_status(name) for name in listed
    }
    print(f"Published files are kept in {get_data_directory()}\n")
    for name, dataset in listed.items():
        status = statuses[name]
        if status == "missing" and name not in required:
            status += f" (optional: `copolylib data {name}` downloads it)"
        print(f"{name:<18} {status}\n    {dataset.description}\n    {dataset.credit}")
        if dataset.notice:
            print(f"    {dataset.notice}")
    if errors := [str(result.error) for result in results.values() if result.error]:
        raise DataUnavailableError("\n\n".join(errors))
    return 1 if "corrupt" in statuses.values() else 0
