/* The Fixed ACPI Description Table, whose signature is "FACP". */
#pragma once

#include "acpi/tables.h"
#include "kernel/machine/firmware.h"

/* 0 where the table has none. `wide` takes precedence. */
struct dsdt_pointers {
    uint64_t wide, narrow;
};

struct dsdt_pointers fadt_dsdt_pointers(const struct acpi_header *table);

/* Whether it says that there is no keyboard controller, or no legacy hardware at all. */
bool fadt_denies_8042(const struct acpi_header *table);

/* Warns, and leaves `present` false, if the table is too short to be a FADT. */
struct fixed_hardware fadt_parse(const struct acpi_header *table);
