#pragma once

#include "idle/catalog.h"

/*
 * Parks the CPUs that have no role in the deepest method that really sleeps and wakes, and that
 * `skip` does not name. Returns that method.
 */
const struct idle_method *parking_choose(const struct catalog *catalog,
                                         const struct machine *machine,
                                         const struct name_list *skip);
