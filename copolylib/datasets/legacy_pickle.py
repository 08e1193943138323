"""Reads the columns of a DataFrame that pandas 1 pickled, as the `pha` file is.

pandas supports only pickles from version 2.0 on. Here every class that the file names is replaced
by a passive record, so no code of pandas, NumPy or RDKit is called, and nothing else can be.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd

_RECORDED_NAMES = {
    "DataFrame", "BlockManager", "_new_Index", "Index", "Int64Index",
    "_reconstruct", "_frombuffer", "ndarray", "dtype", "Mol",
}  # fmt: skip


class _Record:
    """The arguments and the state with which the pickle would have built an object."""

    arguments: tuple
    state: tuple | dict

    def __new__(cls, *arguments: object) -> _Record:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: tuple | dict) -> None:
        self.state = state


class _RecordingUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if (module, name) == ("builtins", "slice"):
            return slice
        if name not in _RECORDED_NAMES:
            raise pickle.UnpicklingError(f"The pickle names an unexpected class, {module}.{name}.")
        return type(name, (_Record,), {})


def _decode_array(record: _Record) -> np.ndarray:
    if type(record).__name__ == "_frombuffer":
        content, dtype, shape, order = record.arguments
    else:
        _, shape, dtype, is_fortran, content = record.state
        order = "F" if is_fortran else "C"
    if isinstance(content, list):
        # NumPy lists the elements of an object array in C order, whatever its memory layout.
        return np.array(content, object).reshape(shape)
    byte_order, type_code = dtype.state[1], dtype.arguments[0]
    return np.frombuffer(content, byte_order + type_code).reshape(shape, order=order)


def read_legacy_pickle(path: Path) -> pd.DataFrame:
    """Return the pickled table with a default index. Molecules stay opaque records."""
    with path.open("rb") as file:
        manager = _RecordingUnpickler(file).load().state["_mgr"]
    layout = manager.state[3]["0.14.1"]
    headers = _decode_array(layout["axes"][0].arguments[1]["data"])
    columns: dict[str, np.ndarray] = {}
    for block in layout["blocks"]:
        positions = block["mgr_locs"]
        names = headers[positions if isinstance(positions, slice) else _decode_array(positions)]
        columns.update(zip(names, _decode_array(block["values"]), strict=True))
    return pd.DataFrame({header: columns[header].tolist() for header in headers})
