#include "tests/host/support/topology.h"

#include <string.h>

void machine_add_core(struct machine *machine, unsigned threads)
{
    for (unsigned i = 0; i < threads; i++) {
        machine->cpus[machine->cpu_count] = (struct cpu){
            .apic_id = machine->cpu_count,
            .online = true,
            .identity = {.vendor = VENDOR_INTEL,
                         .has = {.tsc = true, .apic = true, .invariant_tsc = true, .arat = true}},
            .package = machine->package_count - 1,
            .llc = machine->package_count - 1,
            .core = machine->core_count,
        };
        machine->online_count = ++machine->cpu_count;
    }
    machine->core_count++;
}

void machine_make_up(struct machine *machine, unsigned packages, unsigned cores, unsigned threads)
{
    memset(machine, 0, sizeof *machine);
    machine->apic = APIC_XAPIC;
    while (machine->package_count < packages) {
        machine->package_count++;
        for (unsigned core = 0; core < cores; core++)
            machine_add_core(machine, threads);
    }
}
