"""The featurizers: scikit-learn transformers from a table of copolymers to numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from copolylib.errors import InputError
from copolylib.models.extra_columns import ExtraEncoder, get_extra_names
from copolylib.models.validation import validate_boolean, validate_choice, validate_integer
from copolylib.polymers.beads import BEADS, get_chain_lengths, is_bead
from copolylib.polymers.chains import build_chains
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.fingerprints import (
    compute_bit_fingerprints,
    compute_count_fingerprints,
    compute_topological_fingerprints,
    select_substructures,
)
from copolylib.polymers.hydrolysis import hydrolyze_unit
from copolylib.polymers.schema import MAX_CHAIN_LENGTH
from copolylib.polymers.table import CopolymerTable

type Table = pd.DataFrame | CopolymerTable


def _has_trimers(X: Table) -> bool:
    return isinstance(X, pd.DataFrame) and "trimer" in X and "smiles_a" not in X


def parse_table(X: Table) -> Table:
    """Parse `X` once, for several featurizers. A table of trimers needs no parsing."""
    return X if _has_trimers(X) else CopolymerTable.from_input(X)


def select_rows(X: Table, rows: np.ndarray) -> Table:
    """Return the rows of `X` at the positions `rows`."""
    return X.select_rows(rows) if isinstance(X, CopolymerTable) else X.iloc[rows]


def select_first_rows(X: Table, row_count: int) -> Table:
    """Return the first `row_count` rows of `X`."""
    return X if row_count == len(X) else select_rows(X, np.arange(row_count))


def read_polymers(X: Table, canonical: bool) -> Copolymers:
    """Return the polymers of `X`. In a `trimer` column, each whole molecule counts as one unit."""
    table = parse_table(X)
    if isinstance(table, CopolymerTable):
        return table.get_polymers(canonical)
    members, molecules = pd.factorize(table["trimer"].fillna("?"))
    return Copolymers(
        units=tuple(molecules),
        members=members[:, None],
        fractions=np.ones((len(table), 1)),
        architecture=np.full(len(table), "homopolymer"),
        sequence=np.full(len(table), "", dtype=object),
        steepness=np.full(len(table), np.nan),
    )


def compute_scaling(values: np.ndarray) -> np.ndarray:
    """Return the mean and standard deviation of each column. A constant column has a scale of 1."""
    scale = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    return np.array([values.mean(axis=0), scale])


def select_vocabulary(
    polymers: Copolymers,
    radius: int,
    max_features: int | None,
    skip_copies: bool = True,
    stereo: bool = True,
) -> np.ndarray:
    """Select the substructures that occur in the most polymers.

    Parameters
    ----------
    polymers : Copolymers
        The training rows.
    radius, max_features, skip_copies, stereo
        As in `WeightedFingerprint`.

    Returns
    -------
    ndarray of int, shape (n_substructures,)
        RDKit's ids, the most frequent first. Beads are in alphabetical order.
    """
    present_units = polymers.members[polymers.fractions > 0]
    rows_per_unit = np.bincount(present_units, minlength=len(polymers.units))
    vocabulary = select_substructures(
        polymers.units, rows_per_unit, radius, max_features, skip_copies, stereo=stereo
    )
    return -np.sort(-vocabulary) if polymers.has_beads else vocabulary


def _validate_vocabulary(vocabulary: ArrayLike) -> np.ndarray:
    ids = np.asarray(vocabulary)
    if ids.ndim != 1 or ids.dtype.kind not in "iu" or not 0 < len(ids) == len(np.unique(ids)):
        raise InputError(
            f"vocabulary must be a sequence of distinct substructure ids; got {vocabulary!r:.80}."
        )
    return ids.astype(np.int64)


def build_fraction_matrix(polymers: Copolymers) -> sparse.csr_array:
    """Return the mole fraction of each unit in each polymer, of shape (n_rows, n_units)."""
    row_count, slot_count = polymers.members.shape
    row_starts = np.arange(row_count + 1) * slot_count
    return sparse.csr_array(
        (polymers.fractions.ravel().astype(np.float32), polymers.members.flatten(), row_starts),
        shape=(row_count, len(polymers.units)),
    )


def compute_weighted_fingerprints(polymers: Copolymers, fingerprints: np.ndarray) -> np.ndarray:
    """Average the fingerprints of each polymer's units, weighted by their mole fractions.

    Parameters
    ----------
    polymers : Copolymers
        The polymers.
    fingerprints : ndarray of shape (n_units, n_features)
        One row for each of ``polymers.units``.

    Returns
    -------
    ndarray of shape (n_rows, n_features)
    """
    return build_fraction_matrix(polymers) @ fingerprints


# A dataclass generates the `__init__` in which scikit-learn finds the settings.
@dataclass(kw_only=True, eq=False, repr=False)
class WeightedFingerprint(TransformerMixin, BaseEstimator):
    """Morgan substructure counts of the repeat units, weighted by mole fraction.

    For a bead table, the columns are the fractions of the beads, which are never centered. If the
    training chains differ in length, the length follows `extra` as one more column.

    Parameters
    ----------
    radius : int, default=3
        The radius of the Morgan fingerprint, in bonds.
    max_features : int or None, default=128
        The number of substructures to keep: those in the most training rows. None keeps all.
    skip_copies : bool, default=True
        If not all substructures fit, drop first those whose column duplicates another.
    stereo : bool, default=True
        Whether stereoisomers, such as cis and trans, get different substructures.
    canonical : bool, default=True
        Whether to canonicalize the polymers. If false, each unit keeps its cut.
    center : bool, default=False
        Whether to subtract the mean fingerprint of the training rows.
    extra : sequence of str, default=()
        Further columns, numeric or categorical, to impute, standardize and append.
    vocabulary : sequence of int, optional
        The substructure id of each column. It replaces the selection by `max_features`.

    Attributes
    ----------
    vocabulary_ : ndarray of int, shape (n_substructures,)
        RDKit's id of the substructure in each column.
    mean_fingerprint_ : ndarray of shape (n_substructures,)
        The mean of the training rows.
    extra_encoder_ : ExtraEncoder
        The medians and the categories of the extra columns.
    extra_scaling_ : ndarray of shape (2, n_extra)
        The mean and standard deviation of each encoded extra column.
    """

    radius: int = 3
    max_features: int | None = 128
    skip_copies: bool = True
    stereo: bool = True
    canonical: bool = True
    center: bool = False
    extra: Sequence[str] = ()
    vocabulary: ArrayLike | None = None

    accepts_copolymer_table: ClassVar[bool] = True

    def fit(self, X: Table, y: ArrayLike | None = None) -> Self:
        """Select the vocabulary and compute the scaling.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.
        y : array-like, optional
            Ignored.

        Returns
        -------
        self
        """
        radius = validate_integer("radius", self.radius, minimum=0)
        max_features = self.max_features
        if max_features is not None:
            max_features = validate_integer("max_features", max_features)
        for name in ("skip_copies", "stereo", "canonical", "center"):
            validate_boolean(name, getattr(self, name))
        polymers = read_polymers(X, self.canonical)
        self.extra_encoder_ = ExtraEncoder.from_training_rows(X, self.extra)
        has_length = polymers.has_beads and np.ptp(get_chain_lengths(polymers)) > 0
        self.extra_scaling_ = compute_scaling(self._read_extra(X, bool(has_length)))
        if self.vocabulary is None:
            self.vocabulary_ = select_vocabulary(
                polymers, radius, max_features, bool(self.skip_copies), bool(self.stereo)
            )
        else:
            self.vocabulary_ = _validate_vocabulary(self.vocabulary)
        unit_totals = np.bincount(
            polymers.members.ravel(), polymers.fractions.ravel(), len(polymers.units)
        )
        total_fingerprint = unit_totals @ self._count_substructures(polymers.units)
        self.mean_fingerprint_ = (total_fingerprint / len(polymers)).astype(np.float32)
        return self

    def _has_beads(self) -> bool:
        return bool(self.vocabulary_[0] < 0)

    def _get_extra_encoder(self) -> ExtraEncoder:
        if hasattr(self, "extra_encoder_"):
            return self.extra_encoder_
        # An older file has only the scaling, of columns that are all numeric.
        names = get_extra_names(self.extra)
        return ExtraEncoder.from_means(names, self.extra_scaling_[0, : len(names)])

    def _has_length_column(self) -> bool:
        return self.extra_scaling_.shape[1] > len(self._get_extra_encoder().get_feature_names())

    def _read_extra(self, X: Table, has_length: bool) -> np.ndarray:
        values = self._get_extra_encoder().encode_rows(X)
        if not has_length:
            return values
        return np.column_stack([values, get_chain_lengths(read_polymers(X, canonical=False))])

    def _count_substructures(self, units: Sequence[str]) -> np.ndarray:
        if any(is_bead(unit) != self._has_beads() for unit in units):
            kinds = ["repeat units (smiles_a)", "beads (a sequence and no SMILES)"]
            expected, actual = kinds[::-1] if self._has_beads() else kinds
            raise InputError(f"The model's features are for {expected}; the table has {actual}.")
        return compute_count_fingerprints(
            units, self.vocabulary_, int(self.radius), stereo=bool(self.stereo)
        )

    def transform_units(self, units: Sequence[str]) -> np.ndarray:
        """Compute the fingerprint of each repeat unit.

        Parameters
        ----------
        units : sequence of str
            SMILES, which are used as they are written.

        Returns
        -------
        ndarray of shape (n_units, n_substructures)
        """
        check_is_fitted(self)
        counts = self._count_substructures(units)
        return counts - self.mean_fingerprint_ if self.center and not self._has_beads() else counts

    def transform_extra(self, X: Table) -> np.ndarray:
        """Standardize the extra columns.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        ndarray of shape (n_rows, n_extra)
        """
        check_is_fitted(self)
        center, scale = self.extra_scaling_
        values = self._read_extra(X, self._has_length_column())
        return ((values - center) / scale).astype(np.float32)

    def transform(self, X: Table) -> np.ndarray:
        """Compute the weighted fingerprints.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        ndarray of shape (n_rows, n_substructures + n_extra)
        """
        polymers = read_polymers(X, self.canonical)
        weighted = compute_weighted_fingerprints(polymers, self.transform_units(polymers.units))
        extra = self.transform_extra(X)
        return np.hstack([weighted, extra]) if extra.size else weighted

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the column names: ``morgan_<id>`` or the bead for each, then `extra`."""
        check_is_fitted(self)
        names = [BEADS[-1 - key] if key < 0 else f"morgan_{key}" for key in self.vocabulary_]
        length_names = ["chain length"] if self._has_length_column() else []
        extra_names = self._get_extra_encoder().get_feature_names()
        return np.array([*names, *extra_names, *length_names], dtype=object)


