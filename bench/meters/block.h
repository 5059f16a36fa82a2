/* How a trial puts CPUs to work, with the sensors read around each role. */
#pragma once

#include "bench/plan/cell.h"
#include "idle/dispatch/dispatch.h"

/* Once, before any block. False if there is no memory for it. */
bool play_start(const struct machine *machine);

/*
 * team_run(), with a stall noted as the block's failure and the sensors' readings as its evidence.
 * Waits first if the machine is near its temperature limit. Returns whether the block is still
 * good.
 */
bool block_play(struct block *block, const struct role *roles, unsigned count,
                uint64_t expected_ns);

/* A role that lasts minutes calls this once a minute, so that energy counters do not wrap unseen.
 */
void play_update_sensors(void);
