"""Counting what rows of bits, or of bytes, have in common."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from coevo._core.vectors cimport equal_bytes, shared_bits


def count_shared(const uint64_t[:, ::1] left, const uint64_t[:, ::1] right, double[:, ::1] out):
    """Set ``out[i, j]`` to the bits set in both rows, whose length is a multiple of 8 words."""
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(left.shape[0]):
            for j in range(right.shape[0]):
                out[i, j] = shared_bits(&left[i, 0], &right[j, 0], left.shape[1])


def count_neighbours(
    const uint8_t[:, ::1] rows, Py_ssize_t first, Py_ssize_t last, int64_t least, int32_t[::1] out
):
    """For rows `first` to `last`, add 1 to both ends of each pair with an earlier row that
    agrees in at least `least` bytes. A row's length is a multiple of 64.
    """
    cdef Py_ssize_t i, j, start, size, width = rows.shape[1]
    cdef int64_t spare
    with nogil:
        for j in range(last):
            for i in range(max(first, j + 1), last):
                spare, start = width - least, 0
                while spare >= 0 and start < width:  # most pairs differ enough early on
                    size = min(width - start, 128)
                    spare -= size - equal_bytes(&rows[i, start], &rows[j, start], size)
                    start += size
                if spare >= 0:
                    out[i] += 1
                    out[j] += 1
