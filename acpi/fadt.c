#include "acpi/fadt.h"

#include <inttypes.h>
#include <string.h>

#include "acpi/bytes.h"
#include "kernel/log/log.h"

#define HAS_8042 BIT(1) /* of the boot flags, from revision 3 */
#define TIMER_HAS_32_BITS BIT(8)
#define RESET_SUPPORTED BIT(10)
#define HARDWARE_REDUCED BIT(20)

/* ACPI 6.5, table 5.9. Each revision added to the end. */
struct __attribute__((packed)) fadt {
    struct acpi_header header;
    uint32_t facs, dsdt;
    uint8_t reserved, profile;
    uint16_t sci;
    uint32_t smi_command;
    uint8_t acpi_enable, acpi_disable, s4_request, pstate_control;
    uint32_t pm1a_event, pm1b_event, pm1a_control, pm1b_control, pm2_control, pm_timer, gpe[2];
    uint8_t pm1_event_bytes, pm1_control_bytes, pm2_control_bytes, pm_timer_bytes;
    uint8_t gpe_bytes[2], gpe1_base, cst_control;
    uint16_t c2_latency, c3_latency;
    uint8_t unused[9];
    uint16_t boot_flags;
    uint8_t reserved_too;
    uint32_t flags;
    struct generic_address reset;
    uint8_t reset_value, minor_fields[3];
    uint64_t x_facs, x_dsdt;
    struct generic_address x_pm1a_event, x_pm1b_event, x_pm1a_control, x_pm1b_control;
    struct generic_address x_pm2_control, x_pm_timer, x_gpe[2], sleep_control, sleep_status;
};

#define ACPI_1_LENGTH offsetof(struct fadt, reset)
_Static_assert(ACPI_1_LENGTH == 116 && offsetof(struct fadt, sleep_control) == 244, "FADT layout");

/* Fields that an older table lacks read as zero. */
static struct fadt widen(const struct acpi_header *table)
{
    struct fadt fadt = {0};
    memcpy(&fadt, table, MIN(table->length, sizeof fadt));
    return fadt;
}

struct dsdt_pointers fadt_dsdt_pointers(const struct acpi_header *table)
{
    struct fadt fadt = widen(table);
    return (struct dsdt_pointers){fadt.x_dsdt, fadt.dsdt};
}

bool fadt_denies_8042(const struct acpi_header *table)
{
    struct fadt fadt = widen(table);
    return fadt.flags & HARDWARE_REDUCED || (table->revision >= 3 && !(fadt.boot_flags & HAS_8042));
}

/* The wide address wins, but its width is often wrong where the old length is right. */
static struct firmware_register block(struct generic_address wide, uint32_t port, uint8_t bytes)
{
    struct firmware_register chosen = register_from(wide);
    if (!chosen.address)
        chosen = register_from((struct generic_address){.space = SPACE_PORT, .address = port});
    if (chosen.address && bytes && bytes < 32)
        chosen.bit_width = bytes * 8;
    return chosen;
}

static struct firmware_register reset_register(const struct fadt *fadt)
{
    if (!(fadt->flags & RESET_SUPPORTED))
        return (struct firmware_register){0};
    if (fadt->reset.space == SPACE_PCI)
        return (struct firmware_register){SPACE_PCI, 8, 0, 1, fadt->reset.address};
    return register_from(fadt->reset);
}

static void read_legacy_hardware(struct fixed_hardware *fixed, const struct fadt *fadt)
{
    fixed->smi_command_port = fadt->smi_command <= UINT16_MAX ? fadt->smi_command : 0;
    fixed->acpi_enable = fadt->acpi_enable;
    fixed->acpi_disable = fadt->acpi_disable;
    /* Reserved before ACPI 2.0, and not always zero then. */
    if (fadt->header.length > offsetof(struct fadt, x_facs))
        fixed->cst_control = fadt->cst_control;
    fixed->pm1a_event = block(fadt->x_pm1a_event, fadt->pm1a_event, fadt->pm1_event_bytes);
    fixed->pm1b_event = block(fadt->x_pm1b_event, fadt->pm1b_event, fadt->pm1_event_bytes);
    fixed->pm1a_control = block(fadt->x_pm1a_control, fadt->pm1a_control, fadt->pm1_control_bytes);
    fixed->pm1b_control = block(fadt->x_pm1b_control, fadt->pm1b_control, fadt->pm1_control_bytes);
    /* These blocks are optional, and length 0 denies one whatever its address. */
    if (fadt->pm2_control_bytes)
        fixed->pm2_control = block(fadt->x_pm2_control, fadt->pm2_control, fadt->pm2_control_bytes);
    for (size_t i = 0; i < COUNT_OF(fixed->gpe); i++) {
        struct firmware_register first = block(fadt->x_gpe[i], fadt->gpe[i], 1);
        fixed->gpe[i] = (struct event_block){first, first.address ? fadt->gpe_bytes[i] / 2U : 0};
    }
}

struct fixed_hardware fadt_parse(const struct acpi_header *table)
{
    if (table->length < ACPI_1_LENGTH) {
        log_warning("acpi", "The FADT is cut short at %" PRIu32 " bytes, and is ignored.",
                    table->length);
        return (struct fixed_hardware){0};
    }
    struct fadt fadt = widen(table);
    struct fixed_hardware fixed = {
        .present = true,
        .hardware_reduced = fadt.flags & HARDWARE_REDUCED,
        .flags = fadt.flags,
        .c2_latency_us = fadt.c2_latency,
        .c3_latency_us = fadt.c3_latency,
        .reset = reset_register(&fadt),
        .reset_value = fadt.reset_value,
        .sleep_control = register_from(fadt.sleep_control),
        .sleep_status = register_from(fadt.sleep_status),
        /* Even hardware-reduced machines may name one. Calibration sees whether it counts. */
        .pm_timer = block(fadt.x_pm_timer, fadt.pm_timer, sizeof(uint32_t)),
    };
    if (fixed.pm_timer.address)
        fixed.pm_timer_bits = fadt.flags & TIMER_HAS_32_BITS ? 32 : 24;
    if (!fixed.hardware_reduced)
        read_legacy_hardware(&fixed, &fadt);
    return fixed;
}
