#include "bench/run/runner.h"

#include <string.h>

#include "bench/run/heartbeat.h"
#include "bench/run/progress.h"
#include "bench/statistics/step.h"
#include "bench/statistics/summarise.h"
#include "kernel/console/console.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#define WARM_UP_SAMPLES 20
/* Left for the trials' and the report's small allocations. */
#define SPARE_BYTES (64 * 1024)
#define NO_MEMORY "there is too little memory"
#define TOO_HOT "the run stopped: the machine stayed near its temperature limit"

static bool overheated, has_warned_of_heat;
static int32_t *room; /* for the samples of one block */

uint64_t runner_expected_ns(const struct plan *plan)
{
    uint64_t total = 0;
    FOR_EACH_CELL (cell, plan)
        if (!cell->skipped)
            total += cell_expected_ns(cell);
    return total && plan->duration_ns ? plan->duration_ns : total;
}

static bool is_sampled(const struct metric *metric)
{
    return !metric->unit && !metric->pooling;
}

/* Fewer samples are better than none. */
static void fit_samples(struct plan *plan)
{
    uint64_t wanted = 0, overhead = SPARE_BYTES, most = 0;
    FOR_EACH_CELL (cell, plan) {
        for (unsigned i = 0; i < metric_count(plan->experiment) && !cell->skipped; i++) {
            const struct metric *metric = &plan->experiment->metrics[i];
            wanted += (uint64_t)cell->samples * is_sampled(metric) * (1 + metric->is_latency);
            overhead += (1 + metric->is_latency) * (cell->block_count * sizeof(double) + 640);
            most = MAX(most, cell->samples / cell->block_count + 1);
        }
    }
    wanted = (wanted + most * FIGURES_PER_SAMPLE) * sizeof(int32_t);
    uint64_t available = memory_largest() > overhead ? memory_largest() - overhead : 0;
    if (wanted > available && most > 1) {
        double share = (double)available / (double)wanted;
        log_warning("memory", "%s: memory holds only %.3g%% of the samples asked for",
                    plan->experiment->name, 100 * share);
        FOR_EACH_CELL (cell, plan)
            if (cell->samples)
                cell->samples = MAX(cell->block_count, (unsigned)(cell->samples * share));
        most = most * share + 2;
    }
    room = memory_allocate(most * FIGURES_PER_SAMPLE * sizeof *room);
}

static bool allocate_series(struct series *series, const struct cell *cell, bool with_samples)
{
    series->blocks = memory_allocate(cell->block_count * sizeof(double));
    for (unsigned round = 0; series->blocks && round < cell->block_count; round++)
        series->blocks[round] = UNKNOWN;
    series->samples = with_samples ? memory_allocate(cell->samples * sizeof(int32_t)) : NULL;
    return series->blocks && (series->samples || !with_samples);
}

static bool allocate_cell(const struct experiment *experiment, struct cell *cell)
{
    for (unsigned i = 0; i < metric_count(experiment); i++) {
        const struct metric *metric = &experiment->metrics[i];
        struct series *series = &cell->series[i];
        if (!allocate_series(series, cell, cell->samples && is_sampled(metric)))
            return false;
        if (!series->samples || !metric->is_latency)
            continue;
        series->round_trips = memory_allocate(sizeof *series);
        if (!series->round_trips || !allocate_series(series->round_trips, cell, true))
            return false;
    }
    return true;
}

static void give_up(const struct plan *plan, struct cell *cell, const struct block *block)
{
    const char *reason = block->wrong_answer ? "the workload gave a wrong answer" : block->failure;
    char *kept = memory_allocate(strlen(reason) + 1);
    cell->skipped = kept ? memcpy(kept, reason, strlen(reason) + 1) : "it was abandoned";
    cell->never_woke = block->never_woke;
    if (block->wrong_answer)
        log_error("%s %s: %s", plan->experiment->name, LABEL(cell), reason);
    else
        log_warning("abandoned", "%s %s: %s", plan->experiment->name, LABEL(cell), reason);
}

static void keep_samples(struct series *series, unsigned round, const int32_t *ticks,
                         unsigned count)
{
    int32_t *kept = memcpy(series->samples + series->sample_count, ticks, count * sizeof *ticks);
    samples_sort(kept, count);
    series->blocks[round] = samples_median(kept, count, step_ticks()) * clock_units_per_tick();
    series->sample_count += count;
}

static void keep(const struct experiment *experiment, struct cell *cell, unsigned round,
                 const struct block *block)
{
    for (unsigned i = 0; i < metric_count(experiment); i++) {
        struct series *series = &cell->series[i];
        const struct durations *durations = &block->durations[i];
        series->blocks[round] =
            metric_pool(&experiment->metrics[i], series->blocks[round], block->values[i]);
        if (durations->count)
            keep_samples(series, round, durations->ticks, durations->count);
        if (durations->count && durations->round_trips && series->round_trips)
            keep_samples(series->round_trips, round, durations->round_trips, durations->count);
    }
    cell->flags |= block->flags;
    cell->discarded += block->discarded;
    cell->smi_samples += block->smi_samples;
    cell->is_over = block->is_last;
    cell->via = block->via ? block->via : cell->via;
}

