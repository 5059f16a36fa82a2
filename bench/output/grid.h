/* Sets rows and columns of text within the console's width. */
#pragma once

#include "bench/plan/cell.h"

#define MAX_COLUMNS 40

struct column {
    /* For the grid's `entry`. */
    unsigned content, metric;
    const char *name;

    char heading[48];
    bool is_key;         /* every part of a split grid repeats it */
    bool is_text;        /* set to the left */
    bool joins_previous; /* a split never comes just before it */
    bool may_fold;       /* said once above the grid, if every row has the same */
    unsigned width;
};

struct grid {
    const void *subject;
    /* The first row if `row` is NULL, and NULL after the last. */
    const void *(*next_row)(const void *subject, const void *row);
    /* Empty where the row has nothing to show. */
    struct label (*entry)(const void *subject, const struct column *column, const void *row);

    unsigned count;
    struct column columns[MAX_COLUMNS];
    char for_all[320];
};

/* False if the column is left out, because it would be empty. */
bool grid_add(struct grid *grid, struct column column, const char *heading);

/* Columns that do not fit go into further parts, each with the rows that have something there. */
void grid_print(const struct grid *grid);
