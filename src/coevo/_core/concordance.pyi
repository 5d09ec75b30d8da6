from numpy import float64, int32, int64, uint16
from numpy.typing import NDArray

def concordance_sums(
    ranks: NDArray[uint16],
    n_ranks: NDArray[int32],
    control: NDArray[int32] | None,
    rows: NDArray[int64],
    columns: NDArray[int64],
    out: NDArray[float64],
) -> None: ...
