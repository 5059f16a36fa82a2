/*
 * What does each idle state cost, and from what length of sleep does it pay?
 *
 * One CPU sleeps for 1 us to 10 ms in each idle method while the others are parked. An IPI from
 * another core gives the core's exit latency. The CPU's own timer gives the power, since nothing
 * else runs, but some CPUs wake early for it: Intel's wult measured 17.6 us by timer and 73.8 us by
 * a device on one Xeon. The HPET or PIT, with every CPU asleep, gives the package's exit latency.
 *
 * Devices without drivers can keep a package out of its deep states, so an operating system may
 * see longer latencies and lower power than these.
 */
#include "bench/experiments/depth/depth.h"

#include <string.h>

#include "apic/platform_timer.h"
#include "bench/cpus/choose.h"
#include "bench/statistics/summarise.h"
#include "kernel/time/clock.h"

/* The HPET needs 128 counts of notice, and writing either timer takes microseconds. */
#define SHORTEST_PLATFORM_SLEEP_NS (30 * NS_PER_US)
#define FIRST_C10_HINT 0x60

static const struct {
    uint32_t us;
    enum run_length from;
} sleep_levels[] = {
    {1, LENGTH_QUICK},    {3, LENGTH_LONG},    {10, LENGTH_QUICK},
    {30, LENGTH_NORMAL},  {100, LENGTH_QUICK}, {300, LENGTH_NORMAL},
    {1000, LENGTH_QUICK}, {3000, LENGTH_LONG}, {10000, LENGTH_QUICK},
};
_Static_assert(COUNT_OF(sleep_levels) + 2 <= MAX_SLEEPS, "sleep= adds its two ends");

const char *route_name(enum route route)
{
    static const char *const names[ROUTES] = {"ipi", "store", "timer", "platform"};
    return names[route];
}

enum route route_of(const struct cell *cell)
{
    const struct wake_setup *setup = cell->setup;
    if (setup->source == WAKE_TIMER)
        return setup->from_platform ? ROUTE_PLATFORM : ROUTE_TIMER;
    return setup->source == WAKE_IPI ? ROUTE_IPI : ROUTE_STORE;
}

uint64_t sleep_ns_of(const struct cell *cell)
{
    return cell_factor(cell, "sleep_ns")->number;
}

/* The usual levels; with sleep=, its ends and the levels between them. */
static unsigned list_sleeps(const struct context *context, uint64_t sleeps_ns[MAX_SLEEPS])
{
    uint64_t least = context->options->sleep_min_ns, most = context->options->sleep_max_ns;
    unsigned count = 0;
    if (least < most)
        sleeps_ns[count++] = least;
    for (unsigned i = 0; i < COUNT_OF(sleep_levels); i++) {
        uint64_t ns = sleep_levels[i].us * NS_PER_US;
        if (context->length >= sleep_levels[i].from && (!most || (least < ns && ns < most)))
            sleeps_ns[count++] = ns;
    }
    if (most)
        sleeps_ns[count++] = most;
    return count;
}

static unsigned samples_for(const struct plan *plan, const struct wake_setup *setup)
{
    if (plan->context->options->samples)
        return plan->context->options->samples;
    uint64_t fitting = plan_by_length(plan, 50, 500, 20000) * NS_PER_MS / wake_sample_ns(setup);
    uint64_t least = plan_by_length(plan, 10, 200, 2000),
             most = plan_by_length(plan, 50, 1000, 10000);
    return MAX(least, MIN(fitting, most)) / USUAL_BLOCKS * USUAL_BLOCKS;
}

static struct cell name_cell(const struct idle_method *method, enum route route,
                             enum core_type type)
{
    struct cell cell = {0};
    if (method)
        cell_add_factor(&cell, "idle", method->name);
    cell_add_factor(&cell, "wake", route_name(route));
    cell_add_core_type(&cell, type);
    return cell;
}

static void add_cell(struct plan *plan, struct cell cell, struct wake_setup setup, uint64_t ns)
{
    setup.sleep_min_ns = ns - ns / 10;
    setup.sleep_max_ns = ns + ns / 10;
    cell_add_number(&cell, "sleep_ns", ns);
    if (wake_uses_platform_timer(&setup) && ns < SHORTEST_PLATFORM_SLEEP_NS) {
        plan_skip_cell(plan, cell, "the HPET or PIT cannot time so short a sleep");
        return;
    }
    cell.samples = samples_for(plan, &setup);
    struct cell *added = wake_plan_add(plan, cell, &setup);
    if (added)
        added->block_ns =
            MAX(setup.least_block_ns, wake_sample_ns(&setup) * added->samples / added->block_count);
}

