"""The likelihood of two binary characters and its gradient, with a rate matrix in each lane.

The joint state is 2x + y. No eigendecomposition is needed, so rates may be zero, stiff or cyclic.
A *program* builds a table of matrices from matrix 0, the rate matrix, by products, and each
branch applies a few of them in turn. One reverse pass through both gives the exact gradient.
Nodes are numbered as in `pruning`.
"""

from libc.stdint cimport int32_t, uint8_t

from coevo._core.vectors cimport all_reals, all_words, reals, rescaling, words

cdef enum:
    MISSING = 2  # a tip's code, beside 0 and 1


cdef struct Program:
    const int32_t* children
    Py_ssize_t n_tips
    # Matrix k + 1 is factors[k] times the product of the two operands[k]. A product with the rate
    # matrix is a Horner step, and adds the identity. An operand of -1 is the identity.
    const int32_t* operands
    const double* factors
    Py_ssize_t n_products
    const int32_t* steps  # the matrices of node v's branch lie from first_step[v] on
    const int32_t* first_step


cdef struct Workspace:
    reals* matrices  # [matrix][16]
    reals* matrix_slopes
    reals* vectors  # node v's vector before step s is number s + v
    reals* scales  # [node]
    words exponents


cdef inline void build_matrices(const Program* program, reals* matrices) noexcept nogil:
    cdef Py_ssize_t k
    cdef int i, j
    cdef const reals* a
    cdef const reals* b
    cdef reals* out
    cdef reals row[4]
    for k in range(program.n_products):
        a = matrices + 16 * program.operands[2 * k]
        b = matrices + 16 * program.operands[2 * k + 1]
        out = matrices + 16 * (k + 1)
        if b < matrices:
            for i in range(16):
                out[i] = a[i]
        else:
            for i in range(4):
                transposed_times(b, a + 4 * i, row)
                for j in range(4):
                    out[4 * i + j] = row[j]
        if a == matrices:
            for i in range(16):
                out[i] *= program.factors[k]
            for i in range(4):
                out[5 * i] += 1.0


cdef inline void times(const reals* matrix, const reals* x, reals* out) noexcept nogil:
    cdef int i
    for i in range(4):
        out[i] = (matrix[4 * i] * x[0] + matrix[4 * i + 1] * x[1]
                  + matrix[4 * i + 2] * x[2] + matrix[4 * i + 3] * x[3])


cdef inline void transposed_times(const reals* matrix, const reals* x, reals* out) noexcept nogil:
    cdef int j
    for j in range(4):
        out[j] = (matrix[j] * x[0] + matrix[4 + j] * x[1]
                  + matrix[8 + j] * x[2] + matrix[12 + j] * x[3])


cdef inline void add_outer(reals* matrix, const reals* x, const reals* y) noexcept nogil:
    cdef int i, j
    for i in range(4):
        for j in range(4):
            matrix[4 * i + j] += x[i] * y[j]


cdef inline void copy(const reals* source, reals* out) noexcept nogil:
    cdef int i
    for i in range(4):
        out[i] = source[i]


cdef inline reals* message(const Program* program, Workspace* work, Py_ssize_t v) noexcept nogil:
    return work.vectors + 4 * (program.first_step[v + 1] + v)


