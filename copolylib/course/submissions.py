"""Rebuilding a submission on the released assignment, so that nbgrader can always grade it."""

import copy
import re
from collections import defaultdict
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from copolylib.course.seeds import SEED_CELL_ID, derive_seed, format_seed_cell
from copolylib.errors import InputError

# The last match is the student's id or, in an assignment of release 0.2.0, the seed itself.
STUDENT_ID_PATTERN = re.compile(
    r"""^student_(?:id|seed) *= *(?:["'](.*)["']|(\d+))""", re.MULTILINE
)


def find_submitted_notebook(directory: Path, name: str) -> Path:
    """Return the notebook of the assignment `name`, or the only notebook in `directory`."""
    path = directory / f"{name}.ipynb"
    paths = [path] if path.is_file() else sorted(directory.glob("[!.]*.ipynb"))
    if len(paths) != 1:
        names = ", ".join(other.name for other in paths) or "no notebook"
        raise InputError(f"Expected {path.name}, but {directory} holds {names}.")
    return paths[0]


def _get_cell_key(cell: NotebookNode) -> str:
    """Return the nbgrader id, which a copied cell keeps, or else the cell's own id."""
    return cell.metadata.get("nbgrader", {}).get("grade_id") or cell.get("id", "")


def _merge_copies(released: NotebookNode, copies: list[NotebookNode]) -> tuple[str, str]:
    """Return the source to grade for a released cell, and a note on any repair."""
    key = _get_cell_key(released)
    sources = [cell.source for cell in copies if cell.source.strip() != released.source.strip()]
    if not released.metadata.get("nbgrader", {}).get("solution"):
        is_intact = len(copies) == 1 and not sources
        return released.source, "" if is_intact else f"restored {key}"
    if not copies:
        # The released stub would replace an answer that the student wrote in another cell.
        return released.source if released.cell_type == "markdown" else "", f"{key} was deleted"
    note = f"merged {len(copies)} copies of {key}" if len(copies) > 1 else ""
    return "\n\n".join(dict.fromkeys(sources)) or released.source, note


def repair_submission(
    submitted: NotebookNode, release: NotebookNode, student_id: str
) -> tuple[NotebookNode, list[str]]:
    """Return the release with the student's answers, added cells and seed, and a list of repairs.

    Raises
    ------
    InputError
        If `submitted` has none of the release's answer cells.
    """
    released_keys = set(map(_get_cell_key, release.cells))
    copies_by_key = defaultdict(list)
    # The student's own cells, by the key of the released cell that they follow.
    added_cells_by_key = defaultdict(list)
    previous_key = _get_cell_key(release.cells[0])
    for cell in submitted.cells:
        key = _get_cell_key(cell)
        if key in released_keys:
            copies_by_key[key].append(cell)
            # A cell after the seed's would override it.
            previous_key = previous_key if key == SEED_CELL_ID else key
        else:
            make_cell = new_code_cell if cell.cell_type == "code" else new_markdown_cell
            added_cells_by_key[previous_key].append(make_cell(cell.source))
    if not copies_by_key.keys() - {SEED_CELL_ID}:
        raise InputError("The notebook has none of this assignment's cells.")

    repaired = copy.deepcopy(release)
    cells, notes = [], []
    for cell in repaired.cells:
        key = _get_cell_key(cell)
        if key == SEED_CELL_ID:
            cell.source = format_seed_cell(student_id)
            text = "\n".join(other.source for other in submitted.cells)
            given_id = "".join(["", *STUDENT_ID_PATTERN.findall(text)][-1])
            is_own_seed = derive_seed(given_id) == derive_seed(student_id)
            note = "" if is_own_seed else f"worked with the seed of {given_id!r}"
        else:
            cell.source, note = _merge_copies(cell, copies_by_key[key])
        cells += [cell, *added_cells_by_key[key]]
        notes += [note] if note else []
    repaired.cells = cells
    return repaired, notes
