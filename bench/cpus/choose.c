#include "bench/cpus/choose.h"

const char *distance_name(enum distance distance)
{
    static const char *const names[DISTANCES] = {"sibling", "core", "package"};
    return names[distance];
}

enum distance distance_between(const struct cpu *a, const struct cpu *b)
{
    return a->package != b->package ? DISTANCE_PACKAGE
           : a->core != b->core     ? DISTANCE_CORE
                                    : DISTANCE_SIBLING;
}

bool pair_find(const struct plan *plan, enum distance distance, enum core_type type,
               struct pair *pair)
{
    const struct machine *machine = plan->context->machine;
    bool usable[MAX_CPUS], found = false;
    for (unsigned i = 0; i < machine->cpu_count; i++)
        usable[i] = plan_can_use(plan, i);

    for (unsigned first = 0; first < machine->cpu_count && !found; first++) {
        for (unsigned second = 1; usable[first] && second < machine->cpu_count; second++) {
            const struct cpu *a = &machine->cpus[first], *b = &machine->cpus[second];
            if (!usable[second] || second == first || b->identity.core_type != type ||
                distance_between(a, b) != distance || (found && a->llc != b->llc))
                continue;
            *pair = (struct pair){first, second};
            found = true;
            if (a->llc == b->llc)
                break;
        }
    }
    return found;
}

unsigned pair_find_loner(const struct plan *plan, enum core_type type)
{
    const struct machine *machine = plan->context->machine;
    unsigned fallback = NO_CPU;
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        if (!plan_can_use(plan, i) || machine->cpus[i].identity.core_type != type)
            continue;
        if (machine->cpus[i].core != machine->cpus[0].core)
            return i;
        fallback = i;
    }
    return fallback;
}

void cell_add_core_type(struct cell *cell, enum core_type type)
{
    if (core_type_name(type))
        cell_add_factor(cell, "core_type", core_type_name(type));
}
