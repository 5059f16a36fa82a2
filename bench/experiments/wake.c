/*
 * How long does an idle CPU take to wake?
 *
 * A CPU sleeps for a random time in each idle method, and is woken by an IPI or a store from a CPU
 * at each distance, or by its own timer. Nothing is subtracted from the figures. The waker is awake
 * or in C1, so no wake by IPI or store starts from a deep package state; and some CPUs wake early
 * for their own timer, which hides their exit latency.
 */
#include "bench/meters/wake.h"

static const struct {
    enum level level;
    const char *absence;
} distances[] = {
    {LEVEL_CORE, NO_SIBLINGS},
    {LEVEL_LLC, "no package has two usable cores"},
    {LEVEL_ALL, "no second package has a usable CPU"},
};

/* One cell for each idle method, against the first that this source can wake. */
static void add_methods(struct plan *plan, struct wake_setup setup, enum level distance,
                        enum core_type type)
{
    struct rates rates = wake_rates(plan, setup.source);
    for (unsigned i = 0; i < rates.count; i++) {
        const struct cell *baseline = NULL;
        setup.hz = rates.hz[i];
        FOR_EACH_METHOD (method, plan->context->catalog) {
            if (!plan_wants_idle(plan, method) || wake_problem(method, setup.source))
                continue;
            setup.idle = method;
            struct cell cell = wake_cell(&setup);
            cell_add_distance(&cell, distance);
            cell.core_type = type;
            cell.use = USE_WAKE;
            cell.baseline = baseline;
            const struct cell *added = wake_plan_add(plan, cell, setup, NEED_MAIN_TAIL);
            baseline = baseline ? baseline : added;
        }
    }
}

static void add_distances(struct plan *plan, struct wake_setup setup)
{
    const struct usable_cpus *cpus = &plan->context->cpus;
    for (unsigned i = 0; i < COUNT_OF(distances); i++) {
        bool found = false;
        for (enum core_type type = 0; type < CORE_TYPES; type++) {
            struct pair pair = choose_pair(&cpus->all, &cpus->of_type[type], distances[i].level);
            if (pair.second == NO_CPU)
                continue;
            setup.waker = pair.first;
            setup.sleeper = pair.second;
            add_methods(plan, setup, distances[i].level, type);
            found = true;
        }
        struct cell cell = wake_cell(&setup);
        cell_add_distance(&cell, distances[i].level);
        if (!found)
            plan_skip_cell(plan, cell, distances[i].absence);
    }
}

static void add_source(struct plan *plan, struct wake_setup setup)
{
    FOR_EACH_METHOD (method, plan->context->catalog)
        if (wake_problem(method, setup.source) && plan_wants_idle(plan, method))
            plan_skip_cell(plan, wake_cell(&(struct wake_setup){method, .source = setup.source}),
                           wake_problem(method, setup.source));
    if (setup.source != WAKE_TIMER) {
        add_distances(plan, setup);
        return;
    }
    for (enum core_type type = 0; type < CORE_TYPES; type++) {
        setup.sleeper = choose_alone(&plan->context->cpus.of_type[type]);
        setup.waker = setup.sleeper == 0 ? NO_CPU : 0;
        if (setup.sleeper != NO_CPU)
            add_methods(plan, setup, LEVEL_CPU, type);
    }
}

static void plan_wake(struct plan *plan)
{
    plan_skip_missing_methods(plan);
    for (enum wake_source source = 0; source < WAKE_SOURCES; source++)
        if (plan_wants_wake(plan, source, wake_is_usual(source)))
            add_source(plan, (struct wake_setup){.source = source});
}

const struct experiment wake_experiment = {
    .name = "wake",
    .title = "how long does an idle CPU take to wake?",
    .metrics = {WAKE_METRICS},
    .plan = plan_wake,
};
