/* The parts of the seams that need no privilege, and so are the same under Linux. */
#include "kernel/hw.h"
#include "kernel/percpu.h"

struct cpuid_leaf hw_cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid_leaf out;
    __asm__ volatile("cpuid"
                     : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
                     : "a"(leaf), "c"(subleaf));
    return out;
}

uint64_t hw_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("rdtsc" : "=A"(ticks));
    return ticks;
}

void hw_relax(void)
{
    __asm__ volatile("pause" ::: "memory");
}

void hw_spin_until(uint64_t deadline)
{
    while ((int64_t)(hw_ticks() - deadline) < 0)
        continue;
}

struct percpu *percpu_self(void)
{
    struct percpu *self;
    __asm__ volatile("mov %%fs:%c1, %0" : "=r"(self) : "i"(offsetof(struct percpu, self)));
    return self;
}

void cpu_ring_by_store(struct percpu *cpu)
{
    cpu->doorbell = RING_STORE;
}
