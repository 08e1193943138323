"""The Fox and Gordon–Taylor equations for a copolymer's glass transition temperature."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.constants import convert_temperature
from scipy.optimize import least_squares
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.features import Table, parse_table, read_polymers
from copolylib.models.validation import validate_choice, validate_seed, validate_target
from copolylib.polymers import canonicalize_homopolymer, compute_molar_mass, tokenize_header

UNITS = ("K", "C", "F")
_UNIT_BY_TOKEN = {"k": "K", "kelvin": "K", "f": "F", "degf": "F", "fahrenheit": "F"}
_UNIT_BY_TOKEN |= dict.fromkeys(["c", "degc", "oc", "ºc", "celsius"], "C")
# Below any polymer's Tg in kelvin (silicones have 130-150 K), so a lower value is in °C.
MIN_TG_KELVIN = 120
# Weak priors, which decide only what the rows leave undetermined: the standard deviations of a
# row about the equation, and of a monomer's log Tg and log k about their common values.
_RESIDUAL_STD_KELVIN = 3.0
_LOG_TG_STD = 1.0
_LOG_K_STD = 0.5


def infer_temperature_unit(name: object, values: ArrayLike) -> str:
    """Infer the unit of a column of glass transition temperatures.

    Parameters
    ----------
    name : str or None
        The column's name. If it ends in a unit, as ``tg_c`` and ``Tg (K)`` do, that decides.
    values : array-like
        Otherwise they are in °C if any is below 120, and in kelvin if none is.

    Returns
    -------
    {"K", "C", "F"}
    """
    last_token = "".join(tokenize_header(str(name).replace("℃", " C"))[-1:])
    is_celsius = np.nanmin(np.asarray(values, float)) < MIN_TG_KELVIN
    return _UNIT_BY_TOKEN.get(last_token, "C" if is_celsius else "K")


def _compute_weight_fractions(X: Table) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the monomers of `X`, and their weight fractions, of shape (n_rows, n_monomers)."""
    polymers = read_polymers(X, canonical=False)
    if polymers.has_beads:
        raise InputError("A mixing rule needs molar masses, which the table's beads don't have.")
    rows, slots = np.nonzero(polymers.fractions)
    members = polymers.members[rows, slots]
    molar_masses = np.array([compute_molar_mass(unit) for unit in polymers.units])
    masses = polymers.fractions[rows, slots] * molar_masses[members]
    homopolymers = np.array([canonicalize_homopolymer(unit) for unit in polymers.units], object)
    columns, monomers = pd.factorize(homopolymers[members], sort=True)
    return monomers, sparse.csr_array((masses / np.bincount(rows, masses)[rows], (rows, columns)))


def _compute_tg(weights: sparse.csr_array, tg: np.ndarray, k: np.ndarray) -> np.ndarray:
    return weights @ (k * tg) / (weights @ k)


