/* A value with its 95% interval, and what can be said of it. What the data cannot give is UNKNOWN.
 */
#pragma once

#include "kernel/base.h"

struct estimate {
    double value, low, high;
};

#define NO_ESTIMATE ((struct estimate){UNKNOWN, UNKNOWN, UNKNOWN})

/* Where the whole interval lies. All are false for an estimate without one. */

static inline bool lies_above(struct estimate estimate, double bound)
{
    return estimate.low > bound;
}

static inline bool lies_below(struct estimate estimate, double bound)
{
    return estimate.high < bound;
}

/* "No effect": inside a margin either side of zero. */
static inline bool lies_within(struct estimate estimate, double margin)
{
    return lies_above(estimate, -margin) && lies_below(estimate, margin);
}
