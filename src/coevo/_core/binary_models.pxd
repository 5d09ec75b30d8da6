"""The parameters of two models of a pair of binary characters, as rates and root weights.

Rate 2s + c leaves joint state s by a change of character c, so the order is q13, q12, q24, q21,
q31, q34, q42, q43. The free model has a parameter per rate. The reversible model has the two
characters' rates, then the square roots of the four states' weights.
"""

from libc.math cimport asin, asinh, exp, floor, sin, sqrt

cdef enum:
    FLAT
    STATIONARY
    FITZJOHN
    REVERSIBLE


cdef struct Model:
    int kind  # the free model's root prior, or REVERSIBLE
    double least_rate
    double knee  # rates grow as a parameter's square below this, and exponentially above
    double reach  # the parameter's sweep that takes a rate to its bound


cdef struct Setting:
    double rates[8]
    double root[4]
    double values[8]  # each parameter as a rate or a weight
    double derivatives[8]


cdef inline Model make_model(int kind, double knee) noexcept nogil:
    return Model(kind, 1e-12 * knee, knee, asinh(sqrt(1 / knee)))


cdef inline int target(int rate) noexcept nogil:
    return (rate >> 1) ^ (1 if rate & 1 else 2)


cdef inline double bounded_rate(const Model* m, double parameter, double* slope) noexcept nogil:
    """A smooth, periodic map onto [0, 1]: both bounds are reached, and neither is a wall."""
    cdef double u = parameter / (1.5 * m.reach)
    u -= 2 * floor(0.5 * u + 0.5)
    cdef double grown = exp(m.reach * u * (3 - u * u)), shrunk = 1 / grown
    slope[0] = 0.5 * m.knee * (grown - shrunk) * (1 - u * u)
    return m.least_rate + 0.25 * m.knee * max(grown + shrunk - 2, 0)


cdef inline double rate_parameter(const Model* m, double rate) noexcept nogil:
    cdef double share = min(asinh(sqrt(rate / m.knee)) / m.reach, 1)
    return 3 * m.reach * sin(asin(share) / 3)


cdef inline double stationary_weights(const double* q, double* out) noexcept nogil:
    """Unnormalised, by summing over the spanning trees of the cycle of states. Returns the sum."""
    cdef int s, a, b, far
    cdef double total = 0, via_a, via_b
    for s in range(4):
        a, b, far = s ^ 2, s ^ 1, s ^ 3
        via_a, via_b = q[2 * far + 1] * q[2 * a], q[2 * far] * q[2 * b + 1]
        out[s] = via_a * (q[2 * b] + q[2 * b + 1]) + via_b * (q[2 * a] + q[2 * a + 1])
        total += out[s]
    return total


cdef inline void set_root(const Model* m, Setting* s) noexcept nogil:
    cdef double total = stationary_weights(s.rates, s.root) if m.kind >= STATIONARY else 0
    cdef int k
    for k in range(4):
        s.root[k] = s.root[k] / total if total > 0 else 0.25


cdef inline void set_parameters(const Model* m, const double* point, Setting* s) noexcept nogil:
    cdef int k
    cdef double both
    cdef double* weights = s.values + 2
    for k in range(2 if m.kind == REVERSIBLE else 8):
        s.rates[k] = s.values[k] = bounded_rate(m, point[k], s.derivatives + k)
    if m.kind == REVERSIBLE:
        for k in range(2, 6):
            s.values[k], s.derivatives[k] = point[k] * point[k] + 1e-14, 2 * point[k]
        for k in range(8):
            both = weights[k >> 1] + weights[target(k)]
            s.rates[k] = s.values[k & 1] * weights[target(k)] / both
        for k in range(4):
            s.root[k] = weights[k] / (weights[0] + weights[1] + weights[2] + weights[3])
    elif m.kind == STATIONARY:
        set_root(m, s)


cdef inline double at_root(
    const Model* m, Setting* s, const double* partials, double* slopes
) noexcept nogil:
    """The likelihood, and the slopes of its log by the root's partial likelihoods."""
    cdef double total = partials[0] + partials[1] + partials[2] + partials[3], likelihood = 0
    cdef int k
    for k in range(4):
        if m.kind == FITZJOHN:
            s.root[k] = partials[k] / total
        elif m.kind == FLAT:
            s.root[k] = 0.25
        likelihood += s.root[k] * partials[k]
    for k in range(4):
        slopes[k] = s.root[k] / likelihood
        if m.kind == FITZJOHN:
            slopes[k] = 2 * slopes[k] - 1 / total
    return likelihood


cdef inline void chain_rule(
    const Model* m, Setting* s, const double* rate_slopes, const double* root_slopes, double* out
) noexcept nogil:
    """The slopes by the parameters, from those by the rates and by the root's probabilities."""
    cdef double weights[4]
    cdef double others[4]
    cdef double total, rate, both
    cdef int k, j, start, end
    if m.kind == REVERSIBLE:
        total = s.values[2] + s.values[3] + s.values[4] + s.values[5]
        out[0] = out[1] = out[6] = out[7] = s.derivatives[6] = s.derivatives[7] = 0
        for k in range(4):
            out[2 + k] = (root_slopes[k] - 1) / total
        for k in range(8):
            start, end = 2 + (k >> 1), 2 + target(k)
            both = s.values[start] + s.values[end]
            out[k & 1] += rate_slopes[k] * s.values[end] / both
            out[end] += rate_slopes[k] * (s.values[k & 1] - s.rates[k]) / both
            out[start] -= rate_slopes[k] * s.rates[k] / both
    else:
        for k in range(8):
            out[k] = rate_slopes[k]
    if m.kind == STATIONARY:
        total = stationary_weights(s.rates, weights)
        for k in range(8):  # the weights are linear in each rate
            rate, s.rates[k] = s.rates[k], s.rates[k] + m.knee
            stationary_weights(s.rates, others)
            s.rates[k] = rate
            for j in range(4):
                out[k] += (root_slopes[j] - 1) * (others[j] - weights[j]) / (m.knee * total)
    for k in range(8):
        out[k] *= s.derivatives[k]
