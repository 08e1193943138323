"""The covariance of the excess properties of pairs of units, summed over each polymer's pairs.

For pairs (a, b) and (c, d), an excess can be constant over all pairs, additive in the two units, a
joint function of both, or proportional to their squared difference, as in a regular solution.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from copolylib.models.auto.kernel_inputs import KernelInput
from copolylib.models.auto.polymer_features import IS_SYMMETRIC_TERM, PAIR_TERM_COUNT

# Matrices of pairs × pairs are computed in blocks of this many elements, which bounds the memory
# and keeps them in the CPU cache.
BLOCK_SIZE = 40_000
MIN_BLOCK_WIDTH = 32


class PairParameters(NamedTuple):
    """The covariance of the left and right units, and the variances of the forms and the terms."""

    unit_covariance: np.ndarray
    form_variances: np.ndarray
    term_variances: np.ndarray


class PairBlock(NamedTuple):
    """Some of the right pairs. `terms` has a row per polymer, and a column per term and pair."""

    first_units: np.ndarray
    second_units: np.ndarray
    terms: sparse.csr_array


class BlockCovariances(NamedTuple):
    """Matrices of left pairs (a, b) × a block's pairs (c, d): of their units, and of the pairs."""

    ac: np.ndarray
    ad: np.ndarray
    bc: np.ndarray
    bd: np.ndarray
    difference: np.ndarray
    symmetric: np.ndarray
    antisymmetric: np.ndarray


class PairKernel:
    """The excess part of `MixingRuleKernel`, between the rows `left` and `right`."""

    def __init__(self, left: KernelInput, right: KernelInput):
        self.left = left
        self.shape = len(left.polymers), len(right.polymers)
        self.terms = np.flatnonzero(left.is_term_used & right.is_term_used)
        self.blocks: list[PairBlock] = []
        if not len(self.terms):
            return
        width = max(BLOCK_SIZE // len(left.pairs.first_units), MIN_BLOCK_WIDTH)
        pair_count = len(right.pairs.first_units)
        terms = sparse.hstack([right.term_matrices[term] for term in self.terms], format="csc")
        columns = np.arange(terms.shape[1]).reshape(len(self.terms), pair_count)
        for start in range(0, pair_count, width):
            pairs = slice(start, start + width)
            block_terms = terms[:, columns[:, pairs].ravel()].tocsr()
            first_units, second_units = right.pairs.first_units, right.pairs.second_units
            self.blocks.append(PairBlock(first_units[pairs], second_units[pairs], block_terms))

    def compute_covariance(self, parameters: PairParameters) -> np.ndarray:
        """Return the covariance matrix of the left rows with the right rows."""
        transposed = np.zeros(self.shape[::-1])
        for block, covariances in self._iter_blocks(parameters):
            products = self._apply_left_terms(covariances)
            products *= parameters.term_variances[self.terms, None, None]
            transposed += block.terms @ products.reshape(-1, self.shape[0])
        return transposed.T

    def compute_variances(self, parameters: PairParameters) -> np.ndarray:
        """Return the variance of each row. The left and right rows must be the same."""
        variances = np.zeros(self.shape[0])
        for block, covariances in self._iter_blocks(parameters):
            products = self._apply_left_terms(covariances)
            products *= parameters.term_variances[self.terms, None, None]
            variances += (block.terms * products.reshape(-1, self.shape[0]).T).sum(axis=1)
        return variances

    def compute_gradient(
        self, parameters: PairParameters, covariance_gradient: np.ndarray
    ) -> PairParameters:
        """Backpropagate a symmetric gradient. The left and right rows must be the same."""
        unit_gradient = np.zeros_like(parameters.unit_covariance)
        form_gradients, term_gradients = np.zeros(4), np.zeros(PAIR_TERM_COUNT)
        if not self.blocks:
            return PairParameters(unit_gradient, form_gradients, term_gradients)
        _, additive, joint, contrast = parameters.form_variances
        weighted = [self.left.term_matrices[t] * parameters.term_variances[t] for t in self.terms]
        signs = np.where(IS_SYMMETRIC_TERM[self.terms], 1, -1).repeat(self.shape[0])
        direct_terms = sparse.vstack(weighted, format="csr").T.tocsr()
        swapped_terms = (direct_terms * signs).tocsr()
        identity = sparse.eye_array(len(unit_gradient), format="csc")
        first = identity[:, self.left.pairs.first_units].tocsr()
        second = identity[:, self.left.pairs.second_units].tocsr()

        for block, covariances in self._iter_blocks(parameters):
            products = self._apply_left_terms(covariances)
            product_gradients = (block.terms.T @ covariance_gradient).reshape(products.shape)
            term_gradients[self.terms] += np.einsum("tpr,tpr->t", products, product_gradients)

            # `direct` applies to the covariances ac and bd, and `swapped` to ad and bc.
            stacked = product_gradients.swapaxes(1, 2).reshape(-1, len(block.first_units))
            direct, swapped = direct_terms @ stacked, swapped_terms @ stacked
            symmetric = (direct + swapped) / 2
            ac, ad, bc, bd, difference, *_ = covariances
            direct_ac, direct_bd, swapped_bc = direct * ac, direct * bd, swapped * bc
            difference_gradient = symmetric * difference
            form_gradients += [
                symmetric.sum(),
                direct_ac.sum() + direct_bd.sum() + swapped_bc.sum() + np.vdot(swapped, ad),
                np.vdot(direct_ac, bd) + np.vdot(swapped_bc, ad),
                np.vdot(difference_gradient, difference),
            ]
            difference_gradient *= 2 * contrast
            direct_common = additive * direct + difference_gradient
            ad_gradient = additive * swapped + joint * swapped_bc - difference_gradient
            # Over all blocks, the gradient of bc is the transpose of that of ad.
            first_columns = first @ (direct_common + joint * direct_bd)
            second_columns = second @ (direct_common + joint * direct_ac) + 2 * (
                first @ ad_gradient
            )
            np.add.at(unit_gradient.T, block.first_units, first_columns.T)
            np.add.at(unit_gradient.T, block.second_units, second_columns.T)
        return PairParameters(unit_gradient, form_gradients, term_gradients)

    def _iter_blocks(
        self, parameters: PairParameters
    ) -> Iterator[tuple[PairBlock, BlockCovariances]]:
        constant, additive, joint, contrast = parameters.form_variances
        pairs = self.left.pairs
        for block in self.blocks:
            c_columns = parameters.unit_covariance.take(block.first_units, axis=1)
            d_columns = parameters.unit_covariance.take(block.second_units, axis=1)
            ac, ad = c_columns[pairs.first_units], d_columns[pairs.first_units]
            bc, bd = c_columns[pairs.second_units], d_columns[pairs.second_units]
            direct_sum, swapped_sum = ac + bd, ad + bc
            difference = direct_sum - swapped_sum
            direct = additive * direct_sum + joint * (ac * bd)
            swapped = additive * swapped_sum + joint * (ad * bc)
            symmetric = constant + direct + swapped + contrast * difference**2
            yield (
                block,
                BlockCovariances(
                    ac, ad, bc, bd, difference, symmetric=symmetric, antisymmetric=direct - swapped
                ),
            )

    def _apply_left_terms(self, covariances: BlockCovariances) -> np.ndarray:
        """Sum the covariances over each left row's pairs, into terms × block pairs × left rows."""
        products = []
        for term in self.terms:
            matrix = covariances.symmetric if IS_SYMMETRIC_TERM[term] else covariances.antisymmetric
            products.append((self.left.term_matrices[term] @ matrix).T)
        return np.array(products, order="C")
