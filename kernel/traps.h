/* The interrupt table, which all CPUs share. Every one of its 256 vectors has a handler. */
#pragma once

#include "kernel/base.h"

#define VECTOR_MACHINE_CHECK 18
#define FIRST_INTERRUPT_VECTOR 32

/* As traps.asm leaves it on the stack. */
struct trap_frame {
    uint32_t edi, esi, ebp, esp, ebx, edx, ecx, eax;
    uint32_t vector, error_code;
    uint32_t eip, cs, eflags;
};

struct trap_handlers {
    /* An interrupt with no entry of its own. Must not use floating point. */
    void (*interrupt)(unsigned vector);
    /* A CPU exception. It resets the FPU before using it, or returns to the interrupted code. */
    void (*exception)(const struct trap_frame *frame);
};

/* Called once, before percpu_enter(). */
void traps_start(struct trap_handlers handlers);

/* Points a vector straight at assembly that ends in IRET. */
void traps_set_entry(unsigned vector, void (*entry)(void));
