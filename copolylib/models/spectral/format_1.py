"""The migration of spectral models from format 1, which stored no sample labels.

Limits for Q and T² can't be calibrated without those labels, so these models keep their stored
limit on the distance to the nearest training scan.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from copolylib.models.spectral.spectral_domain import build_assessment
from copolylib.models.stored_class import StoredObject
from copolylib.spectra.preprocessing import remove_baseline, smooth_spectra

# The stored limit is this multiple of the largest distance between neighboring training samples.
DISTANCE_MARGIN = 1.5


@dataclass(frozen=True)
class NearestScanDomain:
    """A domain whose Q is the squared distance to the nearest training scan. It has no T²."""

    wavenumbers: np.ndarray
    normalized_spectra: np.ndarray
    max_distance: float

    def assess_absorbances(self, absorbances: np.ndarray) -> pd.DataFrame:
        """Return the table of `SpectralDomain.assess`."""
        from sklearn.metrics import pairwise_distances_argmin_min

        heights = remove_baseline(*smooth_spectra(self.wavenumbers, absorbances))
        nearest_rows, distances = pairwise_distances_argmin_min(
            heights / np.sqrt(heights.shape[1]), self.normalized_spectra
        )
        q = (DISTANCE_MARGIN * distances / max(self.max_distance, 1e-12)) ** 2
        return build_assessment(q, np.zeros_like(q), (DISTANCE_MARGIN**2, np.inf), nearest_rows)


def migrate_model(stored: StoredObject) -> None:
    """Move a fitted model's training spectra and distance limit into its domain."""
    if state := stored.state:
        state["domain_"] = NearestScanDomain(
            np.asarray(state["wavenumbers_"]),
            np.asarray(state.pop("shapes_")),
            float(np.asarray(state.pop("max_distance_"))),
        )


def migrate_auto_ir(stored: StoredObject) -> None:
    """Also give the ensemble no subspaces, which keeps its weights the same for every scan."""
    migrate_model(stored)
    if state := stored.state:
        state["subspaces_"] = {}
        state["sensitivities_"] = np.zeros_like(state["weights_"])
        state["suspect_rows_"] = np.empty(0, int)
