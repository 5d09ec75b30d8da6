// The kernel matrix K of _core/distance.pyx, written out so that a matrix product can sum K K'.

// Turns each character's two lists of heights into one signed height per taxon, over zeros.
extern "C" __global__ void signed_heights(
    const unsigned int* taxa, const double* heights, const int* bounds, double* out, long long n,
    long long count) {
    EACH(item, count) {
        long long character = item / n, place = item % n;
        if (place < bounds[3 * character + 2])
            out[character * n + taxa[item]] =
                place < bounds[3 * character + 1] ? -heights[item] : heights[item];
    }
}

// Writes K(k, k + offset), around the circle of taxa, for `n_offsets` offsets from `first`.
// Offsets up to n / 2 reach every pair of taxa; the weight makes up for those reached only one way.
extern "C" __global__ void diagonals(
    const double* heights, double* out, long long n, long long first, long long n_offsets,
    long long count) {
    EACH(item, count) {
        long long character = item / n, k = item % n;
        double x = heights[item];
        for (long long step = 0; step < n_offsets; step++) {
            long long offset = first + step, other = k + offset < n ? k + offset : k + offset - n;
            double y = heights[character * n + other];
            double smaller = fmax(fmin(x, y), 0.0) - fmin(fmax(x, y), 0.0);
            double weight = offset == 0 || 2 * offset == n ? 1.0 : 1.4142135623730951;
            out[(character * n_offsets + step) * n + k] = smaller * weight;
        }
    }
}
