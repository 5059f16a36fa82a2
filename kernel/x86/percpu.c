#include "kernel/percpu.h"

#include "kernel/hw.h"
#include "kernel/x86/x86.h"

_Static_assert(offsetof(struct percpu, doorbell) == 0 && offsetof(struct percpu, self) == 128 &&
                   offsetof(struct percpu, tick_count) == 132 &&
                   offsetof(struct percpu, woke_tsc) == 136 && RING_NUDGE == 4,
               "percpu.inc is out of step");

/* Flat, 32-bit, and already marked as accessed so that no CPU writes to them. */
#define CODE_DESCRIPTOR UINT64_C(0x00CF9B000000FFFF)
#define DATA_DESCRIPTOR UINT64_C(0x00CF93000000FFFF)
#define PERCPU_SELECTOR 0x18

#define CR0_MP BIT(1)
#define CR0_EM BIT(2)
#define CR0_TS BIT(3)
#define CR0_NE BIT(5)
#define CR0_NW BIT(29)
#define CR0_CD BIT(30)
#define CR4_MCE BIT(6)
#define CPUID_MCE BIT(7)

const uint64_t boot_gdt[3] = {0, CODE_DESCRIPTOR, DATA_DESCRIPTOR};
const struct table_pointer boot_gdt_pointer = {sizeof boot_gdt - 1, boot_gdt};

void percpu_enter(struct percpu *cpu)
{
    uint64_t base = (uintptr_t)cpu;
    cpu->self = cpu;
    cpu->gdt[1] = CODE_DESCRIPTOR;
    cpu->gdt[2] = DATA_DESCRIPTOR;
    cpu->gdt[3] = DATA_DESCRIPTOR | (base & 0xFFFFFF) << 16 | (base >> 24) << 56;
    struct table_pointer gdt = {sizeof cpu->gdt - 1, cpu->gdt};
    __asm__ volatile("lgdt %0; mov %w1, %%fs" : : "m"(gdt), "r"(PERCPU_SELECTOR) : "memory");
    traps_load();

    write_cr0((read_cr0() & ~(CR0_CD | CR0_NW | CR0_EM | CR0_TS)) | CR0_MP | CR0_NE);
    /* Without this a machine check resets the machine without a word. */
    if (hw_cpuid(1, 0).edx & CPUID_MCE)
        write_cr4(read_cr4() | CR4_MCE);
    cpu_reset_fpu();
}

void cpu_take_interrupts(void)
{
    __asm__ volatile("sti; nop; cli" ::: "memory");
}

void cpu_reset_fpu(void)
{
    __asm__ volatile("fninit");
}

void cpu_flush_caches(void)
{
    __asm__ volatile("wbinvd" ::: "memory");
}

void cpu_fence(void)
{
    __asm__ volatile("mfence; lfence" ::: "memory");
}

void cpu_stop(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}
