/* The idle methods that firmware describes: _CST, the FADT's C2 and C3, and AMD's port base. */
#pragma once

#include "idle/cpu_methods.h"

/* A state that the catalog already has only gains firmware's claimed latency. */
void firmware_states_add(struct catalog *catalog, const struct machine *machine, bool has_mwait);
