/*
 * An experiment plans cells, measures one block of one cell, and judges the results. Only the
 * runner warms up, shuffles, repeats, summarises and prints.
 */
#pragma once

#include "bench/plan/plan.h"

#define MAX_EXPERIMENTS 32

enum better { BETTER_NEITHER, BETTER_LOWER, BETTER_HIGHER };

/* How a cell is set against its baseline, block by block. */
enum comparison { COMPARE_NOT, COMPARE_DIFFERENCE, COMPARE_PERCENT };

/* Counts and extremes are not estimates: their blocks add up, and they have no interval. */
enum pooling { POOL_NOT, POOL_SUM, POOL_MAX };

struct metric {
    const char *name;
    const char *heading; /* for tables, where the name is too long */
    const char *unit;    /* NULL: durations in the clock's unit, sampled unless pooled */
    enum better better;
    enum comparison comparison;
    enum pooling pooling;
    bool is_unpublished; /* has no records of its own */
    bool has_tail;       /* also report percentiles and a histogram */
    /* In a cell with this flag, the metric at index `stand_in` is reported in this one's place. */
    unsigned stand_in_flag, stand_in;
};

struct experiment {
    const char *name;
    const char *title;
    bool only_on_request;               /* left out unless run= names it, or says `all` */
    bool has_many_cells;                /* too many to name as they run */
    bool uses_platform_timer;           /* even if every idle method keeps the CPU's own */
    struct metric metrics[MAX_METRICS]; /* the first is the main one */

    /* Lists the cells. Touches no hardware. */
    void (*plan)(struct plan *plan);
    /* Optional: takes memory that lasts until judge() returns, and may skip cells. */
    void (*prepare)(struct plan *plan);
    /* On the boot CPU. Prints and allocates nothing. */
    void (*trial)(const struct cell *cell, struct block *block);
    /* Optional: shows the measured cells in place of the usual table. */
    void (*print)(const struct plan *plan);
    /* Optional: draws conclusions from the measured cells. Touches no hardware. */
    void (*judge)(const struct plan *plan);
};

/* In the order in which they run; ends with NULL. */
extern const struct experiment *const experiments[];

static inline unsigned metric_count(const struct experiment *experiment)
{
    unsigned count = 0;
    while (count < MAX_METRICS && experiment->metrics[count].name)
        count++;
    return count;
}
