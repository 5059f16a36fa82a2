/* The ways to wake an idle CPU, and which of them suit which idle method. */
#pragma once

#include "apic/lapic.h"
#include "idle/method.h"

enum wake_source {
    WAKE_IPI,
    WAKE_STORE,
    WAKE_TIMER,
    WAKE_TICK, /* a store that the sleeper notices at its next periodic tick */
    WAKE_SOURCES,
};

const char *wake_source_name(enum wake_source source);

/* Why this source cannot be measured with this method, or NULL. */
const char *wake_pair_problem(const struct idle_method *method, enum wake_source source);

/* Whether a timer wake from this method has to come from outside the CPU. */
bool wake_needs_platform_timer(const struct idle_method *method);

/* One timed write. kernel/x86/signal.asm knows this layout. */
struct signal {
    uint64_t value;
    uint64_t deadline_tsc;                    /* for the reply */
    uint64_t sent_tsc, done_tsc, replied_tsc; /* before the write, after it, and at the reply */
    uintptr_t target;
    uint32_t delay_rounds; /* planted before the write; 0 leaves the delay loop out altogether */
    uint32_t expected;
    const volatile uint32_t *reply; /* waited on until it holds `expected`; NULL: no wait */
};

/* The write by which the caller wakes another CPU, for any source but the timer. */
struct prepared_write wake_prepare(enum wake_source source, unsigned cpu_index);

/* Returns whether the reply came. */
bool wake_send(struct prepared_write write, struct signal *signal);
