/* The placement experiment's verdicts. */
#include "bench/experiments/placement/placement.h"

#include <stdio.h>
#include <string.h>

#include "bench/cpus/choose.h"
#include "bench/statistics/contrasts.h"

/* In percent of throughput. */
#define GAIN_MARGIN 2
#define LOSS_MARGIN 3

#define TEXT_SIZE 300
#define CONTROL_DIFFERS "; but the control differs from its twin"

static const struct claim premise_claim = {
    "idle-core-wins", "An idle core beats a warm one", "Motin 2012", "%", UNKNOWN, UNKNOWN, true};
static const struct claim gain_claims[JOB_KINDS] = {
    {"policy-speeds-lookups", "SMT-aware placement pays", "Motin 2012", "%", 10, 15, false},
    {"policy-speeds-compression", "Placement speeds compression", "Motin 2012", "%", 13, 13, true},
};
static const struct claim no_loss_claim = {
    "policy-loses-nothing", "Placement costs nothing", "Smeets 2012", "%", UNKNOWN, UNKNOWN, true};

static const struct placement_setup *main_setup(const struct cell *cell)
{
    const struct placement_setup *setup = cell->setup;
    return setup && setup->is_main ? setup : NULL;
}

static struct estimate gain_of(const struct cell *cell)
{
    return percent_above(cell, cell->baseline, PLACEMENT_THROUGHPUT);
}

static bool a_control_differs(const struct plan *plan, bool of_policies)
{
    FOR_EACH_CELL (cell, plan) {
        const struct placement_setup *setup = main_setup(cell);
        if (setup && cell->is_control && (setup->policy != NULL) == of_policies)
            return control_differs(cell, PLACEMENT_THROUGHPUT, GAIN_MARGIN);
    }
    return false;
}

/* Gives an inconclusive verdict, and returns true, if the cell has no comparison. */
static bool lacks_result(const struct plan *plan, const struct claim *claim,
                         const struct cell *cell)
{
    const char *reason = !cell || !cell->baseline ? "there is too little memory"
                         : cell->skipped          ? cell->skipped
                                                  : cell->baseline->skipped;
    if (reason)
        verdict_give(plan, claim, INCONCLUSIVE, NO_EFFECT_KNOWN, "%s", reason);
    return reason != NULL;
}

/* Of the loads at which the policy has nothing to gain, the one that it may suit least. */
static const struct cell *worst_load(const struct plan *plan)
{
    const struct cell *worst = NULL;
    FOR_EACH_CELL (cell, plan) {
        const struct placement_setup *setup = main_setup(cell);
        if (!setup || setup->policy != place_motin ||
            (setup->has_smt && setup->threads < setup->layout.count))
            continue;
        struct estimate gain = gain_of(cell);
        if (!is_known(gain.low) || lies_below(gain, -LOSS_MARGIN))
            return cell;
        if (!worst || gain.low < gain_of(worst).low)
            worst = cell;
    }
    return worst;
}

static enum outcome judge_no_loss(const struct plan *plan, bool has_smt)
{
    const struct cell *cell = worst_load(plan);
    struct claim claim = no_loss_claim;
    claim.is_minor = has_smt;
    if (lacks_result(plan, &claim, cell))
        return INCONCLUSIVE;
    const struct placement_setup *setup = cell->setup;
    bool is_unsteady = a_control_differs(plan, true);
    enum outcome outcome =
        is_unsteady ? INCONCLUSIVE : outcome_against(gain_of(cell), -LOSS_MARGIN);
    verdict_give(plan, &claim, outcome, gain_of(cell),
                 "%s, Motin's policy did at worst %+.1f%% against the old one (%s, threads=%u), "
                 "where a loss begins at %d%%%s",
                 has_smt ? "at full load" : "without SMT", gain_of(cell).value,
                 cell_factor(cell, "workload")->text, setup->threads, -LOSS_MARGIN,
                 is_unsteady ? CONTROL_DIFFERS : "");
    return outcome;
}

static void judge_gain(const struct plan *plan, enum job_kind kind)
{
    const struct cell *found = NULL;
    FOR_EACH_CELL (cell, plan) {
        const struct placement_setup *setup = main_setup(cell);
        if (setup && setup->policy == place_motin && setup->kind == kind && setup->is_usual_load)
            found = cell;
    }
    if (lacks_result(plan, &gain_claims[kind], found))
        return;
    const struct placement_setup *setup = found->setup;
    struct estimate gain = gain_of(found);
    bool is_unsteady = a_control_differs(plan, true);
    verdict_give(plan, &gain_claims[kind],
                 is_unsteady ? INCONCLUSIVE : outcome_against(gain, GAIN_MARGIN), gain,
                 "with %u threads on %u CPUs, Motin's policy changed the throughput of %s by "
                 "%+.1f%% against the old one, where a gain begins at %d%%%s",
                 setup->threads, setup->layout.count, cell_factor(found, "workload")->text,
                 gain.value, GAIN_MARGIN, is_unsteady ? CONTROL_DIFFERS : "");
}

