/* Shared by the files of the `depth` experiment. */
#pragma once

#include "bench/meters/wake.h"

enum { DEPTH_RESIDENCY = WAKE_METRIC_COUNT, DEPTH_POWER };

/* The levels of the factor `wake`. */
enum route { ROUTE_IPI, ROUTE_STORE, ROUTE_TIMER, ROUTE_PLATFORM, ROUTES };

#define MAX_SLEEPS 12

/* The measured cells of one idle method on one kind of core, by rising sleep. */
struct sweep {
    unsigned count;
    const struct cell *cells[MAX_SLEEPS];
};

/* What the sweeps say about one idle method, in ns. What they cannot say is UNKNOWN or NULL. */
struct state_costs {
    const struct idle_method *idle;
    enum core_type type;
    const struct cell *longest[ROUTES], *polling[ROUTES]; /* at the longest sleep */

    /* Latency less the median of a polling CPU that is woken in the same way. */
    enum route exit_route;
    struct estimate exit, package_exit;
    double exit_p99, package_exit_p99;
    struct estimate timer_lead; /* how much sooner the CPU's own timer has it running than an IPI */
    bool timer_is_early;

    const struct idle_method *shallower; /* that the energy is set against */
    struct estimate saving_watts, break_even;
    bool saves_nothing;          /* surely, and not for want of precision */
    const char *break_even_note; /* why there is no break-even time, or only a bound */
};

const char *route_name(enum route route);
enum route route_of(const struct cell *cell);
uint64_t sleep_ns_of(const struct cell *cell);

/* False if the method has no result on this kind of core. */
bool state_costs_derive(const struct plan *plan, const struct idle_method *method,
                        enum core_type type, struct state_costs *costs);

void depth_judge(const struct plan *plan);
