/* C-states that are entered by reading an I/O port. ACPI 6.5, sections 8.1.3 and 8.1.4. */
#pragma once

#include "idle/method.h"

extern idle_entries idle_enter_port;

/* Keeps the machine, for the registers that entering needs. */
void port_states_start(const struct machine *machine);

/* Chooses how C3 keeps the caches right. Returns why it cannot, or NULL. */
const char *port_c3_rule(bool from_fadt, enum cache_rule *rule);

/* Undoes what entering changed in the chipset. */
void port_states_restore(void);
