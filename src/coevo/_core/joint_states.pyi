from numpy import float64, int32, uint8
from numpy.typing import NDArray

def reconstruct(
    children: NDArray[int32],
    codes: NDArray[uint8],
    tip_logs: NDArray[float64],
    inner_logs: NDArray[float64],
    root_logs: NDArray[float64],
    states: NDArray[uint8],
    values: NDArray[float64],
) -> None: ...
