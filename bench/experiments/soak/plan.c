/*
 * Does every wake-up arrive, hour after hour?
 *
 * Each idle method is woken by each source that suits it, a few samples at a time. The sleeper's
 * part goes round all CPUs, and the waker is drawn at random. Faults are counted, and the run goes
 * on. One pair works at a time, so a fault that needs a loaded machine will not show.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "apic/platform_timer.h"
#include "apic/smp.h"
#include "bench/experiments/soak/soak.h"
#include "idle/dispatch/dispatch.h"
#include "kernel/time/clock.h"

#define USUAL_HZ 1000
#define VISIT_NS (100 * NS_PER_MS)
#define MOST_SAMPLES 50

/* Ticks do not end a sleep, so among them the boot CPU could not look out for a dead waker. */
static bool can_sleep(const struct plan *plan, const struct wake_setup *wake, unsigned cpu)
{
    struct wake_setup loneliest = *wake; /* only the boot CPU can be left without a guardian */
    loneliest.waker = cpu == 0 ? NO_CPU : 0;
    if (wake_uses_platform_timer(&loneliest))
        return platform_timer_reaches(plan->context->machine->cpus[cpu].apic_id,
                                      clock_ticks_from_ns(wake->sleep_max_ns));
    return wake->source != WAKE_TICK || cpu != 0;
}

static void add_cell(struct plan *plan, const struct wake_setup *wake)
{
    unsigned sleepers[MAX_CPUS], usable = 0;
    uint64_t most = plan_by_length(plan, 10, MOST_SAMPLES, MOST_SAMPLES);
    struct soak_setup setup = {
        .plan = plan, .wake = *wake, .samples = MAX(1, MIN(VISIT_NS / wake_sample_ns(wake), most))};
    struct cell cell = {.idle = wake->idle,
                        .cpus = sleepers,
                        .setup = &setup,
                        .block_ns = setup.samples * wake_sample_ns(wake),
                        .skipped = wake_pair_problem(wake->idle, wake->source)};
    for (unsigned cpu = 0; cpu < plan->context->machine->cpu_count; cpu++) {
        usable += plan_can_use(plan, cpu);
        if (plan_can_use(plan, cpu) && can_sleep(plan, wake, cpu))
            sleepers[cell.cpu_count++] = cpu;
    }
    if (!cell.skipped && wake->source != WAKE_TIMER && usable < 2)
        cell.skipped = "it takes two usable CPUs";
    else if (!cell.skipped && !cell.cpu_count)
        cell.skipped = usable ? "the HPET or PIT cannot count so long, or cannot reach these CPUs"
                              : "no CPU that cpus= names is online";
    cell_add_factor(&cell, "idle", wake->idle->name);
    cell_add_factor(&cell, "wake", wake_source_name(wake->source));
    if (wake->source == WAKE_TICK)
        cell_add_number(&cell, "hz", wake->hz);
    plan_add(plan, &cell, sizeof setup);
}

static void add_source(struct plan *plan, struct wake_setup wake)
{
    const struct options *options = plan->context->options;
    const struct catalog *catalog = plan->context->catalog;
    unsigned rates = wake.source == WAKE_TICK ? MAX(options->hz_count, 1) : 1;
    for (wake.idle = catalog->methods; wake.idle < catalog->methods + catalog->count; wake.idle++) {
        for (unsigned i = 0; i < rates && plan_wants_idle(plan, wake.idle); i++) {
            wake.hz = options->hz_count ? options->hz[i] : USUAL_HZ;
            add_cell(plan, &wake);
        }
    }
}

static void plan_soak(struct plan *plan)
{
    struct wake_setup wake = {0};
    uint64_t asked_ns = plan->context->options->duration_ns;
    uint64_t quick_s = plan->context->machine->is_guest ? 1 : 10;
    plan->duration_ns = asked_ns ? asked_ns : plan_by_length(plan, quick_s, 600, 14400) * NS_PER_S;
    wake_choose_sleep(plan, &wake);
    plan_skip_missing_methods(plan);
    for (wake.source = 0; wake.source < WAKE_SOURCES; wake.source++)
        if (plan_wants_wake(plan, wake_source_name(wake.source), wake.source != WAKE_TICK))
            add_source(plan, wake);
}

static unsigned next_sleeper(const struct cell *cell)
{
    struct soak_setup *setup = cell->setup;
    for (unsigned tried = 0; tried < cell->cpu_count; tried++) {
        unsigned cpu = cell->cpus[setup->visits++ % cell->cpu_count];
        if (!team_has_lost(cpu))
            return cpu;
    }
    return NO_CPU;
}

/* A timer's guardian does no work, so the boot CPU may stand in although cpus= leaves it out. */
static unsigned draw_waker(const struct plan *plan, const struct wake_setup *wake,
                           struct random *random)
{
    unsigned waker = wake->source == WAKE_TIMER && wake->sleeper != 0 ? 0 : NO_CPU, seen = 0;
    for (unsigned cpu = 0; cpu < plan->context->machine->cpu_count; cpu++)
        if (cpu != wake->sleeper && plan_can_use(plan, cpu) && !team_has_lost(cpu) &&
            random_between(random, 0, seen++) == 0)
            waker = cpu;
    return waker;
}

