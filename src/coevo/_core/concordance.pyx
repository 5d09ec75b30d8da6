"""Kendall's statistic for pairs of sparse vectors, over the places where neither is 0."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from coevo._core.scratch cimport scratch


cdef inline void add_ties(double* ties, double size) noexcept nogil:
    ties[0] += size * (size - 1)
    ties[1] += size * (size - 1) * (size - 2)


cdef Py_ssize_t group_by_rank(
    const uint16_t* ranks, Py_ssize_t n, Py_ssize_t n_ranks, int32_t* ends, int32_t* places
) noexcept nogil:
    """List the places by rank. Those of rank a end at ``ends[a]``. Return their number."""
    cdef Py_ssize_t k
    cdef int32_t size = 0
    memset(ends, 0, (n_ranks + 1) * sizeof(int32_t))
    for k in range(n):
        ends[ranks[k]] += ranks[k] != 0
    for k in range(1, n_ranks + 1):
        ends[k], size = size, size + ends[k]
    for k in range(n):
        if ranks[k]:
            places[ends[ranks[k]]] = <int32_t>k
            ends[ranks[k]] += 1
    return size


cdef inline void tally(
    const uint16_t* ranks, const int32_t* places, Py_ssize_t size, Py_ssize_t width, int32_t* counts
) noexcept nogil:
    """Count the ranks at these places. Up to eight counts share one word, a byte each."""
    cdef Py_ssize_t start, k
    cdef uint64_t packed
    memset(counts, 0, width * sizeof(int32_t))
    if width > 8:
        for k in range(size):
            counts[ranks[places[k]]] += 1
        return
    for start in range(0, size, 255):
        packed = 0
        for k in range(start, min(start + 255, size)):
            packed += <uint64_t>1 << 8 * ranks[places[k]]
        for k in range(width):
            counts[k] += packed >> 8 * k & 255


cdef void against_control(
    const int32_t* x, const int32_t* y, const int32_t* z, Py_ssize_t m, double* out
) noexcept nogil:
    """Add the concordances of x and of y with z, and the pairs that z does not tie."""
    cdef Py_ssize_t k, other
    cdef int32_t with_x, with_y, untied, sign
    for k in range(m):
        with_x = with_y = untied = 0
        for other in range(k):
            sign = (z[k] > z[other]) - (z[k] < z[other])
            with_x += sign * ((x[k] > x[other]) - (x[k] < x[other]))
            with_y += sign * ((y[k] > y[other]) - (y[k] < y[other]))
            untied += sign * sign
        out[0] += with_x
        out[1] += with_y
        out[2] += untied


def concordance_sums(
    const uint16_t[:, ::1] ranks,
    const int32_t[::1] n_ranks,
    const int32_t[::1] control,
    const int64_t[::1] rows,
    const int64_t[::1] columns,
    double[:, :, ::1] out,
):
    """Set ``out[r, c]`` to m; concordant less discordant pairs; the sums of t(t - 1) and of
    t(t - 1)(t - 2) over the row's ties, then the column's; and with a `control`, three more.

    Rank 0 marks a 0, and the others ascend with the value.
    """
    cdef Py_ssize_t n = ranks.shape[1], most = 1, r, c, k, m, size, width, a, b
    for k in range(n_ranks.shape[0]):
        most = max(most, n_ranks[k] + 1)
    cdef list memory = []
    cdef int32_t* places = <int32_t*>scratch(memory, 4 * (n + 1) * sizeof(int32_t))
    cdef int32_t* x = places + n + 1
    cdef int32_t* y = x + n + 1
    cdef int32_t* z = y + n + 1
    cdef int32_t* ends = <int32_t*>scratch(memory, 3 * most * sizeof(int32_t))
    cdef int32_t* counts = ends + most
    cdef int32_t* earlier = counts + most
    cdef const uint16_t* own
    cdef const uint16_t* other
    cdef double* sums
    cdef int64_t total, lower, in_row, balance
    cdef bint controlled = control is not None
    with nogil:
        for r in range(rows.shape[0]):
            own = &ranks[rows[r], 0]
            size = group_by_rank(own, n, n_ranks[rows[r]], ends, places)
            for c in range(columns.shape[0]):
                other, width, sums = &ranks[columns[c], 0], n_ranks[columns[c]] + 1, &out[r, c, 0]
                memset(earlier, 0, width * sizeof(int32_t))
                memset(sums, 0, out.shape[2] * sizeof(double))
                total = balance = 0
                for a in range(1, n_ranks[rows[r]] + 1):
                    tally(other, places + ends[a - 1], ends[a] - ends[a - 1], width, counts)
                    lower = in_row = 0
                    for b in range(1, width):
                        k = counts[b]
                        balance += k * (2 * lower + earlier[b] - total)
                        lower += earlier[b]
                        earlier[b] += <int32_t>k
                        in_row += k
                    total += in_row
                    add_ties(sums + 2, in_row)
                for b in range(1, width):
                    add_ties(sums + 4, earlier[b])
                sums[0], sums[1] = total, balance
                if controlled:
                    m = 0
                    for k in range(size):
                        x[m], y[m], z[m] = own[places[k]], other[places[k]], control[places[k]]
                        m += y[m] != 0
                    against_control(x, y, z, m, sums + 6)
