/* The I/O APICs. One CPU at a time. */
#pragma once

#include "kernel/machine/firmware.h"

/* The highest APIC ID that an I/O APIC can reach without interrupt remapping. */
#define IOAPIC_MAX_DESTINATION 0xFE

void ioapic_mask_all(const struct firmware *firmware);

/* For an ISA interrupt whose route is present. */
void ioapic_route(const struct firmware *firmware, unsigned irq, uint32_t apic_id, unsigned vector);
void ioapic_mask(const struct firmware *firmware, unsigned irq);
