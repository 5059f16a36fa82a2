/* Time in TSC ticks, and deadlines. Any CPU may call these, on its own TSC. */
#pragma once

#include "kernel/base.h"

/* `hz` is UNKNOWN when the machine has no reference clock. */
void clock_set_rate(double hz);
double clock_rate_hz(void);

/* While the rate is unknown these assume a fast CPU, so that a wait is never too short. */
uint64_t clock_ticks_from_ns(uint64_t ns);
uint64_t clock_deadline(uint64_t ns_from_now);
bool clock_passed(uint64_t deadline);
void clock_delay(uint64_t ns);

/* The unit of reported durations, "ns" or "ticks", and how much of it one tick is. */
const char *clock_unit(void);
double clock_units_per_tick(void);
