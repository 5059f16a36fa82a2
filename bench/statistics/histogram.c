#include "bench/statistics/histogram.h"

#define BIN_OF_ZERO (HISTOGRAM_BINS / 2)

unsigned histogram_bin(int64_t ticks)
{
    uint64_t size = ticks < 0 ? ~ticks : ticks;
    unsigned octave = 63 - __builtin_clzll(size | 4);
    unsigned steps = 4 * (octave - 2) + (size >> (octave - 2));
    return ticks < 0 ? BIN_OF_ZERO - 1 - steps : BIN_OF_ZERO + steps;
}

int64_t histogram_edge(unsigned bin)
{
    unsigned steps = bin < BIN_OF_ZERO ? BIN_OF_ZERO - bin : bin - BIN_OF_ZERO;
    uint64_t size = steps < 4 ? steps : (uint64_t)(4 + steps % 4) << (steps / 4 - 1);
    return bin < BIN_OF_ZERO ? -size : size;
}

void histogram_add(struct histogram *histogram, int64_t ticks)
{
    unsigned bin = histogram_bin(ticks);
    histogram->first = histogram->end ? MIN(histogram->first, bin) : bin;
    histogram->end = MAX(histogram->end, bin + 1);
    histogram->counts[bin]++;
}

void histogram_of(struct histogram *histogram, const int32_t *samples, size_t count)
{
    *histogram = (struct histogram){0};
    for (size_t i = 0; i < count; i++)
        histogram_add(histogram, samples[i]);
}
