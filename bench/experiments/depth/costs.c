/* Derives a state's exit latency and break-even time from the sweeps of `depth`. */
#include "bench/experiments/depth/depth.h"

#include "bench/statistics/contrasts.h"
#include "bench/statistics/summarise.h"

/* A timer is early if it saves at least this much, and this share of the exit latency. */
#define LEAST_LEAD_NS 1000
#define LEAST_LEAD_SHARE 0.2
#define LEAST_SAVING_WATTS 0.1
#define ANY_STATE_PAYS_NS (10 * NS_PER_MS)

static struct sweep sweep_of(const struct plan *plan, const struct idle_method *method,
                             enum core_type type, enum route route)
{
    struct sweep sweep = {0};
    FOR_EACH_CELL (cell, plan) {
        const struct wake_setup *setup = cell->setup;
        if (!cell->skipped && cell->idle == method && route_of(cell) == route &&
            plan->context->machine->cpus[setup->sleeper].identity.core_type == type)
            sweep.cells[sweep.count++] = cell;
    }
    return sweep;
}

static const struct cell *longest_of(struct sweep sweep)
{
    return sweep.count ? sweep.cells[sweep.count - 1] : NULL;
}

/* The first polling method that was measured, or NULL. */
static const struct idle_method *polling_method(const struct plan *plan)
{
    FOR_EACH_CELL (cell, plan)
        if (!cell->skipped && cell->idle->depth == DEPTH_SPIN)
            return cell->idle;
    return NULL;
}

/* Whether the two latencies are one-way times from the same kind of signal. */
static bool is_comparable(const struct state_costs *costs, enum route route)
{
    const struct cell *cell = costs->longest[route], *polling = costs->polling[route];
    return cell && polling && sleep_ns_of(cell) == sleep_ns_of(polling) &&
           !((cell->flags | polling->flags) & FLAG_ROUND_TRIP) &&
           !((cell->flags ^ polling->flags) & FLAG_PLATFORM_TIMER);
}

static struct estimate exit_by(const struct state_costs *costs, enum route route, double *p99)
{
    *p99 = UNKNOWN;
    if (route == ROUTES || !is_comparable(costs, route))
        return NO_EFFECT_KNOWN;
    const struct cell *cell = costs->longest[route], *polling = costs->polling[route];
    *p99 = series_describe(&cell->series[WAKE_LATENCY]).p99 -
           polling->series[WAKE_LATENCY].estimate.value;
    return cell_compare(cell, polling, WAKE_LATENCY, COMPARE_DIFFERENCE);
}

static void derive_timer_lead(struct state_costs *costs)
{
    costs->timer_lead = NO_EFFECT_KNOWN;
    if (!is_comparable(costs, ROUTE_IPI) || !is_comparable(costs, ROUTE_TIMER) ||
        costs->longest[ROUTE_TIMER]->flags & (FLAG_PLATFORM_TIMER | FLAG_NO_SLEEP))
        return;
    double by_ipi[MAX_BLOCKS], by_timer[MAX_BLOCKS];
    unsigned count = cell_changes(costs->longest[ROUTE_IPI], costs->polling[ROUTE_IPI],
                                  WAKE_LATENCY, COMPARE_DIFFERENCE, by_ipi);
    unsigned timed = cell_changes(costs->longest[ROUTE_TIMER], costs->polling[ROUTE_TIMER],
                                  WAKE_LATENCY, COMPARE_DIFFERENCE, by_timer);
    count = MIN(count, timed);
    for (unsigned i = 0; i < count; i++)
        by_ipi[i] -= by_timer[i];
    costs->timer_lead = estimate_centre(by_ipi, count);
    costs->timer_is_early =
        lies_above(costs->timer_lead, MAX(LEAST_LEAD_NS, LEAST_LEAD_SHARE * costs->exit.value));
}

static void derive_latencies(struct state_costs *costs)
{
    /* The CPU's own timer comes last, because it may hide the latency. */
    static const enum route preferred[] = {ROUTE_IPI, ROUTE_STORE, ROUTE_PLATFORM, ROUTE_TIMER};
    costs->exit_route = ROUTES;
    for (unsigned i = 0; i < COUNT_OF(preferred) && costs->exit_route == ROUTES; i++)
        if (is_comparable(costs, preferred[i]))
            costs->exit_route = preferred[i];
    costs->exit = exit_by(costs, costs->exit_route, &costs->exit_p99);
    costs->package_exit = exit_by(costs, ROUTE_PLATFORM, &costs->package_exit_p99);
    derive_timer_lead(costs);
}

/* Wake-ups per nanosecond. */
static double rate_of(const struct cell *cell)
{
    return 1 / ((double)sleep_ns_of(cell) + MAX(0, cell->series[WAKE_LATENCY].estimate.value));
}

