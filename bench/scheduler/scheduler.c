#include "bench/scheduler/scheduler.h"

#include <string.h>

#include "apic/smp.h"
#include "apic/timer.h"
#include "bench/meters/block.h"
#include "kernel/hw.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#define SLACK_NS (10 * NS_PER_S)
/* One tick can overtake an IPI that is on its way. */
#define TICKS_UNTIL_LOST 2

struct queue {
    /* Wakers push, and a taker takes all, so that no CPU ever waits for a lock. */
    OWN_LINE struct job *volatile inbox; /* newest first */
    volatile bool needs_kick;
    struct percpu *cpu;

    /* Only the queue's own CPU writes these. */
    OWN_LINE struct job *backlog; /* oldest first */
    volatile bool is_waking;
    struct random random;
    struct idle_tally tally;
    struct schedule_counts counts;
    uint32_t lost;
    uint64_t tick_phase_ns;
};

static struct queue *queues;
static struct load *loads;
static struct role *roles;

static struct {
    OWN_LINE const struct schedule *schedule;
    unsigned leader;
    uint64_t deadline; /* on the leader's clock */
    volatile bool finished;
    OWN_LINE volatile bool crowded; /* some job was queued behind another */
} shared;

bool scheduler_prepare(unsigned seats)
{
    queues = memory_allocate(seats * sizeof *queues);
    loads = memory_allocate(seats * sizeof *loads);
    roles = memory_allocate((seats + 1) * sizeof *roles);
    return queues && loads && roles;
}

const char *scheduler_problem(const struct idle_method *idle)
{
    if (idle->depth == DEPTH_SPIN)
        return NULL;
    if (idle->stops_timer || idle->stops_tsc)
        return "the CPU's clocks may stop in this state";
    return timer_stops_in_halt() ? "the APIC timer stops once every core has halted"
                                 : timer_missing();
}

static void kick(struct queue *own, const struct queue *target)
{
    if (shared.schedule->kick == WAKE_IPI) {
        lapic_send(target->cpu->apic_id, VECTOR_WAKE);
        own->counts.ipis++;
    } else {
        cpu_ring_by_store(target->cpu);
    }
}

static void post(struct queue *own, struct job *job)
{
    struct queue *target = &queues[job->seat];
    if (__sync_fetch_and_add(&loads[job->seat].jobs, 1) && shared.schedule->policy)
        shared.crowded = true;
    job->waker = own - queues;
    own->is_waking = true;
    do
        job->next = target->inbox;
    while (!__sync_bool_compare_and_swap(&target->inbox, job->next, job));
    if (target->needs_kick)
        kick(own, target);
    own->is_waking = false;
    own->counts.wakes++;
}

/* Moves an inbox to the caller's empty backlog, and returns how many jobs it held. */
static unsigned take_inbox(struct queue *own, struct queue *from)
{
    unsigned count = 0;
    struct job *job =
        from->inbox ? __atomic_exchange_n(&from->inbox, NULL, __ATOMIC_SEQ_CST) : NULL;
    for (struct job *older; job; job = older, count++) {
        older = job->next;
        job->next = own->backlog;
        own->backlog = job;
    }
    return count;
}

/* Two wakers can pick the same idle CPU at once. The next CPU to run dry repairs that. */
static void steal(struct queue *own)
{
    shared.crowded = false;
    unsigned victim = busiest_seat(&shared.schedule->layout, loads, &own->random);
    if (loads[victim].jobs < 2)
        return;
    unsigned count = take_inbox(own, &queues[victim]);
    __sync_fetch_and_add(&loads[own - queues].jobs, count);
    __sync_fetch_and_sub(&loads[victim].jobs, count);
    shared.crowded = true;
}

static bool is_over(const struct queue *own)
{
    return own == &queues[shared.leader] ? shared.finished || clock_passed(shared.deadline)
                                         : team_stopping();
}

/* Sleeps until the doorbell rings, or until ticks show that it should have. */
static void sleep_until_kicked(struct queue *own, idle_entry *enter)
{
    const struct percpu *self = own->cpu;
    own->tally.sleeps++;
    for (unsigned overdue = 0; overdue < TICKS_UNTIL_LOST;) {
        uint32_t ticks = self->tick_count;
        unsigned outcome = enter(shared.schedule->idle);
        own->tally.demoted |= (outcome & IDLE_DEMOTED) != 0;
        if ((outcome & IDLE_WOKE) || is_over(own))
            return;
        const struct job *waiting = own->inbox;
        if (self->tick_count == ticks)
            own->tally.early_returns++;
        else
            overdue = waiting && !queues[waiting->waker].is_waking ? overdue + 1 : 0;
    }
    own->lost += self->doorbell == RING_NONE;
}

