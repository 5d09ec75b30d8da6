"""Statistics of joint tables, for one character against a group of eight side by side.

Rows and columns are states by falling frequency. Missing and unused states have only zeros.
"""

from libc.math cimport NAN, lgamma, log2, sqrt
from libc.stdint cimport int32_t, uint8_t

from coevo._core.vectors cimport LANES, all_reals, larger, look_up, reals, where_less

cdef enum:
    STATES = 64
    GROUP = 8
    PARTS = GROUP // LANES  # vectors to a cell


cdef struct RealTables:
    double cells[STATES][STATES][GROUP]
    double row_sums[STATES][GROUP]
    double column_sums[STATES][GROUP]
    double total[GROUP]
    int n_rows
    int n_columns


cdef inline reals* part_of(const double* cell, int part) noexcept nogil:
    return <reals*>cell + part


cdef inline double xlogx(double x) noexcept nogil:
    return x * log2(x) if x > 0 else 0


cdef inline void real_information(
    const RealTables* t, double pseudocount, int alphabet, double* information, double* entropy
) noexcept nogil:
    """n MI and n H, with a pseudocount in every cell of the whole alphabet's table."""
    cdef double empty = xlogx(pseudocount), extra = alphabet * pseudocount, joint, margins, n
    cdef int lane, a, b
    for lane in range(GROUP):
        joint = alphabet * alphabet * empty
        margins = (2 * alphabet - t.n_rows - t.n_columns) * xlogx(extra)
        for a in range(t.n_rows):
            margins += xlogx(t.row_sums[a][lane] + extra)
            for b in range(t.n_columns):
                if t.cells[a][b][lane] > 0:
                    joint += xlogx(t.cells[a][b][lane] + pseudocount) - empty
        for b in range(t.n_columns):
            margins += xlogx(t.column_sums[b][lane] + extra)
        n = t.total[lane] + alphabet * extra
        information[lane] = (xlogx(n) + joint - margins) / n
        entropy[lane] = (xlogx(n) - joint) / n
        # Rounding must not leave constant characters a trace, whose ratio would be anything.
        information[lane] *= t.total[lane] if information[lane] > 1e-13 else 0
        entropy[lane] *= t.total[lane] if entropy[lane] > 1e-13 else 0


cdef inline void chi_squared(
    const RealTables* t, double pseudocount, int alphabet, double* out
) noexcept nogil:
    cdef reals inverses[STATES]
    cdef reals row, total, cell, n, empty_row
    cdef double extra = alphabet * pseudocount, least = 1e-100
    cdef double spare = (alphabet - t.n_columns) * pseudocount / alphabet  # the unseen columns
    cdef int part, a, b
    for part in range(PARTS):
        empty_row = all_reals(spare)
        for b in range(t.n_columns):
            cell = larger(part_of(t.column_sums[b], part)[0] + extra, all_reals(least))
            inverses[b] = all_reals(1) / cell
            empty_row += inverses[b] * (pseudocount * pseudocount)
        total = empty_row * ((alphabet - t.n_rows) / max(extra, least))
        for a in range(t.n_rows):
            row = all_reals(spare)
            for b in range(t.n_columns):
                cell = part_of(t.cells[a][b], part)[0] + pseudocount
                row += cell * cell * inverses[b]
            total += row / larger(part_of(t.row_sums[a], part)[0] + extra, all_reals(least))
        n = part_of(t.total, part)[0] + alphabet * extra
        part_of(out, part)[0] = where_less(all_reals(1 + 1e-14), total, n * (total - 1.0))


cdef inline void add_lowering_changes(
    const double* cells, int along, int across, const double* sums, int n_states, int n_others,
    const double* total, const double* increments, double* out,
) noexcept nogil:
    """Add the chance that a new state for one taxon of one character lowers MI, times 2n.

    `along` and `across` are the strides of that character's states and of the other's.
    ``increments[k + 1]`` is the rise of k ln k from k to k + 1.
    """
    cdef reals gains[STATES]
    cdef reals sum_gains[STATES]
    cdef reals sum_losses[STATES]
    cdef reals shares[STATES]
    cdef reals lowering, loss, size, cell
    cdef int a, b, other, part
    for part in range(PARTS):
        for a in range(n_states):
            size = part_of(sums + a * GROUP, part)[0]
            sum_gains[a] = look_up(increments + 1, size)
            sum_losses[a] = look_up(increments, size) + 1e-12  # a tie lowers nothing
            shares[a] = all_reals(1) / larger(part_of(total, part)[0] - size, all_reals(1))
        for b in range(n_others):
            for a in range(n_states):
                cell = part_of(cells + a * along + b * across, part)[0]
                gains[a] = look_up(increments + 1, cell) - sum_gains[a]
            for a in range(n_states):
                cell = part_of(cells + a * along + b * across, part)[0]
                loss = look_up(increments, cell) - sum_losses[a]
                lowering = -where_less(gains[a], loss, part_of(sums + a * GROUP, part)[0])
                for other in range(n_states):
                    size = part_of(sums + other * GROUP, part)[0]
                    lowering += where_less(gains[other], loss, size)
                part_of(out, part)[0] += lowering * shares[a] * cell


