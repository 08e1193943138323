import json
from pathlib import Path
from typing import Annotated

import nbformat
import numpy as np
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from pydantic import Field

from copolylib.errors import InputError
from copolylib.study import StudyParameters, default_by_profile
from copolylib.study.parameters import parse_parameter_cell, validate_overrides


class Parameters(StudyParameters):
    goal: float = 20.0
    splits: Annotated[int, default_by_profile(2, 5, 10)]
    widths: list[int] = Field(default=[4])
    verbose: bool = False


@pytest.fixture
def namespace(monkeypatch):
    monkeypatch.delenv("COPOLYLIB_PROFILE", raising=False)
    return {"profile": None, "goal": 20.0, "splits": None}


def test_changed_variable_takes_effect_without_rebinding(namespace):
    parameters = Parameters.bind(namespace)
    assert (parameters.goal, parameters.splits) == (20, 5)
    namespace.update(goal=60, profile="paper")
    assert (parameters.goal, parameters.splits) == (60, 10)
    namespace["goal"] = "warm"
    with pytest.raises(InputError, match=r"goal.*'warm'"):
        _ = parameters.goal


def test_profile_defaults_to_environment_variable(namespace, monkeypatch):
    monkeypatch.setenv("COPOLYLIB_PROFILE", "smoke")
    assert Parameters.bind(namespace).splits == 2
    monkeypatch.setenv("COPOLYLIB_PROFILE", "fast")
    with pytest.raises(InputError, match="'smoke', 'quick' or 'paper'"):
        Parameters.bind(namespace)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("widths", "4, 8", [4, 8]),
        ("widths", 4, [4]),
        ("widths", (4, 8), [4, 8]),
        ("verbose", "false", False),
        ("splits", "None", 5),
        ("splits", np.int64(3), 3),
        ("out", 2027, "2027"),
        ("out", Path("rerun"), "rerun"),
    ],
)
def test_values_are_converted(namespace, name, given, expected):
    assert getattr(Parameters.bind(namespace | {name: given}), name) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [({"sead": 2}, "Did you mean seed"), ({"splits": "many"}, "integer"), ({"seed": -1}, "0")],
)
def test_invalid_parameter_names_cause(namespace, given, message):
    with pytest.raises(InputError, match=message):
        Parameters.bind(namespace | given)


def test_imported_constant_is_not_misspelling(namespace):
    assert Parameters.bind(namespace | {"WIDTHS": (1, 2)}).widths == [4]


def test_rebinding_ignores_notebook_variables(namespace):
    namespace.update(parameters=Parameters.bind(namespace), split=3)
    assert Parameters.bind(namespace).splits == 5


def test_overrides_take_class_type_or_type_of_default():
    defaults = parse_parameter_cell("splits = None\nrate: float = 0.1\nsizes = (1, 2)\nuse = True")
    given = {"splits": "3", "rate": "1e-3", "sizes": "5,6", "use": "false"}
    expected = {"splits": 3, "rate": 0.001, "sizes": [5, 6], "use": False}
    assert validate_overrides(defaults, given, Parameters) == expected
    with pytest.raises(InputError, match=r"(?s)rate.*'fast'.*Did you mean sizes"):
        validate_overrides(defaults, {"rate": "fast", "size": "1"}, Parameters)


def test_own_study_runs_under_papermill(tmp_path):
    set_up = """
from copolylib.study import Study, StudyParameters
class Parameters(StudyParameters):
    names: list[str]
    verbose: bool
parameters = Parameters.bind(globals())
Study("my_study", parameters).write_ledger()
"""
    declaration = "seed = 1\nnames = ['ffnn']\nverbose = True\nout = 'results'"
    notebook = new_notebook(
        cells=[
            new_code_cell(declaration, metadata={"tags": ["parameters"]}),
            new_code_cell(set_up),
        ],
        metadata={"kernelspec": {"name": "python3", "display_name": "", "language": "python"}},
    )
    nbformat.write(notebook, tmp_path / "study.ipynb")

    def run_papermill(**given):
        papermill.execute_notebook(
            tmp_path / "study.ipynb", None, given, cwd=tmp_path, progress_bar=False
        )

    run_papermill(seed=7, names="cnn,rnn", verbose="false")
    saved = json.loads((tmp_path / "results/records/my_study.json").read_bytes())["parameters"]
    assert (saved["seed"], saved["names"], saved["verbose"]) == (7, ["cnn", "rnn"], False)
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean seed"):
        run_papermill(sead=7)
