"""The parameters of the notebook on Jiang's paper."""

from typing import Annotated

from pydantic import Field

from copolylib.study.parameters import default_by_profile
from copolylib.study.profiles.fields import (
    EpochCount,
    FoldCount,
    NotebookSpec,
    Radius,
    ReplicationParameters,
    SplitCount,
    TrialCount,
)


class PhaDnnParameters(ReplicationParameters):
    """The parameters of notebook 06."""

    table: str | None
    target: str | None
    epochs: Annotated[EpochCount, default_by_profile(3, 500, 500)]
    width: Annotated[int, Field(ge=1, le=8192), default_by_profile(16, 512, 512)]
    folds: Annotated[FoldCount, default_by_profile(2, 5, 5)]
    shuffles: Annotated[SplitCount, default_by_profile(1, 1, 10)]
    plotted_folds: Annotated[SplitCount, default_by_profile(1, 1, 5)]
    search_trials: Annotated[TrialCount, default_by_profile(2, 10, 10)]
    bits: Annotated[int, Field(ge=8, le=16_384)]
    radius: Radius


NOTEBOOKS = {
    "06_pha_dnn": NotebookSpec("Jiang 2020", ("pha",), 9, PhaDnnParameters),
}
