#include "bench/meters/gaps.h"

#include "kernel/hw.h"
#include "kernel/sensors/sensors.h"
#include "kernel/time/clock.h"

/* Longer than a cache miss, and shorter than entering and leaving SMM. */
#define FLOOR_NS (1 * NS_PER_US)
/* Where reading the TSC is slow, as when it traps, the floor is this many passes of the loop. */
#define FLOOR_PASSES 2
#define TRIAL_PASSES 64

static void count_gap(struct gap_totals *totals, uint64_t ticks)
{
    totals->count++;
    totals->total += ticks;
    totals->longest = MAX(totals->longest, ticks);
}

/*
 * Runs to the first step above `floor` and returns it, or to the end and returns 0. Time is summed
 * step by step, so that firmware that sets the TSC back cannot prolong the watch.
 */
__attribute__((noinline)) static uint64_t next_gap(int64_t *left, int64_t floor)
{
    int64_t remaining = *left, step = 0;
    for (uint64_t previous = hw_ticks(); remaining > 0 && step <= floor;) {
        uint64_t now = hw_ticks();
        step = MAX((int64_t)(now - previous), 0);
        remaining -= step;
        previous = now;
    }
    *left = remaining;
    return step > floor ? step : 0;
}

static uint64_t find_floor(void)
{
    uint64_t fastest = UINT64_MAX;
    for (unsigned i = 0; i < TRIAL_PASSES; i++) {
        int64_t left = 1;
        uint64_t pass = next_gap(&left, 0);
        fastest = MIN(fastest, pass);
    }
    return MAX(clock_ticks_from_ns(FLOOR_NS), FLOOR_PASSES * fastest);
}

void gaps_watch(struct gap_watch *watch)
{
    watch->floor = find_floor();
    int64_t left = watch->length;
    uint32_t first_smi = sensors_smi_count(), last_smi = first_smi;
    for (uint64_t gap; (gap = next_gap(&left, watch->floor));) {
        uint32_t smi = sensors_smi_count();
        if (smi != last_smi)
            count_gap(&watch->with_smi, gap);
        last_smi = smi;
        if (gap > watch->limit)
            count_gap(&watch->over_limit, gap);
        count_gap(&watch->all, gap);
        histogram_add(watch->histogram, gap);
    }
    watch->smis = sensors_smi_count() - first_smi;
    watch->watched = watch->length - left;
}
