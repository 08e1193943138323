"""The stored names of `auto`. The values of `KernelName` and `Parameter` are stored too."""

from typing import cast

import numpy as np

from copolylib.models.auto.block_sequence import BlockSequenceEncoder
from copolylib.models.auto.chain_encoder import ChainEncoder
from copolylib.models.auto.chirality import ChiralityEncoder
from copolylib.models.auto.estimator import Auto
from copolylib.models.auto.gaussian_process import (
    GaussianProcess,
    GaussianProcessEnsemble,
    KernelName,
)
from copolylib.models.auto.kernel_inputs import KernelScaling
from copolylib.models.auto.kernels import KernelParameters, Parameter
from copolylib.models.auto.landmarks import LandmarkEncoder
from copolylib.models.auto.network_ensemble import NetworkEnsemble
from copolylib.models.auto.polymer_encoder import NAMED_ARCHITECTURES, PolymerEncoder
from copolylib.models.auto.polymer_features import PolymerFeatures
from copolylib.models.auto.projection import BoundedProjection
from copolylib.models.auto.sequence_basis import LandmarkKernel, SequenceBasis
from copolylib.models.auto.sequence_regression import SequenceRegression
from copolylib.models.auto.unit_features import UnitFeatures
from copolylib.models.extra_columns import ExtraEncoder
from copolylib.models.stored_class import StoredClass, StoredObject

# These models were fitted with no onset. A narrow one changes only near-homopolymers.
FORMAT_1_ONSET_FRACTION = 0.02


def _migrate_estimator(stored: StoredObject) -> None:
    """Add the encoder. Format 1 reveals only whether Gaussian processes saw any order."""
    ensemble = stored.state.get("method_")
    if ensemble is None:
        return
    if isinstance(ensemble, GaussianProcessEnsemble) and not ensemble.training_polymers.order.any():
        encoder = PolymerEncoder(["random"], has_sequences=False)
    else:
        encoder = PolymerEncoder(
            list(NAMED_ARCHITECTURES), has_sequences=True, onset_fraction=FORMAT_1_ONSET_FRACTION
        )
    stored.state.update(encoder_=encoder, suspect_rows_=np.empty(0, int))


def _add_extra_encoder(stored: StoredObject) -> None:
    """Fill a gap in an extra column with the training mean, on the column's own scale."""
    if "extra_scale_" not in stored.state:
        return
    means, _ = np.asarray(stored.state["extra_scale_"])
    log_scales = np.asarray(stored.state["log_above_"])
    is_logarithmic, means = log_scales > 0, means.copy()
    means[is_logarithmic] = np.sinh(means[is_logarithmic]) * log_scales[is_logarithmic]
    extra = cast("list[str]", stored.settings["extra"])
    stored.state["extra_encoder_"] = ExtraEncoder.from_means(extra, means.tolist())


def _migrate_process(stored: StoredObject) -> None:
    """Drop the unused likelihood. The kernel "trend" is the Matérn kernel with no common units."""
    del stored.settings["fitness"]
    if stored.settings["kernel"] == "trend":
        stored.settings["kernel"] = KernelName.MATERN
        cast("KernelParameters", stored.settings["weights"])[Parameter.UNIT_RELEVANCES] = np.empty(
            0
        )


