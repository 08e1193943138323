"""The order parameter of a chain: its fraction of unlike neighbors relative to a random chain's.

For adjacent units it is -1 in a block copolymer, 0 in a random one and 1 in an alternating one.
"""

import numpy as np

# The distances along the chain, in units, at which the order parameter is computed.
LAGS = (1, 2, 4, 8)
# A comonomer or an end block has its full effect on the architecture from this mole fraction.
ONSET_FRACTION = 0.1


def compute_onset(fractions: np.ndarray, onset_fraction: float = ONSET_FRACTION) -> np.ndarray:
    """Return a smooth step in `fractions`, from 0 at 0 to 1 at `onset_fraction`."""
    progress = np.clip(fractions / onset_fraction, 0, 1)
    return progress**2 * (3 - 2 * progress)


def compute_architecture_order(
    architecture: np.ndarray, mole_fractions: np.ndarray, steepness: np.ndarray
) -> np.ndarray:
    """Return the order parameters of long chains of named architectures, as rows × `LAGS`.

    Each row of `mole_fractions` must be in descending order.
    """
    order = np.zeros((len(mole_fractions), len(LAGS)))
    major_fractions = mole_fractions[:, 0]
    is_copolymer = major_fractions < 1
    order[is_copolymer & (architecture == "block")] = -1

    rows = is_copolymer & (architecture == "gradient")
    order[rows] = _compute_gradient_order(major_fractions[rows], steepness[rows])[:, None]

    rows = is_copolymer & (architecture == "alternating")
    random_unlike_fractions = (mole_fractions[rows] * (1 - mole_fractions[rows])).sum(axis=1)
    max_unlike_fractions = np.minimum(1, 2 * (1 - major_fractions[rows]))
    adjacent_order = max_unlike_fractions / random_unlike_fractions - 1
    order[rows] = adjacent_order[:, None] * np.where(np.array(LAGS) % 2 == 1, 1, -1)
    return order


def _compute_gradient_order(fractions: np.ndarray, steepness: np.ndarray) -> np.ndarray:
    """Return the order of chains in which a unit's probability is linear, clipped to [0, 1]."""
    slope = np.maximum(np.nan_to_num(steepness, nan=1.0), 1e-6)
    minor = np.minimum(fractions, 1 - fractions)
    clipped_high = np.minimum(np.sqrt(2 * minor * slope), 1)
    high = np.where(slope <= 2 * minor, minor + slope / 2, clipped_high)
    low = np.maximum(high - slope, 0)
    # The mean of p(1 - p) along the chain, where the probability p runs from low to high.
    mean_product = ((high**2 - low**2) / 2 - (high**3 - low**3) / 3) / slope
    return mean_product / (minor * (1 - minor)) - 1


def compute_sequence_order(
    chain: np.ndarray, slot_pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the order parameters of a periodic chain of slot indices: by lag, and by slot pair."""
    slot_count = max(chain.max(), slot_pairs.max()) + 1
    fractions = np.bincount(chain, minlength=slot_count) / len(chain)
    unlike_fractions = np.array([np.mean(chain != np.roll(chain, lag)) for lag in LAGS])
    dyad_codes = chain * slot_count + np.roll(chain, 1)
    dyad_counts = np.bincount(dyad_codes, minlength=slot_count**2).reshape(slot_count, slot_count)
    observed = (dyad_counts + dyad_counts.T)[slot_pairs[:, 0], slot_pairs[:, 1]] / len(chain)
    expected = 2 * fractions[slot_pairs].prod(axis=1)
    ratios = np.divide(observed, expected, out=np.ones(len(slot_pairs)), where=expected > 0)
    return unlike_fractions / (1 - fractions @ fractions) - 1, ratios - 1
