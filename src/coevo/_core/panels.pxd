"""Joint count tables for many pairs of discrete characters at once.

A character's states are ranked by frequency, and each but the commonest has a list of its taxa.
A *panel* lays some characters out as one-hot bits, a cache line per taxon. Adding up the lines of
one list with carry-save adders gives a row of the joint table against every character of the
panel. The cells of the commonest states follow from the margins.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

from coevo._core.counters cimport LINE, SLOTS
from coevo._core.tables cimport GROUP, STATES, RealTables
from coevo._core.vectors cimport octet


cdef struct Characters:
    const int32_t* sizes  # [character][rank] taxa in each state
    const int32_t* n_states
    const int32_t* missing_rank  # or -1
    const int64_t* starts  # [character][rank] offsets into members
    const uint32_t* members
    Py_ssize_t width  # ranks per character in sizes and starts
    Py_ssize_t n_taxa


cdef struct Group:
    Py_ssize_t first  # position of its first character among the columns
    int count
    int n_states
    int slot  # of rank 1 in lane 0; each further rank is GROUP slots on
    bint has_missing
    int32_t missing_rank[GROUP]
    int32_t sizes[STATES][GROUP]
    int64_t size_terms[GROUP]


cdef struct Tables:
    # The joint tables of one character against a group. Missing states have only zeros.
    int32_t cells[STATES][STATES][GROUP]
    int32_t row_sums[STATES][GROUP]
    int32_t column_sums[STATES][GROUP]
    int32_t total[GROUP]


cdef inline int64_t size_terms(
    const Characters* data, Py_ssize_t i, const int64_t* klogk
) noexcept nogil:
    cdef int64_t total = 0
    cdef int rank
    for rank in range(data.n_states[i]):
        total += klogk[data.sizes[i * data.width + rank]]
    return total


cdef inline int fill_panel(
    const Characters* data, const int64_t* columns, Py_ssize_t first, Py_ssize_t n_columns,
    const int64_t* klogk, uint8_t* panel, Group* groups,
) noexcept nogil:
    """Lay out as many groups as fit, from column `first` on, and return their number."""
    cdef int n_groups = 0, used = 0, lane, rank, slot, count, n_states
    cdef Py_ssize_t j, k
    cdef Group* group
    cdef const uint32_t* taxa
    memset(panel, 0, data.n_taxa * LINE)
    while first < n_columns and n_groups < LINE:
        count = <int>min(n_columns - first, <Py_ssize_t>GROUP)
        n_states = 1
        for lane in range(count):
            n_states = max(n_states, data.n_states[columns[first + lane]])
        if used + (n_states - 1) * GROUP > SLOTS:
            break
        group = groups + n_groups
        memset(group, 0, sizeof(Group))
        group.first, group.count, group.n_states, group.slot = first, count, n_states, used
        for lane in range(count, GROUP):  # unused lanes hold a constant character
            group.missing_rank[lane] = -1
            group.sizes[0][lane] = <int32_t>data.n_taxa
        for lane in range(count):
            j = columns[first + lane]
            group.missing_rank[lane] = data.missing_rank[j]
            group.has_missing |= data.missing_rank[j] >= 0
            group.size_terms[lane] = size_terms(data, j, klogk)
            for rank in range(data.n_states[j]):
                group.sizes[rank][lane] = data.sizes[j * data.width + rank]
            for rank in range(1, data.n_states[j]):
                slot = used + (rank - 1) * GROUP + lane
                taxa = data.members + data.starts[j * data.width + rank]
                for k in range(data.sizes[j * data.width + rank]):
                    panel[<size_t>taxa[k] * LINE + slot % LINE] |= 1 << (slot // LINE)
        used += (n_states - 1) * GROUP
        first += count
        n_groups += 1
    return n_groups


cdef inline void fill_tables(
    Tables* tables, const int32_t* counts, const int32_t* sizes, int n_states, const Group* group
) noexcept nogil:
    cdef octet* top = <octet*>tables.cells[0]
    cdef octet* row
    cdef const octet* counted
    cdef octet rest, zeros = (<octet*>group.sizes)[0] ^ (<octet*>group.sizes)[0]
    cdef int a, b, width = group.n_states
    for b in range(width):
        top[b] = (<octet*>group.sizes)[b]
    for a in range(1, n_states):
        row = <octet*>tables.cells[a]
        counted = <const octet*>(counts + (a - 1) * SLOTS + group.slot)
        rest = zeros + sizes[a]
        for b in range(1, width):
            row[b] = counted[b - 1]
            rest -= counted[b - 1]
            top[b] -= counted[b - 1]
        row[0] = rest
        top[0] -= rest


cdef inline void drop_missing(
    Tables* tables, const int32_t* sizes, int n_states, int missing_rank, const Group* group
) noexcept nogil:
    """Delete the taxa that miss either character, and set the margins of what is left."""
    cdef int a, b, lane
    for b in range(group.n_states):
        (<octet*>tables.column_sums)[b] = (<octet*>group.sizes)[b]
        if missing_rank >= 0:
            (<octet*>tables.column_sums)[b] -= (<octet*>tables.cells[missing_rank])[b]
    for a in range(n_states):
        for lane in range(GROUP):
            tables.row_sums[a][lane] = sizes[a] if a != missing_rank else 0
    for lane in range(GROUP if group.has_missing else 0):
        b = group.missing_rank[lane]
        if b >= 0:
            tables.column_sums[b][lane] = 0
            for a in range(n_states):
                if a != missing_rank:
                    tables.row_sums[a][lane] -= tables.cells[a][b][lane]
                    tables.cells[a][b][lane] = 0
    (<octet*>tables.total)[0] = (<octet*>tables.column_sums)[0]
    for b in range(1, group.n_states):
        (<octet*>tables.total)[0] += (<octet*>tables.column_sums)[b]
    if missing_rank >= 0:
        memset(tables.cells[missing_rank], 0, group.n_states * sizeof(octet))


cdef inline void add_terms(
    int64_t* totals, const int32_t* counts, int n_octets, const int64_t* klogk
) noexcept nogil:
    cdef int k, lane
    for k in range(n_octets):
        for lane in range(GROUP):
            totals[lane] += klogk[<uint32_t>counts[k * GROUP + lane]]


cdef inline void as_real(
    const Tables* tables, int n_rows, int n_columns, RealTables* out
) noexcept nogil:
    cdef int a, k
    out.n_rows, out.n_columns = n_rows, n_columns
    for a in range(n_rows):
        for k in range(n_columns * GROUP):
            (<double*>out.cells[a])[k] = (<const int32_t*>tables.cells[a])[k]
    for k in range(n_rows * GROUP):
        (<double*>out.row_sums)[k] = (<const int32_t*>tables.row_sums)[k]
    for k in range(n_columns * GROUP):
        (<double*>out.column_sums)[k] = (<const int32_t*>tables.column_sums)[k]
    for k in range(GROUP):
        out.total[k] = tables.total[k]
