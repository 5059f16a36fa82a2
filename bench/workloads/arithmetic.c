/*
 * Five linear congruential generators that do not wait for one another, so the pipeline stays
 * full. Five fit the registers. A unit's answer comes from jumping ahead, not from stepping.
 */
#include "bench/workloads/workload.h"

#include "kernel/memory.h"
#include "kernel/random.h"

#define CHAINS 5
#define DOUBLINGS 12
#define STEPS (1U << DOUBLINGS)

/* x becomes factor * x + term. These factors take one LEA each. */
static const struct map {
    uint32_t factor, term;
} steps[CHAINS] = {{5, 1}, {9, 3}, {5, 7}, {9, 11}, {5, 13}};

struct arithmetic {
    uint32_t values[CHAINS];
    struct map jumps[CHAINS];
    bool wrong;
};

static uint32_t apply(struct map map, uint32_t value)
{
    return map.factor * value + map.term;
}

static void *prepare(size_t bytes, uint64_t seed)
{
    (void)bytes;
    struct arithmetic *state = memory_allocate(sizeof *state);
    struct random random = {seed};
    for (unsigned i = 0; state && i < CHAINS; i++) {
        struct map jump = steps[i];
        for (unsigned doubling = 0; doubling < DOUBLINGS; doubling++)
            jump = (struct map){jump.factor * jump.factor, apply(jump, jump.term)};
        state->jumps[i] = jump;
        state->values[i] = random_next(&random);
    }
    return state;
}

static void run(void *argument)
{
    struct arithmetic *state = argument;
    uint32_t a = state->values[0], b = state->values[1], c = state->values[2], d = state->values[3],
             e = state->values[4];
    for (unsigned step = 0; step < STEPS; step++) {
        a = apply(steps[0], a);
        b = apply(steps[1], b);
        c = apply(steps[2], c);
        d = apply(steps[3], d);
        e = apply(steps[4], e);
    }
    const uint32_t results[CHAINS] = {a, b, c, d, e};
    for (unsigned i = 0; i < CHAINS; i++) {
        state->wrong |= results[i] != apply(state->jumps[i], state->values[i]);
        state->values[i] = results[i];
    }
}

static bool verify(void *argument)
{
    struct arithmetic *state = argument;
    bool right = !state->wrong;
    state->wrong = false;
    return right;
}

const struct workload arithmetic_workload = {"arithmetic", prepare, run, verify, NULL};
