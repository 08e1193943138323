"""Chains as arrays of slot indices: 0 for unit A, 1 for unit B and so on."""

import random
import zlib

import numpy as np

from copolylib.errors import InputError
from copolylib.polymers.beads import get_bead_sequences
from copolylib.polymers.copolymers import Copolymers
from copolylib.polymers.schema import MAX_CHAIN_LENGTH

# The value after the end of a bead chain.
PADDING = -1
# The seed to which Tao et al. reset Python's generator for every row.
COUPLING_SEED = 10
# Bounds the size of the temporary arrays.
_UNITS_PER_BATCH = 200_000
_SPLITMIX_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def compute_unit_counts(fractions: np.ndarray, length: int) -> np.ndarray:
    """Round `fractions * length` to integers that sum to `length`, by largest remainder."""
    exact = np.round(fractions * length, 6)
    counts = np.floor(exact).astype(np.int64)
    remainders = np.round(exact - counts, 6)
    ranks = np.argsort(np.argsort(-remainders, axis=1, kind="stable"), axis=1)
    shortfall = length - counts.sum(axis=1, keepdims=True)
    return np.where(ranks < shortfall, counts + 1, counts)


def compute_truncated_counts(fractions: np.ndarray, length: int) -> np.ndarray:
    """Round `fractions * length` down. The last monomer that is present takes the remainder."""
    counts = np.floor(np.round(fractions * length, 6)).astype(np.int64)
    last_slots = fractions.shape[1] - 1 - (fractions[:, ::-1] > 0).argmax(axis=1)
    counts[np.arange(len(counts)), last_slots] += length - counts.sum(axis=1)
    return counts


def _hash_keys(keys: np.ndarray) -> np.ndarray:
    """Apply SplitMix64's mixing function to each key."""
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> 31)


def _build_block_chains(counts: np.ndarray) -> np.ndarray:
    slots = np.tile(np.arange(counts.shape[1], dtype=np.int8), len(counts))
    return np.repeat(slots, counts.ravel()).reshape(len(counts), -1)


def _build_alternating_chains(counts: np.ndarray) -> np.ndarray:
    """Space each monomer's units evenly along the chain: ABAB at 1:1, and ABAABA at 2:1."""
    blocks = _build_block_chains(counts)
    block_starts = np.take_along_axis(counts.cumsum(axis=1) - counts, blocks, axis=1)
    block_lengths = np.take_along_axis(counts, blocks, axis=1)
    relative_positions = (np.arange(blocks.shape[1]) - block_starts + 0.5) / block_lengths
    return np.take_along_axis(blocks, relative_positions.argsort(axis=1, kind="stable"), axis=1)


