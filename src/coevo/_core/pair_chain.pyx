"""Pruning steps for a chain on pairs of states that treats its two characters alike.

A vector over pairs (a, b) is *folded*: the entries with a = b, then those with a < b, then their
mirror images in the same order. Swapping the characters swaps the last two parts. The chain acts
separately on the vector's even part (a = b, and the sums of mirror entries) and its odd part
(their differences), which halves the matrix products that the caller makes between the steps.
"""

from libc.math cimport frexp, ldexp
from libc.stdint cimport int64_t

cdef double LEAST = 1e-140


def join(
    const double[:, ::1] left,
    const int64_t[::1] left_exponents,
    const int64_t[::1] left_items,
    const double[:, ::1] right,
    const int64_t[::1] right_exponents,
    const int64_t[::1] right_items,
    double[:, ::1] out,
    int64_t[::1] exponents,
    double[:, ::1] even,
    double[:, ::1] odd,
):
    """Multiply two children's messages, rescale the products, and split them into parts.

    An item is twice a row of the child's messages, plus 1 to swap its characters.
    """
    cdef Py_ssize_t half = odd.shape[1], n = even.shape[1] - half, item, k, i, j
    cdef const double* x
    cdef const double* y
    cdef double* z
    cdef double* sums
    cdef double* differences
    cdef double scale, total
    cdef double totals[8]
    cdef int exponent, lane
    with nogil:
        for item in range(out.shape[0]):
            i, j = left_items[item], right_items[item]
            x, y, z = &left[i >> 1, 0], &right[j >> 1, 0], &out[item, 0]
            exponents[item] = left_exponents[i >> 1] + right_exponents[j >> 1]
            i, j = (i & 1) * half, (j & 1) * half
            for k in range(n):
                z[k] = x[k] * y[k]
            for k in range(n, n + half):
                z[k] = x[k + i] * y[k + j]
            for k in range(n + half, n + 2 * half):
                z[k] = x[k - i] * y[k - j]
            total = 0
            for lane in range(8):
                totals[lane] = 0
            for k in range(out.shape[1] // 8):
                for lane in range(8):
                    totals[lane] += z[8 * k + lane]
            for k in range(out.shape[1] // 8 * 8, out.shape[1]):
                total += z[k]
            for lane in range(8):
                total += totals[lane]
            if not 1e-10 < total < 1e10:
                frexp(total, &exponent)
                scale = ldexp(1, -exponent)
                exponents[item] += exponent
                for k in range(out.shape[1]):
                    z[k] *= scale
            sums, differences = &even[item, 0], &odd[item, 0]
            for k in range(n):
                sums[k] = z[k]
            for k in range(half):
                sums[n + k] = z[n + k] + z[n + half + k]
            for k in range(half):
                differences[k] = z[n + k] - z[n + half + k]


def add_changes(double[:, ::1] vectors, const double[:, ::1] even, const double[:, ::1] odd):
    """Add to each folded vector the one that has these even and odd parts."""
    cdef Py_ssize_t half = odd.shape[1], n = even.shape[1] - half, item, k
    cdef double* z
    cdef const double* sums
    cdef const double* differences
    cdef double least = LEAST
    with nogil:
        for item in range(vectors.shape[0]):
            z, sums, differences = &vectors[item, 0], &even[item, 0], &odd[item, 0]
            for k in range(n):
                z[k] = max(z[k] + sums[k], least)
            for k in range(half):
                z[n + k] = max(z[n + k] + 0.5 * (sums[n + k] + differences[k]), least)
            z += half
            for k in range(half):
                z[n + k] = max(z[n + k] + 0.5 * (sums[n + k] - differences[k]), least)
