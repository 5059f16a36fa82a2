/* Measures the throughput of a crew whose busy CPUs all run one workload. */
#pragma once

#include "bench/meters/workers.h"
#include "bench/workloads/workload.h"

/* More text than a branch predictor learns, and within any second-level cache. */
#define COMPILER_BYTES (64 * 1024)

/* The first member of a cell's setup. */
struct shift {
    const struct workload *workload;
    size_t bytes; /* for each worker */
    unsigned workers;
    uint32_t hz;
    bool shows_sleep;
    struct worker *first_worker; /* from shift_prepare() */
};

/*
 * An experiment's prepare(), for all of its cells that take no samples. Cells with the same work
 * share its memory. One that does not fit is skipped.
 */
void shift_prepare(struct plan *plan);

/* One block: units of work per second, summed over the workers, or UNKNOWN. */
double shift_throughput(const struct cell *cell, struct block *block);
