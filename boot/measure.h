/* The middle of a boot: from starting the CPUs to handing them back as they were found. */
#pragma once

#include "idle/catalog.h"

/* What differs between a real boot, a modelled one and one that only plans. */
struct boot_steps {
    uint32_t trampoline; /* a free page below 1 MiB, or 0 */
    void (*read_aml)(void);
    void (*use)(const struct machine *machine, const struct options *options,
                const struct catalog *catalog);
};

/* On the boot CPU, once it is identified and the tables are read. */
void measure_machine(struct machine *machine, struct options *options,
                     const struct boot_steps *steps);
