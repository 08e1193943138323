"""Fixtures of the command line's tests."""

import numpy as np
import pytest
from tiny_notebooks import run_cli, use_empty_checkout

from copolylib import load_dataset
from copolylib.cli.main import main
from copolylib.files import SHIPPED_DATA

EXAMPLE = SHIPPED_DATA / "example_copolymers.csv"


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    return use_empty_checkout(tmp_path, monkeypatch)


@pytest.fixture
def invoke(capsys, tmp_path, monkeypatch):
    """Run a command in an empty directory, assert its exit status, and return its output."""
    monkeypatch.chdir(tmp_path)

    def run_and_capture(*arguments, status=0):
        assert run_cli(*arguments) == status
        return capsys.readouterr()

    return run_and_capture


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tg.model"
    assert main(["fit", str(EXAMPLE), "--target", "tg_c", "--out", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def spectra():
    return load_dataset("cellulose-acetate", "practice").iloc[::2, np.r_[0, 1, 102:402:3]]
