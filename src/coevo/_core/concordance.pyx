"""Kendall's statistic for pairs of sparse vectors, over the places where neither is 0."""

from libc.stdint cimport int32_t, int64_t, uint16_t
from libc.string cimport memset

from coevo._core.scratch cimport scratch


cdef inline void add_ties(double* ties, double size) noexcept nogil:
    ties[0] += size * (size - 1)
    ties[1] += size * (size - 1) * (size - 2)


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
    cdef int32_t* places = <int32_t*>scratch(memory, 5 * (n + 1) * sizeof(int32_t))
    cdef int32_t* own = places + n + 1
    cdef int32_t* x = own + n + 1
    cdef int32_t* y = x + n + 1
    cdef int32_t* z = y + n + 1
    cdef int32_t* table = <int32_t*>scratch(memory, (most + 1) * most * sizeof(int32_t))
    cdef int32_t* earlier = table + most * most
    cdef const uint16_t* other
    cdef double* sums
    cdef int64_t total, lower, in_row, balance
    cdef bint controlled = control is not None
    with nogil:
        for r in range(rows.shape[0]):
            size = 0
            for k in range(n):
                places[size], own[size] = <int32_t>k, ranks[rows[r], k]
                size += own[size] != 0
            for c in range(columns.shape[0]):
                other, width, sums = &ranks[columns[c], 0], n_ranks[columns[c]] + 1, &out[r, c, 0]
                memset(table, 0, (n_ranks[rows[r]] + 1) * width * sizeof(int32_t))
                memset(earlier, 0, width * sizeof(int32_t))
                memset(sums, 0, out.shape[2] * sizeof(double))
                m = 0
                for k in range(size):
                    x[m], y[m], z[m] = own[k], other[places[k]], places[k]
                    m += y[m] != 0
                for k in range(m):
                    table[x[k] * width + y[k]] += 1
                total = balance = 0
                for a in range(1, n_ranks[rows[r]] + 1):
                    lower = in_row = 0
                    for b in range(1, width):
                        k = table[a * width + b]
                        balance += k * (2 * lower + earlier[b] - total)
                        lower += earlier[b]
                        earlier[b] += <int32_t>k
                        in_row += k
                    total += in_row
                    add_ties(sums + 2, in_row)
                for b in range(1, width):
                    add_ties(sums + 4, earlier[b])
                sums[0], sums[1] = m, balance
                if controlled:
                    for k in range(m):
                        z[k] = control[z[k]]
                    against_control(x, y, z, m, sums + 6)
