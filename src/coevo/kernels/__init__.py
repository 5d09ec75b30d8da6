"""Prepared characters, and the sums that a tile of their pairs reduces to."""

from coevo.kernels.base import Kernel
from coevo.kernels.bits import Bits, BitSums
from coevo.kernels.counts import Counts, CountSums
from coevo.kernels.distance import Distance, DistanceSums
from coevo.kernels.gram import Gram, GramSums, correlation

__all__ = [
    "BitSums",
    "Bits",
    "CountSums",
    "Counts",
    "Distance",
    "DistanceSums",
    "Gram",
    "GramSums",
    "Kernel",
    "correlation",
]
