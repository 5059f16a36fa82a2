#include "bench/cpus/lists.h"

static bool has_core(const struct machine *machine, const unsigned *cpus, unsigned count,
                     unsigned cpu)
{
    for (unsigned i = 0; i < count; i++)
        if (machine->cpus[cpus[i]].core == machine->cpus[cpu].core)
            return true;
    return false;
}

static bool are_alike(const struct machine *machine, unsigned a, unsigned b)
{
    return machine->cpus[a].identity.core_type == machine->cpus[b].identity.core_type;
}

/* Adds one waiting thread of each core that has none from `start` on. Returns whether any. */
static bool take_a_round(const struct machine *machine, bool *is_waiting, unsigned start,
                         struct roster *roster)
{
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        if (is_waiting[i] && !has_core(machine, roster->cpus + start, roster->count - start, i)) {
            roster->cpus[roster->count++] = i;
            is_waiting[i] = false;
        }
    }
    return roster->count > start;
}

unsigned roster_spread(const struct plan *plan, unsigned first, struct roster *roster)
{
    const struct machine *machine = plan->context->machine;
    bool is_waiting[MAX_CPUS];
    for (unsigned i = 0; i < machine->cpu_count; i++)
        is_waiting[i] = i != first && plan_can_use(plan, i) && are_alike(machine, i, first);

    roster->cpus[0] = first;
    roster->count = 1;
    take_a_round(machine, is_waiting, 0, roster);
    unsigned cores = roster->count;
    while (take_a_round(machine, is_waiting, roster->count, roster))
        continue;
    return cores;
}

static bool is_in_reach(const struct plan *plan, const struct roster *roster, enum reach reach,
                        unsigned cpu)
{
    const struct cpu *cpus = plan->context->machine->cpus;
    return plan_can_use(plan, cpu) && (!roster->count || reach == REACH_MACHINE ||
                                       cpus[cpu].package == cpus[roster->cpus[0]].package);
}

unsigned roster_cores(const struct plan *plan, unsigned busy, enum reach reach,
                      struct roster *roster)
{
    const struct machine *machine = plan->context->machine;
    roster->count = 0;
    for (unsigned i = 0; i < machine->cpu_count && roster->count < busy; i++)
        if (is_in_reach(plan, roster, reach, i) &&
            (!roster->count || are_alike(machine, i, roster->cpus[0])) &&
            !has_core(machine, roster->cpus, roster->count, i))
            roster->cpus[roster->count++] = i;

    busy = roster->count;
    for (unsigned i = 0; i < machine->cpu_count; i++)
        if (is_in_reach(plan, roster, reach, i) && !has_core(machine, roster->cpus, busy, i))
            roster->cpus[roster->count++] = i;
    return busy;
}
