/* Starts the other CPUs. */
#pragma once

#include "kernel/machine/machine.h"
#include "kernel/percpu.h"

struct smp_plan {
    uint32_t trampoline; /* a free page below 1 MiB, or 0 */
    /* Each started CPU runs these: the first before it counts as online, the second for good. */
    void (*introduce)(struct cpu *cpu);
    void (*serve)(void);
    void (*wait)(uint64_t ns); /* how the boot CPU passes the time meanwhile */
};

/* Lists the caller as machine->cpus[0], online. Its APIC, if any, has been started. */
void smp_add_boot_cpu(struct machine *machine);

/* Adds every other CPU that firmware lists, and starts them together. Some may fail. */
void smp_start(struct machine *machine, const struct smp_plan *plan);

/* Makes every other CPU drop whatever it is doing and call `stop`, which must not return. */
void smp_stop_others(void (*stop)(void));
