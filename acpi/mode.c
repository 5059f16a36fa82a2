#include "acpi/mode.h"

#include "acpi/registers.h"
#include "kernel/hw.h"
#include "kernel/log/setting.h"
#include "kernel/time/clock.h"

#define PM1_SCI_ENABLE BIT(0)
#define MODE_TIMEOUT_NS (3 * NS_PER_S) /* as in ACPICA's acpi_enable() */

static bool asked_for_acpi_mode;

static bool in_acpi_mode(const struct fixed_hardware *fixed)
{
    return (acpi_register_read(&fixed->pm1a_control, 2) |
            acpi_register_read(&fixed->pm1b_control, 2)) &
           PM1_SCI_ENABLE;
}

static bool send_command(const struct fixed_hardware *fixed, uint8_t command)
{
    if (!command || !fixed->smi_command_port || fixed->smi_command_port > UINT16_MAX)
        return false;
    hw_port_write((uint16_t)fixed->smi_command_port, 1, command);
    return true;
}

bool acpi_mode_enter(const struct firmware *firmware)
{
    const struct fixed_hardware *fixed = &firmware->fixed;
    if (!fixed->present)
        return false;
    if (fixed->hardware_reduced || !fixed->smi_command_port || in_acpi_mode(fixed))
        return true;
    if (!send_command(fixed, fixed->acpi_enable))
        return false;
    asked_for_acpi_mode = true;
    uint64_t deadline = clock_deadline(MODE_TIMEOUT_NS);
    while (!in_acpi_mode(fixed)) {
        if (clock_passed(deadline))
            return false;
        hw_relax();
    }
    return true;
}

void acpi_mode_restore(const struct firmware *firmware)
{
    if (asked_for_acpi_mode)
        send_command(&firmware->fixed, firmware->fixed.acpi_disable);
    asked_for_acpi_mode = false;
}

void acpi_mode_report(const struct firmware *firmware)
{
    const struct fixed_hardware *fixed = &firmware->fixed;
    bool is_on = fixed->present && (fixed->hardware_reduced || in_acpi_mode(fixed));
    setting_record("acpi_mode", !fixed->present ? NULL : is_on ? "on" : "off", "there is no FADT");
}

bool acpi_mode_claim_cst(const struct firmware *firmware)
{
    return send_command(&firmware->fixed, firmware->fixed.cst_control);
}
