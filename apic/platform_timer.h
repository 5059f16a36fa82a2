/*
 * A timer outside the CPU, for idle states that stop the APIC timer: the HPET or else the PIT,
 * through the I/O APIC. It raises VECTOR_TIMER. One CPU at a time.
 */
#pragma once

#include "kernel/machine/firmware.h"

/* On the boot CPU, after calibrate_tsc(): picks the first timer whose interrupt really arrives. */
void platform_timer_find(const struct firmware *firmware);

/* Routes it to the caller, who has it until it disconnects. */
void platform_timer_arm(uint64_t ticks);
/* Does nothing on any other CPU. */
void platform_timer_disconnect(void);

/*
 * The earliest that it can have fired, reckoned back from now by its own count: right even if the
 * TSC stopped before, and early by at most one count and one read.
 */
uint64_t platform_timer_fired_tsc(void);
