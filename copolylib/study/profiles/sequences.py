"""The parameters of the notebooks on monomer sequences."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from copolylib.study.parameters import default_by_profile
from copolylib.study.profiles.fields import (
    ChainLength,
    EpochCount,
    NotebookSpec,
    ReplicationParameters,
    RowCount,
    SplitCount,
    TaoParameters,
    TestShare,
    drop_duplicates,
)

Surface = Literal[2, 3, 4]
# `adhesion` has 7,170 random chains on surfaces 2 and 4, and some must remain for testing.
ChainCount = Annotated[int, Field(ge=50, le=7000)]


class GradientParameters(TaoParameters):
    """The parameters of notebook 05."""

    measurements: str | None
    ensemble: Annotated[int, Field(ge=2, le=100), default_by_profile(2, 5, 5)]
    tg_rows: Annotated[int, Field(ge=20, le=1_000_000), default_by_profile(32, 64, 64)]
    surfaces: Annotated[
        list[Surface],
        Field(min_length=1),
        AfterValidator(drop_duplicates),
        default_by_profile([2], [2], [2, 3, 4]),
    ]
    training_chains: Annotated[ChainCount, default_by_profile(128, 512, 512)]
    splits: Annotated[SplitCount, default_by_profile(1, 1, 4)]
    block_rows: Annotated[
        list[Annotated[int, Field(ge=0, le=600)]],
        Field(min_length=1),
        AfterValidator(drop_duplicates),
        default_by_profile([0], [0, 26, 52], [0, 26, 52]),
    ]
    rows: Annotated[RowCount, default_by_profile(150, 1900, 1900)]
    sequence_epochs: Annotated[EpochCount, default_by_profile(1, 30, 30)]
    short_chain_length: ChainLength


class SequenceParameters(ReplicationParameters):
    """The parameters of notebook 09."""

    surface: Surface
    training_chains: Annotated[ChainCount, default_by_profile(100, 2000, 2000)]
    test_share: TestShare
    splits: Annotated[SplitCount, default_by_profile(1, 1, 5)]
    epochs: Annotated[EpochCount, default_by_profile(1, 20, 20)]
    curve_chains: Annotated[
        list[Annotated[int, Field(ge=50, le=10_000)]],
        Field(min_length=1),
        AfterValidator(drop_duplicates),
        default_by_profile([50], [125, 500, 2000, 8000], [125, 500, 2000, 8000]),
    ]
    explained_chains: Annotated[int, Field(ge=2, le=2000), default_by_profile(3, 150, 150)]
    bead_count: Annotated[int, Field(ge=3, le=17)]


NOTEBOOKS = {
    "05_gradient_validation": NotebookSpec(
        "Tao 2022", ("tg-vinyl", "adhesion", "ip-ea"), 8, GradientParameters
    ),
    "09_sequence_defined": NotebookSpec(
        "Tao 2022", ("adhesion", "dispersant"), 6, SequenceParameters
    ),
}
