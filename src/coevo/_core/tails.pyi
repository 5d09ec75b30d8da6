from numpy import float64
from numpy.typing import NDArray

def hypergeometric(
    tables: NDArray[float64], log_factorials: NDArray[float64], out: NDArray[float64]
) -> None: ...
def normal(z: NDArray[float64], out: NDArray[float64]) -> None: ...
def weighted_overlap(
    odds: NDArray[float64],
    sizes: NDArray[float64],
    margins: NDArray[float64],
    first: NDArray[float64],
    second: NDArray[float64],
    shared: NDArray[float64],
    out: NDArray[float64],
) -> None: ...
def extend_runs(
    closed: NDArray[float64],
    running: NDArray[float64],
    stay: NDArray[float64],
    step: NDArray[float64],
) -> None: ...
