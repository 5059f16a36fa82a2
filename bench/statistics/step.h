/* How finely the TSC counts. Recent AMD processors move it by 10 ns at a time. */
#pragma once

#include "kernel/random.h"

/* Times delays of random length on the calling CPU, before any result is summarised. */
void step_measure(struct random *random);

/* In ticks; 1 until measured. */
double step_ticks(void);

/* The step that these sorted durations lie on. */
double step_of(const int32_t *sorted, size_t count);

/* Waits for a moment, so that what follows starts at any point of a step with equal chance. */
void step_scatter(struct random *random);
