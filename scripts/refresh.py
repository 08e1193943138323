"""Save a run of the `paper` profile as the reference run, with its notebooks and figures.

    copolylib run --profile paper --data published --out results/paper
    python scripts/refresh.py results/paper

Nothing is saved unless every shipped notebook in the directory passes every check.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

from copolylib.errors import CopolylibError, InputError
from copolylib.files import SHIPPED_NOTEBOOKS, write_bytes_atomically
from copolylib.runner import Notebook, RunRecord, read_notebook, read_records
from copolylib.runner.execution import KERNELSPEC
from copolylib.runner.notebooks import hash_cells, write_node
from copolylib.runner.result_files import read_rows
from copolylib.study.claims import LEDGER_COLUMNS
from copolylib.study.scores import SCORE_COLUMNS

WARNING_PATTERN = re.compile(r"\w*Warning\b|\bWARNING\b")


def is_stderr(output: NotebookNode) -> bool:
    return output.get("name") == "stderr"


def extract_text(output: NotebookNode) -> str:
    """Return a stream's text, or every text representation of a displayed value."""
    texts = [text for mime, text in output.get("data", {}).items() if mime.startswith("text/")]
    return "\n".join([output.get("text", ""), *texts])


def has_local_path(text: str, results_directory: Path) -> bool:
    directories = [
        results_directory.resolve(),
        Path.home(),
        SHIPPED_NOTEBOOKS.parent,
        Path(tempfile.gettempdir()),
        Path(sys.prefix),
    ]
    return any(f"{directory}{os.sep}" in text for directory in directories)


def find_problems(
    executed: Notebook, record: RunRecord, shipped: Notebook, results_directory: Path
) -> Iterator[str]:
    """Yield each reason why the executed notebook must not replace the shipped one."""
    outputs = [output for cell in executed.node.cells for output in cell.get("outputs", ())]
    if record.error or any(output.output_type == "error" for output in outputs):
        yield "it holds an error"
    if record.failed_rerun:
        yield "its latest run failed"
    if any(WARNING_PATTERN.search(output.text) for output in outputs if is_stderr(output)):
        yield "it holds a warning"
    loads_tg = "tg" in executed.list_datasets({})
    if record.uses_practice_data:
        yield "it ran on practice data"
    elif loads_tg and "tg-vinyl" in record.data and "tg" not in record.data:
        yield "it ran on tg-vinyl instead of tg"
    if record.profile != "paper":
        yield f"its profile is {record.profile}, not paper"
    if overridden := sorted(set(executed.injected) - {"profile", "source"}):
        yield f"it was given parameters ({', '.join(overridden)})"
    if hash_cells(executed.node) != hash_cells(shipped.node):
        yield "its cells differ from the shipped notebook's"
    text = "\n".join(extract_text(output) for output in outputs if not is_stderr(output))
    if has_local_path(text, results_directory):
        yield "its outputs show a path of this machine"


def normalize_notebook(node: NotebookNode) -> NotebookNode:
    """Return the notebook as "Run All" would leave it, without what differs between machines."""
    node.metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    for cell in node.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
    code_cells = [cell for cell in node.cells if cell.cell_type == "code" and cell.source.strip()]
    for execution_count, cell in enumerate(code_cells, start=1):
        cell.execution_count = execution_count
        cell.outputs = [output for output in cell.outputs if not is_stderr(output)]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = execution_count
    return node


def save_reference(
    results_directory: Path, records: Mapping[str, RunRecord], reference_directory: Path
) -> None:
    """Replace these notebooks' part of the reference run, and keep the rest."""
    columns_by_kind = {"claims": LEDGER_COLUMNS, "scores": ["notebook", *SCORE_COLUMNS]}
    for kind, columns in columns_by_kind.items():
        path = reference_directory / f"{kind}.csv"
        rows = []
        if path.exists():
            saved = pd.read_csv(path, dtype=str, keep_default_na=False)
            rows = saved[~saved["notebook"].isin(list(records))].to_dict("records")
        for name in records:
            for row in read_rows(results_directory, kind, name):
                rows.append(row | {"notebook": name, "reference_verdict": row.get("verdict")})
        table = pd.DataFrame(rows, columns=columns).sort_values("notebook", kind="stable")
        write_bytes_atomically(path, table.to_csv(index=False, lineterminator="\n").encode())

    path = reference_directory / "records.json"
    summaries = json.loads(path.read_bytes()) if path.exists() else {}
    for name, record in records.items():
        record.parameters.pop("out", None)
        summaries[name] = record.model_dump(include={"parameters", "versions", "checksums", "data"})
    write_bytes_atomically(path, json.dumps(summaries, indent=1, sort_keys=True).encode() + b"\n")


def refresh_notebooks(
    results_directory: Path, notebook_directory: Path = SHIPPED_NOTEBOOKS
) -> list[str]:
    """Replace the shipped notebooks, their figures and results, and return the notebooks' names."""
    records = {
        name: record
        for name, record in read_records(results_directory).items()
        if record.file and (notebook_directory / f"{name}.ipynb").is_file()
    }
    if not records:
        raise InputError(
            f"{results_directory} holds no shipped notebook that `copolylib run` wrote."
        )
    executed = {}
    problems = []
    for name, record in records.items():
        executed[name] = read_notebook(results_directory / record.file)
        shipped = read_notebook(notebook_directory / f"{name}.ipynb")
        for problem in find_problems(executed[name], record, shipped, results_directory):
            problems.append(f"{name}: {problem}")
    if problems:
        raise InputError("\n".join(["Nothing was saved.", *problems]))

    # Read first, so that a missing figure fails before anything is replaced.
    figures = {
        figure.name: (results_directory / "figures" / figure.name).read_bytes()
        for record in records.values()
        for figure in record.figures
    }
    figure_directory = notebook_directory.parent / "figures"
    for name, notebook in executed.items():
        write_node(normalize_notebook(notebook.node), notebook_directory / f"{name}.ipynb")
        for stale_path in figure_directory.glob(f"{name}_*.png"):
            stale_path.unlink()
    for file_name, content in figures.items():
        write_bytes_atomically(figure_directory / file_name, content)
    save_reference(results_directory, records, notebook_directory.parent / "data" / "reference")
    return list(executed)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path, help="a directory that `copolylib run` wrote")
    try:
        print("Saved:", ", ".join(refresh_notebooks(parser.parse_args().directory)))
    except (CopolylibError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
