"""Atomic writes, and the check that precedes an overwrite."""

import os
import stat
from pathlib import Path

import pytest

from copolylib.errors import InputError
from copolylib.files import check_output_path, write_atomically, write_bytes_atomically


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_report_path(path, **options):
    check_output_path(
        path, kind="a report", is_same_kind=lambda file: file.read_text() == "report", **options
    )


def test_failed_write_keeps_file_and_leaves_no_temporary():
    Path("file").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically("file") as temporary_path:
        temporary_path.write_text("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_write_follows_symlink_and_keeps_mode():
    Path("store").mkdir()
    target = Path("store/private")
    target.write_text("old")
    target.chmod(0o600)
    Path("link").symlink_to(target)
    write_bytes_atomically("link", b"new")
    assert Path("link").is_symlink()
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.parametrize("content", [None, "", "report"])
def test_check_accepts_missing_empty_or_earlier_output(content):
    if content is not None:
        Path("file").write_text(content)
    check_report_path("file")
    assert Path("file").exists() == (content is not None)


@pytest.mark.parametrize(
    ("content", "mode", "message"),
    [("notes", 0o644, "isn't a report"), ("report", 0o444, "read-only")],
)
def test_check_requires_force_for_other_or_read_only_file(content, mode, message):
    Path("file").write_text(content)
    Path("file").chmod(mode)
    with pytest.raises(InputError, match=f"{message}.*--force"):
        check_report_path("file")
    check_report_path("file", force=True)


@pytest.mark.parametrize(
    "name", ["input", "sub/../input", "missing/../input", "symlink", "hardlink"]
)
def test_check_rejects_input_under_any_name_even_with_force(name):
    Path("sub").mkdir()
    Path("input").write_text("report")
    Path("symlink").symlink_to("input")
    Path("hardlink").hardlink_to("input")
    with pytest.raises(InputError, match="would overwrite the input file input"):
        check_report_path(name, inputs=[Path("absent"), Path("input")], force=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "a directory"), ("fifo", "device or pipe"), ("file/child", "can't be written")],
)
def test_check_rejects_non_files_even_with_force(name, message):
    os.mkfifo("fifo")
    Path("file").touch()
    with pytest.raises(InputError, match=message):
        check_report_path(name, force=True)
