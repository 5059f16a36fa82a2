#pragma once

#include "idle/catalog.h"

/* How CPUs without a task wait: most of them, and those that need their own timer meanwhile. */
struct parking {
    const struct idle_method *deepest, *timed;
};

/* Parks them in the deepest methods that really sleep and wake, and that `skip` does not name. */
struct parking parking_choose(const struct catalog *catalog, const struct machine *machine,
                              const struct name_list *skip);
