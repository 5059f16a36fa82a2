/*
 * Which CPUs wake which others quickly, and how long does it take to wake them all?
 *
 * The wake meter times every ordered pair of CPUs, or of a sample of them on a large machine. Then
 * one CPU wakes all the others, by one broadcast and one by one. The limits are those of `wake`.
 */
#include "bench/experiments/matrix/matrix.h"

#include <string.h>

#include "bench/cpus/choose.h"
#include "kernel/log/log.h"
#include "kernel/memory.h"

/* What an allocation can cost beyond its length, or in all if it is small. */
#define ALLOCATION_BYTES ((size_t)256)

static struct matrix_cpus chosen;
static bool was_cut_by_memory;

static unsigned samples_per_cell(const struct plan *plan)
{
    unsigned asked = plan->context->options->samples;
    return asked ? asked : plan_by_length(plan, 50, 100, 500);
}

static const char *source_problem(enum wake_source source)
{
    return source == WAKE_TIMER  ? "a timer wake has no waker"
           : source == WAKE_TICK ? "the tick decides this latency, not the pair"
                                 : NULL;
}

/* Without idle=: HLT, or else the deepest method down to plain C1 that this source wakes. */
static const struct idle_method *usual_method(const struct plan *plan, enum wake_source source)
{
    const struct catalog *catalog = plan->context->catalog;
    const struct idle_method *found = NULL;
    for (const struct idle_method *each = catalog->methods;
         each < catalog->methods + catalog->count; each++) {
        if (!plan_wants_idle(plan, each) || wake_pair_problem(each, source))
            continue;
        if (!found || (each->depth <= DEPTH_C1 && !idle_method_is(found, "hlt")))
            found = each;
    }
    return found;
}

static struct cell name_cell(const struct plan *plan, const struct wake_setup *setup)
{
    struct cell cell = {.samples = samples_per_cell(plan)};
    if (setup->idle)
        cell_add_factor(&cell, "idle", setup->idle->name);
    cell_add_factor(&cell, "wake", wake_source_name(setup->source));
    return cell;
}

static void skip(struct plan *plan, struct wake_setup setup, const char *reason)
{
    plan_skip_cell(plan, name_cell(plan, &setup), reason);
}

/* Lists the maps to draw, and skips the choices that make none. Returns how many. */
static unsigned choose_maps(struct plan *plan, struct wake_setup *maps)
{
    const struct catalog *catalog = plan->context->catalog;
    struct wake_setup setup = {0};
    unsigned count = 0;
    wake_choose_sleep(plan, &setup);
    for (setup.source = 0; setup.source < WAKE_SOURCES; setup.source++) {
        if (!plan_wants_wake(plan, wake_source_name(setup.source), setup.source == WAKE_IPI))
            continue;
        if (source_problem(setup.source)) {
            skip(plan, (struct wake_setup){.source = setup.source}, source_problem(setup.source));
            continue;
        }
        for (setup.idle = catalog->methods; setup.idle < catalog->methods + catalog->count;
             setup.idle++) {
            if (plan->context->options->idle.count ? !plan_wants_idle(plan, setup.idle)
                                                   : setup.idle != usual_method(plan, setup.source))
                continue;
            if (wake_pair_problem(setup.idle, setup.source))
                skip(plan, setup, wake_pair_problem(setup.idle, setup.source));
            else
                maps[count++] = setup;
        }
    }
    return count;
}

/* The most CPUs whose maps take no more than half of memory, which other plans need too. */
static unsigned cpus_that_fit(const struct plan *plan, unsigned map_count)
{
    /* The runner takes fewer samples where memory is short. */
    size_t samples = MIN(samples_per_cell(plan), 500);
    size_t series_bytes = 2 * ALLOCATION_BYTES + samples * sizeof(int32_t);
    size_t cell_bytes =
        sizeof(struct cell) + 3 * ALLOCATION_BYTES + metric_count(plan->experiment) * series_bytes;
    size_t pairs = memory_largest() / 2 / map_count / cell_bytes;
    unsigned count = 2;
    while (count < MAX_CPUS && (size_t)(count + 1) * count <= pairs)
        count++;
    return count;
}

