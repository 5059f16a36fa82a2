/* Shared by the files of the advice. A topic is a pure function that fills in its advice. */
#pragma once

#include <stdio.h>

#include "bench/advice/advice.h"
#include "kernel/append.h"
#include "kernel/figure.h"

#define WRITE(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

/* Cites a finding, if there is one, and notes what is weak about it. */
void advice_rest_on(struct advice *advice, const struct finding *finding);
/* The first weakness stays. */
void advice_doubt(struct advice *advice, const char *weakness);
/* Gives the settings that let an operating system go as deep as this method, and no deeper. */
void advice_limit_to(struct advice *advice, const struct catalog *catalog,
                     const struct idle_method *method);

/* What the fit results say about one idle method. Each finding may be NULL. */
struct profile {
    const struct idle_method *idle;
    const struct finding *typical;  /* by IPI from another core, where that was measured */
    const struct finding *by_store; /* as `typical` but for the store */
    const struct finding *slowest;  /* by p99 */
    const struct finding *break_even;
    const struct finding *lost_wake, *lost_store, *sleepless;
    bool has_platform_wake, has_long_sleep;
};

struct profile profile_of(const struct context *context, const struct findings *findings,
                          const struct idle_method *method);

/* Of a profile that has a fit result. True without budget=. */
bool meets_budget(const struct context *context, const struct profile *profile);

/* The quicker of `typical` and a sound `by_store`. */
const struct finding *profile_quickest(const struct profile *profile);
bool is_surely_quicker(const struct finding *a, const struct finding *b);

/* Of HLT and MWAIT's C1, the one to wait in for a short time. `typical` is NULL if neither works
 * within the budget. It has lost wake-ups only if there is no other. */
struct profile shallow_choice(const struct context *context, const struct findings *findings);

/* Adds a sentence if spinning was found to slow a working sibling. */
void say_cost_to_sibling(struct advice *advice, const struct findings *findings);

typedef void topic(const struct context *context, const struct findings *findings,
                   struct advice *advice);
topic advise_idle, advise_budget, advise_spin, advise_wake, advise_kick, advise_sibling;
