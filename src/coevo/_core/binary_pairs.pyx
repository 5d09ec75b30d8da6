"""Maximum-likelihood fits of a pair of binary characters, from many starts.

The starts climb side by side in the vector lanes, on a program with rounded branch lengths. The
best distinct summits climb on with finer lengths, and the exact program judges them.
"""

from libc.math cimport INFINITY, M_LN2, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from coevo._core.ascent cimport SIZE, Ascent, advance, begin, resume
from coevo._core.binary_models cimport (
    REVERSIBLE, Model, Setting, at_root, chain_rule, make_model, rate_parameter, set_parameters,
    set_root, target)
from coevo._core.four_states cimport Program, Workspace, go_down, go_up
from coevo._core.scratch cimport scratch
from coevo._core.vectors cimport LANES, all_reals, reals

cdef enum:
    FINALISTS = 8  # the same at every CPU level, so that all give one answer

KINDS = ("flat", "stationary", "fitzjohn", "reversible")

cdef double LONGEST_MOVE = 1.5
cdef double COARSE_TOLERANCE = 2e-3, FINE_TOLERANCE = 1e-7  # in log-likelihood
cdef double SAME_SUMMIT = 2e-3  # coarse summits this close in height count once
cdef double WITHIN_REACH = 1.5  # one further below the best will not overtake it


cdef struct Problem:
    Model model
    Workspace work
    const uint8_t* x
    const uint8_t* y
    const int32_t* ties  # the free parameter behind each of the model's


cdef Program as_program(program, const int32_t[:, ::1] children):
    cdef const int32_t[:, ::1] operands = program.operands
    cdef const double[::1] factors = program.factors
    cdef const int32_t[::1] steps = program.steps
    cdef const int32_t[::1] first_step = program.first_step
    return Program(
        &children[0, 0], children.shape[0] + 1, &operands[0, 0], &factors[0], factors.shape[0],
        &steps[0], &first_step[0])


cdef Workspace make_workspace(list memory, const Program* programs, int count):
    cdef Py_ssize_t n_nodes = 2 * programs[0].n_tips - 1, n_matrices = 0, n_vectors = 0
    cdef Workspace work
    for k in range(count):
        n_matrices = max(n_matrices, programs[k].n_products + 1)
        n_vectors = max(n_vectors, programs[k].first_step[n_nodes] + n_nodes)
    work.matrices = <reals*>scratch(memory, 16 * n_matrices * sizeof(reals))
    work.matrix_slopes = <reals*>scratch(memory, 16 * n_matrices * sizeof(reals))
    work.vectors = <reals*>scratch(memory, 4 * n_vectors * sizeof(reals))
    work.scales = <reals*>scratch(memory, n_nodes * sizeof(reals))
    return work


cdef void evaluate(
    Problem* p, const Program* program, Setting* settings, int count, double* values, double* slopes
) noexcept nogil:
    """Log-likelihoods of up to LANES settings, and unless NULL their slopes by free parameter."""
    cdef double* q = <double*>p.work.matrices
    cdef double* q_slopes = <double*>p.work.matrix_slopes
    cdef double partials[LANES][4]
    cdef double partial_slopes[4]
    cdef double rate_slopes[8]
    cdef double untied[SIZE]
    cdef double likelihood
    cdef int lane, k, state
    for k in range(16):
        p.work.matrices[k] = all_reals(0)
    for lane in range(LANES):
        for k in range(8):
            state = k >> 1
            q[(4 * state + target(k)) * LANES + lane] = settings[min(lane, count - 1)].rates[k]
            q[5 * state * LANES + lane] -= settings[min(lane, count - 1)].rates[k]
    cdef double* root = <double*>go_up(program, &p.work, p.x, p.y)
    for lane in range(count):
        for k in range(4):
            partials[lane][k] = root[k * LANES + lane]
        likelihood = at_root(&p.model, settings + lane, partials[lane], partial_slopes)
        values[lane] = log(likelihood) + M_LN2 * (<int64_t*>&p.work.exponents)[lane]
        if not likelihood > 0:
            values[lane] = -INFINITY
        for k in range(4):
            root[k * LANES + lane] = partial_slopes[k]
            partials[lane][k] /= likelihood
    if slopes == NULL:
        return
    go_down(program, &p.work, p.x, p.y)
    for lane in range(count):
        for k in range(8):
            state = k >> 1
            rate_slopes[k] = (q_slopes[(4 * state + target(k)) * LANES + lane]
                              - q_slopes[5 * state * LANES + lane])
            slopes[lane * SIZE + k] = 0
        chain_rule(&p.model, settings + lane, rate_slopes, partials[lane], untied)
        for k in range(SIZE):
            slopes[lane * SIZE + p.ties[k]] += untied[k]


