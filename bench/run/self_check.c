#include "bench/run/self_check.h"

#include "bench/meters/wake.h"
#include "bench/output/figure.h"
#include "bench/run/runner.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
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

struct check {
    const char *name;
    double expected, measured, tolerance;
    const char *unit;
    bool ok;
};

static uint32_t rounds_for(uint32_t instructions)
{
    return 1 + instructions / 2;
}

static bool report(struct check check)
{
    char expected[FIGURE_SIZE], measured[FIGURE_SIZE], tolerance[FIGURE_SIZE];
    figure_text(check.measured, measured);
    figure_text(check.tolerance, tolerance);
    if (is_known(check.expected))
        console_printf("  %-14s %s %s, expected %s +/- %s: %s\n", check.name, measured, check.unit,
                       figure_text(check.expected, expected), tolerance,
                       check.ok ? "ok" : "FAILED");
    else
        console_printf("  %-14s %s %s, at most %s: %s\n", check.name, measured, check.unit,
                       tolerance, check.ok ? "ok" : "FAILED");
    record_begin("check");
    record_text("name", check.name);
    record_number("expected", check.expected);
    record_number("measured", check.measured);
    record_number("tolerance", check.tolerance);
    record_text("unit", check.unit);
    record_bool("ok", check.ok);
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

static void plan_checks(struct plan *plan)
{
    const struct catalog *catalog = plan->context->catalog;
    struct wake_setup setup = {
        .waker = NO_CPU,
        .idle = catalog_find(catalog, "hlt"),
        .source = WAKE_TIMER,
        .waker_stays_busy = true,
        .sleep_min_ns = 30 * NS_PER_US,
        .sleep_max_ns = 60 * NS_PER_US,
    };
    if (idle_method_in(setup.idle, &plan->context->options->skip))
        setup.idle = catalog_find(catalog, "pause");
    const struct machine *machine = plan->context->machine;
    for (unsigned cpu = 1; cpu < machine->cpu_count; cpu++) {
        if (!plan_can_use(plan, cpu))
            continue;
        setup.waker = 0;
        setup.sleeper = cpu;
        setup.source = WAKE_IPI;
        if (machine->cpus[cpu].core != machine->cpus[0].core)
            break;
    }

    /* No delay can be planted in a platform timer. */
    if (wake_uses_platform_timer(&setup))
        setup.idle = catalog_find(catalog, "pause");

    const struct cell *baseline = NULL;
    for (unsigned i = 0; i < COUNT_OF(plants); i++) {
        struct cell cell = {.samples = plan_by_length(plan, 40, 200, 1000), .baseline = baseline};
        cell_add_factor(&cell, "check", plants[i].name);
        setup.delay_rounds = rounds_for(plants[i].instructions);
        const struct cell *added = wake_plan_add(plan, cell, &setup);
        baseline = baseline ? baseline : added;
    }
}

static const struct experiment checks = {
    .name = "self-check",
    .metrics = {WAKE_METRICS, [WAKE_PLANTED_DELAY] = {.name = "planted_delay"}},
    .plan = plan_checks,
    .trial = wake_trial,
};

/* Fails only when the interval shows an error: noise alone widens every result's interval too. */
static bool judge_plant(const struct cell *cell, unsigned index, double stamp_cost)
{
    const struct cell *baseline = cell->baseline;
    unsigned metric =
        (cell->flags | baseline->flags) & FLAG_ROUND_TRIP ? WAKE_ROUND_TRIP : WAKE_LATENCY;
    struct estimate change = cell_compare(cell, baseline, metric, COMPARE_DIFFERENCE);
    struct estimate planted = cell_compare(cell, baseline, WAKE_PLANTED_DELAY, COMPARE_DIFFERENCE);
    double expected = plants[index].instructions ? planted.value : 0;
    double margin =
        MAX(DELAY_TOLERANCE * expected, SAME_TOLERANCE * baseline->series[metric].estimate.value);
    double tolerance = margin + stamp_cost + (change.high - change.low) / 2;
    return report((struct check){plants[index].name, expected, change.value, tolerance,
                                 clock_unit(),
                                 __builtin_fabs(change.value - expected) <= tolerance});
}

bool self_check(const struct context *context, struct random *random)
{
    size_t mark = memory_mark();
    struct plan plan = {.context = context, .experiment = &checks};
    console_printf("\nSelf-check, with timestamps ordered by %s\n", stamp_name());
    plan_checks(&plan);
    runner_measure(&plan, random);

    double cost = timestamp_cost(), dearest = DEAREST_TIMESTAMP_TICKS * clock_units_per_tick();
    bool ok = report((struct check){"timestamp-cost", UNKNOWN, cost, dearest, clock_unit(),
                                    cost > 0 && cost <= dearest});
    unsigned index = 0;
    FOR_EACH_CELL (cell, &plan) {
        const char *problem = cell->skipped ? cell->skipped : plan.first->skipped;
        if (index && problem)
            log_note("check", "the self-check %s cannot run: %s", plants[index].name, problem);
        else if (index)
            ok &= judge_plant(cell, index, cost);
        /* A check that was started and gave no answer is not a pass. */
        ok &= !cell->skipped || !cell->series[0].blocks;
        index++;
    }
    memory_release(mark);
    return ok;
}
