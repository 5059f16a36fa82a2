/*
 * A timer outside the CPU, for idle states that stop the APIC timer: the HPET or else the PIT,
 * through the I/O APIC. It raises VECTOR_TIMER. One CPU at a time.
 */
#pragma once

#include "kernel/machine/firmware.h"

/* On the boot CPU, after calibrate_tsc(): picks the first timer whose interrupt really arrives. */
void platform_timer_find(const struct firmware *firmware);

/* "hpet" or "pit"; NULL if neither works. */
const char *platform_timer_name(void);
/* How many TSC ticks one of its counts lasts; UNKNOWN without a timer. */
double platform_timer_step_ticks(void);
bool platform_timer_reaches(uint32_t apic_id, uint64_t ticks);

void platform_timer_connect(uint32_t apic_id);
void platform_timer_disconnect(void);

void platform_timer_arm(uint64_t ticks);
/*
 * The earliest that it can have fired, reckoned back from now by its own count: right even if the
 * TSC stopped before, and early by at most one count and one read.
 */
uint64_t platform_timer_fired_tsc(void);
