/* Measures any experiment's plan. It knows no experiment by name. */
#pragma once

#include "bench/plan/experiment.h"

/* The time that runner_measure() is likely to take. */
uint64_t runner_expected_ns(const struct plan *plan);

/*
 * Runs a block of each cell to warm up, then rounds of one block of each in shuffled order, so that
 * drift falls on all cells alike. Leaves every cell summarised or skipped. Its memory is the
 * caller's to release, once the results have been used.
 */
void runner_measure(struct plan *plan, struct random *random);
