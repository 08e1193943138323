"""Regressors for copolymers and spectra, prediction intervals, and model files.

Importing this package imports neither scikit-learn nor pandas. TensorFlow is imported only when a
network is made or loaded.
"""

from typing import TYPE_CHECKING

from copolylib.lazy_imports import import_attribute
from copolylib.models.registry import (
    COPOLYMER_MODELS,
    MODELS,
    NETWORKS,
    SPECTRAL_MODELS,
    get_model_class,
    make_model,
)

if TYPE_CHECKING:
    from copolylib.models.features import (
        ChainPattern,
        MonomerBits,
        WeightedFingerprint,
        compute_weighted_fingerprints,
        select_vocabulary,
    )
    from copolylib.models.mixing_rules import infer_temperature_unit
    from copolylib.models.multi_target import MultiTargetPredictor
    from copolylib.models.predictor import Predictor
    from copolylib.models.saving import is_model_file, load_model, save_model
    from copolylib.models.serialization import deserialize_model, serialize_model

__all__ = [
    "COPOLYMER_MODELS",
    "MODELS",
    "NETWORKS",
    "SPECTRAL_MODELS",
    "ChainPattern",
    "MonomerBits",
    "MultiTargetPredictor",
    "Predictor",
    "WeightedFingerprint",
    "compute_weighted_fingerprints",
    "deserialize_model",
    "get_model_class",
    "infer_temperature_unit",
    "is_model_file",
    "load_model",
    "make_model",
    "save_model",
    "select_vocabulary",
    "serialize_model",
]

_MODULE_BY_NAME = {
    "ChainPattern": ".features",
    "MonomerBits": ".features",
    "MultiTargetPredictor": ".multi_target",
    "Predictor": ".predictor",
    "WeightedFingerprint": ".features",
    "compute_weighted_fingerprints": ".features",
    "deserialize_model": ".serialization",
    "infer_temperature_unit": ".mixing_rules",
    "is_model_file": ".saving",
    "load_model": ".saving",
    "save_model": ".saving",
    "select_vocabulary": ".features",
    "serialize_model": ".serialization",
}


def __getattr__(name: str) -> object:
    return import_attribute(__name__, name, _MODULE_BY_NAME)


def __dir__() -> list[str]:
    return __all__
