"""`copolylib sweep`: execute one notebook over a grid of parameters."""

import argparse
from contextlib import ExitStack, closing

from copolylib.cli.arguments import (
    NOTEBOOK_HELP,
    Subparsers,
    add_execution_options,
    add_subcommand,
    collect_parameters,
    parse_path,
    parse_positive_integer,
)
from copolylib.cli.data import provide_datasets


def add_parser(subparsers: Subparsers) -> None:
    """Add the `sweep` subcommand."""
    parser = add_subcommand(
        subparsers, "sweep", "run a notebook over a grid of parameters", run_command
    )
    parser.add_argument("notebook", metavar="NOTEBOOK", help=NOTEBOOK_HELP)
    parser.add_argument(
        "grid", type=parse_path, metavar="GRID.yaml", help="each parameter with its list of values"
    )
    add_execution_options(parser)
    parser.add_argument(
        "--out", type=parse_path, required=True, metavar="DIR", help="give the same one to resume"
    )
    executor_options = parser.add_mutually_exclusive_group()
    executor_options.add_argument(
        "--jobs",
        type=parse_positive_integer,
        metavar="N",
        help="runs to execute in parallel (default: one per core)",
    )
    executor_options.add_argument(
        "--scheduler", metavar="ADDRESS", help="send the runs to a Dask cluster"
    )


def run_command(arguments: argparse.Namespace) -> int:
    """Execute the unfinished runs and gather all results. The exit status is 1 if any failed."""
    from copolylib.config import disable_cache
    from copolylib.runner import cluster, sweeps
    from copolylib.runner.execution import execute_jobs
    from copolylib.runner.notebooks import find_notebooks
    from copolylib.runner.planning import plan_grid_jobs
    from copolylib.runner.results import save_result
    from copolylib.runner.sweep_grid import read_grid

    if arguments.no_cache:
        disable_cache()
    output_directory = arguments.out
    [notebook] = find_notebooks([arguments.notebook])
    grid = read_grid(arguments.grid)
    jobs = plan_grid_jobs(notebook, grid, collect_parameters(arguments), output_directory)
    sweeps.check_sweep_directory(output_directory)

    with ExitStack() as stack:
        client = None
        if arguments.scheduler:
            client = stack.enter_context(cluster.connect_to_scheduler(arguments.scheduler))
        provide_datasets(jobs)
        jobs = sweeps.assign_run_directories(jobs, output_directory)
        pending_jobs = [job for job in jobs if sweeps.get_run_status(job) != "finished"]
        finished_count = len(jobs) - len(pending_jobs)
        print(f"Runs: {len(jobs)}, of which {finished_count} already done.", flush=True)
        if client:
            completed_jobs = cluster.execute_jobs_on_cluster(client, pending_jobs)
        else:
            completed_jobs = execute_jobs(pending_jobs, arguments.jobs)
        try:
            with closing(completed_jobs):
                for job, result in completed_jobs:
                    save_result(job, result)
        finally:
            # An interrupted sweep gathers its finished runs too.
            summary = sweeps.gather_results(jobs, list(grid), output_directory)

    if summary.uses_practice_data:
        print("These results rest on practice data, which are made up.")
    if summary.failed_count:
        print(f"Failed: {summary.failed_count} of {len(jobs)} runs. The same command retries them.")
    if summary.is_partial:
        print("The earlier sweep's tables are kept until every run of this one has finished.")
    print(f"Results in {output_directory}: {', '.join(summary.file_names)}.")
    return 1 if summary.failed_count else 0
