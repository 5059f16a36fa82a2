/* The MWAIT hints that Linux's intel_idle uses, on the models for which it has its own table. */
#pragma once

#include "kernel/cpu/identity.h"

/* Whether there is such a table. Without one, Linux takes the states from _CST. */
bool linux_has_hints(const struct cpu_identity *identity);

/* Whether the table has this hint. Linux also requires CPUID to list its group. */
bool linux_uses_hint(const struct cpu_identity *identity, uint32_t hint);
