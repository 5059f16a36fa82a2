/* Shared by the files of the soak experiment alone. */
#pragma once

#include "bench/meters/wake.h"

/* All between the first and the last count faults. */
enum {
    SOAK_WAKES,
    SOAK_LOST_WAKES,
    SOAK_STOPPED_TIMERS,
    SOAK_TSC_FAULTS,
    SOAK_APIC_ERRORS,
    SOAK_STRAYS,
    SOAK_STALLS,
    SOAK_LONGEST_WAKE,
};

/* A cell's `cpus` are its sleepers. Each block is a visit to the next of them. */
struct soak_setup {
    const struct plan *plan;
    struct wake_setup wake; /* but for the two CPUs */
    unsigned samples;       /* in one visit */
    uint64_t visits;
};

/* Of a value for each metric, as "lost_wakes 2, stalls 1". Returns whether there are any. */
bool soak_list_faults(const struct plan *plan, const double *values, char *text, size_t size);

void soak_judge(const struct plan *plan);
