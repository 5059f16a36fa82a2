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
struct tsc_offset offset_lead(struct ping_pong *exchange);
void offset_follow(struct ping_pong *exchange);

/* Whether the bounds are close enough to prove anything. */
bool offset_is_tight(struct tsc_offset offset);

/* With what an earlier measurement adds, unless the two disagree. */
struct tsc_offset offset_narrowed(struct tsc_offset offset, struct tsc_offset earlier);

/* What to take from the follower's timestamps: nothing, unless the bounds exclude zero. */
int64_t offset_correction(struct tsc_offset offset);

/* Whether one constant offset fits both measurements. */
bool offset_held(struct tsc_offset before, struct tsc_offset after);
