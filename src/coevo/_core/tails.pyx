"""Upper tails of the count that two sets share, as -log10 p."""

from libc.math cimport M_LN10, M_PI, M_SQRT1_2, erfc, exp, fabs, log, log1p, sinh, sqrt

from coevo._core.vectors cimport LANES, all_reals, reals


cdef inline reals falling_terms(reals a, reals b, reals c, reals d) noexcept nogil:
    """The sum of the probabilities of the table (a, b, c, d) and those beyond, over the first's."""
    cdef reals term = all_reals(1), total = term
    cdef double largest = 1
    cdef int lane
    while largest > 1e-14:
        for _ in range(4):
            a += 1.0
            d += 1.0
            term *= b * c / (a * d)
            total += term
            b -= 1.0
            c -= 1.0
        largest = 0
        for lane in range(LANES):
            largest = max(largest, fabs((<double*>&term)[lane]))
    return total


def hypergeometric(const double[:, ::1] tables, const double[::1] log_factorials, double[::1] out):
    """The chance of n11 or more, given the margins. `tables` has the rows n11, n10, n01, n00."""
    cdef Py_ssize_t size = tables.shape[1], block, k, a, b, c, d
    cdef reals cells[4]
    cdef double* cell = <double*>cells
    cdef double logs[LANES]
    cdef bint flipped[LANES]
    cdef const double* f = &log_factorials[0]
    cdef reals sums
    cdef double total
    cdef int lane
    with nogil:
        for block in range((size + LANES - 1) // LANES):
            for lane in range(LANES):
                k = min(block * LANES + lane, size - 1)
                a, b = <Py_ssize_t>tables[0, k], <Py_ssize_t>tables[1, k]
                c, d = <Py_ssize_t>tables[2, k], <Py_ssize_t>tables[3, k]
                # Below the mean, terms would first rise. The other tail then gives the answer.
                flipped[lane] = a * d <= b * c
                if a == 0 or d == 0:
                    logs[lane] = -1000
                    a = b = c = d = 0
                else:
                    if flipped[lane]:
                        a, b, c, d = b + 1, a - 1, d - 1, c + 1
                    logs[lane] = (f[a + b] + f[c + d] + f[a + c] + f[b + d]
                                  - f[a] - f[b] - f[c] - f[d] - f[a + b + c + d])
                cell[lane], cell[LANES + lane] = a, b
                cell[2 * LANES + lane], cell[3 * LANES + lane] = c, d
            sums = falling_terms(cells[0], cells[1], cells[2], cells[3])
            for lane in range(min(size - block * LANES, <Py_ssize_t>LANES)):
                total = (<double*>&sums)[lane]
                if not flipped[lane]:
                    total = -logs[lane] - log(total)
                else:
                    total = -log1p(-total * exp(logs[lane])) if logs[lane] > -700 else 0
                out[block * LANES + lane] = total * (1 / M_LN10)


cdef double normal_tail(double z) noexcept nogil:
    if z < 30:
        return -log(0.5 * erfc(z * M_SQRT1_2)) / M_LN10
    cdef double inverse = 1 / (z * z)
    cdef double series = inverse * (-1 + inverse * (3 + inverse * (-15 + 105 * inverse)))
    return (0.5 * z * z + log(z * sqrt(2 * M_PI)) - log1p(series)) / M_LN10


def normal(const double[::1] z, double[::1] out):
    cdef Py_ssize_t k
    with nogil:
        for k in range(z.shape[0]):
            out[k] = normal_tail(z[k])


cdef double saddlepoint(
    const double[::1] odds, const double[::1] sizes, double n, double a, double b, double c,
    const double* of_a, const double* of_b,
) noexcept nogil:
    """Newton's method on the three tilts, from those that equal weights would have."""
    cdef double only_a = a - c, only_b = b - c, neither = n - a - b + c
    cdef double p = of_a[0] + log(only_a * (n - a) / (neither * a))
    cdef double q = of_b[0] + log(only_b * (n - b) / (neither * b))
    cdef double z = log(c * neither / (only_a * only_b))
    cdef double x, y, xy, scale, u, v, w, gp, gq, gz, pp, pq, pz, qq, qz, zz
    cdef double ip, iq, iz, determinant, dp, dq, dz, longest, value, r
    cdef Py_ssize_t k
    for _ in range(100):
        x, y, xy = exp(p), exp(q), exp(p + q + z)
        gp, gq, gz = -a, -b, -c
        pp = pq = pz = qq = qz = zz = 0
        for k in range(odds.shape[0]):
            scale = odds[k] / (1 + odds[k] * (x + y + odds[k] * xy))
            w = scale * odds[k] * xy
            u, v = scale * x + w, scale * y + w
            gp, gq, gz = gp + sizes[k] * u, gq + sizes[k] * v, gz + sizes[k] * w
            pp, qq = pp + sizes[k] * u * (1 - u), qq + sizes[k] * v * (1 - v)
            pz, qz = pz + sizes[k] * w * (1 - u), qz + sizes[k] * w * (1 - v)
            pq, zz = pq + sizes[k] * (w - u * v), zz + sizes[k] * w * (1 - w)
        ip, iq, iz = qq * zz - qz * qz, pz * qz - pq * zz, pq * qz - pz * qq
        determinant = pp * ip + pq * iq + pz * iz
        dp = (ip * gp + iq * gq + iz * gz) / determinant
        dq = (iq * gp + (pp * zz - pz * pz) * gq + (pq * pz - pp * qz) * gz) / determinant
        dz = (iz * gp + (pq * pz - pp * qz) * gq + (pp * qq - pq * pq) * gz) / determinant
        longest = max(fabs(dp), fabs(dq), fabs(dz))
        if longest < 1e-8:
            break
        scale = min(1, 1 / longest)
        p, q, z = p - scale * dp, q - scale * dq, z - scale * dz
    value = -p * a - q * b - z * c
    for k in range(odds.shape[0]):
        value += sizes[k] * log(1 + odds[k] * (x + y + odds[k] * xy))
    r = sqrt(2 * max(of_a[1] + of_b[1] - value, 0)) * (1 if z > 0 else -1)
    if fabs(r) < 1e-3:
        return normal_tail(0)
    return normal_tail(r + log(2 * sinh(z / 2) * sqrt(determinant / (of_a[2] * of_b[2])) / r) / r)


def weighted_overlap(
    const double[::1] odds,
    const double[::1] sizes,
    const double[:, ::1] margins,
    const double[::1] first,
    const double[::1] second,
    const double[:, ::1] shared,
    double[:, ::1] out,
):
    """Skovgaard's approximation to the chance of sharing as many, when taxa differ in their odds.

    ``sizes[k]`` taxa have ``odds[k]``. For a set of each size, `margins` has the tilt that expects
    it, the objective there, and the variance.
    """
    cdef double n = margins.shape[0] - 1, a, b
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(first.shape[0]):
            for j in range(second.shape[0]):
                a, b = min(first[i], second[j]), max(first[i], second[j])
                out[i, j] = 0 if shared[i, j] <= max(a + b - n, 0) else saddlepoint(
                    odds, sizes, n, a, b, shared[i, j] - 0.5,
                    &margins[<Py_ssize_t>a, 0], &margins[<Py_ssize_t>b, 0])


def extend_runs(
    double[:, ::1] closed, double[:, ::1] running, const double[::1] stay, const double[::1] step
):
    """Add a genome to the chances of t runs given c matches, with the last genome out or in.

    `stay[c]` and `step[c - 1]` are the chances, given c matches, that it is not or is one of them.
    """
    cdef Py_ssize_t c, t, most, k = step.shape[0]
    cdef double* shut
    cdef double* on
    cdef double share
    with nogil:
        for c in range(k, -1, -1):
            shut, on, share = &closed[c, 0], &running[c, 0], stay[c]
            most = min(c, k - c + 1)
            for t in range(most + 1):
                shut[t] = share * (shut[t] + on[t])
            share = step[c - 1] if c else 0
            for t in range(1, most + 1):
                on[t] = share * (running[c - 1, t] + closed[c - 1, t - 1])