@dataclass(kw_only=True, eq=False, repr=False)
class ChainPattern(TransformerMixin, BaseEstimator):
    """The monomer at each position of a chain: 0 for A, 1 for B, and so on.

    Parameters
    ----------
    chain_length : int, default=100
        The number of units in a chain.
    draw : int, default=0
        Selects one of the possible chains of a random or gradient copolymer.
    canonical : bool, default=True
        Whether to canonicalize the polymers. If false, A is the table's ``smiles_a``.
    coupled, truncate : bool, default=False
        As in `copolylib.polymers.build_chains`.
    """

    chain_length: int = 100
    draw: int = 0
    canonical: bool = True
    coupled: bool = False
    truncate: bool = False

    accepts_copolymer_table: ClassVar[bool] = True

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Table, y: ArrayLike | None = None) -> Self:
        """Validate the settings. Nothing is learned from `X` or `y`."""
        validate_integer("chain_length", self.chain_length, maximum=MAX_CHAIN_LENGTH)
        validate_integer("draw", self.draw, minimum=0)
        for name in ("canonical", "coupled", "truncate"):
            validate_boolean(name, getattr(self, name))
        return self

    def transform(self, X: Table) -> np.ndarray:
        """Build one chain for each polymer.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer per row.

        Returns
        -------
        ndarray of int8, shape (n_rows, chain_length)
        """
        polymers = read_polymers(X, self.canonical)
        length, draw = int(self.chain_length), int(self.draw)
        return build_chains(polymers, length, draw, coupled=self.coupled, truncate=self.truncate)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the column names: ``position_0``, ``position_1``, and so on."""
        return np.array([f"position_{index}" for index in range(self.chain_length)], dtype=object)


@dataclass(kw_only=True, eq=False, repr=False)
class MonomerBits(TransformerMixin, BaseEstimator):
    """The inputs of Jiang et al.: the fingerprint bits of A and of B, and the fraction of A.

    An absent monomer has no bits set. No column is scaled.

    Parameters
    ----------
    bits : int, default=128
        The length of each monomer's fingerprint.
    radius : int, default=3
        The radius of the Morgan fingerprint, in bonds.
    stereo : bool, default=True
        Whether stereoisomers, such as cis and trans, get different bits.
    canonical : bool, default=True
        Whether to canonicalize the polymers. If false, A is the table's ``smiles_a``.
    extra : sequence of str, default=()
        Further columns, numeric or categorical, to impute and append.
    fingerprint : {"morgan", "topological"}, default="morgan"
        The kind of fingerprint. RDKit's topological one ignores `radius`.
    hydrolyze : bool, default=False
        Whether the bits are those of `hydrolyze_unit`'s molecule, such as a hydroxy acid.
    """

    bits: int = 128
    fingerprint: str = "morgan"
    hydrolyze: bool = False
    radius: int = 3
    stereo: bool = True
    canonical: bool = True
    extra: Sequence[str] = ()

    accepts_copolymer_table: ClassVar[bool] = True

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Table, y: ArrayLike | None = None) -> Self:
        """Validate the settings, and learn the medians and categories of `X`'s extra columns."""
        validate_integer("bits", self.bits)
        validate_choice("fingerprint", self.fingerprint, ("morgan", "topological"))
        validate_boolean("hydrolyze", self.hydrolyze)
        validate_integer("radius", self.radius, minimum=0)
        validate_boolean("stereo", self.stereo)
        validate_boolean("canonical", self.canonical)
        self.extra_encoder_ = ExtraEncoder.from_training_rows(X, self.extra)
        return self

    def transform(self, X: Table) -> np.ndarray:
        """Compute the features.

        Parameters
        ----------
        X : pandas.DataFrame or CopolymerTable
            One polymer of one or two monomers per row.

        Returns
        -------
        ndarray of shape (n_rows, 2 * bits + 1 + n_extra)
        """
        polymers = read_polymers(X, self.canonical)
        if invalid_count := (polymers.fractions[:, 2:] > 0).any(axis=1).sum():
            raise InputError(
                f"pha-dnn and MonomerBits take one or two monomers, A and B, but {invalid_count} "
                "rows have more. The model auto takes any number."
            )
        # A table of homopolymers has only one slot.
        members = np.pad(polymers.members, [(0, 0), (0, 1)])[:, :2]
        fractions = np.pad(polymers.fractions, [(0, 0), (0, 1)])[:, :2]
        hydrolyze = self.hydrolyze and not polymers.has_beads
        units = list(map(hydrolyze_unit, polymers.units)) if hydrolyze else polymers.units
        length, stereo = int(self.bits), bool(self.stereo)
        if self.fingerprint == "topological" and not polymers.has_beads:
            unit_bits = compute_topological_fingerprints(units, length, stereo=stereo)
        else:
            unit_bits = compute_bit_fingerprints(units, length, int(self.radius), stereo=stereo)
        bits = unit_bits[members]
        bits[fractions == 0] = 0
        # Without `fit`, there are no training rows but these.
        encoder = vars(self).get("extra_encoder_") or ExtraEncoder.from_training_rows(X, self.extra)
        columns = [bits.reshape(len(X), -1), fractions[:, :1], encoder.encode_rows(X)]
        return np.hstack(columns, dtype=np.float32)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the column names: ``a_bit_<i>``, ``b_bit_<i>``, ``fraction_a``, then `extra`."""
        names = [f"{slot}_bit_{index}" for slot in "ab" for index in range(self.bits)]
        encoder = vars(self).get("extra_encoder_")
        extra_names = encoder.get_feature_names() if encoder else get_extra_names(self.extra)
        return np.array([*names, "fraction_a", *extra_names], dtype=object)
