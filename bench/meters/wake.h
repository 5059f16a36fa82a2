/* Times wake-ups, one block at a time, for any experiment that has the metrics below. */
#pragma once

#include "bench/plan/experiment.h"
#include "idle/wake.h"

/* A state pays for itself, and is surely entered, after about this many of its exit latencies. */
#define LATENCIES_PER_SLEEP 3

enum { WAKE_LATENCY, WAKE_ROUND_TRIP, WAKE_COST, WAKE_METRIC_COUNT };

/* Only with `delay_rounds`: the delay by itself, timed by the same CPU just before each wake. */
enum { WAKE_PLANTED_DELAY = WAKE_METRIC_COUNT };

#define WAKE_METRICS                                                                               \
    [WAKE_LATENCY] = {.name = "latency",                                                           \
                      .heading = "median",                                                         \
                      .better = BETTER_LOWER,                                                      \
                      .comparison = COMPARE_DIFFERENCE,                                            \
                      .has_tail = true,                                                            \
                      .stand_in_flag = FLAG_ROUND_TRIP,                                            \
                      .stand_in = WAKE_ROUND_TRIP},                                                \
    [WAKE_ROUND_TRIP] = {.name = "round_trip", .heading = "trip", .better = BETTER_LOWER},         \
    [WAKE_COST] = {.name = "waker_cost", .heading = "send", .better = BETTER_LOWER}

struct wake_setup {
    /* For a timer wake, the CPU that recovers lost ones while parked; NO_CPU for none. */
    unsigned waker;
    unsigned sleeper;
    const struct idle_method *idle;
    enum wake_source source;
    uint32_t hz; /* of the sleeper's tick, for WAKE_TICK */
    uint64_t sleep_min_ns, sleep_max_ns;
    uint32_t delay_rounds; /* planted after the first timestamp, as in `struct signal` */
    bool waker_stays_busy; /* wake_plan_add() sets it for a waker on another core */

    /* The rest is for WAKE_TIMER. */
    bool from_platform; /* the HPET or PIT wakes it, even where its own timer could */
    /* If set, the waker waits in this with no timer after the warm-up, and recovers nothing. */
    const struct idle_method *waker_idle;
    uint64_t least_block_ns; /* wake-ups go on for this long, beyond those that are kept */
};

/* The likely time for one sample. */
uint64_t wake_sample_ns(const struct wake_setup *setup);

bool wake_uses_platform_timer(const struct wake_setup *setup);

/* Adds a cell that measures `setup`, or says why it cannot. The caller has set the factors. */
struct cell *wake_plan_add(struct plan *plan, struct cell cell, const struct wake_setup *setup);

/* Times one block of wake-ups. The block fails only if a CPU stalls. */
void wake_measure(const struct wake_setup *setup, struct block *block);

/* The trial of such a cell. */
void wake_trial(const struct cell *cell, struct block *block);

/* Sets the range of sleeps from sleep=, or to suit the machine. */
void wake_choose_sleep(const struct plan *plan, struct wake_setup *setup);
