"""The networks' inputs in compact form. An image is a chain of indices into a fingerprint table."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

# One slot for each letter, and one for the padding of bead chains.
SLOT_COUNT = 27
# With fewer repeating chains than this, separating them from the others costs more than it saves.
_MIN_REPEATING_FRACTION = 0.15


class EncodedRows(NamedTuple):
    """All of a network's inputs. An array that the network doesn't use has no columns.

    Attributes
    ----------
    vector, extra : array of float32, shape (n_rows, n_columns)
        The inputs of these names.
    chain : array of int8, shape (n_rows, chain_length)
        The slot (0 for A, 1 for B, ...) at each position.
    members : array of int32, shape (n_rows, n_slots)
        The row of `fingerprints` for each slot.
    fingerprints : array of float32, shape (n_units, n_features)
        One fingerprint for each distinct repeat unit.
    pattern_values : array of float32, shape (n_slots, 1)
        The value of each slot in the input "pattern". By default, its index.
    """

    vector: np.ndarray
    extra: np.ndarray
    chain: np.ndarray
    members: np.ndarray
    fingerprints: np.ndarray
    pattern_values: np.ndarray

    @classmethod
    def from_arrays(cls, row_count: int, **arrays: np.ndarray) -> EncodedRows:
        """Convert the given arrays to their dtypes, and make the others empty."""
        empty, slots = np.empty((row_count, 0)), np.arange(SLOT_COUNT)
        return cls(
            vector=np.asarray(arrays.get("vector", empty), np.float32),
            extra=np.asarray(arrays.get("extra", empty), np.float32),
            chain=np.asarray(arrays.get("chain", empty), np.int8),
            members=np.asarray(arrays.get("members", empty), np.int32),
            fingerprints=np.asarray(arrays.get("fingerprints", np.empty((0, 0))), np.float32),
            pattern_values=np.asarray(arrays.get("pattern_values", slots), np.float32)[:, None],
        )

    @property
    def row_count(self) -> int:
        return len(self.vector)

    def find_first_copies(self) -> np.ndarray:
        """Return, for each row, the position of the first row with the same inputs."""
        row_arrays = (self.vector, self.extra, self.chain, self.members)
        row_bytes = np.hstack([np.ascontiguousarray(array).view(np.uint8) for array in row_arrays])
        codes, _ = pd.factorize(np.array([row.tobytes() for row in row_bytes], dtype=object))
        return np.unique(codes, return_index=True)[1][codes]

    def to_dense(self, names: Collection[str]) -> dict[str, np.ndarray]:
        """Return the named inputs as the arrays that a stock Keras model takes."""
        arrays = {"vector": self.vector, "extra": self.extra}
        if "pattern" in names:
            arrays["pattern"] = self.pattern_values[self.chain]
        if "image" in names:
            arrays["image"] = self.fingerprints[np.take_along_axis(self.members, self.chain, 1)]
        return {name: arrays[name] for name in names}


def find_repeating_chains(chains: tf.Tensor) -> tf.Tensor:
    """Return a mask of the chains with a period of 1 or 2: homopolymers and ABAB."""
    return tf.reduce_all(tf.equal(chains[:, 2:], chains[:, :-2]), axis=1)


@dataclass(frozen=True)
class InputLayout:
    """The properties of an `EncodedRows` that a trace is specialized to.

    Attributes
    ----------
    widths : tuple of int
        The number of columns of each array.
    shared_unit_count : int
        If there are no more units than slots, their number: all rows then share one table.
        Otherwise 0.
    has_shared_pattern : bool
        Whether all rows have the same chain, and no image.
    repeating_cases : tuple of bool
        The code paths to trace: True for repeating chains only, and False for any chains.
    period : int
        The period of the repeating chains: 1 if all chains are homopolymers, otherwise 2.
    """

    widths: tuple[int, ...]
    shared_unit_count: int
    has_shared_pattern: bool
    repeating_cases: tuple[bool, ...]
    period: int

    @classmethod
    def from_rows(cls, data: EncodedRows, uses_repetition: bool, can_split: bool) -> InputLayout:
        """Inspect `data`, for a network that may use repetition and may split a batch."""
        repeating_cases: tuple[bool, ...] = (False,)
        if uses_repetition and data.chain.shape[1] >= 2:
            is_repeating = find_repeating_chains(data.chain).numpy()
            if is_repeating.all():
                repeating_cases = (True,)
            elif can_split and is_repeating.mean() > _MIN_REPEATING_FRACTION:
                repeating_cases = (False, True)
        unit_count = len(data.fingerprints)
        has_only_pattern = data.chain.size > 0 and data.members.size == 0
        return cls(
            widths=tuple(array.shape[1] for array in data),
            shared_unit_count=unit_count if unit_count <= data.members.shape[1] else 0,
            has_shared_pattern=has_only_pattern and bool((data.chain == data.chain[0]).all()),
            repeating_cases=repeating_cases,
            period=1 if uses_repetition and (data.chain == data.chain[:, :1]).all() else 2,
        )

    def get_signature(self) -> EncodedRows:
        """Return the `tf.TensorSpec` of each array."""
        dtypes = (tf.float32, tf.float32, tf.int8, tf.int32, tf.float32, tf.float32)
        specs = [
            tf.TensorSpec([None, width], dtype)
            for width, dtype in zip(self.widths, dtypes, strict=True)
        ]
        return EncodedRows(*specs)


@dataclass(frozen=True)
class IndexedImage:
    """A batch of images that isn't built: ``table[row, chain[row, position]]``.

    Attributes
    ----------
    chain : tensor of int32, shape (n_rows, chain_length)
        The table entry at each position.
    table : tensor of shape (n_rows, n_entries, n_features)
        The entries. The first axis has size 1 if `is_table_shared`.
    is_table_shared : bool
        Whether all rows use one table.
    period : int or None
        A period that all chains are known to have: 1 or 2.
    has_channel_axis : bool
        Whether the image has a last axis of size 1.
    """

    chain: tf.Tensor
    table: tf.Tensor
    is_table_shared: bool
    period: int | None
    has_channel_axis: bool = False

    def get_flat_indices(self) -> tf.Tensor:
        """Return `chain` as indices into the table with its first two axes merged."""
        if self.is_table_shared:
            return self.chain
        return self.chain + tf.range(tf.shape(self.chain)[0])[:, None] * self.table.shape[1]

    def to_tensor(self) -> tf.Tensor:
        entries = tf.reshape(self.table, [-1, self.table.shape[2]])
        image = tf.gather(entries, self.get_flat_indices())
        return image[..., None] if self.has_channel_axis else image


@dataclass(frozen=True)
class RepeatingImage:
    """A batch of images whose lines are all equal, or alternate between two values.

    Attributes
    ----------
    lines : tensor of shape (n_rows, 1, width, period * n_channels)
        The channels of each distinct line in turn.
    height : int
        The number of lines.
    period : int
        The number of distinct lines.
    is_flat : bool
        Whether each image is flattened to a vector.
    """

    lines: tf.Tensor
    height: int
    period: int
    is_flat: bool = False

    def get_phases(self) -> tf.Tensor:
        """Return a one-hot matrix of shape (height, period): the distinct line at each position."""
        return tf.one_hot(np.arange(self.height) % self.period, self.period)

    def get_flat_lines(self) -> tf.Tensor:
        """Return the distinct lines, with the shape (n_rows, period, width * n_channels)."""
        lines = tf.concat(tf.split(self.lines, self.period, axis=3), axis=1)
        return tf.reshape(lines, [-1, self.period, lines.shape[2] * lines.shape[3]])

    def to_tensor(self) -> tf.Tensor:
        # A product is faster than `tf.gather` or `tf.tile`, whose gradients transpose.
        image = self.get_phases() @ self.get_flat_lines()
        width, line_size = self.lines.shape[2], image.shape[2]
        if self.is_flat:
            return tf.reshape(image, [-1, self.height * line_size])
        return tf.reshape(image, [-1, self.height, width, line_size // width])


@dataclass(frozen=True)
class TimeMajorSequence:
    """A batch of sequences whose `values` have the shape (n_positions, n_rows, n_features)."""

    values: tf.Tensor

    def to_tensor(self) -> tf.Tensor:
        return tf.transpose(self.values, [1, 0, 2])


@dataclass(frozen=True)
class SharedRow:
    """A batch of `row_count` copies of `row`, whose first axis has size 1."""

    row: BatchValue
    row_count: tf.Tensor

    def to_tensor(self) -> tf.Tensor:
        row = to_tensor(self.row)
        shape = row.shape[1:]
        batch = tf.broadcast_to(row, [self.row_count, *shape])
        return tf.ensure_shape(batch, [None, *shape])


type BatchValue = tf.Tensor | IndexedImage | RepeatingImage | TimeMajorSequence | SharedRow


def to_tensor(value: BatchValue) -> tf.Tensor:
    """Return `value` as a dense tensor."""
    is_compact = isinstance(value, IndexedImage | RepeatingImage | TimeMajorSequence | SharedRow)
    return value.to_tensor() if is_compact else value


class Batch(NamedTuple):
    """Some rows of an `EncodedRows`. `chain` and `table` are those of an `IndexedImage`."""

    vector: tf.Tensor
    extra: tf.Tensor
    pattern: tf.Tensor
    chain: tf.Tensor
    table: tf.Tensor

    @classmethod
    def gather_rows(cls, data: EncodedRows, rows: tf.Tensor, layout: InputLayout) -> Batch:
        """Select the given `rows` of `data`."""
        chain = tf.cast(tf.gather(data.chain, rows), tf.int32)
        pattern = tf.gather(data.pattern_values, chain)
        members = tf.gather(data.members, rows)
        if layout.shared_unit_count:
            chain = tf.gather(members, chain, batch_dims=1)
            table = tf.ensure_shape(data.fingerprints, [layout.shared_unit_count, None])[None]
        else:
            table = tf.gather(data.fingerprints, members)
        return cls(tf.gather(data.vector, rows), tf.gather(data.extra, rows), pattern, chain, table)

    def get_input(self, name: str, layout: InputLayout, is_repeating: bool) -> BatchValue:
        """Return the input `name`, in its most compact form."""
        if name == "image":
            period = layout.period if is_repeating else None
            return IndexedImage(self.chain, self.table, layout.shared_unit_count > 0, period)
        if name == "pattern":
            if layout.has_shared_pattern:
                return SharedRow(tf.gather(self.pattern, [0]), tf.shape(self.pattern)[0])
            return self.pattern
        return self.vector if name == "vector" else self.extra
