/* Which CPUs share a core, a last-level cache and a package. */
#pragma once

#include "kernel/machine/machine.h"

/*
 * Numbers the groups of the online CPUs in order of first appearance, from each one's identity and
 * `apic_id`, and fills the machine's counts. Other CPUs get NO_GROUP.
 */
void topology_group(struct machine *machine);
