#include "idle/dispatch/parking.h"

#include "apic/timer.h"
#include "idle/dispatch/dispatch.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/time/clock.h"

#define TRIAL_NS (2 * NS_PER_MS)
#define TRIALS 2

struct trial {
    const struct idle_method *method;
    struct idle_tally tally;
};

static void let_sleep(void *unused)
{
    (void)unused;
    timer_sleep_until(clock_deadline(TRIAL_NS));
}

static void try_sleeping(void *argument)
{
    struct trial *trial = argument;
    team_idle(trial->method, &trial->tally);
}

static bool sleeps_and_wakes(const struct idle_method *method, unsigned cpu)
{
    struct trial trial = {method, {0}};
    const struct role roles[] = {{0, let_sleep, NULL, 0}, {cpu, try_sleeping, &trial, 0}};
    console_printf("Trying %s for CPUs without work (if this hangs: skip=%s)\n", method->name,
                   method->name);
    console_flush();
    for (unsigned i = 0; i < TRIALS; i++) {
        const char *failure = team_run(roles, COUNT_OF(roles), TRIAL_NS);
        if (failure) {
            log_warning("parking", "in %s, %s", method->name, failure);
            return false;
        }
    }
    return !idle_never_slept(method, &trial.tally, TRIALS * TRIAL_NS);
}

const struct idle_method *parking_choose(const struct catalog *catalog,
                                         const struct machine *machine,
                                         const struct name_list *skip)
{
    const struct idle_method *hlt = catalog_find(catalog, "hlt"), *deepest = NULL, *timed = NULL;
    unsigned cpu = machine->cpu_count - 1;
    while (!machine->cpus[cpu].online)
        cpu--;

    for (const struct idle_method *method = catalog->methods + catalog->count - 1;
         cpu && !timed && method->depth > hlt->depth; method--) {
        bool keeps_time = !method->stops_timer && !method->stops_tsc;
        if (!method->can_park || idle_method_in(method, skip) || (deepest && !keeps_time) ||
            !sleeps_and_wakes(method, cpu))
            continue;
        deepest = deepest ? deepest : method;
        timed = keeps_time ? method : NULL;
    }
    deepest = deepest ? deepest : hlt;
    team_set_parking(deepest, timed ? timed : hlt);
    return deepest;
}