cdef inline void set_free(const Problem* p, const double* free, Setting* setting) noexcept nogil:
    cdef double point[SIZE]
    cdef int k
    for k in range(SIZE):
        point[k] = free[p.ties[k]]
    set_parameters(&p.model, point, setting)


cdef void climb(
    Problem* p, const Program* program, Ascent* ascents, Py_ssize_t count, double tolerance
) noexcept nogil:
    """Run every ascent to its end. A lane that comes free takes the next."""
    cdef Ascent* running[LANES]
    cdef Setting settings[LANES]
    cdef double values[LANES]
    cdef double slopes[LANES * SIZE]
    cdef Py_ssize_t started = 0
    cdef int n_running = 0, lane
    while n_running or started < count:
        while n_running < LANES and started < count:
            running[n_running] = ascents + started
            n_running += 1
            started += 1
        for lane in range(n_running):
            set_free(p, running[lane].trial, settings + lane)
        evaluate(p, program, settings, n_running, values, slopes)
        for lane in range(n_running - 1, -1, -1):
            if advance(running[lane], values[lane], slopes + lane * SIZE, tolerance, LONGEST_MOVE):
                n_running -= 1
                running[lane] = running[n_running]


cdef int choose_finalists(Ascent* ascents, Py_ssize_t count, Ascent* finalists) noexcept nogil:
    """The highest summits, leaving out repeats."""
    cdef double ceiling = INFINITY
    cdef Ascent* best
    cdef Py_ssize_t k
    cdef int chosen
    for chosen in range(FINALISTS):
        best = NULL
        for k in range(count):
            if ascents[k].value < ceiling and (best == NULL or ascents[k].value > best.value):
                best = ascents + k
        if best == NULL or (chosen and best.value < finalists[0].value - WITHIN_REACH):
            return chosen
        finalists[chosen] = best[0]
        resume(finalists + chosen)
        ceiling = best.value - SAME_SUMMIT
    return FINALISTS


def fit_pair(
    const int32_t[:, ::1] children,
    programs,
    int kind,
    double knee,
    const int32_t[::1] ties,
    const uint8_t[::1] x,
    const uint8_t[::1] y,
    const double[:, ::1] starts,
    double[::1] out,
):
    """Return the highest log-likelihood found, and set `out` to its rates and weights.

    `programs` are the coarse, fine and exact one. `kind` indexes KINDS. Rates are at most 1,
    and expected near `knee`. Model parameter k is free parameter ``ties[k]``, and `starts` holds
    the free ones.
    """
    cdef Program stages[3]
    cdef list memory = []
    cdef int k, n_finalists, first, count
    for k in range(3):
        stages[k] = as_program(programs[k], children)
    cdef Problem p = Problem(
        make_model(kind, knee), make_workspace(memory, stages, 3), &x[0], &y[0], &ties[0])
    cdef Ascent* ascents = <Ascent*>scratch(memory, starts.shape[0] * sizeof(Ascent))
    cdef Ascent finalists[FINALISTS]
    cdef Setting settings[FINALISTS]
    cdef double values[FINALISTS]
    cdef double point[SIZE]
    cdef double best = -INFINITY
    cdef Py_ssize_t start
    with nogil:
        for start in range(starts.shape[0]):
            for k in range(SIZE):
                if kind == REVERSIBLE and k >= 2:
                    point[k] = sqrt(starts[start, k])
                else:
                    point[k] = rate_parameter(&p.model, starts[start, k])
            begin(ascents + start, point)
        climb(&p, stages, ascents, starts.shape[0], COARSE_TOLERANCE)
        n_finalists = choose_finalists(ascents, starts.shape[0], finalists)
        climb(&p, stages + 1, finalists, n_finalists, FINE_TOLERANCE)
        for k in range(n_finalists):
            set_free(&p, finalists[k].point, settings + k)
        for k in range((n_finalists + LANES - 1) // LANES):
            first = k * LANES
            count = min(n_finalists - first, <int>LANES)
            evaluate(&p, stages + 2, settings + first, count, values + first, NULL)
        for k in range(n_finalists):
            if values[k] > best:
                best = values[k]
                count = 6 if kind == REVERSIBLE else 8
                memcpy(&out[0], settings[k].values, count * sizeof(double))
    return best


def log_likelihood(
    const int32_t[:, ::1] children,
    program,
    int kind,
    const uint8_t[::1] x,
    const uint8_t[::1] y,
    const double[::1] rates,
):
    """The log-likelihood at these eight rates."""
    cdef Program exact = as_program(program, children)
    cdef list memory = []
    cdef Problem p = Problem(
        make_model(kind, 1), make_workspace(memory, &exact, 1), &x[0], &y[0], NULL)
    cdef Setting setting
    cdef double value
    memcpy(setting.rates, &rates[0], sizeof(setting.rates))
    set_root(&p.model, &setting)
    evaluate(&p, &exact, &setting, 1, &value, NULL)
    return value
