"""Inner products of vectors of bits that are too long to hold as numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coevo.arrays import Bytes, Floats, Indices
from coevo.kernels.base import Kernel
from coevo.workers import stop_if_abandoned

_SLAB_BYTES = 128


class WeightedBits(Kernel):
    """The sum of the weights of the bits that two characters share, as one product per slab.

    `bits` is packed, a row for each character, and there are eight `weights` to a byte.
    """

    shortest_side = longest_side = 512

    def __init__(self, bits: Bytes, weights: Floats) -> None:
        self.bits, self.roots, self.size = bits, np.sqrt(weights), len(bits)
        self.pair_nanoseconds = len(weights) / 28

    def sums(self, rows: Indices, columns: Indices) -> Floats:
        total = np.zeros((len(rows), len(columns)))
        for start in range(0, self.bits.shape[1], _SLAB_BYTES):
            stop_if_abandoned()
            slab = self.bits[:, start : start + _SLAB_BYTES]
            roots = self.roots[8 * start : 8 * (start + _SLAB_BYTES)]
            left = np.unpackbits(slab[rows], axis=1) * roots
            right = left if rows is columns else np.unpackbits(slab[columns], axis=1) * roots
            total += left @ right.T
        return total

    def identity(self, character: int) -> list[NDArray[Any]]:
        return [self.bits[character]]
