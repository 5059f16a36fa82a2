/* Shared by the files of the `depth` experiment. */
#pragma once

#include "bench/meters/wake.h"

enum { DEPTH_LATENCY, DEPTH_ROUND_TRIP, DEPTH_RESIDENCY, DEPTH_POWER };

#define MAX_SLEEPS 12

void depth_judge(const struct plan *plan, struct conclusions *conclusions);
