/*
 * Gives CPUs their roles for one block. Every CPU without a role is parked, the boot CPU too:
 * a coordinator that spun would spoil SMT and turbo results.
 */
#pragma once

#include "idle/method.h"

struct role {
    unsigned cpu; /* index into machine.cpus */
    void (*play)(void *argument);
    void *argument;
    unsigned
        evidence; /* for block_play(): what this CPU's sensors stand for, as `enum span_role` */
};

/* What a started CPU does for the rest of the run. */
void team_serve(void);

/*
 * How CPUs without a role wait from now on; `timed` is for those that also need their timer.
 * Until this is called they halt.
 */
void team_set_parking(const struct idle_method *deepest, const struct idle_method *timed);

/*
 * On the boot CPU: plays the roles, one CPU each, and returns why that failed, or NULL.
 *
 * roles[0] leads. It starts once all the others have, and when it returns they are told to stop.
 * A CPU that does not stop, or a leader that outlasts `expected_ns` by far, is pulled out by NMI.
 * Nothing watches over the boot CPU while it leads. Where it follows, its role must ask
 * team_stopping() after every sleep, which its timer ends for that purpose if the leader dies.
 */
const char *team_run(const struct role *roles, unsigned count, uint64_t expected_ns);

/* Whether a CPU has stopped answering, so that every team_run() with it fails. */
bool team_has_lost(unsigned cpu);

/* The rest is for roles. */

bool team_stopping(void);

/* Rings another CPU's doorbell with RING_NUDGE. */
void team_nudge(unsigned cpu);

/* Idles until the leader has returned. */
void team_idle(const struct idle_method *method, struct idle_tally *tally);

/* Parks until `*done`, which its writer follows with a nudge, or for `ns`. Returns `*done`. */
bool team_park_until(const volatile bool *done, uint64_t ns);
