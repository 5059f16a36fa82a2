#include "bench/meters/workers.h"

#include "apic/timer.h"
#include "bench/meters/block.h"
#include "kernel/time/clock.h"

struct hand {
    const struct crew *crew;
    const struct idle_method *method;
    unsigned index;
    struct idle_tally tally;
};

static unsigned absent; /* of the CPUs besides the leader */

/* A CPU that is about to be busy pauses first, so as not to hold up those that are still waking. */
static void arrive(bool will_be_busy)
{
    __atomic_sub_fetch(&absent, 1, __ATOMIC_SEQ_CST);
    while (will_be_busy && __atomic_load_n(&absent, __ATOMIC_RELAXED) && !team_stopping())
        hw_relax();
}

static void work(void *argument)
{
    const struct hand *hand = argument;
    if (hand->index)
        arrive(true);
    hand->crew->work(hand->crew->argument, hand->index);
}

static void wait(void *argument)
{
    struct hand *hand = argument;
    struct idle_tally tally = {0}; /* on this CPU's own stack, away from the others' lines */
    if (hand->crew->hz)
        timer_start_ticks(hand->crew->hz);
    arrive(hand->method->depth < DEPTH_C1);
    team_idle(hand->method, &tally);
    hand->tally = tally;
}

bool crew_play(const struct cell *cell, struct block *block, const struct crew *crew)
{
    struct role roles[MAX_CPUS];
    struct hand hands[MAX_CPUS];
    for (unsigned i = 0; i < cell->cpu_count; i++) {
        hands[i] = (struct hand){crew, cell->idle, i, {0}};
        roles[i] = i < crew->busy ? (struct role){cell->cpus[i], work, &hands[i], SPAN_CLOCK}
                                  : (struct role){cell->cpus[i], wait, &hands[i],
                                                  crew->shows_sleep ? SPAN_IDLE : 0};
    }
    absent = cell->cpu_count - 1;
    uint64_t start = hw_ticks();
    bool is_good = block_play(block, roles, cell->cpu_count, crew->longest_ns);
    uint64_t elapsed_ns = (double)(hw_ticks() - start) * clock_units_per_tick();

    for (unsigned i = crew->busy; i < cell->cpu_count; i++)
        block_judge_sleep(block, cell->idle, &hands[i].tally, elapsed_ns);
    return is_good;
}

const char *crew_timer_problem(const struct idle_method *method)
{
    if (timer_missing())
        return timer_missing();
    return method->stops_timer ? "the APIC timer stops in this idle state" : NULL;
}
