#include "bench/experiments/turbo/turbo.h"

#include <string.h>

#include "idle/dispatch/dispatch.h"
#include "kernel/settings/settings.h"

/* Stays set if switching back failed, so that no later block passes for one with turbo. */
static bool may_be_off;

struct request {
    bool on, done;
};

bool turbo_may_be_off(void)
{
    return may_be_off;
}

static void switch_own(void *argument)
{
    struct request *request = argument;
    request->done = settings_switch_turbo(request->on);
}

/* Every CPU of the packages in play, one by one, so that a failure does not stop the rest. */
static bool switch_turbo(const struct cell *cell, bool on)
{
    const struct machine *machine = ((const struct turbo_setup *)cell->setup)->machine;
    uint32_t package = machine->cpus[cell->cpus[0]].package;
    bool all_done = true;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        if (!machine->cpus[cpu].online || machine->cpus[cpu].package != package)
            continue;
        struct request request = {on, false};
        team_run(&(struct role){cpu, switch_own, &request, 0}, 1, 0);
        all_done &= request.done;
    }
    may_be_off = !on || !all_done;
    return all_done;
}

static void try_work(const struct cell *cell, struct block *block)
{
    const struct turbo_setup *setup = cell->setup;
    if (setup->part != WITHOUT_TURBO && may_be_off && !switch_turbo(cell, true)) {
        block->failure = "turbo could not be switched back on";
        return;
    }
    if (setup->part != WITHOUT_TURBO || switch_turbo(cell, false)) {
        block->values[TURBO_THROUGHPUT] = shift_throughput(cell, block);
        block->values[TURBO_FREQUENCY] = evidence_busy_mhz(&block->evidence);
    } else {
        block->failure = "turbo could not be switched off";
    }
    if (may_be_off && !switch_turbo(cell, true))
        block->failure = "turbo could not be switched back on";
}

/* The wake meter expects its metrics first. */
static void try_waking(const struct cell *cell, struct block *block)
{
    struct block inner = *block;
    memcpy(inner.durations, block->durations + TURBO_WAKE, WAKE_METRIC_COUNT * sizeof(int32_t *));
    wake_trial(cell, &inner);
    memcpy(inner.durations, block->durations, sizeof inner.durations);
    *block = inner;
    memset(block->duration_count, 0, sizeof block->duration_count);
    memcpy(block->duration_count + TURBO_WAKE, inner.duration_count,
           WAKE_METRIC_COUNT * sizeof(unsigned));
}

void turbo_trial(const struct cell *cell, struct block *block)
{
    (cell->samples ? try_waking : try_work)(cell, block);
}
