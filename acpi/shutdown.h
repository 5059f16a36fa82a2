/* Ending a run. Call these on the boot CPU with interrupts off, once the consoles have drained. */
#pragma once

#include "kernel/machine/firmware.h"

/* Needs power_states_discover() to have found _S5. Returns, with a warning, only if it failed. */
void acpi_power_off(const struct firmware *firmware);

/* Tries the FADT's register, the keyboard controller, port 0xCF9 and a triple fault, in turn. */
_Noreturn void machine_reset(const struct firmware *firmware);
