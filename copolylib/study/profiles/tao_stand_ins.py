"""The parameters of the introductory notebooks, and of those on stand-ins for Tao's data."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationInfo

from copolylib.models import NETWORKS
from copolylib.study.parameters import StudyParameters, default_by_profile
from copolylib.study.profiles.fields import (
    ChainLength,
    EpochCount,
    FoldCount,
    NetworkNames,
    NotebookSpec,
    ReplicationParameters,
    RepresentationParameters,
    SplitCount,
    TaoParameters,
    TestShare,
    TrialCount,
)

_MAX_ROWS = 1_000_000


def _keep_own_rows(value: object, info: ValidationInfo) -> object:
    """Replace None by the largest sample if `table` is set: no profile discards a user's rows."""
    return _MAX_ROWS if value is None and info.data.get("table") else value


SampleSize = Annotated[int, Field(ge=50, le=_MAX_ROWS)]
# pydantic runs the last validator first, so this one follows `default_by_profile`.
_ALL_OWN_ROWS = BeforeValidator(_keep_own_rows)


class PrimerParameters(StudyParameters):
    """The parameters of the primer."""

    epochs: Annotated[EpochCount, default_by_profile(3, 40, 40)]
    splits: Annotated[int, Field(ge=3, le=1000), default_by_profile(3, 10, 10)]


class ConjugatedParameters(RepresentationParameters, ReplicationParameters):
    """The parameters of notebook 01."""

    trimers: Literal["built", "original"]
    rows: Annotated[SampleSize, default_by_profile(60, 150, 800), _ALL_OWN_ROWS]
    ffnn_rows: Annotated[SampleSize, default_by_profile(150, 4914, 4914)]
    splits: Annotated[SplitCount, default_by_profile(1, 1, 3)]
    networks: NetworkNames
    test_share: TestShare
    epochs: Annotated[EpochCount | None, default_by_profile(1, None, None)]
    max_features: Annotated[int, Field(ge=20, le=100_000)] | None  # type: ignore[assignment]


class CopolymerTgParameters(TaoParameters):
    """The parameters of notebook 04."""

    rows: Annotated[SampleSize, default_by_profile(60, 100, 400), _ALL_OWN_ROWS]
    splits: Annotated[SplitCount, default_by_profile(1, 1, 3)]
    folds: Annotated[FoldCount, default_by_profile(2, 5, 5)]
    search_network: Literal[NETWORKS]  # type: ignore[valid-type]
    search_trials: Annotated[TrialCount, default_by_profile(2, 5, 100)]
    short_chain_length: ChainLength


NOTEBOOKS = {
    "primer": NotebookSpec("Primer", (), 1, PrimerParameters),
    "00_representing_copolymers": NotebookSpec(
        "Tao 2022", ("ip-ea", "mri", "pha", "tg"), 2, RepresentationParameters
    ),
    "01_conjugated_ip_ea": NotebookSpec("Tao 2022", ("ip-ea",), 7, ConjugatedParameters),
    "04_copolymer_tg": NotebookSpec("Tao 2022", ("tg",), 7, CopolymerTgParameters),
}