static void wait_for_work(struct queue *own)
{
    idle_entry *const *enter = shared.schedule->idle->enter;
    /* `needs_kick` stays clear through the spin, which spares wakers the IPI. */
    if (enter == idle_enter_spin_hlt) {
        uint64_t deadline = clock_deadline(SPIN_BEFORE_HALT_NS);
        while (!own->inbox && !clock_passed(deadline))
            hw_relax();
        enter = idle_enter_hlt;
    }
    if (own->inbox)
        return;
    idle_prepare();
    /* Both sides write with a locked instruction and then read, so one of them sees the other. */
    __atomic_store_n(&own->needs_kick, true, __ATOMIC_SEQ_CST);
    if (!own->inbox && !is_over(own))
        sleep_until_kicked(own, enter[stamp_kind()]);
    own->needs_kick = false;
}

static void run_next(struct queue *own)
{
    const struct schedule *schedule = shared.schedule;
    struct job *job = own->backlog;
    own->backlog = job->next;
    job->seat = own - queues;
    struct job *woken = job->run(job);
    __sync_fetch_and_sub(&loads[own - queues].jobs, 1);
    if (!woken)
        return;
    if (schedule->policy)
        woken->seat = schedule->policy(&schedule->layout, loads, woken->seat, &own->random);
    post(own, woken);
}

static void start_ticks(void)
{
    if (shared.schedule->hz)
        timer_start_ticks(shared.schedule->hz);
}

static void serve(void *argument)
{
    struct queue *own = argument;
    const struct schedule *schedule = shared.schedule;
    bool leads = own == &queues[shared.leader];
    timer_sleep_until(clock_deadline(own->tick_phase_ns));
    start_ticks();
    if (leads) {
        shared.deadline = clock_deadline(4 * schedule->expected_ns + SLACK_NS);
        schedule->begin();
    }
    while (!is_over(own)) {
        if (!own->backlog && !take_inbox(own, own) && shared.crowded)
            steal(own);
        if (own->backlog)
            run_next(own);
        else
            wait_for_work(own);
    }
    if (leads && schedule->end)
        schedule->end();
}

static void cast_roles(const struct schedule *schedule, struct random *random)
{
    const struct layout *layout = &schedule->layout;
    memset(queues, 0, layout->count * sizeof *queues);
    memset((void *)loads, 0, layout->count * sizeof *loads);
    memset((void *)&shared, 0, sizeof shared);
    shared.schedule = schedule;
    for (unsigned seat = 0; seat < layout->count; seat++) {
        struct queue *queue = &queues[seat];
        unsigned cpu = layout->seats[seat].cpu;
        queue->cpu = smp_percpu(cpu);
        queue->random.state = random_next(random);
        /* Ticks in a fixed phase would favour or punish particular lengths of job. */
        if (schedule->kick == WAKE_TICK)
            queue->tick_phase_ns = random_between(random, 0, NS_PER_S / schedule->hz);
        roles[seat] = (struct role){cpu, serve, queue, SPAN_CLOCK};
        shared.leader = cpu == 0 ? seat : shared.leader;
    }
    struct role leader = roles[shared.leader];
    roles[shared.leader] = roles[0];
    roles[0] = leader;
    if (schedule->outsider)
        roles[layout->count] = *schedule->outsider;
}

struct schedule_counts scheduler_play(const struct schedule *schedule, struct block *block)
{
    struct schedule_counts counts = {0};
    unsigned seats = schedule->layout.count;
    cast_roles(schedule, block->random);
    if (block_play(block, roles, seats + (schedule->outsider != NULL), schedule->expected_ns) &&
        !shared.finished)
        block->failure = "the jobs did not finish in time";

    for (const struct queue *queue = queues; queue < queues + seats; queue++) {
        counts.wakes += queue->counts.wakes;
        counts.ipis += queue->counts.ipis;
        block->lost += queue->lost;
        block_judge_sleep(block, schedule->idle, &queue->tally, schedule->expected_ns);
    }
    return counts;
}

void scheduler_start(struct job *job)
{
    post(&queues[shared.leader], job);
}

void scheduler_finish(void)
{
    if (!__sync_lock_test_and_set(&shared.finished, true))
        team_nudge(shared.schedule->layout.seats[shared.leader].cpu);
}

uint64_t scheduler_nap(uint64_t ns)
{
    struct idle_tally ignored = {0};
    uint64_t deadline = clock_deadline(ns);
    if (!shared.schedule->hz) {
        clock_delay(ns);
        return deadline;
    }
    /* A late kick can end a sleep too. */
    while (!clock_passed(deadline)) {
        idle_prepare();
        timer_arm(MAX((int64_t)(deadline - hw_ticks()), 1));
        idle_wait(shared.schedule->idle, &ignored);
    }
    start_ticks();
    return deadline;
}
