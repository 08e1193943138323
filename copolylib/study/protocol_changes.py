"""Whether a run's parameters depart from the protocol that its notebook ships with."""

import json
from functools import cache

from copolylib.files import SHIPPED_NOTEBOOKS
from copolylib.study.parameters import StudyParameters, parse_parameter_cell
from copolylib.study.profiles import NOTEBOOKS

# Unlike the seed and the number of repeats, these change the experiment that a claim is about.
PROTOCOL_PARAMETERS = {
    "bits", "chain_length", "epochs", "folds", "max_features", "radius", "test_share", "width",
}  # fmt: skip


@cache
def _read_shipped_protocol(notebook: str, profile: str) -> dict[str, object]:
    cells = json.loads((SHIPPED_NOTEBOOKS / f"{notebook}.ipynb").read_bytes())["cells"]
    cell = next(cell for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
    values = parse_parameter_cell("".join(cell["source"])) | {"profile": profile}
    parameters = NOTEBOOKS[notebook].parameter_class.model_validate(values)
    return parameters.model_dump(include=PROTOCOL_PARAMETERS)


def has_changed_protocol(notebook: str, parameters: StudyParameters) -> bool:
    """Return whether one of `PROTOCOL_PARAMETERS` differs from a shipped notebook's default."""
    if notebook not in NOTEBOOKS:
        return False
    defaults = _read_shipped_protocol(notebook, parameters.profile)
    return any(getattr(parameters, name, value) != value for name, value in defaults.items())
