#include "bench/meters/workers.h"

#include "idle/wake.h"
#include "kernel/time/clock.h"

/* One CPU's own. */
struct part {
    const struct workers *workers;
    const struct idle_method *method;
    unsigned index;
    struct sleep_counts counts;
};

static unsigned absent; /* of the CPUs besides the leader */

/* A CPU that is about to be busy pauses first, so as not to hold up those that are still waking. */
static void arrive(bool will_be_busy)
{
    __atomic_sub_fetch(&absent, 1, __ATOMIC_SEQ_CST);
    while (will_be_busy && __atomic_load_n(&absent, __ATOMIC_RELAXED) && !dispatch_stopping())
        hw_relax();
}

static void work(void *argument)
{
    const struct part *part = argument;
    if (part->index)
        arrive(true);
    part->workers->work(part->workers->argument, part->index);
}

static void wait(void *argument)
{
    struct part *part = argument;
    struct sleep_counts counts = {0}; /* on this CPU's own stack, away from the others' lines */
    wake_start_ticks(part->workers->hz);
    arrive(part->method->kind < IDLE_HALT);
    dispatch_idle(part->method, &counts);
    part->counts = counts;
}

bool workers_run(const struct cell *cell, struct block *block, const struct workers *workers)
{
    struct task tasks[MAX_CPUS];
    struct part parts[MAX_CPUS];
    for (unsigned i = 0; i < cell->cpu_count; i++) {
        parts[i] = (struct part){workers, cell->idle, i, {0}};
        tasks[i] = i < workers->busy ? (struct task){cell->cpus[i], work, &parts[i], SPAN_CLOCK}
                                     : (struct task){cell->cpus[i], wait, &parts[i],
                                                     workers->shows_sleep ? SPAN_IDLE : 0};
    }
    absent = cell->cpu_count - 1;
    uint64_t start = hw_ticks();
    bool is_good = block_run(block, tasks, cell->cpu_count, workers->longest_ns);
    uint64_t elapsed_ns = (double)(hw_ticks() - start) * clock_units_per_tick();

    for (unsigned i = workers->busy; i < cell->cpu_count; i++)
        block_judge_sleep(block, cell->idle, &parts[i].counts, elapsed_ns);
    return is_good;
}
