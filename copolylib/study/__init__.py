"""What the notebooks share: parameters, profiles, claims, the papers' protocols and plots."""

from importlib import import_module
from typing import TYPE_CHECKING

from copolylib.lazy_imports import import_attribute
from copolylib.study.claims import Claim
from copolylib.study.parameters import StudyParameters, default_by_profile
from copolylib.study.profiles.fields import ReplicationParameters, RepresentationParameters
from copolylib.study.profiles.jiang import PhaDnnParameters
from copolylib.study.profiles.own_data import OwnDataParameters
from copolylib.study.profiles.polyak import FtirParameters, OwnSpectraParameters
from copolylib.study.profiles.sequences import GradientParameters, SequenceParameters
from copolylib.study.profiles.tao_original import MriParameters, PhaParameters
from copolylib.study.profiles.tao_stand_ins import (
    ConjugatedParameters,
    CopolymerTgParameters,
    PrimerParameters,
)
from copolylib.study.verdicts import judge_interval

if TYPE_CHECKING:
    from copolylib.study import (
        chain_classes,
        diagrams,
        drawing,
        jiang_claims,
        jiang_experiments,
        jiang_figures,
        jiang_protocol,
        plots,
        spectrum_plots,
        tao_protocol,
        widgets,
    )
    from copolylib.study.notebook_study import Study
    from copolylib.study.own_data import parse_property

__all__ = [
    "Claim",
    "ConjugatedParameters",
    "CopolymerTgParameters",
    "FtirParameters",
    "GradientParameters",
    "MriParameters",
    "OwnDataParameters",
    "OwnSpectraParameters",
    "PhaDnnParameters",
    "PhaParameters",
    "PrimerParameters",
    "ReplicationParameters",
    "RepresentationParameters",
    "SequenceParameters",
    "Study",
    "StudyParameters",
    "chain_classes",
    "default_by_profile",
    "diagrams",
    "drawing",
    "jiang_claims",
    "jiang_experiments",
    "jiang_figures",
    "jiang_protocol",
    "judge_interval",
    "parse_property",
    "plots",
    "spectrum_plots",
    "tao_protocol",
    "widgets",
]

# These import pandas and matplotlib, which the command line doesn't need to validate a parameter.
_MODULE_BY_NAME = {"Study": ".notebook_study", "parse_property": ".own_data"}
_SUBMODULES = (
    "chain_classes",
    "diagrams",
    "drawing",
    "jiang_claims",
    "jiang_experiments",
    "jiang_figures",
    "jiang_protocol",
    "plots",
    "spectrum_plots",
    "tao_protocol",
    "widgets",
)


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    return import_attribute(__name__, name, _MODULE_BY_NAME)


def __dir__() -> list[str]:
    return __all__
