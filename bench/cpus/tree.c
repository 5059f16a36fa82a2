#include "bench/cpus/tree.h"

#include "kernel/memory.h"

static bool share_l2(const struct cpu *a, const struct cpu *b)
{
    const struct cpu_position *one = &a->identity.position, *other = &b->identity.position;
    unsigned width = MIN(one->l2_bits, other->l2_bits);
    return width && (one->apic_id ^ other->apic_id) >> width == 0;
}

/* For two CPUs that share the level above. */
static bool share(enum level level, const struct cpu *a, const struct cpu *b)
{
    switch (level) {
    case LEVEL_PACKAGE:
        return a->package == b->package;
    case LEVEL_LLC:
        return a->core == b->core || (a->llc == b->llc && a->llc != NO_GROUP) || share_l2(a, b);
    case LEVEL_CLUSTER:
        return a->core == b->core || share_l2(a, b);
    case LEVEL_CORE:
        return a->core == b->core;
    default:
        return false;
    }
}

/* Moves the seats that share `level` with the first up behind it. Returns where they end. */
static unsigned gather(const struct machine *machine, struct seat *seats, enum level level,
                       unsigned first, unsigned limit)
{
    unsigned end = first + 1;
    for (unsigned i = end; i < limit; i++) {
        unsigned cpu = seats[i].cpu;
        if (share(level, &machine->cpus[seats[first].cpu], &machine->cpus[cpu])) {
            seats[i].cpu = seats[end].cpu;
            seats[end++].cpu = cpu;
        }
    }
    return end;
}

struct layout layout_build(const struct machine *machine, const unsigned *cpus, unsigned count,
                           struct seat *seats)
{
    for (unsigned i = 0; i < count; i++)
        seats[i] = (struct seat){cpus[i], {[LEVEL_ALL] = {0, count}}};
    for (enum level level = LEVEL_ALL; level-- > LEVEL_CPU;) {
        for (unsigned first = 0, end; first < count; first = end) {
            end = gather(machine, seats, level, first, seats[first].groups[level + 1].end);
            for (unsigned i = first; i < end; i++)
                seats[i].groups[level] = (struct group){first, end};
        }
    }
    return (struct layout){count, seats};
}

struct layout layout_of_type(struct plan *plan, enum core_type type)
{
    const struct machine *machine = plan->context->machine;
    unsigned cpus[MAX_CPUS], count = 0;
    for (unsigned i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].identity.core_type == type && plan_can_use(plan, i))
            cpus[count++] = i;
    struct seat *seats = count ? memory_allocate(count * sizeof *seats) : NULL;
    plan->out_of_memory |= count && !seats;
    return layout_build(machine, cpus, seats ? count : 0, seats);
}

unsigned layout_nearest_cpu(const struct layout *layout, unsigned seat, enum level inner,
                            enum level outer)
{
    const struct group *groups = layout->seats[seat].groups;
    for (enum level level = inner + 1; level <= outer; level++) {
        if (groups[inner].end < groups[level].end)
            return layout->seats[groups[inner].end].cpu;
        if (groups[level].first < groups[inner].first)
            return layout->seats[groups[inner].first - 1].cpu;
    }
    return NO_CPU;
}
