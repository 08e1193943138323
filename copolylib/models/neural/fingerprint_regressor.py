"""Networks on count fingerprints and chains: the base classes, and the user's own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from copolylib.errors import InputError
from copolylib.models.extra_columns import get_extra_names
from copolylib.models.features import (
    Table,
    WeightedFingerprint,
    compute_weighted_fingerprints,
    read_polymers,
)
from copolylib.models.neural.inputs import SLOT_COUNT, EncodedRows
from copolylib.models.neural.network import InputShapes, Network
from copolylib.models.neural.regressor import (
    FITTED_ATTRIBUTES,
    TRAINING_PARAMETERS,
    NetworkRegressor,
)
from copolylib.models.validation import validate_boolean, validate_integer, validate_number
from copolylib.polymers.beads import BEADS, get_chain_lengths
from copolylib.polymers.chains import PADDING, build_chains, compute_truncated_counts
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.schema import MAX_CHAIN_LENGTH

# Fingerprints are padded with zeros to a multiple of this, so that folds share a trace.
COLUMN_MULTIPLE = 16
DEFAULT_CHAIN_LENGTH = 100

FINGERPRINT_PARAMETERS = f"""\
{TRAINING_PARAMETERS}
    max_features : int or None, default=128
        The number of substructures to keep: those in the most training rows. None keeps all.
    skip_copies : bool, default=True
        If not all substructures fit, drop first those whose column duplicates another.
    vocabulary : sequence of int, optional
        The substructure id of each fingerprint column, in place of the selection by `max_features`.
    whole_percentages : bool, default=False
        Whether the weights of "vector" are truncated percentages, rather than mole fractions."""
CHAIN_PARAMETERS = f"""\
{FINGERPRINT_PARAMETERS}
    chain_length : int or None, default=None
        The number of units in a chain. None is 100, or the longest bead chain that `fit` gets.
    chains : int
        The number of chains drawn for each polymer. Each is a training row, and their predictions
        are averaged.
    coupled_chains : bool, default=True
        Whether all rows use the same random numbers, so that similar compositions get similar
        chains. If false, the chains of different polymers are independent.
    truncate_counts : bool, default=False
        Whether each monomer's number of units is rounded down, rather than by largest remainder.
    pattern_values : sequence of float, optional
        The values of A, B, ... in "pattern". A monomer without one has its index."""


def _index_used_units(polymers: Copolymers) -> tuple[np.ndarray, np.ndarray]:
    """Return each slot's index into the units that occur, and those units in order of occurrence.

    The inputs then don't depend on other units in the table that the rows were selected from.
    """
    is_present = polymers.fractions > 0
    members = np.zeros_like(polymers.members)
    members[is_present], used_units = pd.factorize(polymers.members[is_present])
    return members, used_units


@dataclass(kw_only=True, eq=False, repr=False)
class FingerprintRegressor(NetworkRegressor):
    """A network on the inputs "vector" and "extra"."""

    max_features: int | None = 128
    skip_copies: bool = True
    vocabulary: ArrayLike | None = None
    whole_percentages: bool = False

    @property
    def vocabulary_(self) -> np.ndarray:
        """RDKit's id of the substructure in each fingerprint column, before the padding."""
        return self.featurizer_.vocabulary_

    def _fit_featurizer(self, table: Table) -> None:
        validate_boolean("whole_percentages", self.whole_percentages)
        self.featurizer_ = WeightedFingerprint(
            radius=self.radius,
            max_features=self.max_features,
            skip_copies=self.skip_copies,
            stereo=self.stereo,
            canonical=self.canonical,
            center=self.rescale,
            extra=self.extra,
            vocabulary=self.vocabulary,
        ).fit(table)

    def _count_padded_columns(self) -> int:
        column_count = len(self.vocabulary_)
        if self.featurizer_.vocabulary is not None:
            # All folds have these columns. The lower bound leaves room for the CNN's kernels.
            return max(column_count, COLUMN_MULTIPLE)
        return column_count + -column_count % COLUMN_MULTIPLE

    def _compute_fingerprints(self, units: Sequence[str]) -> np.ndarray:
        padding = self._count_padded_columns() - len(self.vocabulary_)
        return np.pad(self.featurizer_.transform_units(units), [(0, 0), (0, padding)])

    def _get_input_shapes(self) -> InputShapes:
        extra_count = self.featurizer_.extra_scaling_.shape[1]
        shapes = {"vector": (self._count_padded_columns() + extra_count,)}
        return shapes | {"extra": (extra_count,)} if extra_count else shapes

    def _validate_network(self, network: Network) -> None:
        names = get_extra_names(self.extra)
        if names and not {"vector", "extra"} & set(network.inputs):
            raise InputError(
                f'extra names {names}, but build uses neither inputs["vector"] nor '
                'inputs["extra"], which hold those columns.'
            )

    def _encode_polymers(self, table: Table, input_names: Collection[str]) -> dict[str, np.ndarray]:
        """Return the arrays of `EncodedRows` but the chain, with one row for each polymer."""
        polymers = read_polymers(table, self.featurizer_.canonical)
        fingerprints = self._compute_fingerprints(polymers.units)
        arrays = {"extra": self.featurizer_.transform_extra(table)}
        if "vector" in input_names:
            weights = polymers.fractions
            if self.whole_percentages:
                weights = compute_truncated_counts(weights, 100)
            weighted = compute_weighted_fingerprints(
                replace(polymers, fractions=weights), fingerprints
            )
            arrays["vector"] = np.hstack([weighted, arrays["extra"]])
        if "image" in input_names:
            arrays["members"], used_units = _index_used_units(polymers)
            arrays["fingerprints"] = fingerprints[used_units]
        return arrays

    def _encode_rows(self, table: Table, input_names: Collection[str]) -> EncodedRows:
        return EncodedRows.from_arrays(len(table), **self._encode_polymers(table, input_names))