/* The setup of a cell that moves the thread to the nearest idle core, or NULL. */
static const struct placement_setup *move_setup(const struct cell *cell,
                                                enum destination destination)
{
    const struct placement_setup *setup = main_setup(cell);
    return setup && !setup->policy && setup->destination == destination ? setup : NULL;
}

/* For each length of burst, the smallest working set at which the winner is no longer the same. */
static void describe_winners(const struct plan *plan, enum destination destination, char *text)
{
    static const char *const winners[] = {
        [CONFIRMED] = "move", [REFUTED] = "stay", [INCONCLUSIVE] = "unclear"};
    text[0] = '\0';
    for (uint64_t burst_ns = NS_PER_US; burst_ns < NS_PER_S; burst_ns *= 10) {
        const char *last = NULL;
        FOR_EACH_CELL (cell, plan) {
            const struct placement_setup *setup = move_setup(cell, destination);
            if (!setup || setup->burst_ns != burst_ns || !is_known(gain_of(cell).low))
                continue;
            const char *winner = winners[outcome_against(gain_of(cell), GAIN_MARGIN)];
            size_t used = strlen(text);
            if (!last)
                snprintf(text + used, TEXT_SIZE - used, "; bursts of %u us: %s",
                         (unsigned)(burst_ns / NS_PER_US), winner);
            else if (winner != last)
                snprintf(text + used, TEXT_SIZE - used, ", %s from %u KiB", winner,
                         (unsigned)(setup->dataset->bytes / 1024));
            last = winner;
        }
    }
}

static void judge_premise(const struct plan *plan, enum outcome no_loss)
{
    enum destination destination = FAR_CORE;
    FOR_EACH_CELL (cell, plan)
        if (move_setup(cell, NEAR_CORE))
            destination = NEAR_CORE;

    /* The contrast is fixed beforehand: the smallest working set, which has least to lose. */
    const struct cell *chosen = NULL;
    bool always_stays = true;
    FOR_EACH_CELL (cell, plan) {
        const struct placement_setup *setup = move_setup(cell, destination);
        if (setup && !chosen && setup->burst_ns == MAIN_BURST_NS)
            chosen = cell;
        if (setup && !cell->skipped)
            always_stays &= lies_below(gain_of(cell), GAIN_MARGIN);
    }
    if (lacks_result(plan, &premise_claim, chosen))
        return;

    struct estimate gain = gain_of(chosen);
    enum outcome outcome = INCONCLUSIVE;
    const char *remark = "";
    if (a_control_differs(plan, false))
        remark = CONTROL_DIFFERS;
    else if (always_stays)
        outcome = REFUTED;
    else if (lies_above(gain, GAIN_MARGIN) && no_loss == CONFIRMED)
        outcome = CONFIRMED;
    else if (lies_above(gain, GAIN_MARGIN))
        remark = "; but a loss at full load is not ruled out";

    char winners[TEXT_SIZE];
    describe_winners(plan, destination, winners);
    verdict_give(plan, &premise_claim, outcome, gain,
                 "leaving a busy sibling changed the two threads' throughput by %+.1f%%%s%s",
                 gain.value, remark, winners);
}

void placement_judge(const struct plan *plan)
{
    const struct placement_setup *setup = plan->first ? plan->first->setup : NULL;
    const char *reason = !plan->first      ? "there is too little memory"
                         : !setup          ? plan->first->skipped
                         : !setup->has_smt ? NO_SIBLINGS
                                           : NULL;
    enum outcome no_loss = INCONCLUSIVE;
    if (setup)
        no_loss = judge_no_loss(plan, setup->has_smt);
    else
        verdict_not_applicable(plan, &no_loss_claim, reason);

    if (reason)
        verdict_not_applicable(plan, &premise_claim, reason);
    else
        judge_premise(plan, no_loss);
    for (enum job_kind kind = 0; kind < JOB_KINDS; kind++) {
        if (reason)
            verdict_not_applicable(plan, &gain_claims[kind], reason);
        else
            judge_gain(plan, kind);
    }
}
