/* One block of each part of the kick experiment. */
#include "bench/experiments/kick/kick.h"

#include <string.h>

#include "apic/smp.h"
#include "apic/timer.h"
#include "bench/meters/block.h"
#include "bench/scheduler/scheduler.h"
#include "bench/workloads/sequence.h"
#include "bench/workloads/workload.h"
#include "kernel/time/clock.h"

#define CALIBRATION_STEPS 50000
#define CALIBRATION_TRIES 20
#define WORKING_SET_BYTES (16 * 1024)
#define FIRST_VALUE 1

/* Of each type of core, so that every policy is given the very same jobs. 0 until measured. */
static double steps_per_tick[CORE_TYPES];
static void *work_state;

/* One job that goes back and forth, and carries the sequence with it. */
static struct {
    OWN_LINE struct job job;
    uint32_t value, steps, hops;
    OWN_LINE uint64_t block_ns, deadline, start_tsc, end_tsc;
} chain;

void kick_prepare(struct plan *plan)
{
    memset(steps_per_tick, 0, sizeof steps_per_tick);
    work_state = compiler_workload.prepare(WORKING_SET_BYTES, plan->context->options->seed);
    bool has_memory = work_state && scheduler_prepare(2);
    FOR_EACH_CELL (cell, plan)
        if (!has_memory && !cell->skipped && !cell->samples)
            cell->skipped = "there is too little memory for the jobs";
}

static void calibrate(void *argument)
{
    uint64_t fastest = UINT64_MAX;
    for (unsigned i = 0; i < CALIBRATION_TRIES; i++) {
        uint64_t start = stamp();
        chain.value = sequence_walk(chain.value, CALIBRATION_STEPS);
        uint64_t ticks = stamp() - start;
        fastest = MIN(fastest, ticks);
    }
    *(double *)argument = CALIBRATION_STEPS / (double)MAX(fastest, 1);
}

/* Whole laps are timed, on the first CPU's clock alone. */
static struct job *hand_over(struct job *job)
{
    if (job->seat == 0 && chain.hops && clock_passed(chain.deadline)) {
        chain.end_tsc = stamp();
        scheduler_finish();
        return NULL;
    }
    if (job->seat == 0 && !chain.hops) {
        chain.deadline = clock_deadline(chain.block_ns);
        chain.start_tsc = stamp();
    }
    chain.value = sequence_walk(chain.value, chain.steps);
    chain.hops++;
    job->seat ^= 1;
    return job;
}

/* An empty job on the second CPU shows that it is ready, and puts the first in step with its tick.
 */
static struct job *get_ready(struct job *job)
{
    job->run = hand_over;
    job->seat = 0;
    return job;
}

static void start_chain(void)
{
    chain.job = (struct job){.run = get_ready, .seat = 1};
    scheduler_start(&chain.job);
}

static void try_handoff(const struct cell *cell, const struct kick_setup *setup,
                        struct block *block)
{
    double *speed = &steps_per_tick[setup->machine->cpus[cell->cpus[0]].identity.core_type];
    if (!*speed && !block_play(block, &(struct role){cell->cpus[0], calibrate, speed, 0}, 1, 0))
        return;
    chain.value = FIRST_VALUE;
    chain.hops = 0;
    chain.steps = MAX(1, MIN(*speed * clock_ticks_from_ns(setup->job_ns), UINT32_MAX));
    chain.block_ns = setup->least_ns;

    struct seat seats[2];
    const struct schedule schedule = {
        .layout = layout_build(setup->machine, cell->cpus, COUNT_OF(seats), seats),
        .idle = cell->idle,
        .kick = setup->wake.source,
        .hz = timer_missing() ? 0 : setup->wake.hz,
        .begin = start_chain,
        .expected_ns = cell->block_ns,
    };
    struct schedule_counts counts = scheduler_play(&schedule, block);
    if (block->failure || block->too_hot)
        return;
    block->wrong_answer =
        chain.value != sequence_jump(FIRST_VALUE, (uint64_t)chain.steps * chain.hops);
    block->values[KICK_THROUGHPUT] =
        chain.hops * clock_rate_hz() / (double)(chain.end_tsc - chain.start_tsc);
    if (idle_method_is(cell->idle, "spin-hlt"))
        block->values[KICK_IPI_SHARE] = 100.0 * counts.ipis / counts.wakes;
}

struct spinner_block {
    const struct cell *cell;
    volatile uint32_t *word;
    double jobs_per_s;
};

/* As a kernel takes its scheduler's lock now and then. */
static void work_and_write(void *argument)
{
    const struct spinner_block *run = argument;
    compiler_workload.run(work_state);
    __sync_fetch_and_add(run->word, 1);
}

static void work(void *argument)
{
    static const struct workload writer = {.run = work_and_write};
    struct spinner_block *run = argument;
    run->jobs_per_s = workload_throughput(&writer, run, run->cell->block_ns);
}

static void idle(void *argument)
{
    const struct spinner_block *run = argument;
    team_idle(run->cell->idle, &(struct idle_tally){0});
}

static void try_spinner(const struct cell *cell, const struct kick_setup *setup,
                        struct block *block)
{
    struct spinner_block run = {cell, &smp_percpu(cell->cpus[setup->shares_line])->beside_doorbell,
                                UNKNOWN};
    const struct role roles[] = {{cell->cpus[0], work, &run, SPAN_CLOCK},
                                 {cell->cpus[1], idle, &run, 0}};
    if (!block_play(block, roles, COUNT_OF(roles), cell->block_ns))
        return;
    /* Core cycles leave out the turbo that a halted neighbour buys. */
    double core_hz = 1e6 * evidence_busy_mhz(&block->evidence);
    bool has_counter = sensors_have(COUNTER_APERF);
    block->via = has_counter ? "aperf" : "tsc";
    block->values[KICK_CYCLES] = (has_counter ? core_hz : clock_rate_hz()) / run.jobs_per_s;
    block->wrong_answer = !compiler_workload.verify(work_state);
}

void kick_trial(const struct cell *cell, struct block *block)
{
    const struct kick_setup *setup = cell->setup;
    if (setup->part == PART_LATENCY)
        wake_trial(cell, block);
    else if (setup->part == PART_HANDOFF)
        try_handoff(cell, setup, block);
    else
        try_spinner(cell, setup, block);
}
