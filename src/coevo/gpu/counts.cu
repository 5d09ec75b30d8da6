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

// Reduces each pair's table to the three layers that the CPU kernel gives, with the same integers.
// Missing states have no slot, so their taxa drop out of the table and of its margins.
extern "C" __global__ void information_sums(
    const int* tables, long long stride, const int* row_starts, const int* column_starts,
    long long n_columns, const long long* klogk, double unit, double* out, long long count) {
    EACH(pair, count) {
        int top = row_starts[pair / n_columns], bottom = row_starts[pair / n_columns + 1];
        int left = column_starts[pair % n_columns], right = column_starts[pair % n_columns + 1];
        long long joint = 0, margins = 0;
        int n = 0;
        for (int a = top; a < bottom; a++) {
            int sum = 0;
            for (int b = left; b < right; b++) {
                int cell = tables[a * stride + b];
                sum += cell;
                joint += klogk[cell];
            }
            margins += klogk[sum];
            n += sum;
        }
        for (int b = left; b < right; b++) {
            int sum = 0;
            for (int a = top; a < bottom; a++) sum += tables[a * stride + b];
            margins += klogk[sum];
        }
        long long information = klogk[n] + joint - margins;
        out[pair] = (information > 0 ? information : 0) * unit;
        out[count + pair] = (klogk[n] - joint) * unit;
        out[2 * count + pair] = n;
    }
}
