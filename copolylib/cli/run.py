"""`copolylib run`: validate the parameters, get the data, execute the notebooks, and report."""

import argparse
from contextlib import closing

from copolylib.cli.arguments import (
    Subparsers,
    add_execution_options,
    add_notebooks_argument,
    add_subcommand,
    collect_parameters,
    parse_path,
    parse_positive_integer,
)
from copolylib.cli.data import provide_datasets

OFFLINE_NOTICE = """
There is no network, so the papers' data can't be downloaded and their claims can't be tested.
Those notebooks run briefly on substitutes, and the report shows the reference run's results.
To run them at full length anyway, add --profile quick.
"""


def add_parser(subparsers: Subparsers) -> None:
    """Add the `run` subcommand."""
    parser = add_subcommand(
        subparsers, "run", "execute notebooks and report on the papers' claims", run_command
    )
    add_notebooks_argument(parser)
    add_execution_options(parser)
    parser.add_argument(
        "--out", type=parse_path, default="results", metavar="DIR", help="(default: results)"
    )
    parser.add_argument(
        "--jobs",
        type=parse_positive_integer,
        metavar="N",
        help="notebooks to run in parallel (default: one per core)",
    )


def run_command(arguments: argparse.Namespace) -> int:
    """Execute the notebooks and print their ledger. The exit status is 1 if any failed."""
    from copolylib.cli.ledger_summary import print_summary
    from copolylib.config import disable_cache
    from copolylib.runner import report, results
    from copolylib.runner.execution import execute_jobs
    from copolylib.runner.notebooks import find_notebooks
    from copolylib.runner.planning import plan_jobs, shorten_offline_jobs
    from copolylib.runner.result_files import read_records

    if arguments.no_cache:
        disable_cache()
    output_directory = arguments.out
    notebooks = find_notebooks(arguments.notebooks)
    overrides = collect_parameters(arguments)
    jobs = plan_jobs(notebooks, overrides, output_directory)
    names = [notebook.name for notebook in notebooks]
    results.check_run_directory(output_directory, names)
    missing_datasets = provide_datasets(jobs)
    if "profile" not in overrides:
        shortened_jobs = shorten_offline_jobs(jobs, missing_datasets)
        if any(new is not old for new, old in zip(shortened_jobs, jobs, strict=True)):
            print(OFFLINE_NOTICE, flush=True)
        jobs = shortened_jobs
    page_names = {*read_records(output_directory), *names}
    records = {}
    with closing(execute_jobs(jobs, arguments.jobs)) as completed_jobs:
        for job, result in completed_jobs:
            records[job.notebook.name] = results.save_result(job, result, page_names)
            # After every notebook, so that an interrupted run reports the completed ones.
            report.write_index(output_directory)
    print_summary(output_directory, dict(sorted(records.items())))
    return 1 if any(record.error for record in records.values()) else 0
