"""Inner products of one vector per character."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coevo.arrays import Floats, Indices
from coevo.kernels.base import Kernel, take_rows
from coevo.workers import Workers


class GramSums(NamedTuple):
    """The inner products, and the vectors' lengths shaped to broadcast against them."""

    products: Floats
    row_norms: Floats
    column_norms: Floats


class Gram(Kernel):
    """Characters as the rows of a matrix. A row of NaN has no score."""

    longest_side = 1024

    def __init__(self, vectors: Floats) -> None:
        self.vectors = np.ascontiguousarray(vectors, np.float64)
        self.size, length = self.vectors.shape
        self.norms = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        self.pair_nanoseconds = 2 + length / 28

    @classmethod
    def correlating(
        cls, values: Callable[[slice], Floats], shape: tuple[int, int], workers: Workers
    ) -> Self:
        """Vectors whose products are the Pearson correlations of the rows that `values` gives."""
        vectors = np.empty(shape)

        def standardise(chunk: slice) -> None:
            rows, out = values(chunk), vectors[chunk]
            # Subtracting a member makes a constant row exactly 0; scaling keeps squares in range.
            np.subtract(rows, rows[:, :1], out=out)
            out -= out.mean(axis=1, keepdims=True)
            with np.errstate(invalid="ignore"):
                out /= np.maximum(out.max(axis=1), -out.min(axis=1))[:, None]
            out *= 1 / np.sqrt(np.einsum("ij,ij->i", out, out))[:, None]

        workers.run_chunks(standardise, shape[0], 8 * shape[1])
        return cls(vectors)

    def sums(self, rows: Indices, columns: Indices) -> GramSums:
        left = take_rows(self.vectors, rows)
        # Given one array twice, NumPy computes only a triangle.
        right = left if rows is columns else take_rows(self.vectors, columns)
        return GramSums(left @ right.T, self.norms[rows, None], self.norms[columns])

    def identity(self, character: int) -> list[NDArray[Any]]:
        return [self.vectors[character]]
