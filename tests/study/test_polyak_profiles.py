import inspect

import pytest

from copolylib.errors import InputError
from copolylib.runner.notebooks import list_shipped_notebooks, read_notebook
from copolylib.spectra import simulate_phb
from copolylib.study import FtirParameters


def read_shipped_notebook(prefix):
    return read_notebook(next(p for p in list_shipped_notebooks() if p.name.startswith(prefix)))


def test_simulation_parameters_have_the_defaults_of_simulate_phb():
    arguments = inspect.signature(simulate_phb).parameters
    defaults = {name: field.default for name, field in FtirParameters.model_fields.items()}
    assert set(FtirParameters.ASSUMPTIONS) == set(arguments) - {"mw", "scans", "seed"}
    for name in (*FtirParameters.ASSUMPTIONS, "scans"):
        assert defaults[name] == arguments[name].default
    assert defaults["sample_mw"] == list(arguments["mw"].default)


def test_parameter_outside_the_cell_can_be_overridden():
    notebook = read_shipped_notebook("07")
    values = notebook.resolve_parameters({"noise": "0.001", "sample_mw": "10,20,40"})
    assert (values["noise"], values["sample_mw"]) == (0.001, [10, 20, 40])
    with pytest.raises(InputError, match="Parameter noise"):
        notebook.resolve_parameters({"noise": "-1"})


def test_optional_window_is_parsed_from_text():
    values = read_shipped_notebook("10").resolve_parameters({"window": "800,1800"})
    assert values["window"] == [800, 1800]
