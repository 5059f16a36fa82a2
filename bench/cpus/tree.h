/* Some CPUs as a tree of nested groups, with the leaves in an order that makes each group a range.
 */
#pragma once

#include "kernel/machine/machine.h"

#define NO_CPU UINT32_MAX

/* A cluster is the cores that share an L2. A cache that CPUID does not describe is a core's own. */
enum level { LEVEL_CPU, LEVEL_CORE, LEVEL_CLUSTER, LEVEL_LLC, LEVEL_PACKAGE, LEVEL_ALL, LEVELS };

struct group {
    uint16_t first, end;
};

struct leaf {
    unsigned cpu; /* index into machine.cpus */
    struct group groups[LEVELS];
};

struct cpu_tree {
    const struct machine *machine;
    unsigned count;
    struct leaf *leaves;
};

/* The smallest group that holds both CPUs. */
enum level shared_level(const struct machine *machine, unsigned a, unsigned b);

/* The level of the factor `distance`: CPUs of one package count as LEVEL_LLC, whatever they share.
 */
enum level distance_between(const struct machine *machine, unsigned a, unsigned b);
const char *distance_name(enum level distance);

/* Fills `leaves`, which has room for `count`. Within a group the CPUs keep their order. */
struct cpu_tree tree_build(const struct machine *machine, const unsigned *cpus, unsigned count,
                           struct leaf *leaves);

unsigned tree_core_count(const struct cpu_tree *tree);

/* The nearest CPU that shares `outer` with a leaf, but not `inner`. NO_CPU if there is none. */
unsigned tree_nearest(const struct cpu_tree *tree, unsigned leaf, enum level inner,
                      enum level outer);