@dataclass(kw_only=True, eq=False, repr=False)
class ChainRegressor(FingerprintRegressor):
    """A network that can also use the inputs "image" and "pattern"."""

    chain_length: int | None = None
    chains: int = 1
    coupled_chains: bool = True
    truncate_counts: bool = False
    pattern_values: Sequence[float] | None = None

    def _fit_inputs(self, table: Table, training_count: int) -> None:
        super()._fit_inputs(table, training_count)
        validate_integer("chains", self.chains)
        validate_boolean("coupled_chains", self.coupled_chains)
        validate_boolean("truncate_counts", self.truncate_counts)
        length = self.chain_length
        if length is None:
            polymers = read_polymers(table, canonical=False)
            longest = get_chain_lengths(polymers).max()
            length = longest if polymers.has_beads else DEFAULT_CHAIN_LENGTH
        self.chain_length_ = validate_integer("chain_length", length, maximum=MAX_CHAIN_LENGTH)

    def _get_pattern_values(self) -> np.ndarray:
        """Return the value of each slot in the input "pattern"."""
        given = () if self.pattern_values is None else self.pattern_values
        if not np.iterable(given) or len(given) >= SLOT_COUNT:
            raise InputError(
                f"pattern_values must be a sequence of up to 26 numbers; got {given!r}."
            )
        values = np.arange(SLOT_COUNT, dtype=float)
        values[: len(given)] = [validate_number("Each of pattern_values", item) for item in given]
        return values

    def _get_input_shapes(self) -> InputShapes:
        length = self.chain_length_
        chain_shapes = {"image": (length, self._count_padded_columns()), "pattern": (length, 1)}
        return {**super()._get_input_shapes(), **chain_shapes}

    def _encode_rows(self, table: Table, input_names: Collection[str]) -> EncodedRows:
        if not {"image", "pattern"} & set(input_names):
            return super()._encode_rows(table, input_names)
        arrays = {
            name: array if name == "fingerprints" else np.repeat(array, self.chains, axis=0)
            for name, array in self._encode_polymers(table, input_names).items()
        }
        polymers = read_polymers(table, self.featurizer_.canonical)
        options = {"coupled": self.coupled_chains, "truncate": self.truncate_counts}
        draws = [
            build_chains(polymers, self.chain_length_, draw, **options)
            for draw in range(self.chains)
        ]
        arrays["chain"] = np.stack(draws, axis=1).reshape(-1, self.chain_length_)
        arrays["pattern_values"] = self._get_pattern_values()
        if polymers.has_beads:
            self._assign_bead_slots(arrays)
        return EncodedRows.from_arrays(len(arrays["chain"]), **arrays)

    def _assign_bead_slots(self, arrays: dict[str, np.ndarray]) -> None:
        """Give all rows one slot for each letter, and a last one for the padding."""
        chain = arrays["chain"]
        padding_slot = chain.max() + 1
        chain[chain == PADDING] = padding_slot
        arrays["pattern_values"][padding_slot] = PADDING
        if "members" in arrays:
            arrays["members"] = np.tile(np.arange(padding_slot + 1), (len(chain), 1))
            fingerprints = self._compute_fingerprints(BEADS[:padding_slot])
            arrays["fingerprints"] = np.pad(fingerprints, [(0, 1), (0, 0)])


@dataclass(kw_only=True, eq=False, repr=False)
class KerasRegressor(ChainRegressor):
    __doc__ = f"""A regressor that trains any network of Keras layers, which `build` must define.

    ``build(inputs)`` returns a tensor of shape (None, 1). The inputs are "vector" (the weighted
    fingerprint and the extra columns), "image" (one fingerprint per unit of the chain), "pattern"
    (the monomer index per unit) and, if `extra` is set, "extra".

    Parameters
    ----------
{CHAIN_PARAMETERS}

{FITTED_ATTRIBUTES}
    """

    learning_rate: float = 0.005

    default_sample_count = 20_000
    default_epoch_range = (10, 200)
