"""All ratios of two absorbances, and their correlation with a target.

Absorbances are positive, one row per scan. In every map, entry [i, j] is for A[i] / A[j].
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from copolylib.errors import InputError
from copolylib.parallel import map_threads

MAX_WAVENUMBERS = 5000
# The number of values per sort call: small enough to stay in the CPU cache.
_BLOCK_SIZE = 2**15
_TASK_COUNT = 32
# A ratio whose relative variance is below this varies by rounding error alone.
_MIN_RELATIVE_VARIANCE = 1e-13
# The lower bounds of the bins of scaled slope that `select_ratios` searches in turn.
_SLOPE_BOUNDS = (*0.8 ** np.arange(1, 30), 0)


@dataclass(frozen=True)
class RatioMaps:
    """Statistics of every ratio against a target, each of shape (n_wavenumbers, n_wavenumbers).

    Attributes
    ----------
    pearson, spearman : ndarray
        The correlation coefficients. They are NaN for a constant ratio, as on the diagonal.
    slope : ndarray
        The slope of the least-squares line of the ratio against the target.
    suitability : ndarray
        ``spearman * slope / abs(slope).max()``: at most 1, and independent of the target's unit.
    """

    pearson: np.ndarray
    spearman: np.ndarray
    slope: np.ndarray
    suitability: np.ndarray


def ratio_surface(spectrum: ArrayLike, floor: float = 0.03) -> np.ndarray:
    """Compute every ratio of two absorbances of one spectrum.

    Parameters
    ----------
    spectrum : array-like of shape (n_wavenumbers,)
        The absorbances.
    floor : float, default=0.03
        The minimum absorbance of a numerator or denominator.

    Returns
    -------
    ndarray of shape (n_wavenumbers, n_wavenumbers)
        ``spectrum[i] / spectrum[j]``, or NaN where either is below `floor`.
    """
    masked = np.where(np.asarray(spectrum) >= floor, spectrum, np.nan)
    return masked[:, None] / masked


def _validate_inputs(absorbances: ArrayLike, target: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the absorbances transposed, so that each ratio is contiguous, and the target."""
    spectra, y = np.asarray(absorbances, float), np.asarray(target, float)
    if spectra.ndim != 2:
        raise InputError(f"absorbances must have one row per scan; got shape {spectra.shape}.")
    if spectra.shape[1] > MAX_WAVENUMBERS:
        raise InputError(
            f"absorbances must have at most {MAX_WAVENUMBERS:,} wavenumbers; got "
            f"{spectra.shape[1]:,}. Narrow the window, or raise the floor."
        )
    if not (spectra > 0).all():
        raise InputError("absorbances must be positive. Drop the wavenumbers below a floor.")
    if y.shape != (len(spectra),) or not np.isfinite(y).all():
        raise InputError(f"target must hold a finite number for each of the {len(spectra)} scans.")
    if np.ptp(y) == 0:
        raise InputError(f"target must vary; got {y[0]:g} for every scan.")
    return np.ascontiguousarray(spectra.T), y


