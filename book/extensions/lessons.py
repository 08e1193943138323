"""Prepares a saved notebook for the book: numbers its title, and folds its solutions away."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from sphinx.application import Sphinx

SOLUTION_PATTERN, HIDDEN_TESTS_PATTERN = (
    re.compile(rf"^( *)### BEGIN {name}\n(.*?)^ *### END {name}$\n?", re.DOTALL | re.MULTILINE)
    for name in ("SOLUTION", "HIDDEN TESTS")
)


def fold_cells(summary: str, *cells: NotebookNode) -> list[NotebookNode]:
    """Return the cells inside a closed ``<details>`` element."""
    opening = new_markdown_cell(f'<details class="fold"><summary>{summary}</summary>')
    return [opening, *cells, new_markdown_cell("</details>")]


def make_code_cells(source: str, outputs: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Yield a cell for the source, and cells that show the outputs alone.

    MyST-NB reads an image's alternative text from its cell, so each figure gets its own.
    """

    def get_alt_text(output: NotebookNode) -> str:
        return output.get("metadata", {}).get("image/png", {}).get("alt", "")

    if source.strip():
        yield new_code_cell(source.replace("# NBVAL_CHECK_OUTPUT\n", "").strip("\n"))
    for alt_text, group in groupby(outputs, get_alt_text):
        metadata = {"tags": ["remove-input"], "mystnb": {"image": {"alt": alt_text or "Figure"}}}
        # MyST-NB skips a cell whose source is empty.
        yield new_code_cell("pass", outputs=list(group), metadata=metadata)


def convert_cell(cell: NotebookNode) -> list[NotebookNode]:
    """Return the cells that stand for `cell` in the book."""
    tags = cell.metadata.get("tags", ())
    if cell.cell_type != "code":
        return fold_cells("Model answer", cell) if "answer" in tags else [cell]
    if "bookkeeping" in tags:
        folded = fold_cells("Bookkeeping code", *make_code_cells(cell.source, []))
        return [*folded, *make_code_cells("", cell.outputs)]
    if "solution" in tags:
        solution = make_code_cells(SOLUTION_PATTERN.sub(r"\2", cell.source), cell.outputs)
        # Code outside the markers, such as a function's signature, is part of the question.
        stub, marker_count = SOLUTION_PATTERN.subn(r"\1...  # Your code here.\n", cell.source)
        has_scaffold = marker_count and SOLUTION_PATTERN.sub("", cell.source).strip()
        question = make_code_cells(stub if has_scaffold else "", [])
        return [*question, *fold_cells("Solution", *solution)]
    hidden_tests = [textwrap.dedent(code) for _, code in HIDDEN_TESTS_PATTERN.findall(cell.source)]
    if hidden_tests or ("check" in tags and cell.outputs):
        visible = make_code_cells(HIDDEN_TESTS_PATTERN.sub("", cell.source), [])
        # A check's confirmation may state the answer.
        hidden = make_code_cells("".join(hidden_tests), cell.outputs)
        summary = "Hidden tests and output" if hidden_tests else "Output"
        return [*visible, *fold_cells(summary, *hidden)]
    return list(make_code_cells(cell.source, cell.outputs))


def convert_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    if app.env.doc2path(docname).suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], as_version=4)
    # The lessons refer to each other by the start of the file name: 04, or primer.
    label = Path(docname).name.partition("_")[0].capitalize()
    notebook.cells[0].source = re.sub(r"^# ", f"# {label} · ", notebook.cells[0].source)
    notebook.cells = [converted for cell in notebook.cells for converted in convert_cell(cell)]
    source[0] = nbformat.writes(notebook)


def set_output_directory(app: Sphinx) -> None:
    """Keep MyST-NB's intermediate files with Sphinx's, instead of in the repository root."""
    app.env.mystnb_config.output_folder = str(app.doctreedir / "notebook_outputs")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", set_output_directory, priority=600)
    app.connect("source-read", convert_notebook)
