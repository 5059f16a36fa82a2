/*
 * Where a woken job should run: pure functions of the tree and of each leaf's load. The loads may
 * change meanwhile, which makes an answer stale but never out of range.
 */
#pragma once

#include "bench/cpus/tree.h"
#include "kernel/percpu.h"
#include "kernel/random.h"

struct load {
    OWN_LINE volatile uint32_t jobs; /* running or queued */
};

/* Returns a leaf. `previous` is the leaf on which the job last ran. */
typedef unsigned placement_policy(const struct cpu_tree *tree, const struct load *loads,
                                  unsigned previous, struct random *random);

/*
 * Motin's five rules.
 * 1. The previous CPU, if its whole core is idle.
 * 2. Else an idle core on the same last cache, and on the same L2 before that.
 * 3. Else search every CPU.
 * 4. Groups compare by total load, and then by their least or most loaded core.
 * 5. Chance breaks the ties that remain.
 */
placement_policy place_motin;

/* The previous CPU if it is idle, else an idle one on its last cache, else any: by totals alone. */
placement_policy place_old;

/* Any of the least loaded CPUs, blind to topology and history. */
placement_policy place_randomly;

/* Rules 3 to 5 from the other end, where 2+0 is more loaded than 1+1: the leaf to take work from.
 */
unsigned busiest_leaf(const struct cpu_tree *tree, const struct load *loads, struct random *random);
