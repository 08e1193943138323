"""Models that predict a property from infrared spectra."""

from copolylib.models.spectral.auto_ir import AutoIR
from copolylib.models.spectral.pls import PLS
from copolylib.models.spectral.ratio_ann import RatioANN
from copolylib.models.spectral.ratio_selector import RatioSelector
from copolylib.models.spectral.sigmoid_network import SigmoidNetwork
from copolylib.models.spectral.spectral_domain import SpectralDomain

__all__ = ["PLS", "AutoIR", "RatioANN", "RatioSelector", "SigmoidNetwork", "SpectralDomain"]