cdef inline reals* go_up(
    const Program* program, Workspace* work, const uint8_t* x, const uint8_t* y
) noexcept nogil:
    """The root's partial likelihoods, to be multiplied by 2 ** work.exponents."""
    cdef Py_ssize_t v, step, first
    cdef int i
    cdef reals vector[4]
    cdef reals moved[4]
    cdef reals scale
    cdef const reals* left
    cdef const reals* right
    cdef words exponents = all_words(0)
    build_matrices(program, work.matrices)
    for v in range(2 * program.n_tips - 1):
        first = program.first_step[v]
        if v >= program.n_tips:
            left = message(program, work, program.children[2 * (v - program.n_tips)])
            right = message(program, work, program.children[2 * (v - program.n_tips) + 1])
            for i in range(4):
                vector[i] = left[i] * right[i]
            scale = rescaling((vector[0] + vector[1]) + (vector[2] + vector[3]), &exponents)
            work.scales[v] = scale
            for i in range(4):
                vector[i] *= scale
        elif (x[v] | y[v]) < MISSING:
            left = work.matrices + 16 * program.steps[first] + 2 * x[v] + y[v]
            for i in range(4):
                vector[i] = left[4 * i]
            first += 1
        else:
            for i in range(4):
                vector[i] = all_reals(x[v] != 1 - i // 2 and y[v] != 1 - i % 2)
        copy(vector, work.vectors + 4 * (first + v))
        for step in range(first, program.first_step[v + 1]):
            times(work.matrices + 16 * program.steps[step], vector, moved)
            copy(moved, vector)
            copy(moved, work.vectors + 4 * (step + 1 + v))
    work.exponents = exponents
    return message(program, work, 2 * program.n_tips - 2)


cdef inline void go_down_branch(
    const Program* program, Workspace* work, Py_ssize_t v, reals* slope, const uint8_t* x,
    const uint8_t* y,
) noexcept nogil:
    """Given the slopes of v's message, leave those of its first vector in that vector's place."""
    cdef Py_ssize_t first = program.first_step[v], step, k
    cdef bint known = v < program.n_tips and (x[v] | y[v]) < MISSING
    cdef reals moved[4]
    cdef reals* column
    cdef int i
    for step in range(program.first_step[v + 1] - 1, first + known - 1, -1):
        k = 16 * program.steps[step]
        copy(work.vectors + 4 * (step + v), moved)
        add_outer(work.matrix_slopes + k, slope, moved)
        transposed_times(work.matrices + k, slope, moved)
        copy(moved, slope)
    if known:
        column = work.matrix_slopes + 16 * program.steps[first] + 2 * x[v] + y[v]
        for i in range(4):
            column[4 * i] += slope[i]
    else:
        copy(slope, work.vectors + 4 * (first + v))


cdef inline void unwind_products(const Program* program, Workspace* work) noexcept nogil:
    cdef Py_ssize_t k, left, right
    cdef int i, j
    cdef reals slopes[16]
    cdef reals line[4]
    cdef reals moved[4]
    for k in range(program.n_products - 1, -1, -1):
        left, right = 16 * program.operands[2 * k], 16 * program.operands[2 * k + 1]
        for i in range(16):
            slopes[i] = work.matrix_slopes[16 * (k + 1) + i]
        if left == 0:
            for i in range(16):
                slopes[i] *= program.factors[k]
        if right < 0:
            for i in range(16):
                work.matrix_slopes[i] += slopes[i]
            continue
        for j in range(4):
            for i in range(4):
                line[i] = work.matrices[left + 4 * i + j]
            transposed_times(slopes, line, moved)
            for i in range(4):
                work.matrix_slopes[right + 4 * j + i] += moved[i]
        for j in range(4):
            times(slopes, work.matrices + right + 4 * j, moved)
            for i in range(4):
                work.matrix_slopes[left + 4 * i + j] += moved[i]


cdef inline void go_down(
    const Program* program, Workspace* work, const uint8_t* x, const uint8_t* y
) noexcept nogil:
    """With the root's vector replaced by its slopes, set matrix_slopes[:16] to the rates'."""
    cdef Py_ssize_t v, k, left, right
    cdef int i
    cdef reals slope
    cdef reals to_left[4]
    cdef reals to_right[4]
    for k in range(16 * (program.n_products + 1)):
        work.matrix_slopes[k] = all_reals(0)
    for k in range(program.n_tips - 2, -1, -1):
        v, left, right = program.n_tips + k, program.children[2 * k], program.children[2 * k + 1]
        for i in range(4):
            slope = work.vectors[4 * (program.first_step[v] + v) + i] * work.scales[v]
            to_left[i] = slope * message(program, work, right)[i]
            to_right[i] = slope * message(program, work, left)[i]
        go_down_branch(program, work, left, to_left, x, y)
        go_down_branch(program, work, right, to_right, x, y)
    unwind_products(program, work)
