"""The stored names of the predictor and the baselines."""

from typing import cast

import numpy as np
import pandas as pd

from copolylib.models.applicability_domain import ApplicabilityDomain
from copolylib.models.baselines import CountRidge, Mean
from copolylib.models.bead_domain import BeadDomain
from copolylib.models.extra_columns import ExtraEncoder
from copolylib.models.features import MonomerBits, WeightedFingerprint
from copolylib.models.intervals import IntervalCalibration
from copolylib.models.mixing_rules import Fox, GordonTaylor
from copolylib.models.multi_target import MultiTargetPredictor
from copolylib.models.novelty import Novelty, TrainingPolymers
from copolylib.models.predictor import Predictor
from copolylib.models.stored_class import StoredClass, StoredObject
from copolylib.models.wrapped_model import find_extra_columns
from copolylib.polymers import Copolymers


def _migrate_predictor(stored: StoredObject) -> None:
    """Format 1 has one interval factor for all rows, and no list of the training rows."""
    state = stored.state
    factor = cast(float, state.pop("factor_"))
    typical_error = cast(float, state["typical_error_"])
    # A spectral model without intervals of its own has a unitless error scale.
    if state["domain_"] is None and not hasattr(state["model_"], "predict_interval"):
        factor *= typical_error
    target_std = cast(float, state.pop("target_spread_"))
    held_out = cast(pd.DataFrame, state["held_out_"])
    held_out["low"] = held_out["predicted"] - held_out["half_width"]
    held_out["high"] = held_out["predicted"] + held_out["half_width"]
    factors, target_range = np.full(len(Novelty), factor), float(np.ptp(held_out["measured"]))
    state.update(
        calibration_=IntervalCalibration(factors, typical_error, target_std, target_range),
        typical_half_widths_={},
        is_log_scale_=False,
        suspect_rows_=pd.DataFrame({"measured": [], "expected": []}),
        training_labels_=np.array([""], object),
    )


def _migrate_predictor_extra(stored: StoredObject) -> None:
    """Format 2 has only complete numeric extra columns, and of these only their range."""
    if not stored.state:
        return
    domain, encoder = stored.state["domain_"], ExtraEncoder({}, {}, {})
    if isinstance(domain, ApplicabilityDomain):
        names = find_extra_columns(stored.settings["model"])
        for name, bounds in zip(names, domain.extra_range.T, strict=True):
            low, middle, high = np.quantile(bounds, [0.2, 0.5, 0.8]).tolist()
            encoder.fill_values[name], encoder.plausible_values[name] = middle, [low, high]
    stored.state["extra_encoder_"] = encoder


def migrate_weighted_fingerprint(stored: StoredObject, center: bool = False) -> None:
    """Move a format-1 model's vocabulary and scaling into a featurizer without stereochemistry."""
    stored.settings["stereo"] = False
    if not stored.state:
        return
    schema = STORED_CLASSES["weighted-fingerprint"]
    settings = {
        argument: stored.settings[name]
        for name, argument in schema.settings.items()
        if name in stored.settings
    }
    featurizer = schema.python_class(center=center, **settings)
    for name in ("vocabulary_", "mean_fingerprint_", "extra_scaling_"):
        # Ridge stored no mean fingerprint, and uses none.
        setattr(featurizer, schema.state[name], stored.state.pop(name, None))
    stored.state["featurizer_"] = featurizer


STORED_CLASSES = {
    "predictor": StoredClass(
        Predictor,
        settings={
            "folds": "folds",
            "log_scale": "log_scale",
            "model": "model",
            "monomer_names": "monomer_names",
            "seed": "seed",
            "table_layout": "table_layout",
            "target": "target",
        },
        state={
            "target_": "target_",
            "is_log_scale_": "is_log_scale_",
            "model_": "model_",
            "domain_": "domain_",
            "extra_encoder_": "extra_encoder_",
            "typical_error_": "typical_error_",
            "calibration_": "calibration_",
            "typical_half_widths_": "typical_half_widths_",
            "held_out_": "held_out_",
            "suspect_rows_": "suspect_rows_",
            "training_labels_": "training_labels_",
            "rows_": "row_count_",
            "distinct_": "distinct_",
            "examples_": "examples_",
        },
        migrate=_migrate_predictor,
        migrate_format_2=_migrate_predictor_extra,
    ),
    "multi-target-predictor": StoredClass(
        MultiTargetPredictor,
        settings={"predictor": "predictor"},
        state={"predictors_": "predictors_"},
    ),
    "calibration": StoredClass(
        IntervalCalibration,
        settings={
            "factors": "factors",
            "base_error": "base_error",
            "target_std": "target_std",
            "target_range": "target_range",
            "min_factor": "min_factor",
        },
    ),
    "domain": StoredClass(
        ApplicabilityDomain,
        settings={
            "most": "max_type_fractions",
            "always": "required_elements",
            "architectures": "architectures",
            "extra_range": "extra_range",
            "training": "training",
        },
    ),
    "bead-domain": StoredClass(
        BeadDomain, settings={"sequences": "sequences", "extra_range": "extra_range"}
    ),
    "domain/training": StoredClass(TrainingPolymers, settings={"polymers": "polymers"}),
    "copolymers": StoredClass(
        Copolymers,
        settings={
            "units": "units",
            "members": "members",
            "fractions": "fractions",
            "architecture": "architecture",
            "sequence": "sequence",
            "steepness": "steepness",
        },
    ),
    "extra-encoder": StoredClass(
        ExtraEncoder,
        settings={
            "fill_values": "fill_values",
            "frequencies": "frequencies",
            "plausible_values": "plausible_values",
        },
    ),
    "mean": StoredClass(
        Mean,
        settings={"extra": "extra", "seed": "seed"},
        state={"mean_": "mean_"},
    ),
    "ridge": StoredClass(
        CountRidge,
        settings={
            "canonical": "canonical",
            "extra": "extra",
            "max_features": "max_features",
            "radius": "radius",
            "seed": "seed",
            "stereo": "stereo",
        },
        state={
            "featurizer_": "featurizer_",
            "coefficients_": "coefficients_",
            "intercept_": "intercept_",
        },
        migrate=migrate_weighted_fingerprint,
    ),
    **{
        name: StoredClass(
            python_class,
            settings={"extra": "extra", "seed": "seed", "unit": "unit"},
            state={
                "unit_": "unit_",
                "monomers_": "monomers_",
                "homopolymer_tg_": "homopolymer_tg_",
                "k_": "k_",
            },
        )
        for name, python_class in {"fox": Fox, "gordon-taylor": GordonTaylor}.items()
    },
    "weighted-fingerprint": StoredClass(
        WeightedFingerprint,
        settings={
            "canonical": "canonical",
            "center": "center",
            "extra": "extra",
            "max_features": "max_features",
            "radius": "radius",
            "skip_copies": "skip_copies",
            "stereo": "stereo",
            "vocabulary": "vocabulary",
        },
        state={
            "vocabulary_": "vocabulary_",
            "mean_fingerprint_": "mean_fingerprint_",
            "extra_encoder_": "extra_encoder_",
            "extra_scaling_": "extra_scaling_",
        },
    ),
    "monomer-bits": StoredClass(
        MonomerBits,
        settings={
            "bits": "bits",
            "canonical": "canonical",
            "extra": "extra",
            "fingerprint": "fingerprint",
            "hydrolyze": "hydrolyze",
            "radius": "radius",
            "stereo": "stereo",
        },
        state={"extra_encoder_": "extra_encoder_"},
    ),
}
