/* A cell whose first CPUs are busy, while the rest wait in its idle method. */
#pragma once

#include "bench/meters/block.h"

struct workers {
    unsigned busy; /* how many of the cell's CPUs; at least one, and the first leads */
    void (*work)(void *argument, unsigned index);
    void *argument;
    uint32_t hz;         /* of each waiting CPU's tick; 0 for none */
    bool shows_sleep;    /* the waiting CPUs have cores to themselves, so their residency counts */
    uint64_t longest_ns; /* that the leader may take */
};

/* block_run() for such a cell, which also flags idle methods that did not sleep as asked. */
bool workers_run(const struct cell *cell, struct block *block, const struct workers *workers);