/* 1 if the sleeper's TSC fell behind the waker's or its own countdown; UNKNOWN if neither can tell.
 */
static double tsc_faults(const struct wake_setup *wake, const struct block *visit)
{
    if (wake->idle->stops_tsc || visit->failure)
        return UNKNOWN;
    if (wake->source != WAKE_TIMER)
        return (visit->flags & FLAG_ROUND_TRIP) != 0;
    return strcmp(visit->via, "apic-timer") == 0 ? visit->early_timers != 0 : UNKNOWN;
}

static double longest_wake(const struct block *visit)
{
    unsigned metric = visit->flags & FLAG_ROUND_TRIP ? WAKE_ROUND_TRIP : WAKE_LATENCY;
    unsigned count = visit->failure ? 0 : visit->duration_count[metric];
    if (!count)
        return UNKNOWN;
    samples_sort(visit->durations[metric], count);
    return visit->durations[metric][count - 1] * clock_units_per_tick();
}

static const char *describe_faults(const struct plan *plan, const struct wake_setup *wake,
                                   const double *values, const char *stall)
{
    static char text[256];
    const struct cpu *cpus = plan->context->machine->cpus;
    char faults[sizeof text / 2];
    if (!soak_list_faults(plan, values, faults, sizeof faults))
        return NULL;
    char waker[32] = "";
    if (wake->source != WAKE_TIMER)
        snprintf(waker, sizeof waker, ", waker %" PRIu32, cpus[wake->waker].apic_id);
    snprintf(text, sizeof text, "sleeper %" PRIu32 "%s: %s%s%s", cpus[wake->sleeper].apic_id, waker,
             faults, stall ? "; " : "", stall ? stall : "");
    return text;
}

static void try_soak(const struct cell *cell, struct block *block)
{
    const struct soak_setup *setup = cell->setup;
    struct wake_setup wake = setup->wake;
    wake.sleeper = next_sleeper(cell);
    wake.waker = draw_waker(setup->plan, &wake, block->random);
    if (wake.sleeper == NO_CPU || (wake.waker == NO_CPU && wake.source != WAKE_TIMER)) {
        block->is_last = true;
        return;
    }

    int32_t durations[WAKE_METRIC_COUNT][MOST_SAMPLES];
    struct block visit = {
        .samples = setup->samples, .random = block->random, .cell_evidence = block->cell_evidence};
    for (unsigned i = 0; i < WAKE_METRIC_COUNT; i++)
        visit.durations[i] = durations[i];
    struct interrupt_counts before = smp_interrupt_counts();
    wake_measure(&wake, &visit);
    struct interrupt_counts after = smp_interrupt_counts();

    double *values = block->values;
    values[SOAK_WAKES] =
        visit.duration_count[WAKE_LATENCY] + visit.lost + visit.discarded + visit.smi_samples;
    values[wake.source == WAKE_TIMER ? SOAK_STOPPED_TIMERS : SOAK_LOST_WAKES] = visit.lost;
    values[SOAK_TSC_FAULTS] = tsc_faults(&wake, &visit);
    values[SOAK_APIC_ERRORS] = after.apic_errors - before.apic_errors;
    values[SOAK_STRAYS] = after.stray - before.stray;
    values[SOAK_STALLS] = visit.failure != NULL;
    values[SOAK_LONGEST_WAKE] = longest_wake(&visit);
    block->flags = visit.flags;
    block->lost = visit.lost;
    block->via = visit.via;
    block->too_hot = visit.too_hot;
    block->incident = describe_faults(setup->plan, &wake, values, visit.failure);
}

/* clang-format off */
#define FAULT(name, heading) {name, heading, "count", BETTER_LOWER, .pooling = POOL_SUM}
/* clang-format on */

const struct experiment soak_experiment = {
    .name = "soak",
    .title = "does every wake-up arrive, hour after hour?",
    .only_on_request = true,
    .metrics =
        {
            [SOAK_WAKES] = {"wakes", NULL, "count", .pooling = POOL_SUM},
            [SOAK_LOST_WAKES] = FAULT("lost_wakes", "lost"),
            [SOAK_STOPPED_TIMERS] = FAULT("stopped_timers", "timers"),
            [SOAK_TSC_FAULTS] = FAULT("tsc_faults", "TSCs"),
            [SOAK_APIC_ERRORS] = FAULT("apic_errors", "APIC"),
            [SOAK_STRAYS] = FAULT("stray_interrupts", "stray"),
            [SOAK_STALLS] = FAULT("stalls", NULL),
            [SOAK_LONGEST_WAKE] = {"longest_wake", "longest", NULL, BETTER_LOWER,
                                   .pooling = POOL_MAX},
        },
    .plan = plan_soak,
    .trial = try_soak,
    .judge = soak_judge,
};
