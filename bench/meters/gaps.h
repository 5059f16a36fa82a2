/* Finds the stretches of time in which the calling CPU did not run our code. */
#pragma once

#include "kernel/base.h"

#define GAP_BINS 128

/* Of any number of watches. Starts as all zero. */
struct gap_histogram {
    uint64_t counts[GAP_BINS];
};

/* Two bins to an octave: bin i holds gap_bin_edge(i) <= ticks < gap_bin_edge(i + 1). */
unsigned gap_bin(uint64_t ticks);
uint64_t gap_bin_edge(unsigned bin);

struct gap_tally {
    uint32_t count;
    uint64_t longest, total;
};

/* Times are in ticks. */
struct gap_watch {
    uint64_t length, limit;
    struct gap_histogram *histogram;

    uint64_t watched; /* gaps included */
    uint64_t floor;   /* anything shorter passes for the loop's own time */
    struct gap_tally all, over_limit, with_smi;
    uint32_t smis; /* by the CPU's counter, where it has one */
};

/* Reads the TSC over and over for `length`, and fills in the rest, which starts as zero. */
void gaps_watch(struct gap_watch *watch);
