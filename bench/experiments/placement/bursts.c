/*
 * One thread sleeps, wakes at its destination and does a burst of lookups. It then repeats them at
 * home, untimed, which takes every row back: the destination is cold for each burst, and home warm.
 */
#include "bench/experiments/placement/placement.h"

#include "bench/meters/block.h"
#include "bench/scheduler/scheduler.h"
#include "bench/workloads/lookups.h"
#include "kernel/time/clock.h"

#define CALIBRATION_NS (2 * NS_PER_MS)
#define SHALLOW_NAP_NS (20 * NS_PER_US)
#define DEEP_NAP_NS (2 * NS_PER_MS)
/* Warming more than the caches hold would only take time. */
#define MOST_WARMED_BYTES (16 << 20)

static struct {
    OWN_LINE struct job job;
    const struct placement_setup *setup;
    uint64_t block_ns, nap_ns, deadline;
    uint32_t units, position, bursts, neighbour_units;
    uint64_t own_ticks, neighbour_ticks;
    OWN_LINE volatile uint32_t neighbour_progress;
} thread;

void placement_prepare_bursts(struct plan *plan)
{
    uint64_t seed = plan->context->options->seed;
    FOR_EACH_CELL (cell, plan) {
        const struct placement_setup *setup = cell->setup;
        if (cell->skipped || setup->policy)
            continue;
        struct dataset *dataset = setup->dataset;
        bool has_neighbour = setup->neighbour != NO_CPU;
        if (!dataset->own)
            dataset->own = lookups_workload.prepare(dataset->bytes, seed);
        if (has_neighbour && !dataset->neighbours)
            dataset->neighbours = lookups_workload.prepare(dataset->bytes, seed + 1);
        if (!dataset->own || (has_neighbour && !dataset->neighbours))
            cell->skipped = "there is too little memory for the tables";
    }
}

static void calibrate(void *argument)
{
    struct dataset *dataset = argument;
    lookups_warm(dataset->own, MOST_WARMED_BYTES);
    for (unsigned i = 0; i < 3; i++) {
        double speed = workload_throughput(&lookups_workload, dataset->own, CALIBRATION_NS);
        dataset->units_per_s = MAX(dataset->units_per_s, speed);
    }
}

static void be_neighbour(void *state)
{
    lookups_warm(state, MOST_WARMED_BYTES);
    while (!team_stopping()) {
        lookups_workload.run(state);
        thread.neighbour_progress++;
    }
}

static void look_up(void)
{
    void *state = thread.setup->dataset->own;
    for (uint32_t left = thread.units; left; left--)
        lookups_workload.run(state);
}

static struct job *return_home(struct job *job);

static struct job *burst(struct job *job)
{
    /* Taking these lines from home is no part of the burst. */
    thread.position = lookups_position(thread.setup->dataset->own);
    uint64_t due = scheduler_nap(thread.nap_ns);

    uint32_t progress = thread.neighbour_progress;
    uint64_t start = stamp();
    look_up();
    thread.own_ticks += stamp() - due; /* with the exit from the idle state */
    thread.neighbour_units += thread.neighbour_progress - progress;
    thread.neighbour_ticks += stamp() - start;
    thread.bursts++;
    *job = (struct job){.run = return_home, .seat = 0};
    return job;
}

static struct job *leave_home(struct job *job)
{
    *job = (struct job){.run = burst, .seat = thread.setup->target != thread.setup->home};
    return job;
}

static struct job *return_home(struct job *job)
{
    if (clock_passed(thread.deadline)) {
        scheduler_finish();
        return NULL;
    }
    lookups_seek(thread.setup->dataset->own, thread.position);
    look_up();
    return leave_home(job);
}

/* The neighbour has as much to warm, and must be at work before the first burst. */
static struct job *warm_up(struct job *job)
{
    if (!thread.deadline)
        lookups_warm(thread.setup->dataset->own, MOST_WARMED_BYTES);
    thread.deadline = clock_deadline(thread.block_ns);
    if (thread.setup->neighbour == NO_CPU || thread.neighbour_progress)
        return leave_home(job);
    scheduler_nap(SHALLOW_NAP_NS);
    return job;
}

static void start_thread(void)
{
    thread.job = (struct job){.run = warm_up, .seat = 0};
    scheduler_start(&thread.job);
}

void placement_try_bursts(const struct cell *cell, struct block *block)
{
    const struct placement_setup *setup = cell->setup;
    struct dataset *dataset = setup->dataset;
    if (!dataset->units_per_s &&
        !block_play(block, &(struct role){setup->home, calibrate, dataset, 0}, 1, CALIBRATION_NS))
        return;
    thread.setup = setup;
    thread.block_ns = cell->block_ns;
    thread.nap_ns = cell->idle->depth >= DEPTH_PORT ? DEEP_NAP_NS : SHALLOW_NAP_NS;
    thread.units = MAX(1, dataset->units_per_s * setup->burst_ns / NS_PER_S + 0.5);
    thread.deadline = thread.own_ticks = thread.neighbour_ticks = 0;
    thread.bursts = thread.neighbour_units = thread.neighbour_progress = 0;

    struct seat seats[2];
    const struct role neighbour = {setup->neighbour, be_neighbour, dataset->neighbours, 0};
    const struct schedule schedule = {
        .layout =
            layout_build(setup->machine, cell->cpus, 1 + (setup->target != setup->home), seats),
        .idle = cell->idle,
        .kick = cell->idle->wakes_on_store ? WAKE_STORE : WAKE_IPI,
        .hz = setup->hz,
        .begin = start_thread,
        .outsider = setup->neighbour == NO_CPU ? NULL : &neighbour,
        .expected_ns = cell->block_ns,
    };
    scheduler_play(&schedule, block);
    if (block->failure || block->too_hot)
        return;
    double burst_ticks = (double)thread.own_ticks / thread.bursts;
    block->values[PLACEMENT_COMPLETION] = burst_ticks * clock_units_per_tick();
    block->values[PLACEMENT_THROUGHPUT] =
        clock_rate_hz() *
        (thread.units / burst_ticks + thread.neighbour_units / (double)thread.neighbour_ticks);
    block->wrong_answer = !lookups_workload.verify(dataset->own) ||
                          (schedule.outsider && !lookups_workload.verify(dataset->neighbours));
}