/* Round -1 is the warm-up. Returns the block's incident, if any. */
static const char *run_block(const struct plan *plan, struct cell *cell, int round,
                             struct random *random)
{
    struct block block = {.is_warm_up = round < 0,
                          .wants_c1e = cell->idle && cell->idle->kind == IDLE_MWAIT_C1E,
                          .room = room,
                          .random = random,
                          .cell_evidence = round < 0 ? NULL : &cell->evidence};
    unsigned share = cell->samples / cell->block_count;
    block.samples = round < 0 ? MIN(share, WARM_UP_SAMPLES)
                              : share + ((unsigned)round < cell->samples % cell->block_count);
    for (unsigned i = 0; i < MAX_METRICS; i++)
        block.values[i] = UNKNOWN;

    progress_show(plan, cell, cell->block_ns);
    cell->was_started = true;
    cell->trial(cell, &block);

    /* A loss is too rare and too grave to be discarded with its block. */
    cell->lost += block.lost;
    cell->flags |= block.lost ? FLAG_LOST : 0;
    if (evidence_near_limit(&block.evidence) && !has_warned_of_heat) {
        log_warning("temperature", "near the limit: the run pauses to cool, and will take longer");
        has_warned_of_heat = true;
    }
    if (block.too_hot) {
        log_error(TOO_HOT);
        overheated = true;
    } else if (block.failure || block.wrong_answer) {
        give_up(plan, cell, &block);
    } else if (round >= 0) {
        keep(plan->experiment, cell, round, &block);
    }
    return block.incident;
}

static void run_rounds(const struct plan *plan, struct cell **cells, unsigned *order,
                       unsigned count, struct random *random)
{
    unsigned rounds = 0;
    for (unsigned i = 0; i < count && !overheated; i++) {
        run_block(plan, cells[i], -1, random);
        rounds = MAX(rounds, cells[i]->block_count);
        order[i] = i;
    }
    for (unsigned round = 0; round < rounds && !overheated; round++) {
        random_shuffle(random, order, count);
        for (unsigned i = 0; i < count; i++) {
            struct cell *cell = cells[order[i]];
            if (!cell->skipped && round < cell->block_count && !overheated)
                run_block(plan, cell, round, random);
        }
    }
}

/* Returns whether the cell is still in the running. */
static bool endure_block(struct heartbeat *heart, struct cell *cell, struct random *random)
{
    if (cell->skipped || cell->is_over || overheated)
        return false;
    uint64_t start = hw_ticks();
    const char *incident = run_block(heart->plan, cell, heartbeat_part(heart), random);
    int64_t ticks = hw_ticks() - start;
    /* The boot CPU may have been the one to sleep with its TSC stopped. */
    bool may_be_short = ticks <= 0 || (cell->idle && cell->idle->stops_tsc);
    int64_t least = may_be_short ? clock_ticks_from_ns(cell->block_ns) : 0;
    heartbeat_advance(heart, MAX(ticks, least), cell, incident);
    return true;
}

/* Each cell gets a block, however short the time. */
static void run_for_duration(const struct plan *plan, struct cell **cells, unsigned *order,
                             unsigned count, struct random *random)
{
    struct heartbeat heart = {.plan = plan};
    for (unsigned i = 0; i < count; i++) {
        endure_block(&heart, cells[i], random);
        order[i] = i;
    }
    for (bool any_left = true; any_left;) {
        any_left = false;
        random_shuffle(random, order, count);
        for (unsigned i = 0; i < count && !heartbeat_time_is_up(&heart); i++)
            any_left |= endure_block(&heart, cells[order[i]], random);
    }
    heartbeat_finish(&heart);
}

void runner_measure(struct plan *plan, struct random *random)
{
    if (plan->out_of_memory)
        log_warning("memory", "%s: some cells are left out: " NO_MEMORY, plan->experiment->name);
    if (plan->experiment->prepare)
        plan->experiment->prepare(plan);

    unsigned count = 0;
    FOR_EACH_CELL (cell, plan)
        count++;
    struct cell **cells = memory_allocate((count + 1) * sizeof(struct cell *));
    unsigned *order = memory_allocate((count + 1) * sizeof *order);
    fit_samples(plan);

    count = 0;
    FOR_EACH_CELL (cell, plan) {
        if (cell->skipped)
            continue;
        if (cells && order && room && allocate_cell(plan->experiment, cell))
            cells[count++] = cell;
        else
            cell->skipped = NO_MEMORY;
    }
    if (count)
        (plan->duration_ns ? run_for_duration : run_rounds)(plan, cells, order, count, random);
    console_status("%s", "");
    FOR_EACH_CELL (cell, plan)
        if (overheated && !cell->skipped)
            cell->skipped = TOO_HOT;
    summarise_cells(plan);
}
