"""Short names for the array types in coevo's signatures."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

Rows = Callable[[slice], Floats]
"""Gives a slice of a matrix's rows, so that the whole need not exist."""
