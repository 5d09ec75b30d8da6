"""Joint count tables for many pairs of discrete characters at once.

A character's states are ranked by frequency, and each but the commonest has a list of its taxa.
A *panel* lays some characters out as one-hot bits, a cache line per taxon. Adding up the lines of
one list with carry-save adders gives a row of the joint table against every character of the
panel. The cells of the commonest states follow from the margins.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from coevo._core.scratch cimport scratch
from coevo._core.vectors cimport all_words, majority3, octet, parity3, words

cdef enum:
    STATES = 64
    LINE = 64  # bytes per taxon in a panel
    SLOTS = 8 * LINE
    GROUP = 8  # characters whose tables are built side by side
    BATCH = 16  # lists are padded to a multiple of this
    RUN = 256  # as many lines as overflow an 8-bit counter at most once
    SPAN = 255 * RUN  # as many as a 16-bit counter holds

MAX_STATES = STATES
LIST_PADDING = BATCH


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


cdef inline words add_two(words* plane, words a, words b) noexcept nogil:
    cdef words before = plane[0]
    plane[0] = parity3(a, b, before)
    return majority3(a, b, before)


cdef inline words add_four(words* planes, const uint8_t* lines, const uint32_t* k) noexcept nogil:
    cdef words a = add_two(
        planes, (<words*>(lines + <size_t>k[0] * LINE))[0],
        (<words*>(lines + <size_t>k[1] * LINE))[0])
    cdef words b = add_two(
        planes, (<words*>(lines + <size_t>k[2] * LINE))[0],
        (<words*>(lines + <size_t>k[3] * LINE))[0])
    return add_two(planes + 1, a, b)


cdef inline words add_eight(words* planes, const uint8_t* lines, const uint32_t* k) noexcept nogil:
    cdef words a = add_four(planes, lines, k)
    return add_two(planes + 2, a, add_four(planes, lines, k + 4))


cdef inline words ripple(words* planes, int count, words carry) noexcept nogil:
    cdef words before
    cdef int p
    for p in range(count):
        before = planes[p]
        planes[p] = before ^ carry
        carry = before & carry
    return carry


cdef inline void swap_bits(words* planes, int step, uint64_t mask) noexcept nogil:
    cdef words moved
    cdef int p
    for p in range(8):
        if not p & step:
            moved = ((planes[p] >> step) ^ planes[p + step]) & all_words(mask)
            planes[p + step] ^= moved
            planes[p] ^= moved << step


cdef inline void store_counters(words* planes, uint8_t* out) noexcept nogil:
    """Turn eight bit planes into byte counters: bit p of byte m is counted at p * LINE + m."""
    cdef int p
    swap_bits(planes, 1, 0x5555555555555555ULL)
    swap_bits(planes, 2, 0x3333333333333333ULL)
    swap_bits(planes, 4, 0x0F0F0F0F0F0F0F0FULL)
    for p in range(8):
        (<words*>(out + p * LINE))[0] = planes[p]


cdef void count_span(
    const uint8_t* panel, const uint32_t* taxa, Py_ssize_t size, uint8_t* low, uint8_t* high
) noexcept nogil:
    cdef words lows[8]
    cdef words highs[8]
    cdef words overflow, eights
    cdef Py_ssize_t part, run, batch, p
    cdef const uint8_t* lines
    cdef const uint32_t* k
    for part in range(LINE // <int>sizeof(words)):
        lines = panel + part * sizeof(words)
        for p in range(8):
            lows[p] = highs[p] = all_words(0)
        for run in range((size + RUN - 1) // RUN):
            overflow = all_words(0)
            for batch in range((min(size - run * RUN, <Py_ssize_t>RUN) + BATCH - 1) // BATCH):
                k = taxa + run * RUN + batch * BATCH
                eights = add_eight(lows, lines, k)
                overflow |= ripple(
                    lows + 4, 4, add_two(lows + 3, eights, add_eight(lows, lines, k + 8)))
            if size >= RUN:
                ripple(highs, 8, overflow)
        store_counters(lows, low + part * sizeof(words))
        if size >= RUN:
            store_counters(highs, high + part * sizeof(words))


cdef void count_slots(
    const uint8_t* panel, const uint32_t* taxa, Py_ssize_t size, int32_t* counts
) noexcept nogil:
    """Count, for every slot of the panel, how many of these taxa have its bit."""
    cdef uint8_t low[SLOTS]
    cdef uint8_t high[SLOTS]
    cdef Py_ssize_t slot, first_size = size % SPAN
    count_span(panel, taxa + size - first_size, first_size, low, high)
    if first_size < RUN:
        for slot in range(SLOTS):
            counts[slot] = low[slot]
    else:
        for slot in range(SLOTS):
            counts[slot] = low[slot] + (high[slot] << 8)
    for _ in range(size // SPAN):
        count_span(panel, taxa, SPAN, low, high)
        taxa += <Py_ssize_t>SPAN
        for slot in range(SLOTS):
            counts[slot] += low[slot] + (high[slot] << 8)


cdef int64_t size_terms(const Characters* data, Py_ssize_t i, const int64_t* klogk) noexcept nogil:
    cdef int64_t total = 0
    cdef int rank
    for rank in range(data.n_states[i]):
        total += klogk[data.sizes[i * data.width + rank]]
    return total


cdef int fill_panel(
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
    cdef int a, b, lane, kept
    for b in range(group.n_states):
        (<octet*>tables.column_sums)[b] = (<octet*>group.sizes)[b]
        if missing_rank >= 0:
            (<octet*>tables.column_sums)[b] -= (<octet*>tables.cells[missing_rank])[b]
    for lane in range(GROUP):
        b = group.missing_rank[lane]
        kept = 0
        for a in range(n_states):
            tables.row_sums[a][lane] = sizes[a] if a != missing_rank else 0
            if b >= 0 and a != missing_rank:
                tables.row_sums[a][lane] -= tables.cells[a][b][lane]
                tables.cells[a][b][lane] = 0
            kept += tables.row_sums[a][lane]
        tables.total[lane] = kept
        if b >= 0:
            tables.column_sums[b][lane] = 0
    if missing_rank >= 0:
        memset(tables.cells[missing_rank], 0, group.n_states * sizeof(octet))


cdef inline void add_terms(
    int64_t* totals, const int32_t* counts, int n_octets, const int64_t* klogk
) noexcept nogil:
    cdef int k, lane
    for k in range(n_octets):
        for lane in range(GROUP):
            totals[lane] += klogk[<uint32_t>counts[k * GROUP + lane]]


def information_sums(
    const int32_t[:, ::1] sizes,
    const int32_t[::1] n_states,
    const int32_t[::1] missing_rank,
    const int64_t[:, ::1] starts,
    const uint32_t[::1] members,
    const int64_t[::1] klogk,
    double unit,
    const int64_t[::1] rows,
    const int64_t[::1] row_places,
    const int64_t[::1] columns,
    const int64_t[::1] column_places,
    bint mirror,
    double[:, :, ::1] out,
):
    """Set the layers of `out` to n MI, n H and n, where n counts the taxa that a pair shares.

    ``klogk[k] * unit`` is k log k: in integers, sums are exact in any order. Each pair goes to its
    row's and column's place in `out`. Columns sorted by their number of states waste least.
    With `mirror`, the rows are the columns and only one triangle is computed.
    """
    cdef Characters data = Characters(
        &sizes[0, 0], &n_states[0], &missing_rank[0], &starts[0, 0], &members[0],
        sizes.shape[1], klogk.shape[0] - 1)
    cdef list memory = []
    cdef uint8_t* panel = <uint8_t*>scratch(memory, (data.n_taxa + 1) * LINE)
    cdef Group* groups = <Group*>scratch(memory, LINE * sizeof(Group))
    cdef int32_t* counts = <int32_t*>scratch(memory, data.width * SLOTS * sizeof(int32_t))
    cdef Tables* tables = <Tables*>scratch(memory, sizeof(Tables))
    cdef const int64_t* terms = &klogk[0]
    cdef Group* group
    cdef Py_ssize_t first = 0, r, i, x, y
    cdef int n_groups, g, a, lane, n
    cdef int64_t row_terms
    cdef int64_t joint[GROUP]
    cdef int64_t margins[GROUP]
    cdef bint complete
    with nogil:
        while first < columns.shape[0]:
            n_groups = fill_panel(&data, &columns[0], first, columns.shape[0], terms, panel, groups)
            first = groups[n_groups - 1].first + groups[n_groups - 1].count
            for r in range(first if mirror else rows.shape[0]):
                i = rows[r]
                x = row_places[r]
                row_terms = size_terms(&data, i, terms)
                for a in range(1, n_states[i]):
                    count_slots(
                        panel, data.members + starts[i, a], sizes[i, a], counts + (a - 1) * SLOTS)
                for g in range(n_groups):
                    group = groups + g
                    if mirror and r >= group.first + group.count:
                        continue
                    fill_tables(tables, counts, &sizes[i, 0], n_states[i], group)
                    complete = missing_rank[i] < 0 and not group.has_missing
                    for lane in range(GROUP):
                        joint[lane] = 0
                        margins[lane] = row_terms + group.size_terms[lane] if complete else 0
                    if not complete:
                        drop_missing(tables, &sizes[i, 0], n_states[i], missing_rank[i], group)
                        add_terms(margins, tables.row_sums[0], n_states[i], terms)
                        add_terms(margins, tables.column_sums[0], group.n_states, terms)
                    for a in range(n_states[i]):
                        if sizes[i, a] > 1:  # 1 log 1 is 0
                            add_terms(joint, tables.cells[a][0], group.n_states, terms)
                    for lane in range(group.count):
                        n = <int>data.n_taxa if complete else tables.total[lane]
                        y = column_places[group.first + lane]
                        out[0, x, y] = max(terms[n] + joint[lane] - margins[lane], 0) * unit
                        out[1, x, y] = (terms[n] - joint[lane]) * unit
                        out[2, x, y] = n
                        if mirror:
                            for a in range(3):
                                out[a, y, x] = out[a, x, y]
