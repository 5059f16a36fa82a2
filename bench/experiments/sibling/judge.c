#include "bench/experiments/sibling/sibling.h"

#include "bench/cpus/choose.h"
#include "bench/statistics/contrasts.h"
#include "kernel/log/summary.h"

#define MARGIN_PERCENT 2

static const struct claim robbery = {
    "spin-robs-sibling", "Spinning slows the sibling", "Wemm 2003", "%", 31, 32, false};
static const struct claim smt_gain = {
    "smt-pays", "Two siblings beat one thread", "Wemm 2003", "%", UNKNOWN, UNKNOWN, true};
static const struct claim cache_loss = {"shared-cache-limits-smt",
                                        "Sharing a cache limits SMT",
                                        "Wemm 2003",
                                        "points",
                                        UNKNOWN,
                                        UNKNOWN,
                                        true};

/* The first cell of a part, on the main kind of core. No `idle`: in any method. */
static const struct cell *find(const struct plan *plan, enum sibling_part part,
                               enum sibling_work work, const char *idle)
{
    FOR_EACH_CELL (cell, plan) {
        const struct sibling_setup *setup = cell->setup;
        if (setup && setup->part == part && setup->work == work &&
            (!idle || idle_method_is(cell->idle, idle)))
            return cell;
    }
    return NULL;
}

static bool counts_cycles(const struct cell *cell)
{
    return is_known(cell->series[SIBLING_CYCLES].estimate.value);
}

/*
 * How much longer work takes than with HLT. Turbo also rewards halting, so this is in core cycles;
 * a CPU that cannot count them has no turbo.
 */
static struct estimate penalty_of(const struct cell *spin, const struct cell *halt)
{
    return spin && counts_cycles(spin) ? percent_above(spin, halt, SIBLING_CYCLES)
                                       : percent_above(halt, spin, SIBLING_THROUGHPUT);
}

static struct estimate penalty(const struct plan *plan, enum sibling_part part, const char *idle)
{
    return penalty_of(find(plan, part, WORK_COMPILER, idle),
                      find(plan, part, WORK_COMPILER, "hlt"));
}

/* The cell with the most workers, and more than one, that leaves a CPU to spin; or NULL. */
static const struct cell *nearly_filled(const struct plan *plan)
{
    const struct cell *last = NULL;
    FOR_EACH_CELL (cell, plan) {
        const struct sibling_setup *setup = cell->setup;
        if (setup && setup->part == PARTLY_FILLED && setup->shift.workers > 1 &&
            idle_method_is(cell->idle, "spin"))
            last = cell;
    }
    return last;
}

/* What keeps a real penalty from being the published one, or NULL. */
static const char *doubt(const struct plan *plan, struct estimate beside_sibling)
{
    for (enum sibling_part part = BESIDE_CORE; part <= BESIDE_PACKAGE; part++) {
        struct estimate elsewhere = penalty(plan, part, "spin");
        if (lies_above(elsewhere, MARGIN_PERCENT))
            return "a spinner on another core slows the worker too";
        if (find(plan, part, WORK_COMPILER, NULL) && !lies_below(elsewhere, MARGIN_PERCENT))
            return "a spinner on another core may slow the worker too";
    }
    struct estimate filled = penalty(plan, FILLED, "spin");
    if (!is_known(filled.high))
        return "the full machine was not measured";
    const struct cell *nearly = nearly_filled(plan);
    if (nearly && !lies_below(penalty_of(nearly, nearly->baseline), beside_sibling.low))
        return "it does not clearly shrink as workers fill the machine";
    return lies_below(filled, beside_sibling.low) ? NULL
                                                  : "it is not clearly less on a full machine";
}

static void judge_robbery(const struct plan *plan)
{
    struct estimate effect = penalty(plan, BESIDE_SIBLING, "spin");
    enum outcome outcome = outcome_against(effect, MARGIN_PERCENT);
    const char *obstacle = contrast_obstacle(plan, effect, SIBLING_THROUGHPUT, MARGIN_PERCENT);
    if (obstacle) {
        verdict_give(plan, &robbery, INCONCLUSIVE, effect, "%s", obstacle);
        return;
    }
    const char *measure =
        counts_cycles(find(plan, BESIDE_SIBLING, WORK_COMPILER, "spin")) ? "core cycles" : "time";
    if (outcome != CONFIRMED)
        verdict_give(plan, &robbery, outcome, effect, "the interval of the extra %s %s %d%%",
                     measure, outcome == REFUTED ? "lies below" : "includes", MARGIN_PERCENT);
    else if (doubt(plan, effect))
        verdict_give(plan, &robbery, INCONCLUSIVE, effect,
                     "work takes more %s beside a spinning sibling, but %s", measure,
                     doubt(plan, effect));
    else
        verdict_give(plan, &robbery, CONFIRMED, effect,
                     "work takes more %s beside a spinning sibling than beside a halted one, but "
                     "not beside a spinner elsewhere or on a full machine",
                     measure);
}

static void judge_by_margin(const struct plan *plan, const struct claim *claim,
                            struct estimate effect, const char *what)
{
    static const char *const places[] = {
        [INCONCLUSIVE] = "includes", [CONFIRMED] = "lies above", [REFUTED] = "lies below"};
    enum outcome outcome = outcome_against(effect, MARGIN_PERCENT);
    const char *obstacle = contrast_obstacle(plan, effect, SIBLING_THROUGHPUT, MARGIN_PERCENT);
    if (obstacle)
        verdict_give(plan, claim, INCONCLUSIVE, effect, "%s", obstacle);
    else
        verdict_give(plan, claim, outcome, effect, "this is %s, and its interval %s %d", what,
                     places[outcome], MARGIN_PERCENT);
}

static void judge_smt(const struct plan *plan)
{
    const struct cell *both = find(plan, TWO_SIBLINGS, WORK_COMPILER, NULL);
    /* Beside a spinner, one worker does not have the core to itself. */
    if (!both || both->idle->depth == DEPTH_SPIN)
        return;
    judge_by_margin(plan, &smt_gain, both->series[SIBLING_THROUGHPUT].versus,
                    "the gain in compiling from a second worker on the core");

    const struct cell *small = find(plan, TWO_SIBLINGS, WORK_CHASE, NULL);
    const struct cell *big = find(plan, TWO_SIBLINGS, WORK_CHASE_BIG, NULL);
    if (small && big)
        judge_by_margin(plan, &cache_loss, change_gap(small, big, SIBLING_THROUGHPUT),
                        "how much of the second worker's gain is lost once two working sets "
                        "overflow the core's cache");
}

void sibling_judge(const struct plan *plan)
{
    if (plan_was_skipped_for(plan, NO_SIBLINGS)) {
        verdict_not_applicable(plan, &robbery, NO_SIBLINGS);
        return;
    }
    judge_robbery(plan);
    judge_smt(plan);
    struct estimate pause = penalty(plan, BESIDE_SIBLING, "pause");
    if (is_known(pause.low))
        summary_add(SUMMARY_RESULTS, "PAUSE slows the sibling by %.1f%% (%.1f to %.1f)",
                    pause.value, pause.low, pause.high);
}
