/* Fixed work with a known answer, on memory of its own. */
#pragma once

#include "kernel/base.h"

struct workload {
    const char *name;
    /* On the boot CPU: builds one worker's state in about `bytes` of memory. NULL if none fits. */
    void *(*prepare)(size_t bytes, uint64_t seed);
    /* One unit of work. Only this is timed. */
    void (*run)(void *state);
    /* Whether every unit since the last call gave the right answer. */
    bool (*verify)(void *state);
    /* Optional: draws the state into the caller's caches, and out of others. */
    void (*warm)(void *state);
};

/* Branchy integer code: scans, parses and evaluates source text, with a symbol table. */
extern const struct workload compiler_workload;
/* Independent integer arithmetic, which fills the pipeline. It needs no working set. */
extern const struct workload arithmetic_workload;
/* Loads that each wait for the last, which leave the pipeline empty. */
extern const struct workload chase_workload;

/* Runs units for at least `ns`, and returns how many in a second: UNKNOWN without a clock. */
double workload_throughput(const struct workload *workload, void *state, uint64_t ns);
