/* The description of a made-up machine, for tests of code that only reads one. */
#pragma once

#include "kernel/machine/machine.h"

/*
 * Starts afresh with these counts of packages, cores in each and threads in each core, numbered
 * threads first. A package shares one cache.
 */
void machine_make_up(struct machine *machine, unsigned packages, unsigned cores, unsigned threads);

/* Adds a core to the last package. */
void machine_add_core(struct machine *machine, unsigned threads);
