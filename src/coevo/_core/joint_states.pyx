"""The most probable assignment of states to all inner nodes (Pupko et al. 2000), in logs.

Nodes are numbered as in `pruning`, and sites lie in the vector lanes.
"""

from libc.stdint cimport int32_t, uint8_t

from coevo._core.scratch cimport scratch
from coevo._core.vectors cimport LANES, all_reals, larger, reals


cdef inline int best_state(
    const double* logs, const reals* below, int lane, int n, double* value
) noexcept nogil:
    cdef int k, best = 0
    cdef double candidate
    value[0] = logs[0] + (<const double*>below)[lane]
    for k in range(1, n):
        candidate = logs[k] + (<const double*>below)[k * LANES + lane]
        if candidate > value[0] + 1e-10:  # a tie goes to the lower state, whatever the rounding
            best, value[0] = k, candidate
    return best


def reconstruct(
    const int32_t[:, ::1] children,
    const uint8_t[:, ::1] codes,
    const double[:, :, ::1] tip_logs,
    const double[:, :, ::1] inner_logs,
    const double[::1] root_logs,
    uint8_t[:, ::1] states,
    double[::1] values,
):
    """Set ``states[site, inner node]``, and `values` to that assignment's log-probability.

    ``tip_logs[tip, code, x]`` is the log-probability of the code given the parent's state x, and
    ``inner_logs[inner node, x, y]`` is log P(x, y).
    """
    cdef int n = <int>root_logs.shape[0], x, y, lane, side, n_lanes
    cdef Py_ssize_t n_tips = codes.shape[1], n_inner = n_tips - 1, block, first, k, v, site
    cdef list memory = []
    cdef reals* below = <reals*>scratch(memory, n_inner * n * sizeof(reals))
    cdef reals* own
    cdef const reals* child
    cdef const double* logs
    cdef reals best
    cdef double unused
    with nogil:
        for block in range((codes.shape[0] + LANES - 1) // LANES):
            first = block * LANES
            n_lanes = <int>min(codes.shape[0] - first, <Py_ssize_t>LANES)
            for k in range(n_inner):
                own = below + k * n
                for x in range(n):
                    own[x] = all_reals(0)
                for side in range(2):
                    v = children[k, side]
                    if v < n_tips:
                        for lane in range(n_lanes):
                            logs = &tip_logs[v, codes[first + lane, v], 0]
                            for x in range(n):
                                (<double*>own)[x * LANES + lane] += logs[x]
                        continue
                    child = below + (v - n_tips) * n
                    for x in range(n):
                        logs = &inner_logs[v - n_tips, x, 0]
                        best = child[0] + logs[0]
                        for y in range(1, n):
                            best = larger(best, child[y] + logs[y])
                        own[x] += best
            for lane in range(n_lanes):
                site = first + lane
                states[site, n_inner - 1] = best_state(
                    &root_logs[0], below + (n_inner - 1) * n, lane, n, &values[site])
                for k in range(n_inner - 1, -1, -1):
                    for side in range(2):
                        v = children[k, side] - n_tips
                        if v >= 0:
                            states[site, v] = best_state(
                                &inner_logs[v, states[site, k], 0], below + v * n, lane, n, &unused)
