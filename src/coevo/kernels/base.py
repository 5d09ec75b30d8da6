"""What the engine needs from a kernel."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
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

    shortest_side = 1
    """The tile side below which much is lost. A kernel that raises it calls `stop_if_abandoned`."""

    traits: Mapping[str, NDArray[Any]] = MappingProxyType({})
    """Values of each character, which the pair table lists as name_a and name_b."""

    undefined: Flags | None = None
    """Characters whose pairs all score NaN."""

    @abstractmethod
    def sums(self, rows: Indices, columns: Indices) -> Any:
        """The sums for these characters' pairs. On the diagonal, ``rows is columns``."""

    def arranged(self, characters: Indices) -> Indices:
        """The characters in the order that makes their tiles cheapest."""
        return characters

    @abstractmethod
    def identity(self, character: int) -> list[NDArray[Any]]:
        """Contiguous arrays that two characters share only if they score alike."""


def take_rows(array: NDArray[Any], rows: Indices) -> NDArray[Any]:
    """``array[rows]``, without a copy where the rows are consecutive."""
    if (rows[1:] - rows[:-1] == 1).all():
        return array[rows[0] : rows[-1] + 1]
    return array[rows]
