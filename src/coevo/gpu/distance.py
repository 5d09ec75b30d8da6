"""The sums behind distance covariance, as float64 matrix products over slabs of taxon pairs."""

from typing import Any

import cupy
import numpy as np

from coevo.gpu.device import finish_slab, launch

SLAB_LENGTH = 2**14


def signed_heights(taxa: Any, heights: Any, bounds: Any) -> Any:
    out = cupy.zeros(heights.shape, np.float64)
    launch("distance", "signed_heights", out.size, taxa, heights, bounds, out, out.shape[1])
    return out


def kernel_products(rows: Any, columns: Any) -> Any:
    """The sum of K K' for each pair of these characters' signed heights."""
    n = rows.shape[1]
    products = cupy.zeros((len(rows), len(columns)), np.float64)
    step = max(1, SLAB_LENGTH // n)
    for first in range(0, n // 2 + 1, step):
        count = min(step, n // 2 + 1 - first)
        left = _diagonals(rows, first, count)
        products += left @ (left if columns is rows else _diagonals(columns, first, count)).T
        finish_slab()
    return products


def _diagonals(heights: Any, first: int, count: int) -> Any:
    size, n = heights.shape
    out = cupy.empty((size, count * n), np.float64)
    launch("distance", "diagonals", heights.size, heights, out, n, first, count)
    return out
