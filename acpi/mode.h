/*
 * Requests to firmware through the FADT's SMI command port. Each runs an SMI handler, which may
 * change MTRRs, C1E and who looks after the fans: make them on the boot CPU, before measuring,
 * and only when a state needs them.
 */
#pragma once

#include "kernel/machine/firmware.h"

/*
 * Takes the fixed hardware over from firmware. True if the machine is in ACPI mode afterwards,
 * also when it has no other mode. Waits three seconds at most.
 */
bool acpi_mode_enter(const struct firmware *firmware);

/* The `setting` record that says whether it is in ACPI mode now. */
void acpi_mode_report(const struct firmware *firmware);

/* Gives the fans and the power button back to firmware, if acpi_mode_enter() took them. */
void acpi_mode_restore(const struct firmware *firmware);

/*
 * Writes CST_CNT, which says that we use _CST and stops firmware from managing C-states itself.
 * Call it once, after acpi_mode_enter() and before entering a state that came from _CST. There is
 * no answer to wait for. False if the FADT asks for no such write.
 */
bool acpi_mode_claim_cst(const struct firmware *firmware);
