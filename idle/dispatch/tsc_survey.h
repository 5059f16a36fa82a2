#pragma once

#include "kernel/machine/machine.h"

/* Bounds each online CPU's TSC offset from the boot CPU's. */
void tsc_survey(struct machine *machine);
