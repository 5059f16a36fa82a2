/* The instrument measures things whose answer is known, before it measures anything else. */
#pragma once

#include "bench/plan/plan.h"

/* Prints the `check` records. Returns whether all passed. */
bool self_check(const struct context *context, struct random *random);
