"""`copolylib copy`."""

from pathlib import Path

from tiny_notebooks import run_cli, write_notebook


def test_copy_keeps_existing_files(shipped, capsys):
    first, second = (write_notebook(shipped / f"{name}.ipynb") for name in ("01_a", "02_b"))
    Path("work").mkdir()
    Path("work", first.name).write_text("my notes")
    assert run_cli("copy", "work") == 0
    assert Path("work", first.name).read_text() == "my notes"
    assert Path("work", second.name).read_bytes() == second.read_bytes()
    assert "already exists" in capsys.readouterr().out
