/* Tells what was discovered. Call topology_group() first. */
#pragma once

#include "kernel/machine/machine.h"

/* Prints the machine for people, as records, and into the summary. */
void machine_describe(const struct machine *machine);

/* The part of that which is records: `machine`, `cpu`, `firmware` and `cst`. */
void machine_record(const struct machine *machine);