/* Power is the resting power plus an energy for each wake-up, so it is linear in their rate. */
static double watts_at(const struct sweep *sweep, double rate, unsigned round)
{
    unsigned i = 0;
    while (i + 2 < sweep->count && rate_of(sweep->cells[i + 1]) > rate)
        i++;
    const struct cell *fast = sweep->cells[i], *slow = sweep->cells[i + 1];
    double fast_watts = fast->series[DEPTH_POWER].blocks[round],
           slow_watts = slow->series[DEPTH_POWER].blocks[round];
    return slow_watts +
           (fast_watts - slow_watts) * (rate - rate_of(slow)) / (rate_of(fast) - rate_of(slow));
}

/* Against the shallower method when it wakes as often. */
static double saving_in(const struct cell *cell, const struct sweep *shallower, unsigned round)
{
    return watts_at(shallower, rate_of(cell), round) - cell->series[DEPTH_POWER].blocks[round];
}

/* The idle time below which the saving first fails, coming from long sleeps; 0 if it never does. */
static double break_even_in(const struct sweep *own, const struct sweep *shallower, unsigned round)
{
    for (unsigned i = own->count - 1; i > 0; i--) {
        const struct cell *slow = own->cells[i], *fast = own->cells[i - 1];
        double gain = saving_in(slow, shallower, round), next = saving_in(fast, shallower, round);
        if (!is_known(gain + next))
            return UNKNOWN;
        if (gain <= 0)
            return 1 / rate_of(slow);
        if (next <= 0)
            return 1 / (rate_of(slow) + (rate_of(fast) - rate_of(slow)) * gain / (gain - next));
    }
    return 0;
}

/* Returns why there is no break-even time, or what limits it. */
static const char *derive_break_even(struct state_costs *costs, const struct sweep *own,
                                     const struct sweep *shallower)
{
    const struct cell *longest = longest_of(*own);
    if (!longest || !is_known(longest->series[DEPTH_POWER].estimate.value))
        return longest ? "there is no energy counter" : "it needs timer wakes";
    if (own->count < 2 || shallower->count < 2)
        return "it needs a range of sleeps, also in a shallower method";
    if (longest->flags & FLAG_NO_SLEEP)
        return "the method did not sleep";

    double savings[MAX_BLOCKS], times[MAX_BLOCKS];
    unsigned rounds = longest->block_count;
    for (unsigned round = 0; round < rounds; round++) {
        savings[round] = saving_in(longest, shallower, round);
        times[round] = break_even_in(own, shallower, round);
    }
    costs->saving_watts = estimate_centre(savings, rounds);
    if (!lies_above(costs->saving_watts, 0)) {
        if (sleep_ns_of(longest) < ANY_STATE_PAYS_NS)
            return "no saving shows, but longer sleeps may give one";
        costs->saves_nothing = lies_below(costs->saving_watts, LEAST_SAVING_WATTS);
        return costs->saves_nothing ? "no saving shows, even at the longest sleep"
                                    : "the power readings scatter too much to show a saving";
    }

    struct estimate time = estimate_centre(times, rounds);
    double shortest_ns = 1 / rate_of(own->cells[0]);
    if (time.value < shortest_ns) {
        costs->break_even = (struct estimate){shortest_ns, 0, MAX(shortest_ns, time.high)};
        return "at most this: it saves even at the shortest sleep";
    }
    costs->break_even = (struct estimate){time.value, MAX(0, time.low), time.high};
    return NULL;
}

bool state_costs_derive(const struct plan *plan, const struct idle_method *method,
                        enum core_type type, struct state_costs *costs)
{
    const struct idle_method *polling = polling_method(plan);
    *costs = (struct state_costs){.idle = method,
                                  .type = type,
                                  .saving_watts = NO_EFFECT_KNOWN,
                                  .break_even = NO_EFFECT_KNOWN};
    bool was_measured = false;
    for (enum route route = 0; route < ROUTES; route++) {
        costs->longest[route] = longest_of(sweep_of(plan, method, type, route));
        costs->polling[route] = longest_of(sweep_of(plan, polling, type, route));
        was_measured |= costs->longest[route] != NULL;
    }
    derive_latencies(costs);

    costs->shallower =
        method->depth > DEPTH_C1 ? catalog_find(plan->context->catalog, "hlt") : polling;
    struct sweep own = sweep_of(plan, method, type, ROUTE_TIMER),
                 shallower = sweep_of(plan, costs->shallower, type, ROUTE_TIMER);
    costs->break_even_note = derive_break_even(costs, &own, &shallower);
    return was_measured;
}
