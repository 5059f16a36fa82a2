/*
 * Reads the ACPI and MP tables, on the boot CPU. `rsdp_copy` is the content of the Multiboot 2
 * tag, or NULL. Tables above 4 GiB cost memory, so call memory_add() first.
 */
#pragma once

#include "kernel/machine/firmware.h"

/* The 16550 that SPCR names. Prints nothing, so it can run before there is a console. */
bool firmware_find_console(struct firmware_console *console, const void *rsdp_copy,
                           size_t rsdp_length);

/*
 * Fills everything but `power`, and warns of each fault in the tables. `wanted` chooses where CPUs
 * and interrupt routes come from; with TABLES_NONE, ACPI wins if it lists CPUs.
 */
void firmware_discover(struct firmware *firmware, const void *rsdp_copy, size_t rsdp_length,
                       enum table_source wanted);
