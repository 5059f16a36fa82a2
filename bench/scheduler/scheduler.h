/*
 * Per-CPU queues of jobs that run to completion and wake each other, for one block at a time.
 * Every CPU has a periodic tick, at which it finds the work whose IPI was lost.
 */
#pragma once

#include "bench/plan/cell.h"
#include "bench/scheduler/policy.h"
#include "idle/dispatch/dispatch.h"
#include "idle/wake.h"

struct job {
    /* Returns the job that it wakes, which may be itself, or NULL. */
    struct job *(*run)(struct job *job);
    unsigned seat; /* where it last ran; without a policy, where it runs next */

    /* The scheduler's. */
    unsigned waker;
    struct job *next;
};

struct schedule {
    struct layout layout;
    placement_policy *policy; /* or NULL. With one, idle CPUs also take jobs that had to queue */
    const struct idle_method *idle;
    enum wake_source kick; /* any but WAKE_TIMER */
    uint32_t hz;           /* 0: no tick, for a method that spins */
    /* On the leading CPU: `begin` starts the first jobs, and `end`, if set, follows the finish. */
    void (*begin)(void), (*end)(void);
    const struct role *outsider; /* one more role, not on the boot CPU; or NULL */
    uint64_t expected_ns;
};

struct schedule_counts {
    uint32_t wakes, ipis;
};

/* Takes memory for schedules of up to `seats` CPUs. False if there is none. */
bool scheduler_prepare(unsigned seats);

/* Why jobs cannot wait in this method, or NULL. */
const char *scheduler_problem(const struct idle_method *idle);

/* As block_play(), until a job calls scheduler_finish(). Lost kicks count in the block. */
struct schedule_counts scheduler_play(const struct schedule *schedule, struct block *block);

/* For `begin`: queues a job on its seat, whatever the policy. */
void scheduler_start(struct job *job);

/* For jobs. */

void scheduler_finish(void);
/* Idles the job's CPU until its timer ends that. Returns when the timer was due, on the TSC. */
uint64_t scheduler_nap(uint64_t ns);
