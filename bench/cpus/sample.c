#include "bench/cpus/choose.h"

#define TAKEN UINT64_MAX
#define COUNT_BITS 12

_Static_assert(MAX_CPUS < 1 << COUNT_BITS, "the counts in a likeness would run into each other");

/*
 * A leaf's likeness to those taken is one number. From its top: whether its kind of core is among
 * them, then how many share its package, its last cache, its core, and its kind.
 */
static void take(const struct cpu_tree *tree, unsigned taken, uint64_t *likeness)
{
    const struct cpu *cpus = tree->machine->cpus;
    unsigned cpu = tree->leaves[taken].cpu;
    likeness[taken] = TAKEN;
    for (unsigned leaf = 0; leaf < tree->count; leaf++) {
        unsigned other = tree->leaves[leaf].cpu;
        enum level level = shared_level(tree->machine, cpu, other);
        bool is_alike = cpus[cpu].identity.core_type == cpus[other].identity.core_type;
        const bool shared[] = {is_alike, level <= LEVEL_CORE, level <= LEVEL_LLC,
                               level <= LEVEL_PACKAGE};
        for (unsigned i = 0; i < COUNT_OF(shared) && likeness[leaf] != TAKEN; i++)
            likeness[leaf] += (uint64_t)shared[i] << i * COUNT_BITS;
        likeness[leaf] |= (uint64_t)is_alike << COUNT_OF(shared) * COUNT_BITS;
    }
}

void choose_sample(const struct cpu_tree *tree, unsigned most, struct cpu_list *list)
{
    uint64_t likeness[MAX_CPUS] = {0};
    unsigned taken = 0;
    if (most >= 3 && tree->count) {
        const struct group *first = tree->leaves[0].groups;
        const unsigned leaves[] = {0, 1, first[LEVEL_CORE].end};
        for (; taken < 2U + (leaves[2] > 1) && leaves[taken] < first[LEVEL_LLC].end; taken++)
            take(tree, leaves[taken], likeness);
    }
    for (; taken < MIN(most, tree->count); taken++) {
        unsigned best = 0;
        for (unsigned leaf = 1; leaf < tree->count; leaf++)
            best = likeness[leaf] < likeness[best] ? leaf : best;
        take(tree, best, likeness);
    }
    list->count = 0;
    for (unsigned leaf = 0; leaf < tree->count; leaf++)
        if (likeness[leaf] == TAKEN)
            list->cpus[list->count++] = tree->leaves[leaf].cpu;
}
