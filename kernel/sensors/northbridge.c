/* Registers, offsets and the erratum are as in Linux's drivers/hwmon/k10temp.c. */
#include "kernel/sensors/northbridge.h"

#include <string.h>

#include "kernel/pci.h"

#define DRAM_FUNCTION PCI_FUNCTION(0x18, 2)
#define MISC_FUNCTION PCI_FUNCTION(0x18, 3)
#define DRAM_CONFIG_HIGH 0x94
#define THERMAL_CONTROL 0x64
#define REPORTED_TEMPERATURE 0xA4
#define ZEN_TEMPERATURE 0x59800
#define CARRIZO_BASE 0xD8200C00

#define ZEN_LIMIT_CELSIUS 95
#define K10_LIMIT_CELSIUS 70

/* The host bridge has windows of two registers: an address, and then its data. */
static uint32_t read_indirect(uint8_t window, uint32_t address)
{
    pci_write(PCI_HOST_BRIDGE, window, address);
    return pci_read(PCI_HOST_BRIDGE, window + 4);
}

static uint32_t read_before_zen(enum northbridge kind, uint8_t offset)
{
    return kind == NORTHBRIDGE_CARRIZO ? read_indirect(0xB8, CARRIZO_BASE + offset)
                                       : pci_read(MISC_FUNCTION, offset);
}

double northbridge_celsius(const struct amd_thermometer *thermometer)
{
    bool zen = thermometer->kind == NORTHBRIDGE_ZEN;
    uint32_t value = zen ? read_indirect(0x60, ZEN_TEMPERATURE)
                         : read_before_zen(thermometer->kind, REPORTED_TEMPERATURE);
    if (!value || value == UINT32_MAX)
        return UNKNOWN;
    bool wide_range = (zen && value & BIT(19)) || bits(value, 17, 16) == 3;
    return bits(value, 31, 21) / 8.0 - (wide_range ? 49 : 0) - thermometer->offset;
}

static bool is_amd(uint8_t function)
{
    uint32_t vendor = bits(pci_read(function, PCI_IDS), 15, 0);
    return vendor == 0x1022 || vendor == 0x1D94; /* or Hygon */
}

/* Sockets F and AM2+. DDR3 shows socket AM3, and so does a core that came later. */
static bool has_erratum_319(const struct cpu_identity *identity)
{
    uint32_t socket = bits(cpu_leaf(0x80000001, 0).ebx, 31, 28);
    if (identity->family != 0x10 || socket > 1)
        return false;
    if (socket == 0)
        return true;
    bool early = identity->model < 4 || (identity->model == 4 && identity->stepping <= 2);
    return early && !(pci_read(DRAM_FUNCTION, DRAM_CONFIG_HIGH) & BIT(8));
}

static double offset_of(const char *brand)
{
    static const struct {
        const char *brand;
        double offset;
    } offsets[] = {
        {"AMD Ryzen 5 1600X", 20},         {"AMD Ryzen 7 1700X", 20},
        {"AMD Ryzen 7 1800X", 20},         {"AMD Ryzen 7 2700X", 10},
        {"AMD Ryzen Threadripper 19", 27}, {"AMD Ryzen Threadripper 29", 27},
    };
    for (unsigned i = 0; i < COUNT_OF(offsets); i++)
        if (!strncmp(brand, offsets[i].brand, strlen(offsets[i].brand)))
            return offsets[i].offset;
    return 0;
}

static double limit_before_zen(enum northbridge kind)
{
    uint32_t control = read_before_zen(kind, THERMAL_CONTROL);
    return control & 1 ? 52 + bits(control, 22, 16) / 2.0 : K10_LIMIT_CELSIUS;
}

const char *northbridge_probe(const struct cpu_identity *identity,
                              struct amd_thermometer *thermometer)
{
    enum northbridge kind = generation_of(identity)->northbridge;
    if (!is_amd(MISC_FUNCTION) || (kind != NORTHBRIDGE_K10 && !is_amd(PCI_HOST_BRIDGE)))
        return "no AMD northbridge answers";
    if (has_erratum_319(identity))
        return "unreliable in this socket (AMD erratum 319)";
    thermometer->kind = kind;
    thermometer->offset = offset_of(identity->brand);
    thermometer->limit =
        kind == NORTHBRIDGE_ZEN ? ZEN_LIMIT_CELSIUS - thermometer->offset : limit_before_zen(kind);
    return is_known(northbridge_celsius(thermometer)) ? NULL : "the northbridge gives no reading";
}
