"""The parameters of the notebooks on Tao's original data."""

from typing import Annotated

from copolylib.study.parameters import default_by_profile
from copolylib.study.profiles.fields import FoldCount, NotebookSpec, SplitCount, TaoParameters


class MriParameters(TaoParameters):
    """The parameters of notebook 02."""

    repeats: Annotated[SplitCount, default_by_profile(1, 1, 10)]
    splits: Annotated[SplitCount, default_by_profile(2, 5, 10)]
    folds: Annotated[FoldCount, default_by_profile(2, 5, 5)]


class PhaParameters(TaoParameters):
    """The parameters of notebook 03."""

    repeats: Annotated[SplitCount, default_by_profile(1, 1, 10)]
    splits: Annotated[SplitCount, default_by_profile(2, 5, 10)]
    folds: Annotated[FoldCount, default_by_profile(2, 5, 5)]


NOTEBOOKS = {
    "02_mri_agents_snr": NotebookSpec("Tao 2022", ("mri",), 5, MriParameters),
    "03_pha_tg": NotebookSpec("Tao 2022", ("pha",), 4, PhaParameters),
}
