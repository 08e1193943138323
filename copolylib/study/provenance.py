"""The kind of data that a result rests on. Data of unknown kind are an error."""

from collections.abc import Sequence

import pandas as pd

from copolylib.errors import InputError

# From the strongest evidence to the weakest.
DATA_KINDS = ("original", "own", "stand-in", "simulated", "practice")

# A table with attrs["data"], the name of a kind, or several of either.
type Provenance = pd.DataFrame | str | Sequence[Provenance]


def get_data_kind(data: Provenance) -> str:
    """Return the kind of `data` or, for several sources, the weakest of their kinds."""
    if isinstance(data, list | tuple) and data:
        return max(map(get_data_kind, data), key=DATA_KINDS.index)
    kind = data.attrs.get("data") if isinstance(data, pd.DataFrame) else data
    if not isinstance(kind, str) or kind not in DATA_KINDS:
        raise InputError(
            f"The kind of data is unknown: expected one of {', '.join(DATA_KINDS)}, or a table "
            f"with one in attrs['data']; got {kind!r:.60}. pandas drops attrs in merge and concat, "
            "so pass the source tables, as in data=[first, second]."
        )
    return kind
