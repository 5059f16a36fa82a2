/*
 * Each load gives the place of the next, around one random cycle, so the pipeline stays empty and
 * no prefetcher helps. Every link knows its rank in the cycle, which says where a unit must end.
 */
#include "bench/workloads/workload.h"

#include "kernel/memory.h"
#include "kernel/random.h"

#define LINE_BYTES 64
#define STEPS 1021 /* a prime, so that a unit is seldom a whole number of laps */

struct link {
    _Alignas(LINE_BYTES) uint32_t next;
    uint32_t rank;
};

struct chase {
    uint32_t count, at;
    bool wrong;
    struct link links[];
};

static void *prepare(size_t bytes, uint64_t seed)
{
    uint32_t count = MAX(bytes / LINE_BYTES, 2);
    struct chase *chase = memory_allocate(sizeof *chase + count * sizeof(struct link));
    if (!chase)
        return NULL;
    struct random random = {seed};
    struct link *links = chase->links;
    /* Putting each link after a random earlier one keeps a single cycle. */
    for (uint32_t i = 1; i < count; i++) {
        struct link *before = &links[random_between(&random, 0, i - 1)];
        links[i].next = before->next;
        before->next = i;
    }
    for (uint32_t rank = 0, at = 0; rank < count; rank++, at = links[at].next)
        links[at].rank = rank;
    chase->count = count;
    return chase;
}

static void run(void *state)
{
    struct chase *chase = state;
    const uint32_t count = chase->count;
    uint32_t at = chase->at, goal = (chase->links[at].rank + STEPS) % count;
    for (unsigned step = 0; step < STEPS && at < count; step++)
        at = chase->links[at].next;
    chase->wrong |= at >= count || chase->links[at].rank != goal;
    chase->at = at < count ? at : 0;
}

static bool verify(void *state)
{
    struct chase *chase = state;
    bool right = !chase->wrong;
    chase->wrong = false;
    return right;
}

const struct workload chase_workload = {"chase", prepare, run, verify, NULL};
