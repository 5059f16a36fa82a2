/* Which deep states the arrangement of a cell rules out, whether or not a counter shows it. */
#pragma once

#include "bench/plan/plan.h"

/*
 * Flags the cell if none of its waiting CPUs can get to the state that they ask for. The first
 * `awake` of its CPUs do not wait.
 */
void reach_flag(const struct context *context, struct cell *cell, unsigned awake);
