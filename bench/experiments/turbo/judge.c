#include "bench/experiments/turbo/turbo.h"

#include <stdio.h>

#include "bench/cpus/lists.h"
#include "bench/output/figure.h"
#include "bench/statistics/contrasts.h"
#include "kernel/log/log.h"
#include "kernel/settings/settings.h"
#include "kernel/settings/turbo.h"

#define MARGIN_PERCENT 0.5
#define LEAST_RESIDENCY_PERCENT 50
#define CLAUSE_SIZE 120

static const struct claim claim = {
    "deep-sleep-buys-turbo", "Deep sleep buys turbo", "Motin 2010", "%", 2, 3, false};

/* The deep state's cells: at the lowest and the highest tick rate, without turbo, and woken. */
struct deep_cells {
    const struct cell *calm, *busiest, *without_turbo, *woken;
};

static uint32_t hz_of(const struct cell *cell)
{
    return ((const struct shift *)cell->setup)->hz;
}

static struct deep_cells find_deep_cells(const struct plan *plan)
{
    struct deep_cells found = {0};
    FOR_EACH_CELL (cell, plan) {
        const struct turbo_setup *setup = cell->setup;
        if (cell->samples && found.calm && cell->idle == found.calm->idle)
            found.woken = cell;
        if (cell->samples || !setup || !setup->is_deep || cell->is_control)
            continue;
        if (setup->part == WITHOUT_TURBO)
            found.without_turbo = cell;
        else if (setup->part == ONE_CORE && !found.calm)
            found.calm = cell;
        else if (setup->part == ONE_CORE && (!found.busiest || hz_of(cell) > hz_of(found.busiest)))
            found.busiest = cell;
    }
    return found;
}

static struct estimate gain(const struct cell *cell, unsigned metric)
{
    bool is_against_hlt = cell && cell->baseline && idle_method_is(cell->baseline->idle, "hlt");
    return is_against_hlt ? percent_above(cell, cell->baseline, metric) : NO_EFFECT_KNOWN;
}

/* What the machine lacks, or NULL. */
static const char *missing_feature(const struct plan *plan)
{
    const struct context *context = plan->context;
    const struct cell *first = plan->first;
    if (plan_was_skipped_for(plan, NO_OTHER_CORE))
        return NO_OTHER_CORE;
    if (settings_turbo_state() != TURBO_ON)
        return settings_turbo_obstacle();
    const struct cpu *cpus = context->machine->cpus;
    if (first && first->cpu_count > 1 &&
        cpus[first->cpus[0]].package != cpus[first->cpus[1]].package)
        return "the worker's package has no second usable core";
    bool has_deep = context->catalog->methods[context->catalog->count - 1].depth >= DEPTH_PORT;
    return has_deep || context->options->safe ? NULL : "there is no idle state deeper than C1";
}

/* Why the contrast is not one of deep sleep against shallow, with turbo to be had; or NULL. */
static const char *missing_evidence(const struct cell *calm)
{
    double residency = evidence_deep_residency(&calm->evidence);
    if (!is_known(residency))
        return "no counter shows whether the other cores slept deeply";
    if (residency < LEAST_RESIDENCY_PERCENT)
        return "the other cores slept deeply for less than half of the time";
    if (evidence_deep_residency(&calm->baseline->evidence) >= LEAST_RESIDENCY_PERCENT)
        return "the other cores slept deeply in HLT too";
    return settings_turbo_obstacle();
}

/* What keeps a real gain from being the published one, or NULL. */
static const char *doubt(const struct deep_cells *deep)
{
    if (!lies_above(gain(deep->calm, TURBO_FREQUENCY), 0))
        return "the clock is not clearly faster";
    struct estimate shrinkage = change_gap(deep->calm, deep->busiest, TURBO_THROUGHPUT);
    if (!is_known(shrinkage.low))
        return "no higher tick rate was measured";
    if (!lies_above(shrinkage, 0))
        return "more interrupts do not clearly shrink the gain";
    struct estimate remainder = gain(deep->without_turbo, TURBO_THROUGHPUT);
    if (!is_known(remainder.low))
        return "it was not measured with turbo off";
    return lies_within(remainder, MARGIN_PERCENT)
               ? NULL
               : "the gain does not clearly vanish with turbo off";
}

static void describe_price(const struct cell *woken, char text[CLAUSE_SIZE])
{
    char figure[FIGURE_SIZE];
    double ns = woken ? woken->series[TURBO_WAKE + WAKE_LATENCY].estimate.value : UNKNOWN;
    text[0] = '\0';
    if (woken && is_known(ns))
        snprintf(text, CLAUSE_SIZE, "; the price is a %s of %s us",
                 woken->flags & FLAG_ROUND_TRIP ? "round trip" : "wake-up",
                 figure_text(ns / NS_PER_US, figure));
}

void turbo_judge(const struct plan *plan)
{
    if (turbo_may_be_off())
        log_warning("turbo", "turbo could not be switched back on, so later results may lack it");
    if (missing_feature(plan)) {
        verdict_not_applicable(plan, &claim, missing_feature(plan));
        return;
    }
    struct deep_cells deep = find_deep_cells(plan);
    struct estimate effect = gain(deep.calm, TURBO_THROUGHPUT);
    const char *obstacle = contrast_obstacle(plan, effect, TURBO_THROUGHPUT, MARGIN_PERCENT);
    if (!obstacle && deep.calm)
        obstacle = missing_evidence(deep.calm);
    if (obstacle || !deep.calm) {
        verdict_give(plan, &claim, INCONCLUSIVE, effect, "%s", obstacle);
        return;
    }

    char price[CLAUSE_SIZE];
    describe_price(deep.woken, price);
    const char *name = deep.calm->idle->name;
    enum outcome outcome = outcome_against(effect, MARGIN_PERCENT);
    if (outcome == REFUTED &&
        !lies_above(percent_above(deep.calm, deep.without_turbo, TURBO_FREQUENCY), MARGIN_PERCENT))
        verdict_give(
            plan, &claim, INCONCLUSIVE, effect,
            "%s gives no more work than HLT, but nothing shows that turbo engaged at all%s", name,
            price);
    else if (outcome != CONFIRMED)
        verdict_give(plan, &claim, outcome, effect,
                     "the other cores slept deeply in %s, and the interval of the gain over HLT %s "
                     "%.1f%%%s",
                     name, outcome == REFUTED ? "lies below" : "includes", MARGIN_PERCENT, price);
    else if (doubt(&deep))
        verdict_give(plan, &claim, INCONCLUSIVE, effect, "%s gives more work than HLT, but %s%s",
                     name, doubt(&deep), price);
    else
        verdict_give(
            plan, &claim, CONFIRMED, effect,
            "%s gives a faster clock and more work than HLT, less so with more interrupts, "
            "and not with turbo off%s",
            name, price);
}
