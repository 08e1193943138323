"""scripts/refresh.py, which saves a run as the shipped notebooks."""

import json
import os
import runpy
import shutil
from pathlib import Path

import nbformat
import pytest
from tiny_notebooks import read_csv_rows, read_record_json, run_cli, write_notebook

from copolylib.errors import InputError
from copolylib.runner import notebooks

SCRIPT = Path(__file__).parents[2] / "scripts" / "refresh.py"
refresh_notebooks = runpy.run_path(str(SCRIPT))["refresh_notebooks"]


def test_refresh_saves_only_a_clean_run(shipped):
    path = write_notebook(
        shipped / "01_first.ipynb", "import sys\nprint('noise', file=sys.stderr)\nvalue = 7\nvalue"
    )
    original = notebooks.read_node(path)
    figures = shipped.parent / "figures"
    figures.mkdir()
    (figures / "01_first_old.png").touch()
    assert run_cli("run", "--profile", "paper") == 0

    def refresh_modified_copy(output=None, source="", **changes):
        shutil.copytree("results", "modified", dirs_exist_ok=True)
        node = notebooks.read_node(Path("modified/01_first.ipynb"))
        node.cells[3].outputs += [nbformat.v4.new_output(**output)] if output else []
        node.cells[2].source += source
        notebooks.write_node(node, Path("modified/01_first.ipynb"))
        changed = read_record_json(Path("results"), "01_first") | changes
        Path("modified/records/01_first.json").write_text(json.dumps(changed))
        with pytest.raises(InputError) as raised:
            refresh_notebooks(Path("modified"), shipped)
        return str(raised.value)

    stream = {"output_type": "stream"}
    assert "practice data" in refresh_modified_copy(data={"pha": "practice"})
    assert "not paper" in refresh_modified_copy(parameters={"profile": "quick"})
    assert "an error" in refresh_modified_copy(error="ValueError")
    assert "latest run failed" in refresh_modified_copy(failed_rerun={"notebook": "01_first"})
    assert "(seed)" in refresh_modified_copy(source="\nseed = 3")
    assert "a warning" in refresh_modified_copy(
        stream | {"name": "stderr", "text": "UserWarning: careful"}
    )
    assert "a path" in refresh_modified_copy(stream | {"text": f"saved {Path.home()}{os.sep}model"})
    assert notebooks.read_node(path) == original

    reference = shipped.parent / "data" / "reference"
    reference.mkdir(parents=True)
    (reference / "claims.csv").write_text("id,notebook,verdict\nJ1,06_other,NA\nT0,01_first,old\n")
    assert refresh_notebooks(Path("results"), shipped) == ["01_first"]
    assert [(row["id"], row["verdict"]) for row in read_csv_rows(reference / "claims.csv")] == [
        ("T7", "reproduced"),
        ("J1", "NA"),
    ]
    (score,) = read_csv_rows(reference / "scores.csv")
    assert (score["notebook"], score["value"]) == ("01_first", "7")
    saved = notebooks.read_node(path)
    nbformat.validate(saved)
    assert [(cell.id, cell.source, cell.metadata) for cell in saved.cells] == [
        (cell.id, cell.source, cell.metadata) for cell in original.cells
    ]
    assert [cell.execution_count for cell in saved.cells[1:]] == [1, 2, 3]
    assert [output.data["text/plain"] for output in saved.cells[2].outputs] == ["7"]
    assert set(saved.metadata) == {"kernelspec", "language_info"}
    assert [file.name for file in figures.iterdir()] == ["01_first_seed1.png"]

    write_notebook(path, "value = 8")
    with pytest.raises(InputError, match="cells differ"):
        refresh_notebooks(Path("results"), shipped)