STORED_CLASSES = {
    "auto": StoredClass(
        Auto,
        settings={"extra": "extra", "method": "method", "seed": "seed"},
        state={
            "log_above_": "extra_log_scales_",
            "extra_scale_": "extra_scaling_",
            "centre_": "target_mean_",
            "scale_": "target_scale_",
            "method_name_": "method_name_",
            "method_": "ensemble_",
            "encoder_": "encoder_",
            "suspect_rows_": "suspect_rows_",
            "extra_encoder_": "extra_encoder_",
        },
        migrate=_migrate_estimator,
        migrate_format_2=_add_extra_encoder,
    ),
    "auto/polymer-encoder": StoredClass(
        PolymerEncoder,
        settings={
            "architectures": "architectures",
            "has_sequences": "has_sequences",
            "onset_fraction": "onset_fraction",
            "block_encoder": "block_encoder",
            "chirality_encoder": "chirality_encoder",
        },
    ),
    "auto/block-encoder": StoredClass(
        BlockSequenceEncoder, settings={"block_counts": "block_counts", "projection": "projection"}
    ),
    "auto/chirality-encoder": StoredClass(
        ChiralityEncoder, settings={"is_r_dominant": "is_r_dominant", "projection": "projection"}
    ),
    "auto/projection": StoredClass(
        BoundedProjection,
        settings={"low": "low", "high": "high", "mean": "mean", "matrix": "matrix"},
    ),
    "auto/committee": StoredClass(
        GaussianProcessEnsemble,
        settings={
            "rows": "training_polymers",
            "scales": "scaling",
            "members": "members",
            "says": "member_weights",
        },
    ),
    "auto/process": StoredClass(
        GaussianProcess,
        settings={
            "kernel": "kernel_name",
            "weights": "kernel_parameters",
            "noise": "noise_variance",
            "power": "warp_power",
            "dual": "dual_coefficients",
            "inverse": "precision",
        },
        migrate_format_2=_migrate_process,
    ),
    "auto/ensemble": StoredClass(
        NetworkEnsemble,
        settings={
            "landmarks": "encoder",
            "networks": "networks",
            "error": "validation_rmse",
            "step_count": "step_count",
            "refit_seed": "refit_seed",
            "landmark_frequencies": "landmark_frequencies",
            "validation_squared_distance": "validation_squared_distance",
        },
    ),
    "auto/landmarks": StoredClass(
        LandmarkEncoder,
        settings={
            "units": "landmarks",
            "scale": "descriptor_scaling",
            "centre": "kernel_means",
            "projection": "projection",
        },
    ),
    "auto/chain-encoder": StoredClass(
        ChainEncoder,
        settings={
            "reference_units": "reference_units",
            "unit_projection": "unit_projection",
            "unit_offset": "unit_offset",
            "min_length": "min_length",
            "median_length": "median_length",
            "length_projection": "length_projection",
            "has_named_architectures": "has_named_architectures",
        },
    ),
    "auto/sequence-regression": StoredClass(
        SequenceRegression,
        settings={
            "basis": "basis",
            "prior_variances": "prior_variances",
            "noise_variance": "noise_variance",
            "coefficients": "coefficients",
            "covariance_factor": "covariance_factor",
        },
    ),
    "auto/sequence-basis": StoredClass(
        SequenceBasis,
        settings={
            "rotation": "rotation",
            "feature_scaling": "feature_scaling",
            "feature_groups": "feature_groups",
            "interactions": "interactions",
            "kernels": "kernels",
        },
    ),
    "auto/landmark-kernel": StoredClass(
        LandmarkKernel,
        settings={
            "columns": "columns",
            "scales": "scales",
            "landmarks": "landmarks",
            "projection": "projection",
        },
    ),
    "auto/scales": StoredClass(
        KernelScaling,
        settings={
            "units": "descriptors",
            "rows": "row_features",
            "counts": "count_variances",
            "common_units": "common_units",
        },
    ),
    "auto/mixtures": StoredClass(
        PolymerFeatures,
        settings={
            "chemistry": "units",
            "members": "unit_indices",
            "moles": "mole_fractions",
            "order": "order",
            "pair_order": "pair_order",
            "extra": "extra",
        },
    ),
    "auto/chemistry": StoredClass(
        UnitFeatures,
        settings={
            "masses": "molar_masses",
            "descriptors": "descriptors",
            "owners": "unit_indices",
            "groups": "radius_groups",
            "keys": "hashes",
            "counts": "counts",
        },
    ),
}
