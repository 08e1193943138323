"""The order of the jobs, and the precedence of their parameters."""

from pathlib import Path

import nbformat
import pytest
from tiny_notebooks import write_notebook

from copolylib.runner import find_notebooks, notebooks, plan_jobs


def test_plan_jobs_orders_by_descending_cost(shipped):
    for name in ("00_representing_copolymers", "04_copolymer_tg", "08_your_own_data"):
        write_notebook(shipped / f"{name}.ipynb")
    jobs = plan_jobs(find_notebooks([]), {}, Path("results"))
    assert jobs[0].label == "04_copolymer_tg"


def test_command_line_overrides_notebook_which_overrides_environment(shipped, monkeypatch):
    monkeypatch.setenv("COPOLYLIB_PROFILE", "smoke")
    monkeypatch.setenv("COPOLYLIB_SOURCE", "published")
    notebook = notebooks.read_notebook(
        write_notebook(shipped / "a.ipynb", parameters="source = 'practice'")
    )
    assert notebook.resolve_parameters({}) == {"profile": "smoke", "source": "practice"}
    assert notebook.resolve_parameters({"source": "local"})["source"] == "local"


@pytest.mark.parametrize(
    ("study_name", "code", "expected"),
    [
        ("blends", "for name in ('pha', 'tg'): study.load_dataset(name)", ("pha", "tg")),
        ("03_pha_tg", "study.load_dataset('mri'); load_dataset('tg', 'practice')", ("mri", "pha")),
    ],
)
def test_list_datasets_finds_names_in_user_code(tmp_path, study_name, code, expected):
    cells = [nbformat.v4.new_code_cell(f"study = Study({study_name!r}, parameters)\n{code}")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "copy.ipynb")
    assert notebooks.read_notebook(tmp_path / "copy.ipynb").list_datasets({}) == expected


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [("0", ("ip-ea", "mri", "pha", "tg")), ("3", ()), ("5", ("adhesion", "ip-ea"))],
)
def test_list_datasets_omits_dataset_that_table_replaces(identifier, expected):
    (notebook,) = notebooks.find_notebooks([identifier])
    assert notebook.list_datasets({"table": "own.csv"}) == expected
    assert notebook.list_datasets({})
