/* The calling CPU's APIC timer. Times are in TSC ticks. */
#pragma once

#include "apic/lapic.h"
#include "kernel/backend.h"

/* What this file and platform_timer.c have found out. */
extern struct backend_traits timer_traits;

/* On the boot CPU, alone: measures the timer against the TSC and sees that it interrupts. */
void timer_calibrate(const struct machine *machine);
/*
 * On another CPU, whose TSC may count at another rate. The timers all count the one bus clock, so
 * this also returns by what share that TSC is faster than the boot CPU's.
 */
double timer_calibrate_own(void);
/* Once every CPU has been asked about C1E. Until then, a timer that might stop is taken to. */
void timer_recheck(const struct machine *machine);

/* Whether TSC-deadline mode exists and is sound. */
bool timer_has_deadline(void);

/* The write that starts a countdown to VECTOR_TIMER. Changes `*ticks` to its exact length. */
struct prepared_write timer_prepare_countdown(uint64_t *ticks);
/* The write that raises VECTOR_TIMER when the TSC reaches `deadline`. */
struct prepared_write timer_prepare_deadline(uint64_t deadline);

/* Raises VECTOR_TIMER after `ticks`, or sooner if the timer cannot count so far. */
void timer_arm(uint64_t ticks);
/* Raises the vector every `ticks`, or as seldom as the timer can. */
void timer_repeat(enum vector vector, uint64_t ticks);
void timer_stop(void);

/* Whether VECTOR_TIMER arrives within `ns`. Waits awake, so it is safe with any timer. */
bool timer_interrupt_arrives(uint64_t ns);
