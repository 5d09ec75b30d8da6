// Joint count tables as a product of one-hot matrices. A slot is one state of one character.

typedef unsigned long long Word;

// Copies a slab of taxa from symbols to states, padded to `width` with a state that no slot has.
extern "C" __global__ void translate(
    const unsigned char* symbols, const unsigned char* state_of, unsigned char* states,
    long long n_taxa, long long first, long long width, long long count) {
    EACH(item, count) {
        long long taxon = first + item % width;
        states[item] = taxon < n_taxa ? state_of[symbols[item / width * n_taxa + taxon]] : 255;
    }
}

// Sets a byte to 1 where a taxon has its slot's state. A thread handles a word of eight taxa.
extern "C" __global__ void one_hot(
    const unsigned char* states, const int* slot_character, const int* slot_state,
    signed char* out, long long words, long long count) {
    const Word low_bits = 0x7F7F7F7F7F7F7F7FULL;
    EACH(item, count) {
        long long slot = item / words;
        Word eight = ((const Word*)states)[slot_character[slot] * words + item % words];
        Word differences = eight ^ (slot_state[slot] * 0x0101010101010101ULL);
        ((Word*)out)[item] = (~(((differences & low_bits) + low_bits) | differences) & ~low_bits) >> 7;
    }
}

// One pair's part of the product. Missing states have no slot, so their taxa drop out of it.
struct Table {
    const int* cells;
    long long stride;
    int n_rows, n_columns, n, row_sums[64], column_sums[64];

    __device__ Table(const int* tables, long long stride, const int* row_starts,
                     const int* column_starts, long long width, long long pair)
        : stride(stride), n(0) {
        const int *row = row_starts + pair / width, *column = column_starts + pair % width;
        cells = tables + row[0] * stride + column[0];
        n_rows = row[1] - row[0], n_columns = column[1] - column[0];
        for (int b = 0; b < n_columns; b++) column_sums[b] = 0;
        for (int a = 0; a < n_rows; a++) {
            row_sums[a] = 0;
            for (int b = 0; b < n_columns; b++) row_sums[a] += cell(a, b), column_sums[b] += cell(a, b);
            n += row_sums[a];
        }
    }

    __device__ int cell(int a, int b) const { return cells[a * stride + b]; }
};

// This and the kernels below give the layers of table_sums in _core/counts.pyx.
extern "C" __global__ void information(
    const int* tables, long long stride, const int* row_starts, const int* column_starts,
    long long n_columns, const long long* klogk, double unit, double* out, long long count) {
    EACH(pair, count) {
        Table t(tables, stride, row_starts, column_starts, n_columns, pair);
        long long joint = 0, margins = 0;
        for (int a = 0; a < t.n_rows; a++) {
            margins += klogk[t.row_sums[a]];
            for (int b = 0; b < t.n_columns; b++) joint += klogk[t.cell(a, b)];
        }
        for (int b = 0; b < t.n_columns; b++) margins += klogk[t.column_sums[b]];
        long long shared = klogk[t.n] + joint - margins;
        out[pair] = t.n;
        out[count + pair] = (shared > 0 ? shared : 0) * unit;
        out[2 * count + pair] = (klogk[t.n] - joint) * unit;
    }
}

extern "C" __global__ void chi_squared(
    const int* tables, long long stride, const int* row_starts, const int* column_starts,
    long long n_columns, double* out, long long count) {
    EACH(pair, count) {
        Table t(tables, stride, row_starts, column_starts, n_columns, pair);
        double total = 0;
        for (int a = 0; a < t.n_rows; a++)
            for (int b = 0; b < t.n_columns; b++)
                if (double cell = t.cell(a, b)) total += cell * cell / t.row_sums[a] / t.column_sums[b];
        out[pair] = t.n;
        out[count + pair] = total > 1 + 1e-14 ? t.n * (total - 1) : 0;
    }
}

// As add_lowering_changes in _core/tables.pxd.
__device__ double changes_along(
    const int* cells, long long along, long long across, const int* sums, int n_states,
    int n_others, int n, const double* increments) {
    double total = 0;
    for (int b = 0; b < n_others; b++)
        for (int a = 0; a < n_states; a++) {
            int cell = cells[a * along + b * across], lowering = 0;
            double loss = increments[cell] - (increments[sums[a]] + 1e-12);
            for (int other = 0; cell && other < n_states; other++) {
                int joined = cells[other * along + b * across];
                if (other != a && increments[joined + 1] - increments[sums[other] + 1] < loss)
                    lowering += sums[other];
            }
            if (lowering) total += (double)cell * lowering / (n - sums[a]);
        }
    return total;
}

extern "C" __global__ void lowering_changes(
    const int* tables, long long stride, const int* row_starts, const int* column_starts,
    long long n_columns, const double* increments, double* out, long long count) {
    EACH(pair, count) {
        Table t(tables, stride, row_starts, column_starts, n_columns, pair);
        out[pair] = t.n;
        out[count + pair] =
            changes_along(t.cells, stride, 1, t.row_sums, t.n_rows, t.n_columns, t.n, increments) +
            changes_along(t.cells, 1, stride, t.column_sums, t.n_columns, t.n_rows, t.n, increments);
    }
}
