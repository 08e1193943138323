"""Features of a chain that don't depend on the end from which it is read.

A motif is a set of offsets along the chain: (0, 1) is a dyad, and (0, 2, 3) a triad with a gap. Its
features are products of one coordinate of each of its units, summed over all positions with a
weight. For two bead types at +1 and -1, they are the correlation functions of a cluster expansion.

Model files store one coefficient per feature, so the features and their order must never change.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from copolylib.models.auto.chain_encoder import Chains

# A group uses as many axes of the unit coordinates as fit in this number of features.
MAX_GROUP_SIZE = 128
# In units: the decay lengths of the weights at a chain end, and the widths of the windows.
END_DECAY_LENGTHS = np.array([1, 3])
WINDOW_WIDTHS = (3, 5, 8)
# The inverse temperature of the soft maximum over windows.
WINDOW_SHARPNESS = 3
# The numbers of half periods, over the whole chain, of the cosine weights.
COARSE_WAVE_NUMBERS = np.arange(1, 5)
FINE_WAVE_NUMBERS = np.arange(5, 20)

# From start positions (positions × 1) and their number in each chain (chains × 1 × 1), to weights
# that broadcast to chains × positions × weights.
type WeightFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


def compute_uniform_weights(starts: np.ndarray, start_counts: np.ndarray) -> np.ndarray:
    """Return equal weights for all positions."""
    return np.ones(starts.shape)


def compute_end_weights(starts: np.ndarray, start_counts: np.ndarray) -> np.ndarray:
    """Return weights that decay from the first unit, and cancel the division by the length."""
    return np.exp(-starts / END_DECAY_LENGTHS) * start_counts / END_DECAY_LENGTHS


def compute_coarse_weights(starts: np.ndarray, start_counts: np.ndarray) -> np.ndarray:
    """Return slow cosines, which distinguish gradients, and the middle from the ends."""
    return np.cos(np.pi * COARSE_WAVE_NUMBERS * (starts + 0.5) / start_counts)


def compute_fine_weights(starts: np.ndarray, start_counts: np.ndarray) -> np.ndarray:
    """Return fast cosines, which resolve each position in a chain of up to 20 units."""
    return np.cos(np.pi * FINE_WAVE_NUMBERS * (starts + 0.5) / start_counts)


class MotifGroup(NamedTuple):
    """The motifs of `unit_count` units whose last offset is from `min_span` to `max_span`."""

    unit_count: int
    min_span: int
    max_span: int
    compute_weights: WeightFunction = compute_uniform_weights


COMPOSITION = MotifGroup(1, 0, 0)
PROFILE = MotifGroup(1, 0, 0, compute_coarse_weights)
# Few features that summarize a chain: its composition, profile, pair correlations and tetrads.
SUMMARY_GROUPS = (
    COMPOSITION,
    PROFILE,
    *(MotifGroup(2, *spans) for spans in [(1, 1), (2, 2), (3, 4), (5, 8), (9, 19)]),
    MotifGroup(4, 3, 4),
)
# With the window extremes and the profile products.
SUMMARY_GROUP_COUNT = len(SUMMARY_GROUPS) + 2
DETAIL_GROUPS = (
    MotifGroup(3, 2, 3),
    MotifGroup(3, 4, 7),
    MotifGroup(4, 5, 7),
    MotifGroup(4, 8, 11),
    MotifGroup(5, 4, 6),
    MotifGroup(6, 5, 7),
    MotifGroup(1, 0, 0, compute_end_weights),
    MotifGroup(2, 1, 3, compute_end_weights),
    MotifGroup(4, 3, 4, compute_end_weights),
    MotifGroup(2, 1, 3, compute_coarse_weights),
    MotifGroup(4, 3, 4, compute_coarse_weights),
    MotifGroup(1, 0, 0, compute_fine_weights),
    MotifGroup(2, 1, 1, compute_fine_weights),
)


@cache
def list_motifs(group: MotifGroup) -> list[tuple[int, ...]]:
    """Return the offsets of each motif. With uniform weights, a mirror image is redundant."""
    if group.unit_count == 1:
        return [(0,)]
    motifs = [
        (0, *inner_offsets, span)
        for span in range(group.min_span, group.max_span + 1)
        for inner_offsets in combinations(range(1, span), group.unit_count - 2)
    ]
    if group.compute_weights is not compute_uniform_weights:
        return motifs
    return [m for m in motifs if m <= tuple(m[-1] - offset for offset in reversed(m))]


def _select_axes(points: np.ndarray, term_count: int, power: int) -> np.ndarray:
    """Return the leading axes of `points`, at least one, within `MAX_GROUP_SIZE` features."""
    return points[..., : max(int((MAX_GROUP_SIZE / term_count) ** (1 / power) + 1e-9), 1)]


def _count_weights(group: MotifGroup) -> int:
    return group.compute_weights(np.zeros((1, 1)), np.ones((1, 1, 1))).shape[-1]


def pool_motifs(points: np.ndarray, lengths: np.ndarray, group: MotifGroup) -> np.ndarray:
    """Return the features of `group`, for chains × positions × axes that are padded with 0."""
    motifs = list_motifs(group)
    points = _select_axes(points, len(motifs) * _count_weights(group), group.unit_count)
    chain_count, width, _ = points.shape
    points = np.pad(points, [(0, 0), (0, max(group.max_span + 1 - width, 0)), (0, 0)])
    # Weights depend only on the length, and cosines are costly.
    distinct_lengths, length_indices = np.unique(lengths, return_inverse=True)
    features = []
    for *offsets, span in motifs:
        position_count = points.shape[1] - span
        start_counts = np.maximum(distinct_lengths - span, 1)[:, None, None]
        weights = group.compute_weights(np.arange(position_count)[:, None], start_counts)
        products = (weights / distinct_lengths[:, None, None])[length_indices]
        for offset in offsets:
            factors = points[:, offset : offset + position_count]
            products = products[..., None] * factors[..., None, :]
            products = products.reshape(chain_count, position_count, -1)
        features.append((products.mT @ points[:, span:]).reshape(chain_count, -1))
    return np.hstack(features)


def compute_window_extremes(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return soft maxima and minima of each coordinate's moving average: the strongest segment."""
    points = _select_axes(points, 2 * len(WINDOW_WIDTHS), power=1)
    features = []
    for width in WINDOW_WIDTHS:
        sums = np.pad(points, [(0, 0), (width, width - 1), (0, 0)]).cumsum(axis=1)
        exponents = (sums[:, width:] - sums[:, :-width]) * (WINDOW_SHARPNESS / width)
        # With expm1, a window that lies in the padding adds 0.
        totals = np.hstack([np.expm1(sign * exponents).sum(axis=1) for sign in (1, -1)])
        features.append(np.log1p(totals / (lengths[:, None] + width - 1)))
    return np.hstack(features) / WINDOW_SHARPNESS


