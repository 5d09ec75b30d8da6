from numpy import float64, int64
from numpy.typing import NDArray

def join(
    left: NDArray[float64],
    left_exponents: NDArray[int64],
    left_items: NDArray[int64],
    right: NDArray[float64],
    right_exponents: NDArray[int64],
    right_items: NDArray[int64],
    out: NDArray[float64],
    exponents: NDArray[int64],
    even: NDArray[float64],
    odd: NDArray[float64],
) -> None: ...
def add_changes(
    vectors: NDArray[float64], even: NDArray[float64], odd: NDArray[float64]
) -> None: ...
