/*
 * Does an idle thread rob its SMT sibling?
 *
 * Wemm (2003) built kernels on two Hyper-Threading Xeons. A spinning idle loop made one job take
 * 31% longer than HLT did, four jobs 5% and six 1%.
 *
 * One thread of a core runs a workload while the other waits in each idle method. The waiting CPU
 * then moves to another core and another package, and workers fill the machine. Two workers on
 * siblings are also set against one alone and two on separate cores. Workers here are always busy
 * and never move, which his builds' jobs were not.
 */
#include "bench/experiments/sibling/sibling.h"

#include "bench/cpus/choose.h"
#include "bench/cpus/lists.h"
#include "kernel/time/clock.h"

/* Where CPUID does not say: the first Xeons with Hyper-Threading. */
#define ASSUMED_L2_BYTES (512 * 1024)

/* A group of cells that differ only in the idle method. */
struct group {
    enum sibling_part part;
    enum sibling_work work;
    unsigned workers;
    const unsigned *cpus;
    unsigned cpu_count;
};

/* Two small chases fit the core's own cache together; a big one fits only alone. */
static struct shift shift_for(const struct group *group, const struct cpu *worker)
{
    size_t cache = worker->identity.l2_bytes ? worker->identity.l2_bytes : ASSUMED_L2_BYTES;
    const struct shift shifts[SIBLING_WORKS] = {
        [WORK_COMPILER] = {&compiler_workload, COMPILER_BYTES, .workers = group->workers},
        [WORK_ARITHMETIC] = {&arithmetic_workload, 0, .workers = group->workers},
        [WORK_CHASE] = {&chase_workload, cache / 4, .workers = group->workers},
        [WORK_CHASE_BIG] = {&chase_workload, cache / 4 * 3, .workers = group->workers},
    };
    return shifts[group->work];
}

static struct cell *add_cell(struct plan *plan, const struct group *group,
                             const struct idle_method *method)
{
    const struct cpu *cpus = plan->context->machine->cpus, *worker = &cpus[group->cpus[0]];
    struct sibling_setup setup = {shift_for(group, worker), group->part, group->work};
    struct cell cell = {
        .idle = method, .cpus = group->cpus, .cpu_count = group->cpu_count, .setup = &setup};
    cell_add_factor(&cell, "idle", method->name);
    cell_add_factor(&cell, "workload",
                    group->work == WORK_CHASE_BIG ? "chase-big" : setup.shift.workload->name);
    if (group->part != PARTLY_FILLED && group->part != FILLED)
        cell_add_factor(&cell, "distance",
                        distance_name(distance_between(worker, &cpus[group->cpus[1]])));
    cell_add_number(&cell, "workers", group->workers);
    cell_add_core_type(&cell, worker->identity.core_type);
    return plan_add(plan, &cell, sizeof setup);
}

/* Returns the group's baseline, or NULL if the options leave it no cell. */
static const struct cell *add_group(struct plan *plan, const struct group *group)
{
    const struct catalog *catalog = plan->context->catalog;
    const struct cell *before = plan->last;
    bool is_main = group->part == BESIDE_SIBLING && group->work == WORK_COMPILER;
    for (const struct idle_method *method = catalog->methods;
         method < catalog->methods + catalog->count; method++)
        if (is_main ? plan_wants_idle(plan, method)
                    : plan_contrasts_idle(plan, method, "mwait-0x00"))
            add_cell(plan, group, method);
    return plan_choose_baseline(plan, before, "hlt");
}

/* A usable CPU like the worker at this distance from it, or NO_CPU. */
static unsigned find_at(const struct plan *plan, const struct roster *roster,
                        enum distance distance)
{
    const struct cpu *cpus = plan->context->machine->cpus;
    for (unsigned i = 1; i < roster->count; i++)
        if (distance_between(&cpus[roster->cpus[0]], &cpus[roster->cpus[i]]) == distance)
            return roster->cpus[i];
    return NO_CPU;
}

static void add_two_workers(struct plan *plan, const struct roster *roster, enum sibling_work work,
                            const struct cell *alone)
{
    unsigned apart = find_at(plan, roster, DISTANCE_CORE);
    const unsigned partners[] = {find_at(plan, roster, DISTANCE_SIBLING),
                                 apart != NO_CPU ? apart : find_at(plan, roster, DISTANCE_PACKAGE)};
    for (unsigned i = 0; alone && i < COUNT_OF(partners) && partners[i] != NO_CPU; i++) {
        const unsigned cpus[] = {roster->cpus[0], partners[i]};
        struct cell *cell =
            add_cell(plan, &(struct group){TWO_SIBLINGS + i, work, 2, cpus, 2}, alone->idle);
        if (cell)
            cell->baseline = alone;
    }
}

