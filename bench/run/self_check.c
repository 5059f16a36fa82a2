#include "bench/run/self_check.h"

#include "bench/meters/wake.h"
#include "bench/output/publish.h"
#include "bench/run/runner.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/figure.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#define REPEATS 101
/* A CPUID on a Pentium II takes 100; one that a hypervisor traps takes many thousands. */
#define DEAREST_TIMESTAMP_TICKS 2000
#define DELAY_TOLERANCE 0.10
#define SAME_TOLERANCE 0.05

/* Every cell runs the delay loop once at least, so that they differ in nothing but its length. */
static const struct {
    const char *name;
    uint32_t instructions;
} plants[] = {{"baseline", 0}, {"same-method", 0}, {"delay-100", 100}, {"delay-10000", 10000}};

enum { LATENCY, ROUND_TRIP, PLANTED };

struct check {
    const char *name;
    double expected, measured, tolerance;
    const char *unit;
    bool ok;
    const struct cell *cell; /* or NULL */
};

static uint32_t rounds_for(uint32_t instructions)
{
    return 1 + instructions / 2;
}

static bool report(const struct plan *plan, struct check check)
{
    console_printf("  %-14s %s %s, ", check.name, FIGURE(check.measured), check.unit);
    if (is_known(check.expected))
        console_printf("expected %s +/- ", FIGURE(check.expected));
    console_printf("%s%s: %s\n", is_known(check.expected) ? "" : "at most ",
                   FIGURE(check.tolerance), check.ok ? "ok" : "FAILED");
    record_begin("check");
    record_text("name", check.name);
    record_number("expected", check.expected);
    record_number("measured", check.measured);
    record_number("tolerance", check.tolerance);
    record_text("unit", check.unit);
    record_bool("ok", check.ok);
    if (check.cell)
        publish_cpus(plan, check.cell);
    record_end();
    if (!check.ok)
        log_warning("check", "the self-check %s failed, so every result is flagged '!'",
                    check.name);
    return check.ok;
}

/* The median time between two timestamps on this CPU. */
static double timestamp_cost(void)
{
    int32_t ticks[REPEATS];
    for (unsigned i = 0; i < REPEATS; i++) {
        uint64_t before = stamp();
        ticks[i] = stamp() - before;
    }
    samples_sort(ticks, REPEATS);
    return samples_percentile(ticks, REPEATS, 500) * clock_units_per_tick();
}

static void try_check(const struct cell *cell, struct block *block)
{
    struct wakes wakes = wake_measure(cell->wake, block);
    block->durations[LATENCY] = wakes.latency;
    block->durations[ROUND_TRIP] = wakes.round_trip;
    block->durations[PLANTED] = wakes.planted;
}

/* Two usable CPUs, on two cores if possible; or else one and its timer. */
static struct wake_setup choose_wake(const struct context *context)
{
    static const enum level distances[] = {LEVEL_LLC, LEVEL_ALL, LEVEL_CORE};
    const struct cpu_tree *cpus = &context->cpus.all;
    struct wake_setup setup = {.idle = catalog_of_kind(context->catalog, idle_nap_method()->kind),
                               .source = backend_traits()->interrupt,
                               .sleeper = NO_CPU,
                               .sleep_min_ns = 30 * NS_PER_US,
                               .sleep_max_ns = 60 * NS_PER_US};
    for (unsigned i = 0; i < COUNT_OF(distances) && setup.sleeper == NO_CPU; i++) {
        struct pair pair = choose_pair(cpus, cpus, distances[i]);
        setup.waker = pair.first;
        setup.sleeper = pair.second;
    }
    if (setup.sleeper == NO_CPU) {
        setup.source = WAKE_TIMER;
        setup.sleeper = choose_alone(cpus);
    }
    /* No delay can be planted in a platform timer. */
    if (wake_uses_platform_timer(&setup))
        setup.idle = catalog_of_kind(context->catalog, IDLE_PAUSE);
    return setup;
}

static void plan_checks(struct plan *plan)
{
    struct wake_setup setup = choose_wake(plan->context);
    for (unsigned i = 0; i < COUNT_OF(plants); i++) {
        struct cell cell = {.trial = try_check,
                            .baseline = plan->first,
                            .samples = plan_by_length(plan, 40, 200, 1000),
                            .skipped = setup.sleeper == NO_CPU ? "no usable CPU is online" : NULL};
        cell_add_factor(&cell, "check", plants[i].name);
        setup.delay_rounds = rounds_for(plants[i].instructions);
        wake_plan_add(plan, cell, setup, NEED_MEDIAN);
    }
}

static const struct experiment checks = {
    .name = "self-check",
    .metrics = {[LATENCY] = {.name = "latency"},
                [ROUND_TRIP] = {.name = "round_trip"},
                [PLANTED] = {.name = "planted"}},
};

/* Fails only when the interval shows an error: noise alone widens every result's interval too. */
static bool judge_plant(const struct plan *plan, const struct cell *cell, unsigned index,
                        double stamp_cost)
{
    const struct cell *baseline = cell->baseline;
    unsigned metric = (cell->flags | baseline->flags) & FLAG_ROUND_TRIP ? ROUND_TRIP : LATENCY;
    struct estimate change = cell_compare(cell, baseline, metric, COMPARE_DIFFERENCE);
    struct estimate planted = cell_compare(cell, baseline, PLANTED, COMPARE_DIFFERENCE);
    double expected = plants[index].instructions ? planted.value : 0;
    double margin =
        MAX(DELAY_TOLERANCE * expected, SAME_TOLERANCE * baseline->series[metric].estimate.value);
    double tolerance = margin + stamp_cost + (change.high - change.low) / 2;
    return report(plan, (struct check){plants[index].name, expected, change.value, tolerance,
                                       clock_unit(),
                                       __builtin_fabs(change.value - expected) <= tolerance, cell});
}

bool self_check(const struct context *context, struct random *random)
{
    size_t mark = memory_mark();
    struct plan plan = {.context = context, .experiment = &checks};
    console_printf("\nSelf-check, with timestamps ordered by %s\n", stamp_name());
    plan_checks(&plan);
    runner_measure(&plan, random);

    double cost = timestamp_cost(), dearest = DEAREST_TIMESTAMP_TICKS * clock_units_per_tick();
    bool ok = report(&plan, (struct check){"timestamp-cost", UNKNOWN, cost, dearest, clock_unit(),
                                           cost > 0 && cost <= dearest, NULL});
    unsigned index = 0;
    FOR_EACH_CELL (cell, &plan) {
        const char *problem = cell->skipped ? cell->skipped : plan.first->skipped;
        if (index && problem)
            log_note("check", "the self-check %s cannot run: %s", plants[index].name, problem);
        else if (index)
            ok &= judge_plant(&plan, cell, index, cost);
        /* A check that was started and gave no answer is not a pass. */
        ok &= !cell->skipped || !cell->was_started;
        index++;
    }
    memory_release(mark);
    return ok;
}
