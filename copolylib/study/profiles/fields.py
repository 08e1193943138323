"""The field types and base classes that the notebooks' parameters share."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from copolylib.models import NETWORKS
from copolylib.study.parameters import StudyParameters, default_by_profile


def drop_duplicates[Item](items: list[Item]) -> list[Item]:
    """Return the first occurrence of each item."""
    return list(dict.fromkeys(items))


SplitCount = Annotated[int, Field(ge=1, le=1000)]
FoldCount = Annotated[int, Field(ge=2, le=100)]
RowCount = Annotated[int, Field(ge=150, le=1_000_000)]
EpochCount = Annotated[int, Field(ge=1, le=1_000_000)]
TrialCount = Annotated[int, Field(ge=2, le=10_000)]
ChainLength = Annotated[int, Field(ge=20, le=10_000)]
Radius = Annotated[int, Field(ge=1, le=6)]
TestShare = Annotated[float, Field(gt=0, lt=1)]
WavenumberRange = Annotated[list[float], Field(min_length=2, max_length=2)]
NetworkNames = Annotated[
    list[Literal[NETWORKS]],  # type: ignore[valid-type]
    Field(min_length=1),
    AfterValidator(drop_duplicates),
]


class ReplicationParameters(StudyParameters):
    """The parameters of a notebook that has side tests.

    Attributes
    ----------
    side_tests : bool
        Whether to run the searches and side tests, or to show those of the reference run.
    """

    side_tests: Annotated[bool, default_by_profile(True, False, True)]


class RepresentationParameters(StudyParameters):
    """The parameters of notebook 00, which every notebook on fingerprints and chains has."""

    table: str | None
    chain_length: ChainLength
    radius: Radius
    max_features: Annotated[int, Field(ge=20, le=100_000)]


class TaoParameters(RepresentationParameters, ReplicationParameters):
    """The parameters of the notebooks that train Tao's networks."""

    target: str | None
    networks: NetworkNames
    test_share: TestShare
    # None leaves each network its own schedule or, in the paper's experiment, the published one.
    epochs: Annotated[EpochCount | None, default_by_profile(1, None, None)]


@dataclass(frozen=True)
class NotebookSpec:
    """What the runner knows of a shipped notebook before it runs.

    Attributes
    ----------
    paper : str
        The heading under which the report lists it.
    datasets : tuple of str
        The data sets that it loads.
    cost : int
        Its relative running time, so that the longest notebooks start first.
    parameter_class : type
        The types of its parameters.
    """

    paper: str
    datasets: tuple[str, ...]
    cost: int
    parameter_class: type[StudyParameters]
