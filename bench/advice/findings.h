/* What is kept of each result for the audit and the advice, once its samples are gone. */
#pragma once

#include "bench/plan/experiment.h"

/* A latency with one of these flags is not that of the idle method in its name. */
#define UNFIT_FLAGS (FLAG_CHECK_FAILED | FLAG_NO_SLEEP | FLAG_NOT_REACHED)

/* A cell's main metric, or a figure that a judge has derived. What is absent is UNKNOWN. */
struct finding {
    const struct cell *cell; /* only to tell findings apart */
    const char *experiment, *metric;
    const struct idle_method *idle;
    struct factor factors[MAX_FACTORS];
    unsigned factor_count;
    unsigned record; /* its `seq` */
    unsigned flags;
    uint32_t lost, samples;
    bool never_woke; /* not even by the IPI that was to recover it */
    /* Of the state that `idle` asks for; for a package's state, of the core's part in it. */
    enum reached core_reached;
    struct estimate estimate;
    double p99;
    const struct finding *baseline; /* or NULL */
    struct estimate versus;
    double core_percent, package_percent; /* residency; the package's is of C3 and below */
};

struct findings {
    unsigned count, capacity;
    struct finding *all;
};

#define FOR_EACH_FINDING(each, findings)                                                           \
    for (const struct finding *(each) = (findings)->all;                                           \
         (each) < (findings)->all + (findings)->count; (each)++)

/* Takes room for what these plans can give, before any of them runs. False if there is none. */
bool findings_start(const struct plan *plans, unsigned count);

/*
 * Keeps every measured cell that has an idle method, once its records are published. One that has
 * only lost wake-ups to show is kept under the metric "lost".
 */
void findings_keep(const struct plan *plan);

/* Keeps a figure that a judge has derived for the cell's method; UNKNOWN if it found none. */
void findings_keep_derived(const struct plan *plan, const struct cell *cell, const char *metric,
                           struct estimate estimate, unsigned record);

const struct findings *findings_so_far(void);

bool finding_is(const struct finding *finding, const char *experiment, const char *metric);
/* NULL if it has no such factor. */
const struct factor *finding_factor(const struct finding *finding, const char *name);
bool finding_has(const struct finding *finding, const char *factor, const char *level);
/* Whether they have the same experiment, metric and factors, apart from the factor `except`. */
bool findings_match(const struct finding *a, const struct finding *b, const char *except);

#define MAX_CITATIONS 12

/* The records that a conclusion rests on. */
struct citations {
    unsigned count;
    unsigned records[MAX_CITATIONS];
};

/* Ignores NULL and repeats. */
void cite(struct citations *citations, const struct finding *finding);
/* Writes the field `evidence` of the open record. */
void citations_record(const struct citations *citations);
