#pragma once

#include "kernel/machine/machine.h"

/* The name of the emulator or hypervisor, or NULL on hardware. Touches no port. */
const char *virtual_detect(const struct firmware *firmware);

bool virtual_is_bochs(const struct machine *machine);
