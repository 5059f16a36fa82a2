/* The ways in which a boot ends. Each closes the log. */
#pragma once

#include "kernel/options.h"
#include "kernel/traps.h"

/* Both stay in use. Until this call, and on a CPU without a TSC, the end is a halt. */
void finish_prepare(const struct machine *machine, const struct options *options);

/* The summary and the `end` record. Only the first call does anything. */
void finish_log(void);

/* On the boot CPU: that, and then what save= and done= ask for. */
_Noreturn void finish(void);

/*
 * The same on a CPU that faulted, which first stops the others and prints its registers. It returns
 * only from a machine check that has interrupted such an ending.
 */
void finish_after_exception(const struct trap_frame *frame);