/* Each workload beside a waiting sibling, beside a working one, and further away. */
static void add_workloads(struct plan *plan, const struct roster *roster,
                          const struct cell *primary)
{
    enum run_length length = plan->context->length;
    unsigned cpus[] = {roster->cpus[0], NO_CPU};
    for (enum sibling_work work = 0; work < (length == LENGTH_QUICK ? 1 : SIBLING_WORKS); work++) {
        struct group group = {BESIDE_SIBLING, work, 1, cpus, 2};
        cpus[1] = find_at(plan, roster, DISTANCE_SIBLING);
        const struct cell *alone = work == WORK_COMPILER    ? primary
                                   : work == WORK_CHASE_BIG ? add_cell(plan, &group, primary->idle)
                                                            : add_group(plan, &group);
        bool goes_further = length == LENGTH_LONG ? work != WORK_CHASE_BIG : work == WORK_COMPILER;
        for (enum distance far = DISTANCE_CORE; goes_further && far < DISTANCES; far++) {
            group.part = far == DISTANCE_CORE ? BESIDE_CORE : BESIDE_PACKAGE;
            cpus[1] = find_at(plan, roster, far);
            if (cpus[1] != NO_CPU)
                add_group(plan, &group);
        }
        if (work != WORK_ARITHMETIC || length == LENGTH_LONG)
            add_two_workers(plan, roster, work, alone);
    }
}

/* Up to one worker a core, each has a waiting sibling. Beyond that, ever fewer do. */
static void add_filling(struct plan *plan, const struct roster *roster, unsigned cores)
{
    unsigned all = roster->count, spare = all - cores;
    const struct {
        unsigned workers;
        enum run_length least_length;
    } steps[] = {
        {1, LENGTH_NORMAL},
        {2, LENGTH_LONG},
        {cores / 2, LENGTH_LONG},
        {cores, LENGTH_LONG},
        {cores + spare / 4, LENGTH_LONG},
        {cores + spare / 2, LENGTH_NORMAL},
        {cores + spare * 3 / 4, LENGTH_LONG},
        {all, LENGTH_QUICK},
    };
    unsigned done = 0;
    for (unsigned i = 0; i < COUNT_OF(steps); i++) {
        unsigned workers = steps[i].workers;
        if (workers <= done || plan->context->length < steps[i].least_length)
            continue;
        add_group(plan, &(struct group){workers == all ? FILLED : PARTLY_FILLED, WORK_COMPILER,
                                        workers, roster->cpus, all});
        done = workers;
    }
}

static void plan_sibling(struct plan *plan)
{
    const struct cell *primary = NULL;
    bool has_siblings = false;
    for (enum core_type type = 0; is_known(clock_rate_hz()) && type < CORE_TYPES; type++) {
        struct pair pair;
        if (!pair_find(plan, DISTANCE_SIBLING, type, &pair))
            continue;
        const unsigned cpus[] = {pair.first, pair.second};
        const struct cell *baseline =
            add_group(plan, &(struct group){BESIDE_SIBLING, WORK_COMPILER, 1, cpus, 2});
        primary = primary ? primary : baseline;
        has_siblings = true;
    }
    if (primary) {
        struct roster roster;
        unsigned cores = roster_spread(plan, primary->cpus[0], &roster);
        plan_add_control(plan, primary, sizeof(struct sibling_setup));
        add_workloads(plan, &roster, primary);
        add_filling(plan, &roster, cores);
        plan_share_time(plan);
    }
    if (!is_known(clock_rate_hz()))
        plan_skip(plan, "work per second needs a reference clock");
    else if (!has_siblings)
        plan_skip(plan, NO_SIBLINGS);
    else
        plan_skip_missing_methods(plan);
}

static void try_sibling(const struct cell *cell, struct block *block)
{
    const struct shift *shift = cell->setup;
    double throughput = shift_throughput(cell, block);
    block->values[SIBLING_THROUGHPUT] = throughput;
    block->values[SIBLING_CYCLES] =
        shift->workers * evidence_busy_mhz(&block->evidence) * 1e6 / throughput;
}

const struct experiment sibling_experiment = {
    .name = "sibling",
    .title = "does an idle thread rob its SMT sibling?",
    .metrics = {[SIBLING_THROUGHPUT] = {.name = "throughput",
                                        .unit = "work/s",
                                        .better = BETTER_HIGHER,
                                        .comparison = COMPARE_PERCENT},
                [SIBLING_CYCLES] = {.name = "cycles",
                                    .unit = "cycles/work",
                                    .better = BETTER_LOWER}},
    .plan = plan_sibling,
    .prepare = shift_prepare,
    .trial = try_sibling,
    .judge = sibling_judge,
};
