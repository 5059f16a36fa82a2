/* Picks the findings that stand for an idle method. */
#pragma once

#include "bench/advice/findings.h"

/* What the advice is drawn from. */
struct basis {
    const struct context *context;
    const struct findings *findings;
    enum core_type type; /* or ANY_CORE_TYPE, for which the worst of them stands */
};

#define ANY_CORE_TYPE CORE_TYPES

/* What the fit results say about one idle method. Each finding may be NULL. */
struct profile {
    const struct idle_method *idle;
    const struct finding *typical;  /* by interrupt from another core, where that was measured */
    const struct finding *by_store; /* in the same place, if there is a `typical` */
    const struct finding *slowest;  /* by tail_of() */
    const struct finding *costs;    /* from `depth` */
    const struct finding *lost_wake, *lost_store, *sleepless;
    bool has_platform_wake, has_long_sleep;
    bool was_out_of_reach; /* in every wake that was timed */
};

struct profile profile_of(const struct basis *basis, const struct idle_method *method);

/* What a budget is held against: the upper bound of the p99, or without one the slowest sample. */
double tail_of(const struct finding *finding);

/* Whether a result shows that it does; or that it does not. Without a budget, true and false. */
bool meets_budget(const struct basis *basis, const struct profile *profile);
bool breaks_budget(const struct basis *basis, const struct profile *profile);

/* The quicker of `typical` and a sound `by_store`, or NULL. */
const struct finding *profile_quickest(const struct basis *basis, const struct profile *profile);
bool is_surely_quicker(const struct finding *a, const struct finding *b);

/* The first sound throughput of compiling, or NULL. With one worker, the other CPU is in `idle`. */
const struct finding *work_at(const struct basis *basis, enum level distance, unsigned workers,
                              const struct idle_method *idle);

/* In percent: how much less work gets done in one result than in another. */
struct estimate work_lost(const struct finding *finding, const struct finding *against);
