"""Prepared characters, and the sums that a tile of their pairs reduces to."""

from coevo.kernels.base import Kernel
from coevo.kernels.counts import Counts, InformationSums
from coevo.kernels.distance import Distance, DistanceSums
from coevo.kernels.gram import Gram, GramSums, correlation

__all__ = [
    "Counts",
    "Distance",
    "DistanceSums",
    "Gram",
    "GramSums",
    "InformationSums",
    "Kernel",
    "correlation",
]
