/* Some CPUs as a tree of nested groups, numbered so that each group is a range of seats. */
#pragma once

#include "bench/plan/plan.h"

/* A cluster is the cores that share an L2. A cache that CPUID does not describe is a core's own. */
enum level { LEVEL_CPU, LEVEL_CORE, LEVEL_CLUSTER, LEVEL_LLC, LEVEL_PACKAGE, LEVEL_ALL, LEVELS };

struct group {
    uint16_t first, end;
};

struct seat {
    unsigned cpu; /* index into machine.cpus */
    struct group groups[LEVELS];
};

struct layout {
    unsigned count;
    struct seat *seats;
};

/* Fills `seats`, which has room for `count`. cpus[0] gets seat 0. */
struct layout layout_build(const struct machine *machine, const unsigned *cpus, unsigned count,
                           struct seat *seats);

/* The usable CPUs of one type, in the plan's memory. Empty if there is no such CPU or no memory. */
struct layout layout_of_type(struct plan *plan, enum core_type type);

/* The nearest CPU that shares `outer` with a seat, but not `inner`. NO_CPU if there is none. */
unsigned layout_nearest_cpu(const struct layout *layout, unsigned seat, enum level inner,
                            enum level outer);
