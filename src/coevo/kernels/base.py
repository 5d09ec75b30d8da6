"""What the engine needs from a kernel."""

from abc import ABC, abstractmethod
from typing import Any

from numpy.typing import NDArray

from coevo.arrays import Flags, Indices


class Kernel(ABC):
    """Characters prepared for scoring. It knows nothing of tiles, threads or methods."""

    size: int
    """The number of characters."""

    pair_nanoseconds: float
    """A rough cost. It fixes the tile grid, so it must not depend on the machine."""

    longest_side = 256
    """The tile side past which nothing is gained."""

    undefined: Flags | None = None
    """Characters whose pairs all score NaN."""

    @abstractmethod
    def sums(self, rows: Indices, columns: Indices) -> Any:
        """The sums for these characters' pairs. On the diagonal, ``rows is columns``."""

    @abstractmethod
    def identity(self, character: int) -> list[NDArray[Any]]:
        """Contiguous arrays that two characters share only if they score alike."""


def take_rows(array: NDArray[Any], rows: Indices) -> NDArray[Any]:
    """``array[rows]``, without a copy where the rows are consecutive."""
    if (rows[1:] - rows[:-1] == 1).all():
        return array[rows[0] : rows[-1] + 1]
    return array[rows]
