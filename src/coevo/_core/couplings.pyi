from numpy import float64, int64, uint8
from numpy.typing import NDArray

def pair_frequencies(
    codes: NDArray[uint8],
    weights: NDArray[float64],
    taxa: NDArray[int64],
    out: NDArray[float64],
) -> None: ...
def coupling_scores(
    matrix: NDArray[float64],
    slots: NDArray[int64],
    frequencies: NDArray[float64],
    rows: NDArray[int64],
    columns: NDArray[int64],
    mirror: bool,
    out: NDArray[float64],
) -> None: ...
