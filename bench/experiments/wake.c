/*
 * How long does an idle CPU take to wake?
 *
 * A CPU sleeps for a random time in each idle method, and is woken by an IPI or a store from a CPU
 * at each distance, or by its own timer. Nothing is subtracted from the figures. The waker is awake
 * or in C1, so no wake by IPI or store starts from a deep package state; and some CPUs wake early
 * for their own timer, which hides their exit latency.
 */
#include <stdio.h>
#include <string.h>

#include "bench/cpus/choose.h"
#include "bench/meters/wake.h"
#include "bench/output/figure.h"
#include "bench/output/flags.h"
#include "bench/output/publish.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/log/summary.h"

#define DEFAULT_HZ 1000
#define SUMMARY_ENTRY_WIDTH 19

/* One cell for each idle method, against the first that this source can wake. */
static void add_methods(struct plan *plan, const struct cell *place, struct wake_setup setup)
{
    const struct catalog *catalog = plan->context->catalog;
    const struct cell *baseline = NULL;
    for (setup.idle = catalog->methods; setup.idle < catalog->methods + catalog->count;
         setup.idle++) {
        if (!plan_wants_idle(plan, setup.idle) || wake_pair_problem(setup.idle, setup.source))
            continue;
        struct cell cell = *place;
        cell.factors[0].text = setup.idle->name;
        cell.baseline = baseline;
        const struct cell *added = wake_plan_add(plan, cell, &setup);
        if (!baseline && added && !added->skipped)
            baseline = added;
    }
}

static struct cell name_cell(const char *idle, enum wake_source source, const char *distance)
{
    struct cell cell = {0};
    if (idle)
        cell_add_factor(&cell, "idle", idle);
    cell_add_factor(&cell, "wake", wake_source_name(source));
    if (distance)
        cell_add_factor(&cell, "distance", distance);
    return cell;
}

static void add_place(struct plan *plan, struct wake_setup setup, const char *distance,
                      enum core_type type)
{
    const struct options *options = plan->context->options;
    unsigned rates = setup.source == WAKE_TICK ? MAX(options->hz_count, 1) : 1;
    for (unsigned i = 0; i < rates; i++) {
        struct cell place = name_cell("", setup.source, distance);
        cell_add_core_type(&place, type);
        if (setup.source == WAKE_TICK) {
            setup.hz = options->hz_count ? options->hz[i] : DEFAULT_HZ;
            cell_add_number(&place, "hz", setup.hz);
        }
        add_methods(plan, &place, setup);
    }
}

static void add_distances(struct plan *plan, struct wake_setup setup)
{
    static const char *const absent[DISTANCES] = {
        NO_SIBLINGS,
        "no package has two usable cores",
        "no second package has a usable CPU",
    };
    for (enum distance distance = 0; distance < DISTANCES; distance++) {
        bool found = false;
        for (enum core_type type = 0; type < CORE_TYPES; type++) {
            struct pair pair;
            if (!pair_find(plan, distance, type, &pair))
                continue;
            setup.waker = pair.first;
            setup.sleeper = pair.second;
            add_place(plan, setup, distance_name(distance), type);
            found = true;
        }
        if (!found)
            plan_skip_cell(plan, name_cell(NULL, setup.source, distance_name(distance)),
                           absent[distance]);
    }
}

static void add_source(struct plan *plan, struct wake_setup setup)
{
    const struct catalog *catalog = plan->context->catalog;
    for (unsigned i = 0; i < catalog->count; i++) {
        const char *problem = wake_pair_problem(&catalog->methods[i], setup.source);
        if (problem && plan_wants_idle(plan, &catalog->methods[i]))
            plan_skip_cell(plan, name_cell(catalog->methods[i].name, setup.source, NULL), problem);
    }
    if (setup.source != WAKE_TIMER) {
        add_distances(plan, setup);
        return;
    }
    for (enum core_type type = 0; type < CORE_TYPES; type++) {
        setup.sleeper = pair_find_loner(plan, type);
        setup.waker = setup.sleeper == 0 ? NO_CPU : 0;
        if (setup.sleeper != NO_CPU)
            add_place(plan, setup, "local", type);
    }
}

