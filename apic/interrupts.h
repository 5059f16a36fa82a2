/* Which interrupts can arrive, and the count of those that should not have. */
#pragma once

#include "kernel/machine/machine.h"
#include "kernel/percpu.h"

/* Masks the PICs, and with `has_apic` the I/O APICs too. */
void interrupts_silence(const struct firmware *firmware, bool has_apic);

/* Installs the handlers that ring doorbells. Call it again after stamp_suit(). */
void interrupts_install(const struct machine *machine);

/* The handler for every other vector. */
void interrupts_take_stray(unsigned vector);

/* Takes what firmware or the masking left pending on the calling CPU, without counting it. */
void interrupts_forget_earlier(void);

/* The `interrupts` record, and a warning if it is not all zeros. */
void interrupts_report(struct interrupt_counts counts);
