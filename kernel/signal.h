/* One timed write, and the wait for its answer. kernel/x86/signal.asm has the instructions. */
#pragma once

#include "kernel/base.h"

/* Worked out beforehand, so that nothing else falls inside the timed window. */
struct prepared_write {
    bool is_msr;
    uintptr_t target; /* the MSR, or an address */
    uint64_t value;
    void (*then)(uintptr_t target); /* if set, the rest of a signal that one write cannot give */
};

/* signal.asm knows this layout. */
struct signal {
    uint64_t value;
    uint64_t deadline_tsc;                    /* for the reply */
    uint64_t sent_tsc, done_tsc, replied_tsc; /* before the write, after it, and at the reply */
    uintptr_t target;
    uint32_t delay_rounds; /* planted before the write; 0 leaves the delay loop out altogether */
    uint32_t expected;
    const volatile uint32_t *reply; /* waited on until it holds `expected`; NULL: no wait */
    void (*then)(uintptr_t target);
};

/* Returns whether the reply came. A write with `then` takes no planted delay. */
bool signal_send(struct prepared_write write, struct signal *signal);
