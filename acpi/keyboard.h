/* Whether firmware admits to a keyboard controller. Call it after firmware_discover(). */
#pragma once

#include "kernel/base.h"

/* False where ports 0x60 and 0x64 are best left alone. It runs no AML. */
bool acpi_allows_8042(void);
