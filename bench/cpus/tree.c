#include "bench/cpus/tree.h"

#include <string.h>

enum level shared_level(const struct machine *machine, unsigned a, unsigned b)
{
    const struct cpu *one = &machine->cpus[a], *other = &machine->cpus[b];
    const struct cpu_position *here = &one->identity.position, *there = &other->identity.position;
    unsigned l2_bits = MIN(here->l2_bits, there->l2_bits);
    if (one->package != other->package)
        return LEVEL_ALL;
    if (one->core == other->core)
        return a == b ? LEVEL_CPU : LEVEL_CORE;
    if (l2_bits && (here->apic_id ^ there->apic_id) >> l2_bits == 0)
        return LEVEL_CLUSTER;
    return one->llc == other->llc && one->llc != NO_GROUP ? LEVEL_LLC : LEVEL_PACKAGE;
}

enum level distance_between(const struct machine *machine, unsigned a, unsigned b)
{
    enum level level = shared_level(machine, a, b);
    return level == LEVEL_CLUSTER || level == LEVEL_PACKAGE ? LEVEL_LLC : level;
}

const char *distance_name(enum level distance)
{
    static const char *const names[LEVELS] = {[LEVEL_CPU] = "local",
                                              [LEVEL_CORE] = "sibling",
                                              [LEVEL_LLC] = "core",
                                              [LEVEL_PACKAGE] = "cache",
                                              [LEVEL_ALL] = "package"};
    return names[distance];
}

/* Moves the leaves that share `level` with the first up behind it. Returns where they end. */
static unsigned gather(const struct machine *machine, struct leaf *leaves, enum level level,
                       unsigned first, unsigned limit)
{
    unsigned end = first + 1;
    for (unsigned i = end; i < limit; i++) {
        struct leaf leaf = leaves[i];
        if (shared_level(machine, leaves[first].cpu, leaf.cpu) <= level) {
            memmove(&leaves[end + 1], &leaves[end], (i - end) * sizeof leaf);
            leaves[end++] = leaf;
        }
    }
    return end;
}

struct cpu_tree tree_build(const struct machine *machine, const unsigned *cpus, unsigned count,
                           struct leaf *leaves)
{
    for (unsigned i = 0; i < count; i++)
        leaves[i] = (struct leaf){cpus[i], {[LEVEL_ALL] = {0, count}}};
    for (enum level level = LEVEL_ALL; level-- > LEVEL_CPU;) {
        for (unsigned first = 0, end; first < count; first = end) {
            end = gather(machine, leaves, level, first, leaves[first].groups[level + 1].end);
            for (unsigned i = first; i < end; i++)
                leaves[i].groups[level] = (struct group){first, end};
        }
    }
    return (struct cpu_tree){machine, count, leaves};
}

unsigned tree_core_count(const struct cpu_tree *tree)
{
    unsigned cores = 0;
    for (unsigned leaf = 0; leaf < tree->count; leaf++)
        cores += tree->leaves[leaf].groups[LEVEL_CORE].first == leaf;
    return cores;
}

unsigned tree_nearest(const struct cpu_tree *tree, unsigned leaf, enum level inner,
                      enum level outer)
{
    const struct group *groups = tree->leaves[leaf].groups;
    for (enum level level = inner + 1; level <= outer; level++) {
        if (groups[inner].end < groups[level].end)
            return tree->leaves[groups[inner].end].cpu;
        if (groups[level].first < groups[inner].first)
            return tree->leaves[groups[inner].first - 1].cpu;
    }
    return NO_CPU;
}
