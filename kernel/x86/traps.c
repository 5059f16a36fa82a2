#include "kernel/traps.h"

#include "kernel/hw.h"
#include "kernel/percpu.h"
#include "kernel/x86/x86.h"

#define VECTORS 256
#define VECTOR_NMI 2
#define VECTOR_GENERAL_PROTECTION 13
#define CODE_SELECTOR 0x08
#define INTERRUPT_GATE UINT64_C(0x8E00)
#define EFLAGS_IF BIT(9)
#define MSR_MACHINE_CHECK_STATUS 0x17A

/* Shared with traps.asm. */
extern void (*const trap_entries[VECTORS])(void);
extern const char msr_read_instruction[], msr_write_instruction[], msr_faulted[];
void trap_dispatch(struct trap_frame *frame);

static uint64_t idt[VECTORS];
static struct trap_handlers handle;

void traps_set_entry(unsigned vector, void (*entry)(void))
{
    uint64_t offset = (uintptr_t)entry;
    idt[vector] =
        (offset & 0xFFFF) | CODE_SELECTOR << 16 | INTERRUPT_GATE << 32 | (offset >> 16) << 48;
}

void traps_start(struct trap_handlers handlers)
{
    handle = handlers;
    for (unsigned vector = 0; vector < VECTORS; vector++)
        traps_set_entry(vector, trap_entries[vector]);
}

void traps_load(void)
{
    static const struct table_pointer pointer = {sizeof idt - 1, idt};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

/* The escape is reached through IRET, which lets the next NMI in. */
static void take_nmi(struct trap_frame *frame)
{
    struct percpu *self = percpu_self();
    void (*escape)(void) = __atomic_exchange_n(&self->escape, NULL, __ATOMIC_SEQ_CST);
    if (escape) {
        frame->eip = (uintptr_t)escape;
        frame->eflags &= ~EFLAGS_IF;
    } else {
        self->counts.nmi++;
    }
}

void trap_dispatch(struct trap_frame *frame)
{
    bool at_msr = frame->eip == (uintptr_t)msr_read_instruction ||
                  frame->eip == (uintptr_t)msr_write_instruction;
    if (frame->vector >= FIRST_INTERRUPT_VECTOR) {
        handle.interrupt(frame->vector);
    } else if (frame->vector == VECTOR_NMI) {
        take_nmi(frame);
    } else if (frame->vector == VECTOR_GENERAL_PROTECTION && at_msr) {
        frame->eip = (uintptr_t)msr_faulted;
    } else {
        /* While this says "in progress", the next machine check shuts the CPU down. */
        if (frame->vector == VECTOR_MACHINE_CHECK)
            hw_msr_write(MSR_MACHINE_CHECK_STATUS, 0);
        frame->esp = (uintptr_t)(frame + 1); /* as it was at the fault */
        handle.exception(frame);
    }
}
