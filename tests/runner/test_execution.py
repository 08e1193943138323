"""The kernel in which a notebook runs."""

import json
import sys
from pathlib import Path

import nbformat
import pytest
from tiny_notebooks import make_tagged_cell, read_csv_rows, read_html, run_cli, write_notebook

pytestmark = pytest.mark.usefixtures("shipped")

OWN_STUDY_CODE = """\
import matplotlib.pyplot as plt
from copolylib.config import get_cache_directory
from copolylib.study import Claim, Study, StudyParameters

class BlendParameters(StudyParameters):
    degree: int

parameters = BlendParameters.bind(globals())
name = "my blend study"
study = Study(name, parameters)
study.show_figure(plt.figure(), "fit", "<b>$x_$ *a* [b](c) &amp;", "own", in_report=True)
obtained = f"{parameters.degree} {get_cache_directory()}"
study.record_claim(Claim(id="B1", text="text"), None, obtained=obtained, data="own")
study.write_ledger()
"""


def test_renamed_copy_runs_in_current_interpreter_and_directory(shipped, tmp_path, monkeypatch):
    kernel = tmp_path / "jupyter" / "kernels" / "python3"
    kernel.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    Path("my data.csv").write_text("42")
    code = (
        f"import os, sys\nassert sys.executable == {sys.executable!r}\n"
        "assert os.environ['TQDM_DISABLE'] == '1' and swap is False\nvalue = open(table).read()"
    )
    notebook = write_notebook(
        tmp_path / "elsewhere" / "mine.ipynb",
        code,
        "table = None\nswap = True",
        study_name="01_first",
    )

    assert run_cli("run", notebook, "-p", "table", "my data.csv", "-p", "swap", "false") == 0

    assert read_csv_rows(Path("results/scores/mine.csv"))[0]["value"] == "42"
    assert read_csv_rows(Path("results/claims.csv"))[0]["notebook"] == "mine"
    assert Path("results/figures/mine_seed1.png").exists()


def test_thread_count_grows_as_queue_empties(shipped, monkeypatch):
    monkeypatch.setenv("COPOLYLIB_THREADS", "4")
    start = "import os, time\nfrom pathlib import Path\nvalue = os.environ['COPOLYLIB_THREADS']\n"
    wait = "while not Path({!r}).exists(): time.sleep(0.1)".format
    write_notebook(shipped / "short.ipynb", start + wait("started"))
    write_notebook(
        shipped / "long.ipynb",
        start + "Path('started').touch()\n" + wait("results/records/short.json"),
        extra_cells=[nbformat.v4.new_code_cell("print(value, os.environ['COPOLYLIB_THREADS'])")],
    )
    assert run_cli("run", "--jobs", 2) == 0
    assert read_csv_rows(Path("results/scores/short.csv"))[0]["value"] == "2"
    last = nbformat.read("results/long.ipynb", 4).cells[-1]
    assert (last.outputs[0].text, last.execution_count) == ("2 4\n", 5)


def test_own_study_runs_under_new_name_without_cache(monkeypatch):
    monkeypatch.setenv("COPOLYLIB_CACHE", "cache")
    cells = [
        make_tagged_cell("parameters", "profile = None\nsource = None\nout = 'results'"),
        make_tagged_cell("parameters", "degree = 1"),
        nbformat.v4.new_code_cell(OWN_STUDY_CODE),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "blends.ipynb")
    assert run_cli("run", "blends.ipynb", "-p", "degree", 3, "--no-cache") == 0
    [claim] = read_csv_rows(Path("results/claims.csv"))
    assert (claim["notebook"], claim["obtained"]) == ("blends", "3 None")
    assert read_html(Path("results/index.html")).img["alt"] == "<b>$x_$ *a* [b](c) &amp;"
