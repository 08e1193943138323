"""`ratio-ann`: the method of Polyak et al., a small network on selected absorbance ratios."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from copolylib.models.spectral.base import SpectralModel
from copolylib.models.spectral.ratio_selector import RatioSelector
from copolylib.models.spectral.sigmoid_network import SigmoidNetwork
from copolylib.spectra.grid import Window


class RatioANN(SpectralModel):
    """A `RatioSelector` followed by a `SigmoidNetwork`.

    Parameters
    ----------
    window : (float, float) or None, default=(800, 1800)
        The range of wavenumbers to use, in 1/cm. None is the whole spectrum.
    floor : float, default=0.03
        The minimum absorbance, in every training scan, of a wavenumber that enters a ratio.
    count : int, default=148
        The number of ratios to select.
    threshold : float, optional
        If given, select all ratios whose suitability exceeds it, instead of `count` ratios.
    hidden : int or sequence of int, default=(4,)
        The number of sigmoid units in each of one or two hidden layers.
    restarts : int, default=10
        The number of training runs, each from random initial weights.
    iterations : int, default=100
        The maximum number of Levenberg–Marquardt steps per run.
    tolerance : float, default=0.02
        A run has converged once its RMSE is this fraction of the target's standard deviation.
    seed : int, default=1
        The seed of the initial weights and of the validation scans.
    validation_share : float, optional
        If given, this fraction of the scans is drawn at random for early stopping, and isn't
        fitted. A run ends after 6 steps without a lower error on them, and keeps its best weights.

    Attributes
    ----------
    wavenumbers_ : ndarray of shape (n_wavenumbers,)
        The grid of the calibration.
    domain_ : SpectralDomain
        The applicability domain.
    selector_ : RatioSelector
        The fitted selector.
    network_ : SigmoidNetwork
        The fitted network.
    """

    def __init__(
        self,
        window: Window = (800, 1800),
        floor: float = 0.03,
        count: int = 148,
        threshold: float | None = None,
        hidden: int | Sequence[int] = (4,),
        restarts: int = 10,
        iterations: int = 100,
        tolerance: float = 0.02,
        seed: int = 1,
        validation_share: float | None = None,
    ) -> None:
        self.window = window
        self.floor = floor
        self.count = count
        self.threshold = threshold
        self.hidden = hidden
        self.restarts = restarts
        self.iterations = iterations
        self.tolerance = tolerance
        self.seed = seed
        self.validation_share = validation_share

    def _fit_absorbances(self, absorbances: np.ndarray, y: np.ndarray, samples: np.ndarray) -> None:
        self.selector_ = RatioSelector(
            window=None, floor=self.floor, count=self.count, threshold=self.threshold
        )
        spectra = pd.DataFrame(absorbances, columns=self.wavenumbers_)
        ratios = self.selector_.fit_transform(spectra, y)
        self.ratio_limits_ = np.array([ratios.min(axis=0), ratios.max(axis=0)])
        self.network_ = SigmoidNetwork(
            hidden=self.hidden,
            restarts=self.restarts,
            iterations=self.iterations,
            tolerance=self.tolerance,
            seed=self.seed,
            validation_share=self.validation_share,
        ).fit(ratios, y)

    def _compute_ratios(self, absorbances: np.ndarray) -> np.ndarray:
        return self.selector_.transform(pd.DataFrame(absorbances, columns=self.wavenumbers_))

    def _predict_absorbances(self, absorbances: np.ndarray) -> np.ndarray:
        return self.network_.predict(self._compute_ratios(absorbances))

    def _is_outside_range(self, absorbances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        # Sigmoids saturate, so a sample beyond the calibrated range can be predicted within it.
        ratios = self._compute_ratios(absorbances)
        low, high = self.ratio_limits_
        fraction_in_range = ((low <= ratios) & (ratios <= high)).mean(axis=1)
        return (fraction_in_range < 0.5) | super()._is_outside_range(absorbances, predicted)