def compute_profile_products(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return products of the profile's coefficients: a gradient's own sign depends on the end."""
    points = _select_axes(points, len(COARSE_WAVE_NUMBERS) ** 2 // 2 + 1, power=2)
    coefficients = pool_motifs(points, lengths, PROFILE)
    first, second = np.triu_indices(coefficients.shape[1])
    return coefficients[:, first] * coefficients[:, second]


def compute_feature_groups(
    chains: Chains, chunk: np.ndarray, rotation: np.ndarray
) -> list[np.ndarray]:
    """Return one matrix of rows × features for each group, averaged over both directions.

    The first is the composition, the first `SUMMARY_GROUP_COUNT` summarize the chain, and the last
    is the covariates. `chunk` is from `chains.split_into_chunks`, and `rotation` is applied to the
    unit coordinates.
    """
    forward, lengths = chains.build_unit_indices(chunk), chains.lengths[chunk]
    # A negative position wraps around into the padding.
    positions = lengths[:, None] - 1 - np.arange(forward.shape[2])
    backward = np.take_along_axis(forward, positions[None], axis=2)
    unit_indices = np.concatenate([*forward, *backward])
    # The index of the padding, -1, selects the appended row of zeros.
    points = np.pad(chains.unit_coordinates @ rotation, [(0, 1), (0, 0)])[unit_indices]
    lengths = np.resize(lengths, len(points))
    groups = [
        *(pool_motifs(points, lengths, group) for group in SUMMARY_GROUPS),
        compute_window_extremes(points, lengths),
        compute_profile_products(points, lengths),
        *(pool_motifs(points, lengths, group) for group in DETAIL_GROUPS),
    ]
    means = [group.reshape(-1, len(chunk), group.shape[1]).mean(axis=0) for group in groups]
    return [*means, chains.covariates[chunk]]
