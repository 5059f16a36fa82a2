/* Idle and sleep states from the AML. Only the boot CPU calls this, after firmware_discover(). */
#pragma once

#include "acpi/tables.h"
#include "kernel/machine/firmware.h"

/*
 * Tells firmware what we can do (_PDC or _OSC), then fills `firmware->power` from _CST, _S5 and
 * the processor objects. This runs firmware's code against the hardware, so set the clock's rate
 * first. Failures are logged and leave their part zero. All memory is given back. `watcher`, unless
 * NULL, sees each table that the AML loads.
 */
void power_states_discover(struct firmware *firmware, bool has_mwait, table_watcher *watcher);

/* The same without hardware: every byte of every region starts as `fill`, and no time passes. */
void power_states_simulate(struct firmware *firmware, bool has_mwait, uint8_t fill);

/* Loads the AML again to call _PTS(5), firmware's last word before the power goes. */
void power_states_prepare_off(void);
