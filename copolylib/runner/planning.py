"""From notebooks and command-line parameters to validated jobs."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from copolylib.errors import InputError
from copolylib.runner.execution import Job
from copolylib.runner.notebooks import Notebook, ParameterValues
from copolylib.study import parameters


def format_parameter(value: object) -> str:
    """Return a parameter's value as `-p` takes it."""
    if isinstance(value, list):
        return ",".join(str(item) for item in value)
    return str(value)


def plan_jobs(
    notebooks: Sequence[Notebook], overrides: Mapping[str, str], output_directory: Path
) -> list[Job]:
    """Return one job per notebook, longest first, each with the `overrides` that it declares."""
    all_defaults: ParameterValues = {}
    for notebook in notebooks:
        all_defaults |= notebook.defaults
    undeclared = {name: value for name, value in overrides.items() if name not in all_defaults}
    if undeclared:
        # Raises an error that lists the parameters of all the notebooks.
        parameters.validate_overrides(all_defaults, undeclared)
    jobs = []
    for notebook in sorted(notebooks, key=lambda notebook: notebook.cost, reverse=True):
        if notebook.name.lower() == "index":
            raise InputError("The page of index.ipynb would overwrite the report. Rename it.")
        declared = {name: value for name, value in overrides.items() if name in notebook.defaults}
        values = notebook.resolve_parameters(declared)
        jobs.append(Job(notebook.name, notebook, values, output_directory))
    return jobs


def shorten_offline_jobs(jobs: Sequence[Job], missing_datasets: set[str]) -> list[Job]:
    """Give the `smoke` profile to each `quick` job that lacks its data and has no user's table."""
    shortened = []
    for job in jobs:
        values = job.notebook.defaults | job.parameters
        lacks_data = not missing_datasets.isdisjoint(job.notebook.list_datasets(job.parameters))
        if lacks_data and values.get("profile") == "quick" and not values.get("table"):
            job = replace(job, parameters=job.parameters | {"profile": "smoke"})
        shortened.append(job)
    return shortened


def plan_grid_jobs(
    notebook: Notebook,
    grid: Mapping[str, Sequence[object]],
    overrides: Mapping[str, str],
    output_directory: Path,
) -> list[Job]:
    """Return one job per distinct combination of the values in `grid`."""
    if duplicates := sorted(set(grid) & set(overrides)):
        raise InputError(
            f"{', '.join(duplicates)} is given both in the grid and on the command line."
        )
    job_by_label = {}
    for combination in itertools.product(*grid.values()):
        grid_values = dict(zip(grid, combination, strict=True))
        values = notebook.resolve_parameters({**overrides, **grid_values})
        label = " ".join(f"{name}={format_parameter(values[name])}" for name in grid)
        job_by_label[label] = Job(label, notebook, values, output_directory)
    return list(job_by_label.values())
