#include "bench/meters/throughput.h"

#include "idle/dispatch/dispatch.h"
#include "kernel/memory.h"
#include "kernel/percpu.h"
#include "kernel/time/clock.h"

/* Untimed work, as a share of the block, refills the caches and lets the clock speed settle. */
#define LEAD_IN_DIVISOR 16
/* Left for the runner's own needs. */
#define SPARE_BYTES (512 * 1024)

struct worker {
    OWN_LINE volatile uint32_t units;
    void *state;
    struct worker *next;
    uint32_t counted; /* the leader's last reading of `units` */
};

struct shift_block {
    const struct shift *shift;
    uint64_t ns;
    double throughput;
};

static struct worker *hire(const struct shift *shift, uint64_t seed)
{
    if (memory_largest() < shift->bytes + SPARE_BYTES)
        return NULL;
    struct worker *worker = memory_allocate(sizeof *worker);
    worker->state = shift->workload->prepare(shift->bytes, seed);
    return worker->state ? worker : NULL;
}

static bool has_shift(const struct cell *cell)
{
    return !cell->skipped && !cell->samples;
}

/* Extends the list of an earlier cell with the same work, if there is one. */
static bool staff(const struct plan *plan, struct shift *shift)
{
    FOR_EACH_CELL (cell, plan) {
        const struct shift *other = cell->setup;
        if (has_shift(cell) && !shift->first_worker && other->workload == shift->workload &&
            other->bytes == shift->bytes)
            shift->first_worker = other->first_worker;
    }
    struct worker **link = &shift->first_worker;
    for (unsigned i = 0; i < shift->workers; i++, link = &(*link)->next) {
        if (!*link)
            *link = hire(shift, plan->context->options->seed);
        if (!*link)
            return false;
    }
    return true;
}

void shift_prepare(struct plan *plan)
{
    FOR_EACH_CELL (cell, plan)
        if (has_shift(cell) && !staff(plan, cell->setup))
            cell->skipped = "there is too little memory for the workload";
}

static uint64_t followers_new_units(const struct shift *shift)
{
    uint64_t sum = 0;
    struct worker *worker = shift->first_worker->next;
    for (unsigned i = 1; i < shift->workers; i++, worker = worker->next) {
        uint32_t units = worker->units;
        sum += units - worker->counted;
        worker->counted = units;
    }
    return sum;
}

/* Everyone's work is counted over the leader's window and on its clock. */
static void lead(struct shift_block *run)
{
    const struct shift *shift = run->shift;
    void *state = shift->first_worker->state;
    workload_throughput(shift->workload, state, run->ns / LEAD_IN_DIVISOR);

    uint64_t start = stamp();
    followers_new_units(shift);
    double own = workload_throughput(shift->workload, state, run->ns);
    double seconds = (double)(stamp() - start) / clock_rate_hz();
    run->throughput = own + (double)followers_new_units(shift) / seconds;
}

static void follow(const struct workload *workload, struct worker *worker)
{
    while (!team_stopping()) {
        workload->run(worker->state);
        worker->units++;
    }
}

static void work(void *argument, unsigned index)
{
    struct shift_block *run = argument;
    struct worker *worker = run->shift->first_worker;
    for (unsigned i = 0; i < index; i++)
        worker = worker->next;
    if (index)
        follow(run->shift->workload, worker);
    else
        lead(run);
}

double shift_throughput(const struct cell *cell, struct block *block)
{
    const struct shift *shift = cell->setup;
    struct shift_block run = {shift, cell->block_ns, UNKNOWN};
    struct crew crew = {shift->workers, work, &run, shift->hz, shift->shows_sleep, cell->block_ns};
    crew_play(cell, block, &crew);
    const struct worker *worker = shift->first_worker;
    for (unsigned i = 0; i < shift->workers; i++, worker = worker->next)
        block->wrong_answer |= !shift->workload->verify(worker->state);
    return run.throughput;
}
