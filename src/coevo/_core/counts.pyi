from numpy import float64, int32, int64, uint8, uint32
from numpy.typing import NDArray

MAX_STATES: int
LIST_PADDING: int

def tally_states(
    symbols: NDArray[uint8], state_of: NDArray[uint8], tallies: NDArray[int32]
) -> None: ...
def list_members(
    symbols: NDArray[uint8],
    state_of: NDArray[uint8],
    rank_of: NDArray[uint8],
    starts: NDArray[int64],
    members: NDArray[uint32],
) -> None: ...
def information_sums(
    sizes: NDArray[int32],
    n_states: NDArray[int32],
    missing_rank: NDArray[int32],
    starts: NDArray[int64],
    members: NDArray[uint32],
    klogk: NDArray[int64],
    unit: float,
    rows: NDArray[int64],
    row_places: NDArray[int64],
    columns: NDArray[int64],
    column_places: NDArray[int64],
    mirror: bool,
    out: NDArray[float64],
) -> None: ...
