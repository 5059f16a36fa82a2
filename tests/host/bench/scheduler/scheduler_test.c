/* The queues on two CPUs, of which the second plays in the middle of a job on the first. */
#include <string.h>

#include "apic/smp.h"
#include "apic/timer.h"
#include "bench/meters/block.h"
#include "bench/scheduler/scheduler.h"
#include "kernel/hw.h"
#include "kernel/memory.h"
#include "tests/host/support/cmocka.h"
#include "tests/host/support/topology.h"

static struct machine machine;

enum { BLOCKER, WAKER, FIRST, SECOND, JOBS };

static struct job jobs[JOBS];
static char history[32]; /* each job's letter, and the seat that it ran on */
static const struct role *cast;
static struct percpu cpus[2];
static bool stopping;

struct percpu *smp_percpu(unsigned index)
{
    return &cpus[index];
}

void cpu_ring_by_store(struct percpu *cpu)
{
    cpu->doorbell = RING_STORE;
}

uint64_t hw_ticks(void)
{
    return 0;
}

void timer_sleep_until(uint64_t deadline)
{
    (void)deadline;
}

/* The second CPU stops before it would sleep or need a tick. */
void timer_arm(uint64_t ticks)
{
    fail_msg("a timer of %llu ticks", (unsigned long long)ticks);
}

void timer_start_ticks(uint32_t hz)
{
    fail_msg("a tick of %u Hz", hz);
}

const char *timer_missing(void)
{
    return NULL;
}

bool timer_stops_in_halt(void)
{
    return false;
}

void team_nudge(unsigned cpu)
{
    (void)cpu;
}

bool team_stopping(void)
{
    return stopping;
}

struct percpu *percpu_self(void)
{
    return &cpus[1];
}

/* The second CPU stops when it has nothing left to do, and prepares to sleep. */
void cpu_take_interrupts(void)
{
    stopping = true;
}

bool block_play(struct block *block, const struct role *roles, unsigned count, uint64_t expected_ns)
{
    (void)block, (void)count, (void)expected_ns;
    cast = roles;
    roles[0].play(roles[0].argument);
    return true;
}

static struct job *note(struct job *job)
{
    char *end = history + strlen(history);
    end[0] = "bwfs"[job - jobs];
    end[1] = '0' + job->seat;
    if (job == &jobs[SECOND])
        scheduler_finish();
    return job == &jobs[WAKER] ? &jobs[SECOND] : NULL;
}

static struct job *let_the_other_cpu_play(struct job *job)
{
    note(job);
    scheduler_start(&jobs[FIRST]);
    cast[1].play(cast[1].argument);
    return NULL;
}

static void begin(void)
{
    jobs[BLOCKER] = (struct job){.run = let_the_other_cpu_play, .seat = 0};
    jobs[WAKER] = (struct job){.run = note, .seat = 1};
    jobs[FIRST] = jobs[SECOND] = (struct job){.run = note, .seat = 0};
    scheduler_start(&jobs[BLOCKER]);
    scheduler_start(&jobs[WAKER]);
}

static unsigned stay(const struct layout *layout, const struct load *loads, unsigned previous,
                     struct random *random)
{
    (void)layout, (void)loads, (void)random;
    return previous;
}

static const char *play(placement_policy *policy)
{
    static idle_entry *const never_entered[STAMP_KINDS];
    const struct idle_method spin = {.enter = never_entered, .wakes_on_store = true};
    struct seat seats[2];
    struct block block = {.random = &(struct random){1}};
    machine_make_up(&machine, 1, 2, 1);
    const struct schedule schedule = {.layout =
                                          layout_build(&machine, (unsigned[]){0, 1}, 2, seats),
                                      .policy = policy,
                                      .idle = &spin,
                                      .kick = WAKE_STORE,
                                      .begin = begin};
    memset(history, 0, sizeof history);
    stopping = false;
    assert_true(scheduler_prepare(2));
    assert_int_equal(scheduler_play(&schedule, &block).wakes, JOBS);
    assert_null(block.failure);
    return history;
}

static void pinned_jobs_wait_their_turn_in_order(void **unused)
{
    (void)unused;
    assert_string_equal(play(NULL), "b0w1f0s0");
}

static void an_idle_cpu_takes_jobs_that_a_policy_queued(void **unused)
{
    (void)unused;
    assert_string_equal(play(stay), "b0w1f1s1");
}

int main(void)
{
    static _Alignas(128) uint8_t pool[16384];
    memory_add((uintptr_t)pool, sizeof pool);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pinned_jobs_wait_their_turn_in_order),
        cmocka_unit_test(an_idle_cpu_takes_jobs_that_a_policy_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
