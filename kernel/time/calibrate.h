/* Finds the TSC's rate from every reference that the machine has. */
#pragma once

#include "kernel/machine/machine.h"
#include "kernel/time/ratio.h"

enum reference { REFERENCE_HPET, REFERENCE_PM_TIMER, REFERENCE_PIT, REFERENCE_CPUID, REFERENCES };

/* Sets the clock's rate and writes the `clock` records. Runs on the boot CPU, alone. */
void calibrate_tsc(const struct machine *machine);

/* TSC ticks per count of the HPET or PIT, as measured; UNKNOWN if it does not run. */
double calibrated_ticks_per_count(enum reference reference);

/*
 * Which of the rates to believe: the most precise that another confirms, else the most precise.
 * CPUID's is only nominal and comes last. REFERENCES if there is none.
 */
enum reference calibrate_choose(const struct ratio tsc_hz[REFERENCES]);
