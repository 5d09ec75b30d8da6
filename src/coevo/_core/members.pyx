"""Which taxa have each state of a discrete character."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

from coevo._core.counters cimport BATCH
from coevo._core.tables cimport STATES

MAX_STATES = STATES
LIST_PADDING = BATCH


def tally_states(
    const uint8_t[:, ::1] symbols, const uint8_t[::1] state_of, int32_t[:, ::1] tallies
):
    """Add to ``tallies[i, s]`` the taxa of character i whose symbol has state s."""
    cdef Py_ssize_t i, k, n = symbols.shape[1]
    cdef int32_t seen[4][256]  # four copies, so that a run of one symbol is no serial chain
    cdef const uint8_t* row
    with nogil:
        for i in range(symbols.shape[0]):
            row = &symbols[i, 0]
            memset(seen, 0, sizeof(seen))
            for k in range(n // 4):
                seen[0][row[4 * k]] += 1
                seen[1][row[4 * k + 1]] += 1
                seen[2][row[4 * k + 2]] += 1
                seen[3][row[4 * k + 3]] += 1
            for k in range(n - n % 4, n):
                seen[0][row[k]] += 1
            for k in range(256):
                tallies[i, state_of[k]] += seen[0][k] + seen[1][k] + seen[2][k] + seen[3][k]


def list_members(
    const uint8_t[:, ::1] symbols,
    const uint8_t[::1] state_of,
    const uint8_t[:, ::1] rank_of,
    const int64_t[:, ::1] starts,
    uint32_t[::1] members,
):
    """Write the taxa of each state from its start, padding each list with the taxon count.

    Rank 0 gets no list, only one element to scribble on.
    """
    cdef Py_ssize_t i, k, rank, n = symbols.shape[1]
    cdef uint32_t* cursors[STATES]
    cdef uint32_t* cursor
    cdef uint8_t symbol_rank[256]
    cdef const uint8_t* row
    with nogil:
        for i in range(symbols.shape[0]):
            row = &symbols[i, 0]
            for k in range(256):
                symbol_rank[k] = rank_of[i, state_of[k]]
            for rank in range(starts.shape[1]):
                cursors[rank] = &members[0] + starts[i, rank]
            for k in range(n):
                rank = symbol_rank[row[k]]
                cursor = cursors[rank]
                cursor[0] = <uint32_t>k
                cursors[rank] = cursor + (rank != 0)
            for rank in range(1, starts.shape[1]):
                for k in range((&members[0] + starts[i, rank] - cursors[rank]) & (BATCH - 1)):
                    cursors[rank][k] = <uint32_t>n
