/* Operation regions on a real machine. */
#include "acpi/aml/platform.h"
#include "acpi/registers.h"
#include "kernel/hw.h"
#include "kernel/time/clock.h"

struct protected_range {
    uint8_t space;
    uint64_t first, last;
};

/* What AML may not write: lasting storage, and the devices that the kernel itself programs. */
static const struct protected_range protected_ranges[] = {
    {SPACE_MEMORY, 0xFF000000, 0xFFFFFFFF}, /* firmware's flash */
    {SPACE_MEMORY, 0xFEE00000, 0xFEEFFFFF}, /* local APIC */
    {SPACE_PORT, 0x71, 0x71},               /* CMOS data, in each bank and alias */
    {SPACE_PORT, 0x73, 0x73},
    {SPACE_PORT, 0x75, 0x75},
    {SPACE_PORT, 0x77, 0x77},
    {SPACE_PORT, 0x170, 0x177}, /* ATA */
    {SPACE_PORT, 0x1F0, 0x1F7},
    {SPACE_PORT, 0x20, 0x21}, /* PIC */
    {SPACE_PORT, 0xA0, 0xA1},
    {SPACE_PORT, 0x40, 0x43}, /* PIT */
};

static bool is_protected(const struct aml_access *access)
{
    for (size_t i = 0; i < COUNT_OF(protected_ranges); i++) {
        const struct protected_range *range = &protected_ranges[i];
        if (access->space == range->space && access->address <= range->last &&
            access->address + access->bytes > range->first)
            return true;
    }
    return false;
}

static enum aml_status access_port(uint64_t port, const struct aml_access *access, uint32_t *value)
{
    if (port > 0x10000u - access->bytes)
        return AML_OUT_OF_RANGE;
    if (access->write)
        hw_port_write((uint16_t)port, access->bytes, *value);
    else
        *value = hw_port_read((uint16_t)port, access->bytes);
    return AML_OK;
}

static enum aml_status access_pci(const struct aml_access *access, uint32_t *value)
{
    /* The data port is a window of one dword. */
    if (access->address % 4 + access->bytes > 4)
        return AML_OUT_OF_RANGE;
    uint16_t port = pci_select(access->address);
    return port ? access_port(port, access, value) : AML_NO_DRIVER;
}

static enum aml_status access_hardware(const struct aml_access *access, uint32_t *value)
{
    if (access->write && is_protected(access))
        return AML_PROTECTED;
    switch (access->space) {
    case SPACE_MEMORY:
        if (access->write)
            hw_mmio_write(access->address, access->bytes, *value);
        else
            *value = hw_mmio_read(access->address, access->bytes);
        return AML_OK;
    case SPACE_PORT:
        return access_port(access->address, access, value);
    case SPACE_PCI:
        return access_pci(access, value);
    default:
        return AML_NO_DRIVER;
    }
}

static void delay_us(uint32_t us)
{
    clock_delay(us * NS_PER_US);
}

static uint64_t now_us(void)
{
    return hw_ticks() / MAX(clock_ticks_from_ns(NS_PER_US), 1);
}

const struct aml_platform aml_hardware = {access_hardware, delay_us, now_us};
