"""What all subcommands share."""

import io
import subprocess
import sys

import pandas as pd
from tiny_notebooks import CLI_COMMAND

from copolylib.files import SHIPPED_DATA


def test_help_imports_no_large_library():
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", *CLI_COMMAND[1:], "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert "copolylib.cli.main" in imported
    assert not imported & {"numpy", "pandas", "nbformat"}


def test_output_survives_cp1252_pipe(invoke, monkeypatch):
    table = pd.read_csv(SHIPPED_DATA / "example_copolymers.csv").rename(columns={"tg_c": "ΔT"})
    table.to_csv("table.csv", index=False)

    def capture_bytes(*arguments):
        pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", pipe)
            invoke(*arguments)
        return pipe.buffer.getvalue()

    fit_output = capture_bytes(
        "fit", "table.csv", "--target", "ΔT", "--model", "mean", "--out", "m"
    )
    assert rb"Fitted mean to \u0394T" in fit_output
    assert "ΔT_pred" in capture_bytes("predict", "m", "table.csv").decode()
