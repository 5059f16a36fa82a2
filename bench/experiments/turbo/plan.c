/*
 * Do idle cores in deep states buy turbo for the busy one?
 *
 * Motin (2010) pinned a build to one CPU of a Core i5 650. It ran 2 to 3% faster when the other
 * CPUs could sleep in C2 or C3, and more so with fewer timer interrupts.
 *
 * One core compiles, without ticks and with its sibling parked, while the package's other cores
 * wait in each idle method at each tick rate. More cores then join the work, and the main contrast
 * is repeated with turbo switched off. Each state's wake-up latency is its price. Short blocks can
 * draw on power that the package could not sustain.
 */
#include "bench/experiments/turbo/turbo.h"

#include "bench/cpus/choose.h"
#include "bench/cpus/lists.h"
#include "kernel/settings/settings.h"
#include "kernel/time/clock.h"

#define LONG_BLOCK_NS (3 * NS_PER_S)

static const uint32_t usual_rates[] = {0, 100, 1000, 10000}, quick_rates[] = {0, 1000};

struct design {
    struct plan *plan;
    const struct idle_method *deep; /* or NULL */
    enum reach reach;
    uint32_t lowest_hz;
};

/* The deepest state that works; better still, one in which ticks arrive. */
static const struct idle_method *choose_deep(const struct plan *plan)
{
    const struct context *context = plan->context;
    const struct idle_method *chosen = NULL;
    for (unsigned i = 0; i < context->catalog->count; i++) {
        const struct idle_method *method = &context->catalog->methods[i];
        bool works = method->depth <= context->parking->depth || context->options->idle.count;
        if (method->depth >= DEPTH_PORT && works && plan_wants_idle(plan, method) &&
            (!chosen || chosen->stops_timer || !method->stops_timer))
            chosen = method;
    }
    return chosen;
}

/* The two methods that are tried under every condition. */
static bool is_main(const struct design *design, const struct idle_method *method)
{
    return idle_method_is(method, "hlt") ||
           (design->deep ? method == design->deep : idle_method_is(method, "spin"));
}

static bool is_tried(const struct design *design, const struct idle_method *method,
                     enum turbo_part part, uint32_t hz)
{
    const struct context *context = design->plan->context;
    if (!plan_wants_idle(design->plan, method))
        return false;
    if (is_main(design, method))
        return true;
    if (part != ONE_CORE)
        return false;
    bool is_state = method->is_mwait || method->depth >= DEPTH_PORT;
    bool is_usual = idle_method_is(method, "spin") || (is_state && context->length != LENGTH_QUICK);
    return context->options->idle.count ||
           (is_usual && (hz == design->lowest_hz || context->length == LENGTH_LONG));
}

/* One cell for each method, against HLT. Returns that baseline, or NULL. */
static const struct cell *add_methods(const struct design *design, enum turbo_part part,
                                      unsigned workers, uint32_t hz)
{
    struct plan *plan = design->plan;
    const struct context *context = plan->context;
    const struct cell *before = plan->last;
    struct roster roster;
    workers = roster_cores(plan, workers, design->reach, &roster);
    for (unsigned i = 0; i < context->catalog->count; i++) {
        const struct idle_method *method = &context->catalog->methods[i];
        bool is_needless = workers == roster.count && plan->last != before; /* nobody waits */
        if (!is_tried(design, method, part, hz) || is_needless)
            continue;
        struct turbo_setup setup = {{&compiler_workload, COMPILER_BYTES, workers, hz, true, NULL},
                                    part,
                                    method == design->deep,
                                    context->machine};
        struct cell cell = {
            .idle = method, .cpus = roster.cpus, .cpu_count = roster.count, .setup = &setup};
        if (context->length == LENGTH_LONG && !context->options->block_ns)
            cell.block_ns = LONG_BLOCK_NS;
        cell_add_factor(&cell, "idle", method->name);
        cell_add_number(&cell, "hz", hz);
        cell_add_number(&cell, "workers", workers);
        cell_add_core_type(&cell, context->machine->cpus[roster.cpus[0]].identity.core_type);
        cell.skipped = hz ? crew_timer_problem(method) : NULL;
        if (part == WITHOUT_TURBO) {
            cell_add_factor(&cell, "turbo", "off");
            /* Showing that nothing is left takes a narrower interval than showing a gain. */
            cell.block_count = plan_by_length(plan, 1, 2, 2) * USUAL_BLOCKS;
            cell.skipped = cell.skipped ? cell.skipped : settings_turbo_obstacle();
        }
        plan_add(plan, &cell, sizeof setup);
    }
    return plan_choose_baseline(plan, before, "hlt");
}

