"""BFGS maximisation, one evaluation at a time, so that several ascents can share vector lanes."""

from libc.math cimport fabs

cdef enum:
    SIZE = 8  # parameters; unused ones have no slope
    MOST_EVALUATIONS = 400


cdef struct Ascent:
    double trial[SIZE]  # where the next evaluation is wanted
    double point[SIZE]
    double slope[SIZE]
    double direction[SIZE]
    double inverse[SIZE][SIZE]  # of the negated Hessian
    double value
    double step
    int evaluations
    int stalls


cdef inline double inner(const double* x, const double* y) noexcept nogil:
    cdef double total = 0
    cdef int k
    for k in range(SIZE):
        total += x[k] * y[k]
    return total


cdef inline void apply_inverse(const Ascent* a, const double* x, double* out) noexcept nogil:
    cdef double sums[SIZE]
    cdef int j, k
    for k in range(SIZE):
        sums[k] = 0
    for j in range(SIZE):
        for k in range(SIZE):
            sums[k] += a.inverse[j][k] * x[j]
    for k in range(SIZE):
        out[k] = sums[k]


cdef inline void begin(Ascent* a, const double* point) noexcept nogil:
    cdef int j, k
    for j in range(SIZE):
        a.point[j] = point[j]
        for k in range(SIZE):
            a.inverse[j][k] = j == k
    resume(a)


cdef inline void resume(Ascent* a) noexcept nogil:
    """Go on from the same point and curvature, on a slightly different function."""
    cdef int k
    for k in range(SIZE):
        a.trial[k] = a.point[k]
    a.evaluations = a.stalls = 0


cdef inline void learn_curvature(Ascent* a, const double* slope) noexcept nogil:
    cdef double moved[SIZE]
    cdef double turned[SIZE]
    cdef double scaled[SIZE]
    cdef int j, k
    for k in range(SIZE):
        moved[k] = a.trial[k] - a.point[k]
        turned[k] = a.slope[k] - slope[k]
    cdef double curvature = inner(moved, turned), expected = inner(moved, a.slope), share
    if not expected > 1e-100:
        return
    if curvature < 0.2 * expected * a.step:
        # Powell's damping keeps the matrix positive definite where the function is not concave.
        share = 0.8 * expected * a.step / (expected * a.step - curvature)
        for k in range(SIZE):
            turned[k] = share * turned[k] + (1 - share) * a.step * a.slope[k]
        curvature = 0.2 * expected * a.step
    apply_inverse(a, turned, scaled)
    share = 0.5 * (1 + inner(turned, scaled) / curvature)
    for k in range(SIZE):
        scaled[k] = (share * moved[k] - scaled[k]) / curvature
    for j in range(SIZE):
        for k in range(SIZE):
            a.inverse[j][k] += moved[j] * scaled[k] + scaled[j] * moved[k]


cdef inline bint advance(
    Ascent* a, double value, const double* slope, double tolerance, double longest_move
) noexcept nogil:
    """Take in the value and slope at `trial`, and choose the next. True once converged."""
    cdef double promised = a.step * inner(a.slope, a.direction), gain = value - a.value, longest = 0
    cdef int k
    a.evaluations += 1
    if a.evaluations == 1 or gain >= 1e-4 * promised:
        if a.evaluations > 1:
            learn_curvature(a, slope)
        for k in range(SIZE):
            a.point[k], a.slope[k] = a.trial[k], slope[k]
        a.value = value
        apply_inverse(a, slope, a.direction)
        if a.evaluations > 1 and gain < tolerance and inner(slope, a.direction) < tolerance:
            a.stalls += 1
        else:
            a.stalls = 0
        for k in range(SIZE):
            longest = max(longest, fabs(a.direction[k]))
        a.step = longest_move / longest if longest > longest_move else 1
    elif not promised > 1e-3 * tolerance:
        return True
    elif gain > -4 * promised:
        a.step *= 0.5 * promised / (promised - gain)  # the top of the parabola through both
    else:
        a.step *= 0.1
    for k in range(SIZE):
        a.trial[k] = a.point[k] + a.step * a.direction[k]
    return a.stalls >= 2 or a.evaluations >= MOST_EVALUATIONS