class Fox(RegressorMixin, BaseEstimator):
    """The Fox equation, ``1 / Tg = Σ wᵢ / Tgᵢ``, with weight fractions and kelvin.

    A monomer's ``Tgᵢ`` is that of its homopolymer in the training rows. Without one, it is fitted
    to the monomer's copolymers. A monomer in no training row gets the mean of the others.

    Parameters
    ----------
    seed : int, default=1
        Unused; every model has this setting.
    unit : {"K", "C", "F"}, optional
        The unit of `y` and of the predictions. By default, the one that ends the name of `y`, as
        in ``tg_c`` or ``Tg (K)``; without that, °C if a value is below 120, and otherwise kelvin.
    extra : sequence of str, default=()
        Must be empty: the equation has no term for another column.

    Attributes
    ----------
    unit_ : str
        The unit of `y`.
    monomers_ : ndarray of str, shape (n_monomers,)
        The canonical repeat units of the training rows.
    homopolymer_tg_ : ndarray of shape (n_monomers,)
        Their ``Tgᵢ``, in kelvin.
    k_ : ndarray of shape (n_monomers,)
        Their Gordon–Taylor coefficients, which for Fox are proportional to ``1 / Tgᵢ``.
    """

    accepts_copolymer_table = True
    _fits_k = False

    def __init__(self, seed: int = 1, unit: str | None = None, extra: Sequence[str] = ()) -> None:
        self.seed = seed
        self.unit = unit
        self.extra = extra

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "k_")

    def get_target_params(self, name: object, values: np.ndarray) -> dict[str, object]:
        """Return the settings that depend on the whole target column, for use in every fold."""
        return {"unit": self.unit or infer_temperature_unit(name, values)}

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit the monomers' constants.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.
        y : array-like of shape (n_rows,)
            The glass transition temperatures.

        Returns
        -------
        self
        """
        self.__dict__.pop("k_", None)
        validate_seed(self.seed)
        if self.extra:
            raise InputError(
                f"A mixing rule reads only the composition; got extra={self.extra!r}. "
                "The models auto and ridge read extra columns."
            )
        values = validate_target(y, len(X))
        unit = self.get_target_params(getattr(y, "name", None), values)["unit"]
        self.unit_ = validate_choice("unit", str(unit), UNITS)
        kelvin = convert_temperature(values, self.unit_, "K")
        if kelvin.min() <= 0:
            raise InputError(
                f"y must be a temperature above absolute zero; got {values.min():g} with "
                f"unit={self.unit_!r}."
            )
        self.monomers_, weights = _compute_weight_fractions(parse_table(X))
        self.homopolymer_tg_, self.k_ = self._fit_constants(weights, kelvin)
        return self

    def _fit_constants(
        self, weights: sparse.csr_array, kelvin: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each monomer's Tg and k, with ``log k = -n log Tg + offset``."""
        monomer_count = weights.shape[1]
        is_homopolymer = np.diff(weights.indptr) == 1
        homopolymers = weights[is_homopolymer]
        row_counts = homopolymers.sum(axis=0)
        mean_tg = kelvin.mean()
        measured_tg = kelvin[is_homopolymer] @ homopolymers / row_counts.clip(1)
        # The parameters are each log(Tg / mean_tg), each offset, and n - 1.
        parameters = np.zeros(2 * monomer_count + 1)
        parameters[:monomer_count] = np.log(np.where(row_counts > 0, measured_tg / mean_tg, 1))
        is_free = np.r_[row_counts == 0, np.full(monomer_count + 1, self._fits_k)]
        prior_std = np.r_[np.repeat([_LOG_TG_STD, _LOG_K_STD], monomer_count), 1.0]
        prior = sparse.diags_array(_RESIDUAL_STD_KELVIN / prior_std[is_free])

        def compute_constants(free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            parameters[is_free] = free
            log_tg, offsets = parameters[:-1].reshape(2, -1)
            return mean_tg * np.exp(log_tg), np.exp(offsets - (1 + parameters[-1]) * log_tg)

        def compute_residuals(free: np.ndarray) -> np.ndarray:
            return np.r_[_compute_tg(weights, *compute_constants(free)) - kelvin, prior @ free]

        def compute_jacobian(free: np.ndarray) -> sparse.csr_array:
            tg, k = compute_constants(free)
            shares = sparse.csr_array(weights * k / (weights @ k)[:, None])
            by_log_k = shares * tg - shares * (shares @ tg)[:, None]
            by_log_tg = shares * tg - (1 + parameters[-1]) * by_log_k
            by_exponent = sparse.csr_array(-(by_log_k @ parameters[:monomer_count])[:, None])
            jacobian = sparse.hstack([by_log_tg, by_log_k, by_exponent], "csr")
            return sparse.vstack([jacobian[:, is_free], prior], "csr")

        free = parameters[is_free]
        if len(free):
            options = {"atol": 1e-10, "btol": 1e-10, "maxiter": 10 * len(free)}
            free = least_squares(compute_residuals, free, compute_jacobian, tr_options=options).x
        return compute_constants(free)

    def predict(self, X: Table) -> np.ndarray:
        """Predict the glass transition temperature.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        ndarray of shape (n_rows,)
            In the unit `unit_`.
        """
        check_is_fitted(self)
        monomers, weights = _compute_weight_fractions(X)
        # A new monomer has the index -1, which selects the appended mean.
        indices = pd.Index(self.monomers_).get_indexer(monomers)
        tg = np.r_[self.homopolymer_tg_, self.homopolymer_tg_.mean()][indices]
        k = np.r_[self.k_, np.median(self.k_)][indices]
        return convert_temperature(_compute_tg(weights, tg, k), "K", self.unit_)


class GordonTaylor(Fox):
    """The Gordon–Taylor equation, ``Tg = Σ kᵢ wᵢ Tgᵢ / Σ kᵢ wᵢ``, with one ``kᵢ`` per monomer.

    A pair's usual constant is ``k_B / k_A``, so it exists for an unmeasured pair too. The ``kᵢ``
    are fitted by least squares, and shrunk towards ``Tgᵢ ** -n`` with one fitted exponent; with
    ``n = 1`` that is the Fox equation. The ``Tgᵢ`` are found as in `Fox`.

    Parameters
    ----------
    seed, unit, extra
        As in `Fox`.

    Attributes
    ----------
    unit_, monomers_, homopolymer_tg_, k_
        As in `Fox`.
    """

    _fits_k = True