cdef inline void lowering_changes(
    const RealTables* t, const double* increments, double* out
) noexcept nogil:
    cdef int lane
    for lane in range(GROUP):
        out[lane] = 0
    add_lowering_changes(t.cells[0][0], STATES * GROUP, GROUP, t.row_sums[0], t.n_rows,
                         t.n_columns, t.total, increments, out)
    add_lowering_changes(t.cells[0][0], GROUP, STATES * GROUP, t.column_sums[0], t.n_columns,
                         t.n_rows, t.total, increments, out)


cdef struct Ladder:
    # One side's ranks by rising property, the running sums of its margin, and the steps between.
    int32_t places[STATES][GROUP]  # offsets among a row's cells
    double values[STATES][GROUP]
    double steps[STATES][GROUP]


cdef inline void set_ladder(
    Ladder* ladder, int lane, const uint8_t* order, const double* values, int count
) noexcept nogil:
    cdef int k
    for k in range(count):
        ladder.places[k][lane] = order[k] * GROUP + lane
        ladder.values[k][lane] = values[k]
        ladder.steps[k][lane] = values[k + 1] - values[k] if k + 1 < count else 0


cdef inline reals gather(const double* cells, const int32_t* places, int part) noexcept nogil:
    cdef reals out
    cdef int lane
    for lane in range(LANES):
        (<double*>&out)[lane] = cells[places[part * LANES + lane]]
    return out


cdef inline reals spread_of_differences(
    const Ladder* ladder, const double* sums, int count, reals n, int part, reals* below,
    reals* total,
) noexcept nogil:
    """T Suu - Su^2 over the T pairs of taxa, or 0. Sets Su, and the running sums of the margin."""
    cdef reals size, value, running = all_reals(0), first = running, second = running
    cdef int k
    total[0] = running
    for k in range(count):
        size, value = gather(sums, ladder.places[k], part), part_of(ladder.values[k], part)[0]
        running += size
        below[k] = running
        total[0] += part_of(ladder.steps[k], part)[0] * running * (n - running)
        first += size * value
        second += size * value * value
    cdef reals pairs = 0.5 * n * (n - 1.0)
    cdef reals spread = pairs * (n * second - first * first) - total[0] * total[0]
    return where_less(1e-13 * pairs * n * second, spread, spread)


cdef inline void property_correlation(
    const RealTables* t, const Ladder* rows, const Ladder* columns, double* out
) noexcept nogil:
    """Over all pairs of taxa, the correlation of the two characters' property differences.

    A difference is the sum of the steps between two states, so the product's sum needs only how
    many pairs of taxa each two cuts both part.
    """
    cdef reals row_below[STATES]
    cdef reals column_below[STATES]
    cdef reals corner[STATES]
    cdef reals n, su, sv, suv, spreads, running, inner, r, c, f
    cdef double scales[GROUP]
    cdef const double* row
    cdef int part, a, b
    for part in range(PARTS):
        n, suv = part_of(t.total, part)[0], all_reals(0)
        spreads = spread_of_differences(rows, t.row_sums[0], t.n_rows, n, part, row_below, &su)
        spreads *= spread_of_differences(
            columns, t.column_sums[0], t.n_columns, n, part, column_below, &sv)
        for b in range(t.n_columns):
            corner[b] = all_reals(0)
        for a in range(t.n_rows - 1):
            row = t.cells[rows.places[a][0] // GROUP][0]
            r = row_below[a]
            running = inner = all_reals(0)
            for b in range(t.n_columns - 1):
                running += gather(row, columns.places[b], part)
                f = corner[b] = corner[b] + running
                c = column_below[b]
                inner += part_of(columns.steps[b], part)[0] * (
                    f * (n - r - c + f) + (r - f) * (c - f))
            suv += inner * rows.steps[a][0]
        part_of(out, part)[0] = 0.5 * n * (n - 1.0) * suv - su * sv
        part_of(scales, part)[0] = spreads
    for a in range(GROUP):
        out[a] = max(-1, min(out[a] / sqrt(scales[a]), 1)) if scales[a] > 0 else NAN


cdef inline double log_ways(double* known, int32_t count, int32_t size) noexcept nogil:
    """The log binomial coefficient of count / size, scaled to 100 taxa, less its value at 0."""
    cdef double scaled
    if known[count] == 0 and 0 < count < size:
        scaled = 100.0 * count / size
        known[count] = 363.73937555556347 - lgamma(scaled + 1) - lgamma(101 - scaled)
    return known[count]
