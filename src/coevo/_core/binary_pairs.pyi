from collections.abc import Sequence
from typing import Protocol

from numpy import float64, int32, uint8
from numpy.typing import NDArray

KINDS: tuple[str, ...]

class _Program(Protocol):
    @property
    def operands(self) -> NDArray[int32]: ...
    @property
    def factors(self) -> NDArray[float64]: ...
    @property
    def steps(self) -> NDArray[int32]: ...
    @property
    def first_step(self) -> NDArray[int32]: ...

def fit_pair(
    children: NDArray[int32],
    programs: Sequence[_Program],
    kind: int,
    knee: float,
    ties: NDArray[int32],
    x: NDArray[uint8],
    y: NDArray[uint8],
    starts: NDArray[float64],
    out: NDArray[float64],
) -> float: ...
def log_likelihood(
    children: NDArray[int32],
    program: _Program,
    kind: int,
    x: NDArray[uint8],
    y: NDArray[uint8],
    rates: NDArray[float64],
) -> float: ...