def _compute_linear_maps(columns: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the Pearson and slope maps. A sum of A[i] / A[j] over scans is a matrix product."""
    centered_y, reciprocals = y - y.mean(), 1 / columns.T
    covariance = (columns * centered_y / len(y)) @ reciprocals
    squared_mean = ((columns / len(y)) @ reciprocals) ** 2
    variance = (columns**2 / len(y)) @ reciprocals**2
    variance -= squared_mean
    is_constant = variance < _MIN_RELATIVE_VARIANCE * squared_mean
    variance[is_constant] = np.nan
    covariance[is_constant] = 0
    pearson = covariance / np.sqrt(variance * y.var())
    return np.clip(pearson, -1, 1, out=pearson), covariance / y.var()


class _RankCorrelation:
    """Spearman's coefficient of many series with one target, from a single integer sort.

    Positive floats sort as their bit patterns do. With each scan's index written into the lowest
    bits, the sort permutes that index too, which is several times faster than an argsort.
    """

    def __init__(self, y: np.ndarray) -> None:
        # Imported here, because every command loads this module and few need the library.
        from scipy.stats import rankdata

        self.scan_indices = np.arange(len(y))
        self.index_mask = (1 << len(y).bit_length()) - 1
        self.centered_positions = self.scan_indices - (len(y) - 1) / 2
        centered_ranks = rankdata(y) - (len(y) + 1) / 2
        self.unit_ranks = centered_ranks / np.linalg.norm(centered_ranks)

    def __call__(self, series: np.ndarray) -> np.ndarray:
        keys = series.view(np.int64) & ~self.index_mask
        keys |= self.scan_indices
        keys.sort(axis=1)
        sorted_scans = keys & self.index_mask
        products = self.unit_ranks.take(sorted_scans) @ self.centered_positions
        squared_norms = np.full(len(series), self.centered_positions @ self.centered_positions)
        is_close = (keys[:, 1:] ^ keys[:, :-1]) <= self.index_mask
        if is_close.any():
            product_changes, norm_changes = self._resolve_ties(series, sorted_scans, is_close)
            products += product_changes
            squared_norms += norm_changes
        return products / np.sqrt(squared_norms.clip(min=1e-9))

    def _resolve_ties(
        self, series: np.ndarray, sorted_scans: np.ndarray, is_close: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the changes in each row's product and squared norm from exact, average ranks.

        Only neighbors whose keys differ in the index alone are reordered, so the few ties that
        rounded absorbances give in most rows cost little.
        """
        is_ambiguous = np.zeros(series.shape, bool)
        is_ambiguous[:, 1:] = is_close
        is_ambiguous[:, :-1] |= is_close
        rows, columns = np.divmod(np.flatnonzero(is_ambiguous), series.shape[1])
        scans, positions = sorted_scans[rows, columns], self.centered_positions[columns]
        values = series[rows, scans]
        order = np.lexsort((values, rows))
        starts_tie = np.concatenate([[True], (np.diff(values[order]) != 0) | (np.diff(rows) != 0)])
        tie_ids = np.cumsum(starts_tie) - 1
        ranks = (np.bincount(tie_ids, positions) / np.bincount(tie_ids))[tie_ids]
        changes = self.unit_ranks[scans[order]] * ranks - self.unit_ranks[scans] * positions
        return (
            np.bincount(rows, changes, len(series)),
            np.bincount(rows, ranks**2 - positions**2, len(series)),
        )


def _get_slope_scale(slope: np.ndarray) -> float:
    """Return the largest absolute slope, or 1 if all are zero."""
    return max(slope.max(), -slope.min()) or 1.0


def ratio_maps(absorbances: ArrayLike, target: ArrayLike) -> RatioMaps:
    """Compute the Pearson, Spearman, slope and suitability maps of all ratios against a target.

    Parameters
    ----------
    absorbances : array-like of shape (n_scans, n_wavenumbers)
        Positive absorbances, at no more than 5,000 wavenumbers.
    target : array-like of shape (n_scans,)
        The property of each scan's sample.

    Returns
    -------
    RatioMaps
        The four maps. Entry [i, j] is for ``absorbances[:, i] / absorbances[:, j]``.
    """
    columns, y = _validate_inputs(absorbances, target)
    pearson, slope = _compute_linear_maps(columns, y)
    correlate, column_count = _RankCorrelation(y), len(columns)
    spearman = np.zeros((column_count, column_count))
    block_length = max(1, _BLOCK_SIZE // len(y))

    def fill_rows(rows: range) -> None:
        for row in rows:
            for start in range(row + 1, column_count, block_length):
                block = slice(start, start + block_length)
                spearman[row, block] = correlate(columns[row] / columns[block])

    tasks = [range(first, column_count, _TASK_COUNT) for first in range(_TASK_COUNT)]
    map_threads(fill_rows, tasks, "ranking ratios")
    # A ratio's reciprocal has the reverse order, so the map is antisymmetric.
    spearman -= spearman.T
    spearman[np.isnan(pearson)] = np.nan
    return RatioMaps(pearson, spearman, slope, spearman * slope / _get_slope_scale(slope))


def select_ratios(
    absorbances: ArrayLike, target: ArrayLike, count: int, threshold: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Find the ratios with the highest suitability, without computing the whole Spearman map.

    The scaled slope is an upper bound on the suitability, so ratios are ranked in order of
    descending slope until no remaining one can be selected.

    Parameters
    ----------
    absorbances : array-like of shape (n_scans, n_wavenumbers)
        Positive absorbances, at no more than 5,000 wavenumbers.
    target : array-like of shape (n_scans,)
        The property of each scan's sample.
    count : int
        The maximum number of ratios.
    threshold : float, default=0.0
        The suitability that a ratio must exceed.

    Returns
    -------
    pairs : ndarray of shape (n_ratios, 2)
        The column indices of each numerator and denominator, by descending suitability.
    suitability : ndarray of shape (n_ratios,)
        The same values as in `ratio_maps`.
    """
    columns, y = _validate_inputs(absorbances, target)
    slope = _compute_linear_maps(columns, y)[1].ravel()
    slope /= _get_slope_scale(slope)
    absolute_slope, correlate = np.abs(slope), _RankCorrelation(y)
    selected, scores = np.empty(0, int), np.empty(0)
    block_length = max(1, _BLOCK_SIZE // len(y))
    upper_bound = np.inf
    for lower_bound in _SLOPE_BOUNDS:
        candidates = np.flatnonzero(
            (absolute_slope > max(lower_bound, threshold)) & (absolute_slope <= upper_bound)
        )
        score_blocks = [scores]
        for start in range(0, len(candidates), block_length):
            block = candidates[start : start + block_length]
            numerators, denominators = np.divmod(block, len(columns))
            spearman = correlate(columns[numerators] / columns[denominators])
            score_blocks.append(spearman * slope[block])
        selected, scores = np.concatenate([selected, candidates]), np.concatenate(score_blocks)
        kept_count = min(count, (scores > threshold).sum())
        order = np.argsort(-scores, kind="stable")[:kept_count]
        selected, scores = selected[order], scores[order]
        if lower_bound <= threshold or (len(selected) == count and scores[-1] >= lower_bound):
            break
        upper_bound = lower_bound
    return np.column_stack(np.divmod(selected, len(columns))), scores
