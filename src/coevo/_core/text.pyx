"""The inner loops of reading sequences and writing tables."""

from libc.math cimport NAN
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

cdef enum:
    BLANK = 32  # this and every lower byte is white space
    TAB = 9
    STRIP = 64
    SHORT = 15


def split_fasta(
    const uint8_t[::1] text, uint8_t[::1] symbols, uint8_t[::1] headers, int64_t[::1] starts
):
    """Part whole lines of FASTA into symbols and header lines, and give where each record starts.

    Each output is as long as the text. Returns how much of each was written.
    """
    cdef Py_ssize_t at = 0, end, k, size = text.shape[0]
    cdef Py_ssize_t n_symbols = 0, n_header = 0, n_records = 0
    cdef const uint8_t* found
    cdef uint8_t lowest
    if min(symbols.shape[0], headers.shape[0], starts.shape[0]) < size:
        raise ValueError("an output is shorter than the text")
    with nogil:
        while at < size:
            if text[at] <= BLANK:
                at += 1
                continue
            found = <const uint8_t*>memchr(&text[at], b"\n", size - at)
            end = found - &text[0] if found else size
            if text[at] == b">":
                starts[n_records] = n_symbols
                n_records += 1
                memcpy(&headers[n_header], &text[at], end - at)
                headers[n_header] = b"\n"
                n_header += end - at
            elif text[at] != b";" and text[at] != b"#":
                lowest = 255
                for k in range(at, end):
                    lowest = min(lowest, text[k])
                if lowest > BLANK:
                    memcpy(&symbols[n_symbols], &text[at], end - at)
                    n_symbols += end - at
                else:
                    for k in range(at, end):
                        symbols[n_symbols] = text[k]
                        n_symbols += text[k] > BLANK
            at = end
    return n_symbols, n_header, n_records


def keep_symbols(
    const uint8_t[::1] symbols,
    const int64_t[::1] starts,
    const uint8_t[::1] wanted,
    uint8_t[::1] kept,
    int64_t[::1] kept_starts,
):
    """Copy the rows that `starts` bounds, with only the symbols whose `wanted` entry is 1."""
    cdef Py_ssize_t row, k, count = 0
    cdef uint8_t symbol
    with nogil:
        kept_starts[0] = 0
        for row in range(starts.shape[0] - 1):
            for k in range(starts[row], starts[row + 1]):
                symbol = symbols[k]
                kept[count] = symbol
                count += wanted[symbol]
            kept_starts[row + 1] = count


def respell_transposed(const uint8_t[:, ::1] rows, const uint8_t[::1] table, uint8_t[:, ::1] out):
    """Set ``out[j, i]`` to ``table[rows[i, j]]``, in strips that stay in the cache."""
    cdef Py_ssize_t strip, i, j, height, width = rows.shape[1]
    cdef const uint8_t* spelling = &table[0]
    cdef const uint8_t* source
    cdef uint8_t* target
    with nogil:
        for strip in range((rows.shape[0] + STRIP - 1) // STRIP):
            height = min(STRIP, rows.shape[0] - strip * STRIP)
            for j in range(width):
                source, target = &rows[strip * STRIP, j], &out[j, strip * STRIP]
                for i in range(height):
                    target[i] = spelling[source[i * width]]


def place_cells(
    const uint8_t[::1] text,
    const int64_t[::1] starts,
    const int64_t[::1] lengths,
    uint8_t ending,
    int64_t[::1] cursors,
    uint8_t[::1] out,
):
    """Write each row's cell of `text`, then `ending`, at its cursor in `out`, and move it on."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(starts.shape[0]):
            if lengths[row]:
                memcpy(&out[cursors[row]], &text[starts[row]], lengths[row])
            out[cursors[row] + lengths[row]] = ending
            cursors[row] += lengths[row] + 1


def count_byte(const uint8_t[::1] text, uint8_t wanted):
    """As ``bytes.count``, but in a loop that the compiler vectorises."""
    cdef Py_ssize_t start, k, total = 0
    cdef uint8_t count
    for start in range(0, text.shape[0], 240):
        count = 0
        for k in range(start, min(start + 240, text.shape[0])):
            count += text[k] == wanted
        total += count
    return total


def parse_short_numbers(
    const uint8_t[::1] text,
    double[::1] out,
    uint8_t[::1] others,
    int64_t[::1] bounds,
    int64_t[::1] places,
):
    """Read cells that each end in a tab. Returns how many are left for a full parser.

    A whole number of up to 15 digits over a power of ten is exact. Empty cells and NA are NaN.
    The other cells are copied end to end, with their bounds there and their places in `out`.
    """
    cdef Py_ssize_t cell, at = 0, start, point, digits, count = 0, size = text.shape[0]
    cdef const uint8_t* found
    cdef uint64_t value
    cdef bint was_long = False
    cdef double powers[SHORT + 1]
    if not size or text[size - 1] != TAB or others.shape[0] < size:
        raise ValueError("the text must end in a tab, and fit in others")
    with nogil:
        bounds[0], powers[0] = 0, 1
        for digits in range(SHORT):
            powers[digits + 1] = 10 * powers[digits]
        for cell in range(out.shape[0]):
            if at >= size:
                with gil:
                    raise ValueError("the text has too few cells")
            start, point, value = at, -1, 0
            found = <const uint8_t*>memchr(&text[at], TAB, size - at) if was_long else NULL
            if found and found - &text[at] > SHORT + 2:
                digits = 0
            else:
                at += text[at] == b"-"
                digits = -at
                while True:
                    if <uint8_t>(text[at] - 48) < 10:
                        value = 10 * value + text[at] - 48
                    elif text[at] == b"." and point < 0:
                        point = at
                    else:
                        break
                    at += 1
                digits += at - (point >= 0)
            was_long = not (text[at] == TAB and 0 < digits <= SHORT)
            if not was_long:
                out[cell] = value if point < 0 else value / powers[at - point - 1]
                if text[start] == b"-":
                    out[cell] = -out[cell]
            else:
                if not found:
                    found = <const uint8_t*>memchr(&text[at], TAB, size - at)
                at = found - &text[0]
                if at == start or (at == start + 2 and not memcmp(&text[start], b"NA", 2)):
                    out[cell] = NAN
                else:
                    memcpy(&others[bounds[count]], &text[start], at - start)
                    places[count], bounds[count + 1] = cell, bounds[count] + at - start
                    count += 1
            at += 1
    return count
