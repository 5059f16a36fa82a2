/* Registers that firmware names by address. `bytes` is 1, 2 or 4. */
#pragma once

#include "kernel/machine/firmware.h"

/* An absent register, or one in a space that we cannot reach, reads as 0 and ignores writes. */
uint32_t acpi_register_read(const struct firmware_register *reg, unsigned bytes);
void acpi_register_write(const struct firmware_register *reg, unsigned bytes, uint32_t value);

/* A place in PCI configuration space, laid out as in memory-mapped configuration. */
static inline uint64_t pci_address(uint16_t segment, uint8_t bus, unsigned device,
                                   unsigned function, unsigned offset)
{
    return (uint64_t)segment << 28 | (uint32_t)bus << 20 | device << 15 | function << 12 | offset;
}

/* Points port 0xCF8 at `address` and gives the data port, or 0 if ports cannot reach it. */
uint16_t pci_select(uint64_t address);
