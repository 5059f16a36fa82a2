#include "kernel/pci.h"

#include "kernel/hw.h"

#define ADDRESS_PORT 0xCF8
#define DATA_PORT 0xCFC

static void select_register(uint8_t function, uint8_t offset)
{
    hw_port_write(ADDRESS_PORT, 4, (uint32_t)BIT(31) | (uint32_t)function << 8 | offset);
}

uint32_t pci_read(uint8_t function, uint8_t offset)
{
    select_register(function, offset);
    return hw_port_read(DATA_PORT, 4);
}

void pci_write(uint8_t function, uint8_t offset, uint32_t value)
{
    select_register(function, offset);
    hw_port_write(DATA_PORT, 4, value);
}
