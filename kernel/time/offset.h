/*
 * Bounds the offset between two CPUs' TSCs. They pass a timestamp back and forth; each arrives
 * after it was taken, so the fastest passage in each direction limits the offset from one side.
 */
#pragma once

#include "kernel/machine/machine.h"
#include "kernel/percpu.h"

/* Zeroed before use; good for one measurement. */
struct ping_pong {
    OWN_LINE volatile uint32_t turn;
    volatile bool last;
    volatile uint64_t sent_tsc;
    volatile int64_t fastest; /* of the passages to the sender */
};

/* The two sides, called on two CPUs. The result is the follower's TSC minus the leader's. */
struct tsc_offset offset_lead(struct ping_pong *game);
void offset_follow(struct ping_pong *game);

/* What to take from the follower's timestamps: nothing, unless the bounds exclude zero. */
int64_t offset_correction(struct tsc_offset offset);

/* Whether one constant offset fits both measurements. */
bool offset_held(struct tsc_offset before, struct tsc_offset after);
