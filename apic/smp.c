#include "apic/smp.h"

#include "apic/lapic.h"
#include "kernel/backend.h"
#include "kernel/hw.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#define STACK_BYTES (16 * 1024)
/* MP specification B.4. Newer CPUs need less, but all of them wait together. */
#define AFTER_INIT_NS (10 * NS_PER_MS)
#define AFTER_STARTUP_NS (500 * NS_PER_US)
/* A STARTUP that meets an SMI can be lost, so it is repeated while the wait goes on. */
#define STARTUP_ATTEMPTS 5
#define ATTEMPT_NS (200 * NS_PER_MS)

/*
 * Each CPU's start is one word: CALLED by the boot CPU, then ANSWERED and READY by the CPU itself.
 * The boot CPU may turn CALLED or ANSWERED into GIVEN_UP. Every step after the first is a
 * compare-and-swap, so a CPU that comes too late finds out and halts, and one that the boot CPU
 * counts as online has finished writing its description.
 */
enum progress { UNCALLED, CALLED, ANSWERED, READY, GIVEN_UP };

struct stack {
    char bytes[STACK_BYTES];
    struct percpu percpu;
};

/* Shared with trampoline.asm. */
extern const char trampoline_start[], trampoline_end[];
uint32_t smp_next_stack, smp_stack_count;
struct percpu **smp_stacks;
void smp_enter(struct percpu *self);

static struct machine *machine;
static struct smp_plan plan;
static struct percpu *percpus[MAX_CPUS];
static volatile uint8_t progress[MAX_CPUS];

static bool advance(unsigned index, uint8_t from, uint8_t to)
{
    return __sync_bool_compare_and_swap(&progress[index], from, to);
}

/* Returns, and so halts, if this CPU was not called or comes too late. */
void smp_enter(struct percpu *self)
{
    self->index = MAX_CPUS;
    percpu_enter(self);
    if (!lapic_start())
        return;
    self->apic_id = lapic_id();
    for (unsigned i = 1; i < machine->cpu_count; i++)
        if (machine->cpus[i].apic_id == self->apic_id)
            self->index = i;
    if (self->index == MAX_CPUS || !advance(self->index, CALLED, ANSWERED))
        return;
    percpus[self->index] = self;
    plan.introduce(&machine->cpus[self->index]);
    if (advance(self->index, ANSWERED, READY))
        plan.serve();
}

void smp_add_boot_cpu(struct machine *the_machine)
{
    machine = the_machine;
    percpus[0] = percpu_self();
    percpus[0]->apic_id = machine->cpus[0].apic_id = machine->apic == APIC_NONE ? 0 : lapic_id();
    machine->cpus[0].online = true;
    machine->cpu_count = 1;
}

static const char *make_ready_for(uint32_t apic_id)
{
    if (!lapic_can_address(apic_id))
        return "its APIC ID is out of this APIC's reach";
    if (!plan.trampoline)
        return "no free page below 1 MiB to start it from";
    struct stack *stack = smp_stacks ? memory_allocate(sizeof *stack) : NULL;
    if (!stack)
        return "no memory for its stack";
    smp_stacks[smp_stack_count++] = &stack->percpu;
    return NULL;
}

static void list_cpus(void)
{
    const struct firmware *firmware = &machine->firmware;
    smp_stacks = memory_allocate(firmware->cpu_count * sizeof(struct percpu *));
    for (unsigned i = 0; i < firmware->cpu_count && machine->cpu_count < MAX_CPUS; i++) {
        if (firmware->apic_ids[i] == machine->cpus[0].apic_id)
            continue;
        struct cpu *cpu = &machine->cpus[machine->cpu_count];
        cpu->apic_id = firmware->apic_ids[i];
        cpu->failure = make_ready_for(cpu->apic_id);
        progress[machine->cpu_count++] = cpu->failure ? UNCALLED : CALLED;
    }
}

static void send_to_silent(uint32_t command, uint64_t then_wait_ns)
{
    for (unsigned i = 1; i < machine->cpu_count; i++)
        if (progress[i] == CALLED)
            lapic_send(machine->cpus[i].apic_id, command);
    plan.wait(then_wait_ns);
}

static unsigned count_unready(void)
{
    unsigned count = 0;
    for (unsigned i = 1; i < machine->cpu_count; i++)
        count += progress[i] == CALLED || progress[i] == ANSWERED;
    return count;
}

/* Waits for as long as CPUs keep arriving. */
static void await_arrivals(void)
{
    uint64_t deadline = 0;
    for (unsigned before = MAX_CPUS, unready; (unready = count_unready()); before = unready) {
        if (unready < before)
            deadline = clock_deadline(ATTEMPT_NS);
        else if (clock_passed(deadline))
            return;
        plan.wait(NS_PER_MS);
    }
}

void smp_start(struct machine *the_machine, const struct smp_plan *the_plan)
{
    machine = the_machine;
    plan = *the_plan;
    list_cpus();
    if (!count_unready())
        return;
    hw_memory_write(plan.trampoline, trampoline_start,
                    (uintptr_t)trampoline_end - (uintptr_t)trampoline_start);

    send_to_silent(SEND_INIT, AFTER_INIT_NS);
    if (machine->apic == APIC_XAPIC)
        send_to_silent(SEND_INIT_DEASSERT, AFTER_STARTUP_NS);
    send_to_silent(SEND_STARTUP | plan.trampoline >> 12, AFTER_STARTUP_NS);
    for (unsigned attempt = 0; attempt < STARTUP_ATTEMPTS && count_unready(); attempt++) {
        send_to_silent(SEND_STARTUP | plan.trampoline >> 12, AFTER_STARTUP_NS);
        await_arrivals();
    }

    for (unsigned i = 1; i < machine->cpu_count; i++) {
        if (advance(i, CALLED, GIVEN_UP))
            machine->cpus[i].failure = "it did not answer INIT and STARTUP";
        else if (advance(i, ANSWERED, GIVEN_UP))
            machine->cpus[i].failure = "it answered STARTUP and then stopped";
        machine->cpus[i].online = progress[i] == READY;
    }
    lapic_count_errors();
}

struct percpu *backend_percpu(unsigned cpu)
{
    return percpus[cpu];
}

void smp_stop_others(void (*stop)(void))
{
    for (unsigned i = 0; machine && i < machine->cpu_count; i++) {
        if (percpus[i] && percpus[i] != percpu_self()) {
            percpus[i]->escape = stop;
            lapic_send(percpus[i]->apic_id, SEND_NMI);
        }
    }
}
