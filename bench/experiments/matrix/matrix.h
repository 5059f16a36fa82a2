/* Shared by the files of the matrix experiment alone. */
#pragma once

#include "bench/meters/wake_all.h"

/* The CPUs of the map, as indexes into machine.cpus, in the order of the topology. */
struct matrix_cpus {
    unsigned count, usable_count;
    uint16_t cpus[MAX_CPUS];
};

/*
 * Up to `most` usable CPUs: the first with its sibling and another core on its cache, and then
 * each time the one that has least in common with those already chosen.
 */
void matrix_choose(const struct plan *plan, unsigned most, struct matrix_cpus *chosen);

/*
 * For each method and source the plan holds a cell for each pair, row by row of sleepers, and then
 * the cells that wake all CPUs.
 */
void matrix_print(const struct plan *plan, const struct matrix_cpus *chosen);
void matrix_summarise(const struct plan *plan);
