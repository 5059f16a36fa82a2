#pragma once

#include "kernel/machine/machine.h"

/* Fills `virtual_name` and the three facts after it, once the tables are read. Touches no port. */
void virtual_detect(struct machine *machine);

bool virtual_is_bochs(const struct machine *machine);