static void add_pairs(struct plan *plan, struct wake_setup setup)
{
    const struct cpu *cpus = plan->context->machine->cpus;
    for (unsigned row = 0; row < chosen.count; row++) {
        for (unsigned column = 0; column < chosen.count; column++) {
            if (row == column)
                continue;
            setup.sleeper = chosen.cpus[row];
            setup.waker = chosen.cpus[column];
            struct cell cell = name_cell(plan, &setup);
            cell_add_number(&cell, "waker", cpus[setup.waker].apic_id);
            cell_add_number(&cell, "sleeper", cpus[setup.sleeper].apic_id);
            cell_add_factor(
                &cell, "distance",
                distance_name(distance_between(&cpus[setup.waker], &cpus[setup.sleeper])));
            wake_plan_add(plan, cell, &setup);
        }
    }
}

static void add_everyone(struct plan *plan, struct wake_setup setup, bool by_broadcast)
{
    const struct machine *machine = plan->context->machine;
    unsigned cpus[MAX_CPUS];
    struct cell cell = name_cell(plan, &setup);
    cell.idle = setup.idle;
    cell.setup = &setup;
    cell.cpus = cpus;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++)
        if (plan_can_use(plan, cpu))
            cpus[cell.cpu_count++] = cpu;
    cell.block_ns = wake_sample_ns(&setup) * cell.samples / USUAL_BLOCKS;
    cell_add_factor(&cell, "send", by_broadcast ? "broadcast" : "one-by-one");
    if (by_broadcast && setup.source != WAKE_IPI)
        cell.skipped = "a store reaches one CPU only";
    else if (by_broadcast && cell.cpu_count < machine->online_count)
        cell.skipped = "a broadcast would also wake the CPUs that cpus= leaves parked";
    plan_add(plan, &cell, sizeof setup);
}

static void plan_matrix(struct plan *plan)
{
    struct wake_setup maps[2 * MAX_IDLE_METHODS];
    plan_skip_missing_methods(plan);
    unsigned map_count = choose_maps(plan, maps);
    chosen.count = chosen.usable_count = 0;
    if (!map_count)
        return;

    unsigned wanted =
        plan->context->options->all_pairs ? MAX_CPUS : plan_by_length(plan, 8, 16, 24);
    unsigned fitting = cpus_that_fit(plan, map_count);
    was_cut_by_memory = fitting < wanted;
    matrix_choose(plan, MIN(wanted, fitting), &chosen);
    if (chosen.count < 2) {
        plan_skip(plan, "it takes two usable CPUs");
        return;
    }
    for (unsigned i = 0; i < map_count; i++) {
        add_pairs(plan, maps[i]);
        add_everyone(plan, maps[i], true);
        add_everyone(plan, maps[i], false);
    }
}

static void prepare_matrix(struct plan *plan)
{
    if (chosen.count < chosen.usable_count && was_cut_by_memory)
        log_warning("memory", "matrix: memory holds the pairs of only %u of the %u CPUs",
                    chosen.count, chosen.usable_count);
    else if (chosen.count < chosen.usable_count)
        log_note("matrix", "matrix maps a sample of %u of the %u CPUs; pairs=all maps them all",
                 chosen.count, chosen.usable_count);

    bool has_memory = wake_all_prepare(chosen.usable_count);
    FOR_EACH_CELL (cell, plan)
        if (!has_memory && !cell->skipped && cell_factor(cell, "send"))
            cell->skipped = "there is too little memory";
}

static void try_matrix(const struct cell *cell, struct block *block)
{
    const struct factor *send = cell_factor(cell, "send");
    if (send)
        wake_all_measure(cell->setup, cell->cpus, cell->cpu_count,
                         strcmp(send->text, "broadcast") == 0, block);
    else
        wake_trial(cell, block);
}

static void print_matrix(const struct plan *plan)
{
    matrix_print(plan, &chosen);
}

/* A pair has one record, not the wake meter's three, because there are so many pairs. */
const struct experiment matrix_experiment = {
    .name = "matrix",
    .title = "which CPUs wake which others quickly?",
    .only_on_request = true,
    .has_many_cells = true,
    .metrics = {[WAKE_LATENCY] = {.name = "latency",
                                  .better = BETTER_LOWER,
                                  .has_tail = true,
                                  .stand_in_flag = FLAG_ROUND_TRIP,
                                  .stand_in = WAKE_ROUND_TRIP},
                [WAKE_ROUND_TRIP] = {.name = "round_trip", .is_unpublished = true},
                [WAKE_COST] = {.name = "waker_cost", .is_unpublished = true},
                WAKE_ALL_METRICS},
    .plan = plan_matrix,
    .prepare = prepare_matrix,
    .trial = try_matrix,
    .print = print_matrix,
    .judge = matrix_summarise,
};
