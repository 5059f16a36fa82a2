#include "bench/experiments/matrix/matrix.h"

#include "bench/cpus/choose.h"

#define NOT_A_CANDIDATE UINT64_MAX
#define COUNT_BITS 12

_Static_assert(MAX_CPUS < 1 << COUNT_BITS, "the counts in a likeness would run into each other");

/* Adds to `likeness`: first whether its kind of core is taken, then how many share each part. */
static void add_likeness(uint64_t *likeness, const struct cpu *a, const struct cpu *b)
{
    bool is_same_type = a->identity.core_type == b->identity.core_type;
    const bool shared[] = {is_same_type, a->core == b->core, a->llc == b->llc,
                           a->package == b->package};
    for (unsigned i = 0; i < COUNT_OF(shared); i++)
        *likeness += (uint64_t)shared[i] << i * COUNT_BITS;
    *likeness |= (uint64_t)is_same_type << COUNT_OF(shared) * COUNT_BITS;
}

static bool comes_before(const struct cpu *a, const struct cpu *b)
{
    return a->package != b->package ? a->package < b->package
           : a->llc != b->llc       ? a->llc < b->llc
           : a->core != b->core     ? a->core < b->core
                                    : a->apic_id < b->apic_id;
}

static void take(const struct machine *machine, unsigned cpu, uint64_t *likeness,
                 struct matrix_cpus *chosen)
{
    const struct cpu *taken = &machine->cpus[cpu];
    unsigned at = chosen->count++;
    for (; at > 0 && comes_before(taken, &machine->cpus[chosen->cpus[at - 1]]); at--)
        chosen->cpus[at] = chosen->cpus[at - 1];
    chosen->cpus[at] = cpu;
    likeness[cpu] = NOT_A_CANDIDATE;
    for (unsigned other = 0; other < machine->cpu_count; other++)
        if (likeness[other] != NOT_A_CANDIDATE)
            add_likeness(&likeness[other], &machine->cpus[other], taken);
}

static void take_neighbour(const struct machine *machine, const struct cpu *of,
                           enum distance distance, uint64_t *likeness, struct matrix_cpus *chosen)
{
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        if (likeness[cpu] != NOT_A_CANDIDATE && machine->cpus[cpu].llc == of->llc &&
            distance_between(of, &machine->cpus[cpu]) == distance) {
            take(machine, cpu, likeness, chosen);
            return;
        }
    }
}

void matrix_choose(const struct plan *plan, unsigned most, struct matrix_cpus *chosen)
{
    const struct machine *machine = plan->context->machine;
    uint64_t likeness[MAX_CPUS];
    chosen->count = chosen->usable_count = 0;
    for (unsigned cpu = 0; cpu < machine->cpu_count; cpu++) {
        likeness[cpu] = plan_can_use(plan, cpu) ? 0 : NOT_A_CANDIDATE;
        chosen->usable_count += likeness[cpu] == 0;
    }
    while (chosen->count < MIN(most, chosen->usable_count)) {
        unsigned best = 0;
        for (unsigned cpu = 1; cpu < machine->cpu_count; cpu++)
            best = likeness[cpu] < likeness[best] ? cpu : best;
        take(machine, best, likeness, chosen);
        if (chosen->count == 1 && most >= 3) {
            take_neighbour(machine, &machine->cpus[best], DISTANCE_SIBLING, likeness, chosen);
            take_neighbour(machine, &machine->cpus[best], DISTANCE_CORE, likeness, chosen);
        }
    }
}
