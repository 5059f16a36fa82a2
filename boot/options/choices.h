/* Checks the options whose valid values are known only once the machine is. */
#pragma once

#include "idle/catalog.h"

/* Whether the names in idle=, skip= and cpus= mean something here. Logs an error if not. */
bool choices_are_valid(const struct machine *machine, const struct options *options,
                       const struct catalog *catalog);