static void add_more_cores(const struct design *design)
{
    struct roster roster;
    unsigned cores = roster_cores(design->plan, MAX_CPUS, design->reach, &roster);
    enum run_length length = design->plan->context->length;
    for (unsigned workers = 2; workers < cores; workers *= 2)
        if (length == LENGTH_LONG ||
            (length == LENGTH_NORMAL && workers <= cores / 2 && 2 * workers > cores / 2))
            add_methods(design, MORE_CORES, workers, design->lowest_hz);
    if (cores > 1 && length != LENGTH_QUICK)
        add_methods(design, MORE_CORES, cores, design->lowest_hz);
}

static void add_prices(const struct design *design, unsigned waker, unsigned sleeper)
{
    struct plan *plan = design->plan;
    const struct context *context = plan->context;
    struct wake_setup setup = {.waker = waker, .sleeper = sleeper, .source = WAKE_IPI};
    wake_choose_sleep(plan, &setup);
    for (unsigned i = 0; i < context->catalog->count; i++) {
        setup.idle = &context->catalog->methods[i];
        bool is_wanted = context->length == LENGTH_LONG || is_main(design, setup.idle);
        if (!is_wanted || setup.idle->depth == DEPTH_SPIN ||
            !is_tried(design, setup.idle, ONE_CORE, design->lowest_hz))
            continue;
        struct cell cell = {.samples = context->options->samples};
        if (!cell.samples)
            cell.samples = plan_by_length(plan, 50, 200, 2000);
        cell_add_factor(&cell, "idle", setup.idle->name);
        cell_add_factor(&cell, "wake", wake_source_name(WAKE_IPI));
        cell_add_core_type(&cell, context->machine->cpus[sleeper].identity.core_type);
        wake_plan_add(plan, cell, &setup);
    }
}

static void plan_turbo(struct plan *plan)
{
    const struct options *options = plan->context->options;
    struct design design = {plan, choose_deep(plan), REACH_PACKAGE, UINT32_MAX};
    struct roster roster;
    if (roster_cores(plan, 1, design.reach, &roster) == roster.count)
        design.reach = REACH_MACHINE;
    if (roster_cores(plan, 1, design.reach, &roster) == roster.count) {
        plan_skip(plan, NO_OTHER_CORE);
        return;
    }
    if (!is_known(clock_rate_hz())) {
        plan_skip(plan, "work per second needs a reference clock");
        return;
    }

    const uint32_t *rates = usual_rates;
    unsigned rate_count = COUNT_OF(usual_rates);
    if (options->hz_count) {
        rates = options->hz;
        rate_count = options->hz_count;
    } else if (plan->context->length == LENGTH_QUICK) {
        rates = quick_rates;
        rate_count = COUNT_OF(quick_rates);
    }
    for (unsigned i = 0; i < rate_count; i++)
        design.lowest_hz = MIN(design.lowest_hz, rates[i]);
    const struct cell *primary = add_methods(&design, ONE_CORE, 1, design.lowest_hz);
    for (unsigned i = 0; i < rate_count; i++)
        if (rates[i] != design.lowest_hz)
            add_methods(&design, ONE_CORE, 1, rates[i]);
    if (primary)
        plan_add_control(plan, primary, sizeof(struct turbo_setup));
    add_methods(&design, WITHOUT_TURBO, 1, design.lowest_hz);
    add_more_cores(&design);
    if (plan_wants_wake(plan, wake_source_name(WAKE_IPI), true))
        add_prices(&design, roster.cpus[0], roster.cpus[1]);
    plan_share_time(plan);
    plan_skip_missing_methods(plan);
}

const struct experiment turbo_experiment = {
    .name = "turbo",
    .title = "do idle cores in deep states buy turbo for the busy one?",
    .metrics = {[TURBO_THROUGHPUT] = {.name = "throughput",
                                      .unit = "work/s",
                                      .better = BETTER_HIGHER,
                                      .comparison = COMPARE_PERCENT},
                [TURBO_FREQUENCY] = {.name = "frequency",
                                     .heading = "clock",
                                     .unit = "MHz",
                                     .better = BETTER_HIGHER},
                [TURBO_WAKE + WAKE_LATENCY] = {.name = "latency",
                                               .better = BETTER_LOWER,
                                               .has_tail = true,
                                               .stand_in_flag = FLAG_ROUND_TRIP,
                                               .stand_in = TURBO_WAKE + WAKE_ROUND_TRIP},
                [TURBO_WAKE + WAKE_ROUND_TRIP] = {.name = "round_trip",
                                                  .heading = "trip",
                                                  .is_unpublished = true},
                [TURBO_WAKE +
                    WAKE_COST] = {.name = "waker_cost", .heading = "send", .is_unpublished = true}},
    .plan = plan_turbo,
    .prepare = shift_prepare,
    .trial = turbo_trial,
    .judge = turbo_judge,
};