/* Unless samples= says, as many as fit the time that length= allows. */
static void choose_samples(struct plan *plan)
{
    uint64_t one_of_each_ns = 1;
    FOR_EACH_CELL (cell, plan)
        if (!cell->skipped)
            one_of_each_ns += wake_sample_ns(cell->setup);
    uint64_t fitting = plan_by_length(plan, 5, 60, 900) * NS_PER_S / one_of_each_ns;
    uint64_t least = plan_by_length(plan, 50, 100, 1000),
             most = plan_by_length(plan, 200, 2000, 10000);
    unsigned samples = plan->context->options->samples;
    if (!samples)
        samples = MAX(least, MIN(fitting, most)) / USUAL_BLOCKS * USUAL_BLOCKS;

    FOR_EACH_CELL (cell, plan) {
        if (cell->skipped)
            continue;
        cell->samples = samples;
        cell->block_count = MIN(USUAL_BLOCKS, samples);
        cell->block_ns = wake_sample_ns(cell->setup) * samples / cell->block_count;
    }
}

static void plan_wake(struct plan *plan)
{
    struct wake_setup setup = {0};
    wake_choose_sleep(plan, &setup);
    plan_skip_missing_methods(plan);
    for (setup.source = 0; setup.source < WAKE_SOURCES; setup.source++)
        if (plan_wants_wake(plan, wake_source_name(setup.source), setup.source != WAKE_TICK))
            add_source(plan, setup);
    choose_samples(plan);
}

/* The summary has room for one distance: another core if there is one. */
static const struct cell *typical_cell(const struct plan *plan, const struct idle_method *method,
                                       enum wake_source source)
{
    const struct cell *found = NULL;
    FOR_EACH_CELL (cell, plan) {
        const struct wake_setup *setup = cell->setup;
        if (!cell->skipped && cell->idle == method && setup->source == source &&
            (!found || strcmp(cell_factor(found, "distance")->text, "sibling") == 0))
            found = cell;
    }
    return found;
}

static void summary_entry(const struct cell *cell, char *text, size_t size)
{
    char median[FIGURE_SIZE], p99[FIGURE_SIZE], letters[FLAG_LETTERS_SIZE];
    const struct series *latency = &cell->series[WAKE_LATENCY];
    flags_letters(cell->flags, letters);
    snprintf(text, size, "%s/%s %s", figure_text(latency->estimate.value, median),
             figure_text(series_describe(latency).p99, p99), letters);
}

static void summarise_wake(const struct plan *plan)
{
    const struct catalog *catalog = plan->context->catalog;
    bool has_heading = false;
    for (unsigned i = 0; i < catalog->count; i++) {
        char line[2 * CONSOLE_COLUMNS] = "";
        for (enum wake_source source = 0; source < WAKE_SOURCES; source++) {
            const struct cell *cell = typical_cell(plan, &catalog->methods[i], source);
            char entry[48];
            if (!cell)
                continue;
            summary_entry(cell, entry, sizeof entry);
            snprintf(line + strlen(line), sizeof line - strlen(line), " %s %-*s",
                     wake_source_name(source), SUMMARY_ENTRY_WIDTH - 4, entry);
        }
        if (line[0] && !has_heading)
            summary_add(SUMMARY_RESULTS, "Wake latency in %s, median/p99 and flags:",
                        metric_unit(&plan->experiment->metrics[WAKE_LATENCY]));
        has_heading |= line[0];
        if (line[0])
            summary_add(SUMMARY_RESULTS, " %-11s%s", catalog->methods[i].name, line);
    }
}

const struct experiment wake_experiment = {
    .name = "wake",
    .title = "how long does an idle CPU take to wake?",
    .metrics = {WAKE_METRICS},
    .plan = plan_wake,
    .trial = wake_trial,
    .judge = summarise_wake,
};
