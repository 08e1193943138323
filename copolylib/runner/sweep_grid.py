"""A sweep's grid: a YAML file that gives each parameter its list of values."""

import math
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from copolylib.errors import InputError
from copolylib.io.text import decode_text

MAX_RUNS = 10_000
FORMAT_HINT = "Write one parameter per line, with its values in brackets: `seed: [1, 2, 3]`."


def _load_yaml(path: Path) -> object:
    # Text pasted from a web page has no-break spaces, which YAML doesn't count as white space.
    text = decode_text(path.read_bytes()).replace("\N{NO-BREAK SPACE}", " ")
    try:
        # The pure parser follows YAML 1.2, in which 010 is ten and 1:5 is text.
        return YAML(typ="safe", pure=True).load(text)
    except DuplicateKeyError as error:
        raise InputError(
            f"Line {error.problem_mark.line + 1} of {path} names a parameter more than once. "
            f"{FORMAT_HINT}"
        ) from None
    except MarkedYAMLError as error:
        raise InputError(
            f"Line {error.problem_mark.line + 1} of {path} isn't valid YAML: {error.problem}. "
            f"{FORMAT_HINT}"
        ) from None
    except YAMLError, ValueError:
        raise InputError(f"{path} isn't valid YAML. {FORMAT_HINT}") from None


def read_grid(path: Path) -> dict[str, list[object]]:
    """Return the list of values of each parameter. A single value is a list of one."""
    content = _load_yaml(path)
    if not isinstance(content, dict) or not content:
        raise InputError(f"{path} names no parameters. {FORMAT_HINT}")
    grid = {}
    for name, values in content.items():
        if values in (None, []) or isinstance(values, dict):
            raise InputError(f"{path} gives {name} no list of values. {FORMAT_HINT}")
        grid[str(name)] = values if isinstance(values, list) else [values]
    run_count = math.prod(len(values) for values in grid.values())
    if run_count > MAX_RUNS:
        raise InputError(f"{path} defines {run_count:,} runs. The limit is {MAX_RUNS:,}.")
    return grid
