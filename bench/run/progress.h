/* The one line that shows how far the run is, and what a machine that dies was doing. */
#pragma once

#include "bench/plan/experiment.h"

/* Starts the count, for plans that are likely to take this long in all. */
void progress_start(uint64_t expected_ns);

/* Before each block, which is likely to take `ns`. */
void progress_show(const struct plan *plan, const struct cell *cell, uint64_t ns);

/* After each experiment, with the time that is planned for those that follow. */
void progress_set_left(uint64_t ns);
