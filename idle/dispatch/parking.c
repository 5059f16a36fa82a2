#include "idle/dispatch/parking.h"

#include "idle/dispatch/dispatch.h"
#include "idle/wake.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"

#define TRIAL_NS (2 * NS_PER_MS)
#define TRIALS 2

struct trial {
    const struct idle_method *method;
    struct sleep_counts counts;
};

static void let_sleep(void *unused)
{
    (void)unused;
    idle_nap(TRIAL_NS);
}

static void try_sleeping(void *argument)
{
    struct trial *trial = argument;
    dispatch_idle(trial->method, &trial->counts);
}

static bool sleeps_and_wakes(const struct idle_method *method, unsigned cpu)
{
    struct trial trial = {method, {0}};
    const struct task tasks[] = {{0, let_sleep, NULL, 0}, {cpu, try_sleeping, &trial, 0}};
    console_printf("Trying %s for CPUs without work (if this hangs: skip=%s)\n", method->name,
                   method->name);
    console_flush();
    for (unsigned i = 0; i < TRIALS; i++) {
        const char *failure = dispatch_run(tasks, COUNT_OF(tasks), TRIAL_NS);
        if (failure) {
            log_warning("parking", "in %s, %s", method->name, failure);
            return false;
        }
    }
    return !idle_never_slept(method, &trial.counts, TRIALS * TRIAL_NS);
}

struct parking parking_choose(const struct catalog *catalog, const struct machine *machine,
                              const struct name_list *skip)
{
    const struct idle_method *nap = catalog_of_kind(catalog, idle_nap_method()->kind);
    enum idle_kind shallowest = idle_polls(nap) ? IDLE_MWAIT_C1 : IDLE_MWAIT_C1E;
    struct parking parking = {0};
    unsigned cpu = machine->cpu_count - 1;
    while (!machine->cpus[cpu].online)
        cpu--;

    for (const struct idle_method *method = catalog->methods + catalog->count - 1;
         cpu && !parking.timed && method->kind >= shallowest; method--) {
        bool keeps_time = !wake_needs_platform_timer(method);
        if (!method->can_park || idle_method_in(method, skip) || (parking.deepest && !keeps_time) ||
            !sleeps_and_wakes(method, cpu))
            continue;
        parking.deepest = parking.deepest ? parking.deepest : method;
        parking.timed = keeps_time ? method : NULL;
    }
    parking.deepest = parking.deepest ? parking.deepest : nap;
    parking.timed = parking.timed ? parking.timed : nap;
    dispatch_set_parking(parking.deepest, parking.timed);
    return parking;
}
