/* Assertions about the experiment and the trial that the including test defines. */
#pragma once

#include "tests/host/simulation/simulation.h"

#define SEEDS 40

static const struct experiment *const tested;
static simulated_trial trial;

static inline void assert_recovered(const char *claim, double effect)
{
    struct verdict_counts counts = simulate_seeds(tested, trial, SEEDS, claim, effect);
    assert_in_range(counts.confirmed, SEEDS * 9 / 10, SEEDS);
    assert_in_range(counts.covered, SEEDS * 85 / 100, SEEDS);
}

/* Returns on how many seeds it was refuted. */
static inline unsigned assert_not_confirmed(const char *claim)
{
    struct verdict_counts counts = simulate_seeds(tested, trial, SEEDS, claim, 0);
    assert_in_range(counts.confirmed, 0, SEEDS / 20);
    return counts.refuted;
}

static inline void assert_refuted(const char *claim)
{
    unsigned refuted = assert_not_confirmed(claim);
    assert_in_range(refuted, SEEDS * 9 / 10, SEEDS);
}

static inline void assert_run_gives(const char *claim, const char *outcome, const char *words)
{
    simulate(tested, trial, 1);
    assert_verdict_is(claim, outcome, words);
}
