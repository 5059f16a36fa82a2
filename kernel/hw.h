/*
 * The hardware seam. The kernel links kernel/x86/; `decode` and the host tests link dumps and
 * device models. CPUID, MSRs and the TSC are those of the calling CPU.
 */
#pragma once

#include "kernel/base.h"

struct cpuid_leaf {
    uint32_t eax, ebx, ecx, edx;
};

/* Raw: the caller checks that the leaf exists. */
struct cpuid_leaf hw_cpuid(uint32_t leaf, uint32_t subleaf);

/* False if the access raised #GP. */
bool hw_msr_read(uint32_t msr, uint64_t *value);
bool hw_msr_write(uint32_t msr, uint64_t value);

/* `bytes` is 1, 2 or 4. */
uint32_t hw_port_read(uint16_t port, unsigned bytes);
void hw_port_write(uint16_t port, unsigned bytes, uint32_t value);

/*
 * One access of 1, 2 or 4 bytes to a physical address; one that the CPU cannot reach reads as all
 * ones and ignores writes. Only the boot CPU may go above 4 GiB, here and below.
 */
uint32_t hw_mmio_read(uint64_t address, unsigned bytes);
void hw_mmio_write(uint64_t address, unsigned bytes, uint32_t value);

/* Copies from and to physical memory. False if the range is out of reach. */
bool hw_memory_read(uint64_t address, void *buffer, size_t length);
bool hw_memory_write(uint64_t address, const void *buffer, size_t length);

/*
 * A lasting, read-only view of exactly `length` physical bytes, for firmware tables. NULL if the
 * range is out of reach or starts at 0. Above 4 GiB the view is a copy that costs memory.
 */
const void *hw_memory_view(uint64_t address, size_t length);

/* The TSC, unordered: for deadlines, not for measurements. */
uint64_t hw_ticks(void);

/* The PAUSE of a polling loop. */
void hw_relax(void);

/* Reads the TSC until it reaches `deadline`, without PAUSE, which would make the end coarse. */
void hw_spin_until(uint64_t deadline);

/* Resets the machine by a fault that cannot be handled. */
_Noreturn void hw_triple_fault(void);
