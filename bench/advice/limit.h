/* How deeply an operating system should be let sleep. This is the one rule for budgets. */
#pragma once

#include "bench/advice/profile.h"

/* The `idle` of each profile is NULL if there is no such method. */
struct limit {
    struct profile shallow;  /* for short waits, within the budget */
    struct profile deep;     /* the deepest beyond that which is worth it, and within the budget */
    struct profile within;   /* the deepest sleep within the budget, worth it or not */
    struct profile next;     /* the state after `deepest`, if there is evidence against it */
    struct profile unproven; /* the first after `within` whose own timer alone was quick enough */
    struct profile closest;  /* if no sleep is within the budget, the quickest that was measured */
    struct profile polling;  /* and then the way of polling that is */

    /* The deepest state to leave enabled. NULL: change nothing. */
    const struct idle_method *deepest;
    bool needs_hlt; /* because MWAIT fails even in C1 */
    bool is_unsure; /* deeper states were not measured, or not reached */
};

struct limit limit_of(const struct basis *basis);

/* Whether an operating system that has this state may leave it enabled. */
bool limit_allows(const struct basis *basis, const struct limit *limit,
                  const struct idle_method *method);

/* Whether Linux, left alone, idles in this method on this machine. */
bool linux_uses(const struct context *context, const struct idle_method *method);
/* Whether it has a state beyond C1 that is deeper than this one. */
bool linux_goes_deeper(const struct context *context, const struct idle_method *limit);
