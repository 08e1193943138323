"""Notebook execution, and what is built on its results: records, the report and sweeps."""

from copolylib.runner.execution import Job, Result, execute_job, execute_jobs
from copolylib.runner.notebooks import Notebook, find_notebooks, read_notebook
from copolylib.runner.planning import plan_grid_jobs, plan_jobs
from copolylib.runner.result_files import read_record, read_records
from copolylib.runner.results import save_result
from copolylib.study.run_record import RunRecord

__all__ = [
    "Job",
    "Notebook",
    "Result",
    "RunRecord",
    "execute_job",
    "execute_jobs",
    "find_notebooks",
    "plan_grid_jobs",
    "plan_jobs",
    "read_notebook",
    "read_record",
    "read_records",
    "save_result",
]
