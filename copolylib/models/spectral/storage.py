"""The stored names of the spectral models."""

import numpy as np

from copolylib.models.spectral.auto_ir import AutoIR
from copolylib.models.spectral.format_1 import NearestScanDomain, migrate_auto_ir, migrate_model
from copolylib.models.spectral.pls import PLS
from copolylib.models.spectral.ratio_ann import RatioANN
from copolylib.models.spectral.ratio_selector import RatioSelector
from copolylib.models.spectral.sigmoid_network import SigmoidNetwork
from copolylib.models.spectral.spectral_domain import SpectralDomain
from copolylib.models.spectral.subspace import Subspace
from copolylib.models.stored_class import StoredClass, StoredObject


def _migrate_network(stored: StoredObject) -> None:
    """Formats 1 and 2 have no early stopping."""
    if state := stored.state:
        state["validation_rows_"] = np.empty(0, int)
        state["validation_histories_"] = [np.empty(0) for _ in np.asarray(state["weights_"])]


STORED_CLASSES = {
    "ratio-ann": StoredClass(
        RatioANN,
        settings={
            "count": "count",
            "floor": "floor",
            "hidden": "hidden",
            "iterations": "iterations",
            "restarts": "restarts",
            "seed": "seed",
            "threshold": "threshold",
            "tolerance": "tolerance",
            "validation_share": "validation_share",
            "window": "window",
        },
        state={
            "wavenumbers_": "wavenumbers_",
            "range_": "target_range_",
            "domain_": "domain_",
            "selector_": "selector_",
            "ratio_limits_": "ratio_limits_",
            "network_": "network_",
        },
        migrate=migrate_model,
    ),
    "ratio-ann/selector": StoredClass(
        RatioSelector,
        settings={"count": "count", "floor": "floor", "threshold": "threshold", "window": "window"},
        state={"candidates_": "candidates_", "suitability_": "suitability_", "pairs_": "pairs_"},
    ),
    "ratio-ann/network": StoredClass(
        SigmoidNetwork,
        settings={
            "hidden": "hidden",
            "iterations": "iterations",
            "restarts": "restarts",
            "seed": "seed",
            "tolerance": "tolerance",
            "validation_share": "validation_share",
        },
        state={
            "centre_": "input_mean_",
            "scale_": "input_scale_",
            "target_centre_": "target_mean_",
            "target_scale_": "target_scale_",
            "sizes_": "sizes_",
            "weights_": "weights_",
            "histories_": "histories_",
            "converged_": "converged_",
            "n_features_in_": "n_features_in_",
            "feature_names_in_": "feature_names_in_",
            "validation_rows_": "validation_rows_",
            "validation_histories_": "validation_histories_",
        },
        migrate_format_2=_migrate_network,
    ),
    "pls": StoredClass(
        PLS,
        settings={
            "components": "components",
            "preprocess": "preprocess",
            "seed": "seed",
            "window": "window",
        },
        state={
            "wavenumbers_": "wavenumbers_",
            "range_": "target_range_",
            "domain_": "domain_",
            "components_": "components_",
            "coefficients_": "coefficients_",
            "intercept_": "intercept_",
        },
        migrate=migrate_model,
    ),
    "auto-ir": StoredClass(
        AutoIR,
        settings={"seed": "seed", "window": "window"},
        state={
            "wavenumbers_": "wavenumbers_",
            "range_": "target_range_",
            "domain_": "domain_",
            "scales_": "scales_",
            "members_": "members_",
            "weights_": "weights_",
            "coefficients_": "coefficients_",
            "held_out_rmse_": "held_out_rmse_",
            "interval_factor_": "interval_factor_",
            "subspaces_": "subspaces_",
            "sensitivities_": "sensitivities_",
            "held_out_predictions_": "held_out_predictions_",
            "suspect_rows_": "suspect_rows_",
        },
        migrate=migrate_auto_ir,
    ),
    "spectral/domain": StoredClass(
        SpectralDomain,
        settings={"window": "window"},
        state={
            "wavenumbers_": "wavenumbers_",
            "subspaces_": "subspaces_",
            "medians_": "medians_",
            "held_out_q_": "held_out_q_",
            "held_out_t2_": "held_out_t2_",
            "q_limit_": "q_limit_",
            "t2_limit_": "t2_limit_",
            "training_bands_": "training_bands_",
        },
    ),
    "spectral/subspace": StoredClass(
        Subspace,
        settings={"mean": "mean", "components": "components", "variances": "variances"},
    ),
    "spectral/nearest-scan-domain": StoredClass(
        NearestScanDomain,
        settings={
            "wavenumbers": "wavenumbers",
            "normalized_spectra": "normalized_spectra",
            "max_distance": "max_distance",
        },
    ),
}
