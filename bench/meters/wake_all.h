/* Times one CPU waking many, from the first signal to the last sleeper's first timestamp. */
#pragma once

#include "bench/meters/wake.h"

/* These follow the wake meter's metrics, so that one experiment can have both. */
enum { WAKE_ALL_AWAKE = WAKE_METRIC_COUNT, WAKE_ALL_REPLIED, WAKE_ALL_SENT };

#define WAKE_ALL_METRICS                                                                           \
    [WAKE_ALL_AWAKE] = {.name = "all_awake",                                                       \
                        .better = BETTER_LOWER,                                                    \
                        .has_tail = true,                                                          \
                        .stand_in_flag = FLAG_ROUND_TRIP,                                          \
                        .stand_in = WAKE_ALL_REPLIED},                                             \
    [WAKE_ALL_REPLIED] = {.name = "all_replied", .is_unpublished = true},                          \
    [WAKE_ALL_SENT] = {.name = "all_sent", .better = BETTER_LOWER}

/* Takes memory for up to this many CPUs. False if there is none. */
bool wake_all_prepare(unsigned cpu_count);

/*
 * One block in which the first of `cpus` wakes the others, as `setup` says but for its two CPUs.
 * A broadcast is one IPI, which also reaches every CPU that is not listed.
 */
void wake_all_measure(const struct wake_setup *setup, const unsigned *cpus, unsigned cpu_count,
                      bool by_broadcast, struct block *block);
