"""Replications of three papers on copolymer machine learning, and the models behind them."""

from typing import TYPE_CHECKING

from copolylib.lazy_imports import import_attribute

if TYPE_CHECKING:
    from copolylib.datasets import load_dataset
    from copolylib.errors import InputError
    from copolylib.models import MultiTargetPredictor, Predictor, load_model, make_model, save_model
    from copolylib.polymers.reading import read_copolymers
    from copolylib.screening import screen_compositions
    from copolylib.spectra import read_spectrum

__all__ = [
    "InputError",
    "MultiTargetPredictor",
    "Predictor",
    "load_dataset",
    "load_model",
    "make_model",
    "read_copolymers",
    "read_spectrum",
    "save_model",
    "screen_compositions",
]

_MODULE_BY_NAME = {
    "InputError": ".errors",
    "MultiTargetPredictor": ".models",
    "Predictor": ".models",
    "load_dataset": ".datasets",
    "load_model": ".models",
    "make_model": ".models",
    "read_copolymers": ".polymers.reading",
    "read_spectrum": ".spectra",
    "save_model": ".models",
    "screen_compositions": ".screening",
}


def __getattr__(name: str) -> object:
    return import_attribute(__name__, name, _MODULE_BY_NAME)


def __dir__() -> list[str]:
    return __all__
