from numpy import float64, int32, uint8, uint64
from numpy.typing import NDArray

def count_shared(left: NDArray[uint64], right: NDArray[uint64], out: NDArray[float64]) -> None: ...
def count_neighbours(
    rows: NDArray[uint8], first: int, last: int, least: int, out: NDArray[int32]
) -> None: ...
