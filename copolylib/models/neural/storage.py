"""The stored names of the networks, and their conversion to and from model files."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from keras import KerasTensor

from copolylib.errors import InputError
from copolylib.models.extra_columns import ExtraEncoder
from copolylib.models.features import MonomerBits
from copolylib.models.neural.fingerprint_regressor import KerasRegressor
from copolylib.models.neural.jiang import PhaDNN
from copolylib.models.neural.keras_config import KerasConfig
from copolylib.models.neural.network import restore_network
from copolylib.models.neural.regressor import NetworkRegressor
from copolylib.models.neural.tao import CNN, FFNN, RNN, Fusion
from copolylib.models.storage import migrate_weighted_fingerprint
from copolylib.models.stored_class import StoredClass, StoredObject


@dataclass(frozen=True)
class UnsavedBuildFunction:
    """The `build` setting of a loaded model, which predicts from its `architecture_`."""

    def __call__(self, inputs: Mapping[str, KerasTensor]) -> KerasTensor:
        raise InputError(
            "This model was loaded from a file, which holds its layers and weights but no code. "
            "To fit it again, pass its function: model.set_params(build=build_network)."
        )


def _replace_build_function(model: NetworkRegressor) -> NetworkRegressor:
    """Return a copy of `model` that holds no code, or raise an `InputError` if it needs some."""
    if model.build is None or isinstance(model.build, UnsavedBuildFunction):
        return model
    if hasattr(model, "weights_"):
        network = model.get_network()
        if model.architecture_ is None:
            raise InputError(f"The model can't be saved: {network.config_error}")
        if not restore_network(model.architecture_).has_same_weight_shapes(network):
            raise InputError(
                "The model can't be saved: its Keras config doesn't reproduce its weights, as "
                "when two nested models share a layer."
            )
    return copy.copy(model).set_params(build=UnsavedBuildFunction())


def _migrate_network(stored: StoredObject) -> None:
    stored.settings["stereo"] = False
    if stored.state:
        stored.state["architecture_"] = None
        stored.state["history_"] = pd.DataFrame(columns=["member", "epoch", "loss"])


def _migrate_tao_network(stored: StoredObject) -> None:
    migrate_weighted_fingerprint(stored, center=bool(stored.settings["rescale"]))
    _migrate_network(stored)


def _migrate_chain_network(stored: StoredObject) -> None:
    """Format 2 has independent chains, whose length is always the setting `chain_length`."""
    stored.settings["coupled_chains"] = False
    if stored.state:
        stored.state["chain_length_"] = stored.settings["chain_length"]


def _migrate_pha_dnn(stored: StoredObject) -> None:
    _migrate_network(stored)
    if stored.state:
        names = ("bits", "radius", "stereo", "canonical", "extra")
        settings = {name: stored.settings[name] for name in names}
        stored.state["featurizer_"] = MonomerBits().set_params(**settings)


def _migrate_pha_dnn_extra(stored: StoredObject) -> None:
    """Format 2 has no medians, so a gap takes the column's mean."""
    if stored.state:
        featurizer = cast(MonomerBits, stored.state["featurizer_"])
        means, _ = cast(np.ndarray, stored.state["extra_scaling_"])
        featurizer.extra_encoder_ = ExtraEncoder.from_means(featurizer.extra, means)


_TRAINING_SETTINGS = {
    "anneal": "anneal",
    "batch_size": "batch_size",
    "build": "build",
    "canonical": "canonical",
    "ensemble": "ensemble",
    "epochs": "epochs",
    "extra": "extra",
    "learning_rate": "learning_rate",
    "loss": "loss",
    "n_iter_no_change": "n_iter_no_change",
    "radius": "radius",
    "rescale": "rescale",
    "seed": "seed",
    "stereo": "stereo",
    "target_offset": "target_offset",
    "validation_split": "validation_split",
}
_FINGERPRINT_SETTINGS = {
    **_TRAINING_SETTINGS,
    "max_features": "max_features",
    "skip_copies": "skip_copies",
    "vocabulary": "vocabulary",
    "whole_percentages": "whole_percentages",
}
_CHAIN_SETTINGS = {
    **_FINGERPRINT_SETTINGS,
    "chain_length": "chain_length",
    "chains": "chains",
    "coupled_chains": "coupled_chains",
    "pattern_values": "pattern_values",
    "truncate_counts": "truncate_counts",
}
_RNN_SETTINGS = {**_CHAIN_SETTINGS, "lstm_widths": "lstm_widths", "place_width": "place_width"}
_STATE = {
    "architecture_": "architecture_",
    "epochs_": "epochs_",
    "featurizer_": "featurizer_",
    "history_": "history_",
    "target_scaling_": "target_scaling_",
    "weights_": "weights_",
}
_make_chain_schema = partial(
    StoredClass,
    state={**_STATE, "chain_length_": "chain_length_"},
    migrate=_migrate_tao_network,
    migrate_format_2=_migrate_chain_network,
    export=_replace_build_function,
)

STORED_CLASSES = {
    "ffnn": StoredClass(
        FFNN,
        settings={**_FINGERPRINT_SETTINGS, "widths": "widths"},
        state=_STATE,
        migrate=_migrate_tao_network,
        export=_replace_build_function,
    ),
    "cnn": _make_chain_schema(
        CNN,
        settings={
            **_CHAIN_SETTINGS,
            "dropout": "dropout",
            "filters": "filters",
            "full_width": "full_width",
            "kernels": "kernels",
            "padding": "padding",
            "pool_size": "pool_size",
        },
    ),
    "rnn": _make_chain_schema(RNN, settings=_RNN_SETTINGS),
    "fusion": _make_chain_schema(
        Fusion, settings={**_RNN_SETTINGS, "joint_width": "joint_width", "widths": "widths"}
    ),
    "pha-dnn": StoredClass(
        PhaDNN,
        settings={
            **_TRAINING_SETTINGS,
            "bits": "bits",
            "dropout": "dropout",
            "fingerprint": "fingerprint",
            "hydrolyze": "hydrolyze",
            "minmax_inputs": "minmax_inputs",
            "symmetric": "symmetric",
            "use_fraction": "use_fraction",
            "warmup": "warmup",
            "widths": "widths",
        },
        state={**_STATE, "extra_scaling_": "extra_scaling_"},
        migrate=_migrate_pha_dnn,
        migrate_format_2=_migrate_pha_dnn_extra,
        export=_replace_build_function,
    ),
    "keras": _make_chain_schema(KerasRegressor, settings=_CHAIN_SETTINGS, migrate=None),
    "keras-config": StoredClass(KerasConfig, settings={"text": "text"}),
    "unsaved-build-function": StoredClass(UnsavedBuildFunction, settings={}),
}