static const char *method_problem(const struct wake_setup *setup)
{
    const char *timer = platform_timer_name();
    /* Linux gives the HPET up for this: hpet_is_pc10_damaged(). */
    if (setup->from_platform && setup->idle->is_mwait && setup->idle->hint >= FIRST_C10_HINT &&
        strcmp(timer, "hpet") == 0)
        return "the HPET stops in package C10";
    return wake_pair_problem(setup->idle, setup->source);
}

static void add_route(struct plan *plan, struct wake_setup setup, enum route route,
                      enum core_type type)
{
    const struct catalog *catalog = plan->context->catalog;
    uint64_t sleeps_ns[MAX_SLEEPS];
    unsigned count = list_sleeps(plan->context, sleeps_ns);
    for (setup.idle = catalog->methods; setup.idle < catalog->methods + catalog->count;
         setup.idle++) {
        if (!plan_wants_idle(plan, setup.idle))
            continue;
        struct cell cell = name_cell(setup.idle, route, type);
        const char *problem = method_problem(&setup);
        if (problem)
            plan_skip_cell(plan, cell, problem);
        for (unsigned i = route == ROUTE_PLATFORM ? count - 1 : 0; !problem && i < count; i++)
            add_cell(plan, cell, setup, sleeps_ns[i]);
    }
}

static void add_timer_routes(struct plan *plan, unsigned sleeper, enum core_type type)
{
    const struct idle_method *parking = plan->context->parking;
    struct wake_setup setup = {
        .waker = sleeper == 0 ? NO_CPU : 0, .sleeper = sleeper, .source = WAKE_TIMER};
    /* Energy counters move about once a millisecond. */
    if (sensors_have(COUNTER_PACKAGE_ENERGY))
        setup.least_block_ns = plan_block_ns(plan);
    add_route(plan, setup, ROUTE_TIMER, type);

    setup.from_platform = true;
    setup.waker_idle = wake_needs_platform_timer(parking) ? parking : NULL;
    if (platform_timer_name())
        add_route(plan, setup, ROUTE_PLATFORM, type);
    else
        plan_skip_cell(plan, name_cell(NULL, ROUTE_PLATFORM, type),
                       "neither an HPET nor a PIT interrupts");
}

static void add_core_type(struct plan *plan, enum core_type type)
{
    struct pair pair = {NO_CPU, pair_find_loner(plan, type)};
    if (pair.second == NO_CPU)
        return;
    /* Never a sibling, which would keep the sleeper's core awake. */
    bool has_waker = pair_find(plan, DISTANCE_CORE, type, &pair) ||
                     pair_find(plan, DISTANCE_PACKAGE, type, &pair);
    for (enum route route = ROUTE_IPI; route <= ROUTE_STORE; route++) {
        struct wake_setup setup = {.waker = pair.first,
                                   .sleeper = pair.second,
                                   .source = route == ROUTE_IPI ? WAKE_IPI : WAKE_STORE};
        if (!plan_wants_wake(plan, route_name(route), route == ROUTE_IPI))
            continue;
        if (has_waker)
            add_route(plan, setup, route, type);
        else
            plan_skip_cell(plan, name_cell(NULL, route, type), "no other core has a usable CPU");
    }
    if (plan_wants_wake(plan, "timer", true))
        add_timer_routes(plan, pair.second, type);
}

static void plan_depth(struct plan *plan)
{
    if (!is_known(clock_rate_hz())) {
        plan_skip(plan, "sleeps of known length need a reference clock");
        return;
    }
    plan_skip_missing_methods(plan);
    for (enum core_type type = 0; type < CORE_TYPES; type++)
        add_core_type(plan, type);
}

static void try_depth(const struct cell *cell, struct block *block)
{
    wake_trial(cell, block);
    /* `wake` reports these, and here they would treble the records. */
    block->duration_count[WAKE_COST] = 0;
    if (!(block->flags & FLAG_ROUND_TRIP))
        block->duration_count[WAKE_ROUND_TRIP] = 0;

    block->values[DEPTH_RESIDENCY] = method_residency(cell->idle, &block->evidence);
    /* A waker's own power would be mixed in. */
    if (route_of(cell) >= ROUTE_TIMER)
        block->values[DEPTH_POWER] = evidence_watts(&block->evidence);
}

const struct experiment depth_experiment = {
    .name = "depth",
    .title = "what does each idle state cost, and when does it pay?",
    .only_on_request = true,
    .uses_platform_timer = true,
    .metrics = {WAKE_METRICS,
                [DEPTH_RESIDENCY] = {.name = "residency", .heading = "in state", .unit = "%"},
                [DEPTH_POWER] = {.name = "power", .unit = "W", .better = BETTER_LOWER}},
    .plan = plan_depth,
    .trial = try_depth,
    .judge = depth_judge,
};
