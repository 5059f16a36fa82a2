/* Lists of usable CPUs for a crew, busy ones first. */
#pragma once

#include "bench/plan/plan.h"

#define NO_OTHER_CORE "there is no second usable core"

struct roster {
    unsigned count;
    unsigned cpus[MAX_CPUS];
};

/*
 * Every usable CPU of the same type as `first`, as a good scheduler would fill them: `first`, one
 * thread of each other core, then the further threads. Returns the number of cores.
 */
unsigned roster_spread(const struct plan *plan, unsigned first, struct roster *roster);

enum reach { REACH_PACKAGE, REACH_MACHINE };

/*
 * One thread each of up to `busy` cores like that of the first usable CPU, then every usable CPU
 * of the remaining cores. The busy threads' siblings are left out. Returns how many are busy.
 */
unsigned roster_cores(const struct plan *plan, unsigned busy, enum reach reach,
                      struct roster *roster);
