/* Shared by the files of the wake meter alone. */
#pragma once

#include "bench/meters/wake.h"

/* Longer than any SMI, so that a late wake-up is timed and not called lost. */
#define LOST_AFTER_NS (250 * NS_PER_MS)
/* Each loss costs that long, so a block ends early with the samples that it has. */
#define MOST_LOST_PER_BLOCK 8

struct wake_block {
    const struct wake_setup *setup;
    struct block *block;
    unsigned timed;
    uint64_t slept_ns;
    uint64_t least_end_tsc; /* on the sleeper's clock; 0 if the block ends with its samples */
    struct idle_tally tally;
};

void wake_block_by_waker(struct wake_block *run);
void wake_block_by_timer(struct wake_block *run);

bool wake_block_wants_more(const struct wake_block *run);
uint64_t wake_block_next_sleep_ns(struct wake_block *run);
void wake_block_time_delay(struct wake_block *run);
uint64_t wake_block_expected_ns(const struct wake_block *run);