def _build_random_chains(counts: np.ndarray, steepness: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Assign A to the positions where `steepness * position + noise` is lowest, then B, and so on.

    The probability of A then decreases linearly, by `steepness` over the chain's length: 0 gives a
    random chain, 1 a linear gradient, and a very large value two blocks.
    """
    blocks = _build_block_chains(counts)
    positions = np.arange(blocks.shape[1], dtype=np.uint64)
    noise = _hash_keys(keys[:, None] + positions * _SPLITMIX_INCREMENT) / 2.0**64
    order = (steepness[:, None] * (positions / len(positions)) + noise).argsort(axis=1)
    chains = np.empty_like(blocks)
    np.put_along_axis(chains, order, blocks, axis=1)
    return chains


def _build_coupled_chains(counts: np.ndarray, seed: int) -> np.ndarray:
    """Let each monomer in turn sample its positions, from a generator that is reset for each row.

    Equal counts then give equal chains, and similar counts give similar chains.
    """
    distinct_counts, inverse = np.unique(counts, axis=0, return_inverse=True)
    chains = np.full((len(distinct_counts), counts[0].sum()), PADDING, np.int8)
    for chain, row_counts in zip(chains, distinct_counts.tolist(), strict=True):
        generator = random.Random(seed)
        for slot, count in enumerate(row_counts):
            free_positions = np.flatnonzero(chain == PADDING).tolist()
            chain[generator.sample(free_positions, count)] = slot
    return chains[inverse]


def _encode_sequence(sequence: str, length: int) -> np.ndarray:
    if len(sequence) > length:
        raise InputError(
            f"A sequence of {len(sequence)} units doesn't fit in a chain of {length}. "
            f"Set chain_length to {len(sequence)} or more."
        )
    return np.frombuffer(sequence.encode(), np.int8) - ord("A")


def _build_bead_chains(polymers: Copolymers, length: int) -> np.ndarray:
    chains = np.full((len(polymers), length), PADDING, np.int8)
    for chain, sequence in zip(chains, get_bead_sequences(polymers), strict=True):
        chain[: len(sequence)] = _encode_sequence(sequence, length)
    return chains


def build_chains(
    polymers: Copolymers,
    length: int = 100,
    draw: int = 0,
    *,
    coupled: bool = False,
    truncate: bool = False,
) -> np.ndarray:
    """Build one chain for each polymer.

    Parameters
    ----------
    polymers : Copolymers
        An explicit sequence that is shorter than `length` is repeated; one of beads is padded.
    length : int, default=100
        The number of repeat units in a chain, from 1 to 10,000.
    draw : int, default=0
        Seeds the random and gradient chains, which otherwise depend only on the polymer's own
        units and counts.
    coupled : bool, default=False
        If true, all rows use the same random numbers, so that similar compositions get similar
        chains. With `draw=0`, the random chains are then those of Tao et al. If false, the chains
        of different polymers are independent.
    truncate : bool, default=False
        If true, the number of units of each monomer is rounded down, and the last monomer takes
        the remainder, as in Tao et al. If false, it is rounded by largest remainder.

    Returns
    -------
    ndarray of int8, shape (n_rows, length)
        The slot of the unit at each position: 0 for A, 1 for B and so on. For beads, it is the
        index of the table's own letter, and -1 after the end of the chain.
    """
    if not 1 <= length <= MAX_CHAIN_LENGTH:
        raise InputError(f"length must be from 1 to {MAX_CHAIN_LENGTH:,}; got {length:,}.")
    if polymers.has_beads:
        return _build_bead_chains(polymers, length)
    compute_counts = compute_truncated_counts if truncate else compute_unit_counts
    counts = compute_counts(polymers.fractions, length)
    unit_hashes = np.array([zlib.crc32(unit.encode()) for unit in polymers.units], np.uint64)
    slot_hashes = _hash_keys(unit_hashes[polymers.members] * counts.astype(np.uint64))
    row_hashes = np.zeros(len(counts), np.uint64) if coupled else slot_hashes.sum(axis=1)
    keys = _hash_keys(row_hashes + np.uint64(draw))
    architecture = polymers.architecture
    gradient_steepness = np.nan_to_num(polymers.steepness, nan=1.0)
    steepness = np.where(architecture == "gradient", gradient_steepness, 0.0)

    chains = _build_block_chains(counts)
    is_coupled = (architecture == "random") & coupled
    if is_coupled.any():
        chains[is_coupled] = _build_coupled_chains(counts[is_coupled], COUPLING_SEED + int(draw))
    batch_size = _UNITS_PER_BATCH // int(length)
    for start in range(0, len(chains), batch_size):
        batch = np.arange(start, min(start + batch_size, len(chains)))
        rows = batch[architecture[batch] == "alternating"]
        if len(rows):
            chains[rows] = _build_alternating_chains(counts[rows])
        rows = batch[np.isin(architecture[batch], ["random", "gradient"]) & ~is_coupled[batch]]
        if len(rows):
            chains[rows] = _build_random_chains(counts[rows], steepness[rows], keys[rows])
    for row in np.flatnonzero(architecture == "sequence"):
        chains[row] = np.resize(_encode_sequence(polymers.sequence[row], length), length)
    return chains
