"""The shipped notebooks' parameter types, and the sizes that each profile gives them.

The defaults and their explanations are in each notebook's parameters cell. The types are here so
that `copolylib run` can reject a value without starting a kernel.
"""

from copolylib.study.profiles import jiang, own_data, polyak, sequences, tao_original, tao_stand_ins

_MODULES = (tao_stand_ins, tao_original, sequences, jiang, polyak, own_data)


def get_reading_order(name: str) -> tuple[bool, str]:
    """Return a notebook's sort key. The primer, which has no number, comes first."""
    return name[0].isdigit(), name


_SPECS = {name: spec for module in _MODULES for name, spec in module.NOTEBOOKS.items()}
NOTEBOOKS = {name: _SPECS[name] for name in sorted(_SPECS, key=get_reading_order)}
