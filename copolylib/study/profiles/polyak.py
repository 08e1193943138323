"""The parameters of the notebooks on infrared spectra."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from copolylib.models import SPECTRAL_MODELS
from copolylib.study.parameters import StudyParameters, default_by_profile
from copolylib.study.profiles.fields import (
    FoldCount,
    NotebookSpec,
    ReplicationParameters,
    SplitCount,
    TestShare,
    WavenumberRange,
)


class FtirParameters(ReplicationParameters):
    """The parameters of notebook 07.

    The simulation's have their defaults here, which are those of `simulate_phb`, so the notebook's
    parameters cell doesn't list them.

    Attributes
    ----------
    ASSUMPTIONS : tuple of str
        The parameters that are keyword arguments of `simulate_phb`.
    """

    window: WavenumberRange
    floor: PositiveFloat
    threshold: float
    ratio_count: PositiveInt
    hidden: Annotated[list[PositiveInt], Field(min_length=1, max_length=2)]
    restarts: Annotated[int, Field(ge=1, le=10_000), default_by_profile(2, 10, 50)]
    splits: Annotated[SplitCount, default_by_profile(1, 1, 10)]
    test_share: TestShare
    max_folds: Annotated[PositiveInt | None, default_by_profile(2, None, None)] = None

    sample_mw: list[PositiveFloat] = Field([263.7, 159.0, 88.6, 47.0, 24.2, 12.3, 4.06])
    scans: PositiveInt = 10
    peak: PositiveFloat = 0.41
    dispersity: PositiveFloat = 2.0
    imposed_change: float = 0.6
    half_change_mw: PositiveFloat = 50.0
    sample_spread: NonNegativeFloat = 0.01
    thickness_spread: NonNegativeFloat = 0.1
    drift: NonNegativeFloat = 0.001
    noise: NonNegativeFloat = 0.0003

    ASSUMPTIONS: ClassVar[tuple[str, ...]] = (
        "peak", "dispersity", "imposed_change", "half_change_mw",
        "sample_spread", "thickness_spread", "drift", "noise",
    )  # fmt: skip


class OwnSpectraParameters(StudyParameters):
    """The parameters of notebook 10."""

    table: str | None
    target: str
    group: str
    unit: str | None
    exclude: list[int]
    new_spectra: str | None
    model: Literal[tuple(SPECTRAL_MODELS)]  # type: ignore[valid-type]
    log_scale: bool | None
    window: WavenumberRange | None
    floor: PositiveFloat | None
    folds: Annotated[FoldCount, default_by_profile(2, 5, 10)]

    @field_validator("window", mode="before")
    @classmethod
    def _split_window(cls, value: object) -> object:
        """Accept ``800,1800`` from a command line, as a list that can't be None does."""
        return value.strip("[]()").split(",") if isinstance(value, str) and "," in value else value


NOTEBOOKS = {
    "07_ftir_molecular_weight": NotebookSpec(
        "Polyak 2025", ("cellulose-acetate", "polyolefin-nir"), 3, FtirParameters
    ),
    "10_your_own_spectra": NotebookSpec("Your own data", (), 1, OwnSpectraParameters),
}
