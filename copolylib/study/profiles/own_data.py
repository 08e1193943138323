"""The parameters of the notebook on a user's table."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from copolylib.models import COPOLYMER_MODELS
from copolylib.study.parameters import default_by_profile
from copolylib.study.profiles.fields import (
    EpochCount,
    FoldCount,
    NetworkNames,
    NotebookSpec,
    RepresentationParameters,
)

MonomerCount = Annotated[int, Field(ge=2, le=200)]
MonomerNames = Annotated[list[str], Field(min_length=2, max_length=100)]


def _split_names(value: object) -> object:
    """Return the names in a command line's text, such as ``MMA,BA``, and any other value as is."""
    if not isinstance(value, str) or value.strip().isdecimal():
        return value
    # The comma of a locant, as in 1,4-butadiene or N,N-dimethylacrylamide, is part of a name.
    names = re.split(r"(?!(?<=\b[\dN]),[\dN]\b),", value.strip("[]"))
    return [name.strip(" '\"") for name in names]


class OwnDataParameters(RepresentationParameters):
    """The parameters of notebook 08."""

    target: str
    goal: float
    tolerance: Annotated[float, Field(gt=0)] | None
    columns: list[Annotated[str, Field(pattern=".=.")]]
    monomer_table: str | None
    extra: list[str]
    group: str
    # The model `keras` needs a build function, which a parameter can't hold.
    model: Literal[tuple(name for name in COPOLYMER_MODELS if name != "keras")]  # type: ignore[valid-type]
    networks: NetworkNames
    folds: Annotated[FoldCount, default_by_profile(2, 5, 10)]
    epochs: Annotated[EpochCount | None, default_by_profile(5, None, None)]
    monomers: Annotated[MonomerCount | MonomerNames, BeforeValidator(_split_names)]
    suggestions: Annotated[int, Field(ge=1, le=100)]


NOTEBOOKS = {
    "08_your_own_data": NotebookSpec("Your own data", (), 2, OwnDataParameters),
}
