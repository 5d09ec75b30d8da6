"""Adding up many lines of 512 bits with carry-save adders, to a count for each bit."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from coevo._core.vectors cimport all_words, majority3, parity3, words

cdef enum:
    LINE = 64  # bytes per taxon in a panel
    SLOTS = 8 * LINE
    BATCH = 16  # lists are padded to a multiple of this
    RUN = 256  # as many lines as overflow an 8-bit counter at most once
    SPAN = 255 * RUN  # as many as a 16-bit counter holds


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


cdef inline void count_span(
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


cdef inline void count_slots(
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
