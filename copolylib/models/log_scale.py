"""The choice between a linear and a logarithmic scale for the target."""

import numpy as np
import pandas as pd

# The extremes are ignored, so that a mistyped value can't change the scale.
TRIMMED_FRACTION = 0.05
MIN_SPAN_RATIO = 100


def needs_log_scale(measured: np.ndarray) -> bool:
    """Tell whether `measured` is positive, spans decades, and is more symmetric as a logarithm.

    The last condition excludes a quantity that merely comes close to zero, such as a conversion.
    """
    values = np.unique(measured)
    trimmed_count = max(1, int(TRIMMED_FRACTION * len(values)))
    central = values[trimmed_count:-trimmed_count]
    if values[0] <= 0 or len(central) < 3 or central[-1] < MIN_SPAN_RATIO * central[0]:
        return False
    return bool(abs(pd.Series(np.log(central)).skew()) < pd.Series(central / central[-1]).skew())
