/* Finds the stretches of time in which the calling CPU did not run our code. */
#pragma once

#include "bench/statistics/histogram.h"

struct gap_totals {
    uint32_t count;
    uint64_t longest, total;
};

/* Times are in ticks. */
struct gap_watch {
    uint64_t length, limit;
    struct histogram *histogram; /* of any number of watches */

    uint64_t watched; /* gaps included */
    uint64_t floor;   /* anything shorter passes for the loop's own time */
    struct gap_totals all, over_limit, with_smi;
    uint32_t smis; /* by the CPU's counter, where it has one */
};

/* Reads the TSC over and over for `length`, and fills in the rest, which starts as zero. */
void gaps_watch(struct gap_watch *watch);
