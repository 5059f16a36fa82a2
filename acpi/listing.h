/* The CPUs and interrupt routes that one table lists. The MADT and the MP table each fill one. */
#pragma once

#include "kernel/machine/firmware.h"

struct listing {
    unsigned cpu_count, ioapic_count;
    uint32_t apic_ids[MAX_CPUS], uids[MAX_CPUS];
    struct ioapic ioapics[MAX_IOAPICS];
    struct isa_route isa[ISA_IRQS];
    unsigned repeated_cpus, excess_cpus, excess_ioapics; /* counts of what was left out */
};

/* The CPU's index, or -1. */
int listing_find_cpu(const struct listing *listing, uint32_t apic_id);

void listing_add_cpu(struct listing *listing, uint32_t apic_id, uint32_t uid);
void listing_add_ioapic(struct listing *listing, struct ioapic ioapic);

/* `flags` holds polarity and trigger mode, which both tables encode alike. */
struct isa_route isa_route_to(unsigned ioapic, unsigned pin, uint16_t flags);
