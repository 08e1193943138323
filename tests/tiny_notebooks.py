"""Notebooks that write what the real ones do, in a second and without their imports."""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from copolylib.cli.main import main
from copolylib.runner import Result, notebooks, results
from copolylib.runner.execution import prepare_notebook

CLI_COMMAND = [
    sys.executable,
    "-c",
    "import sys; from copolylib.cli.main import main; sys.exit(main())",
]
PARAMETERS = """\
profile = None
source = None
seed = 1
out = "results"
"""
WRITE_RESULTS = """\
import json
from pathlib import Path
study = {study!r}  # Study({study!r}, globals())
kind = "practice" if source == "practice" else "stand-in"
verdict = "not testable" if kind == "practice" else "reproduced"
figure = f"{{study}}_seed{{seed}}.png"
record = {{
    "notebook": study,
    "parameters": {{"profile": profile, "source": source, "seed": seed, "out": out}},
    "data": {{"tiny table": kind}},
    "checksums": {{}},
    "figures": [{{"name": figure, "caption": "A <b>caption</b>.", "key": True}}],
}}
for file, text in {{
    f"figures/{{figure}}": "a picture",
    f"claims/{{study}}.csv": "id,notebook,claim,published,obtained,spread,data,verdict\\n"
    f"T7,{{study}},Tg <script>holds</script>,4.8 K,{{seed}} K,± 1,{{kind}},{{verdict}}\\n",
    f"scores/{{study}}.csv": "experiment,model,split,metric,value,data\\n"
    f"repeats,cnn,0,rmse,{{value}},{{kind}}\\n",
    f"records/{{study}}.json": json.dumps(record),
}}.items():
    Path(out, file).parent.mkdir(parents=True, exist_ok=True)
    Path(out, file).write_text(text, encoding="utf-8")
"""
# Logs each start, and blocks the first run with seed 2 until it is killed.
BLOCKING_CODE = """\
import os, time
from pathlib import Path
log = Path({directory!r}, "starts")
with log.open("a") as file:
    print(seed, file=file)
marker = log.with_name("blocked")
if seed == 2 and not marker.exists():
    log.with_name("pids").write_text(f"{{os.getpid()}} {{os.getppid()}}")
    marker.touch()
    time.sleep(600)
"""


def make_tagged_cell(tag, source):
    return new_code_cell(source, metadata={"tags": [tag]})


def write_notebook(path, code="value = seed", parameters="", study_name=None, extra_cells=()):
    cells = [
        new_markdown_cell("# A tiny study\n\nOn $x^2$; see [the next](02_second.ipynb)."),
        make_tagged_cell("parameters", PARAMETERS + parameters),
        new_code_cell(code),
        new_code_cell(WRITE_RESULTS.format(study=study_name or path.stem)),
        *extra_cells,
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def simulate_execution(job, **_):
    """Replace `execute_job` with a version that runs the cells in this process, to save time."""
    with tempfile.TemporaryDirectory() as directory:
        result = Result(prepare_notebook(job, Path(directory)))
        try:
            exec("\n".join(cell.source for cell in result.node.cells[1:]), {})
        except Exception as error:
            result.error = f"{type(error).__name__}: {error}"
        for path in Path(directory).rglob("*.*"):
            result.files[path.relative_to(directory).as_posix()] = path.read_bytes()
    return result


def run_cli(*arguments):
    return main([str(argument) for argument in arguments])


def read_csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_record_json(output_directory, name):
    return json.loads((output_directory / "records" / f"{name}.json").read_bytes())


def read_html(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def wait_until(condition, timeout=300):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def use_empty_checkout(tmp_path, monkeypatch):
    """Work in `tmp_path`, and return an empty directory that replaces the shipped notebooks."""
    directory = tmp_path / "checkout" / "notebooks"
    monkeypatch.setattr(notebooks, "SHIPPED_NOTEBOOKS", directory)
    monkeypatch.setattr(results, "SHIPPED_NOTEBOOKS", directory)
    for name in ("COPOLYLIB_PROFILE", "COPOLYLIB_SOURCE", "COPOLYLIB_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return directory
