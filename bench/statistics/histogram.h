/* Counts of durations, in four bins to an octave. Negative bins mirror the positive ones. */
#pragma once

#include "kernel/base.h"

#define HISTOGRAM_BINS 496

/* Starts as all zero. The bins from `first` up to `end` hold everything. */
struct histogram {
    unsigned first, end;
    uint64_t counts[HISTOGRAM_BINS];
};

/* Bin i holds histogram_edge(i) <= ticks < histogram_edge(i + 1). */
unsigned histogram_bin(int64_t ticks);
int64_t histogram_edge(unsigned bin);

void histogram_add(struct histogram *histogram, int64_t ticks);
void histogram_of(struct histogram *histogram, const int32_t *samples, size_t count);
