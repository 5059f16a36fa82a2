/* The orders of access are those of Linux: acpica/hwsleep.c, hwesleep.c and x86's reboot.c. */
#include "acpi/shutdown.h"

#include "acpi/mode.h"
#include "acpi/power_states.h"
#include "acpi/registers.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"
#include "kernel/time/clock.h"

#define PM1_ALL_STATUS 0xC731u /* write 1 to clear; a pending event would wake the machine */
#define PM1_GLOBAL_RELEASE 0x0004u
#define PM1_SLEEP_TYPE_SHIFT 10
#define PM1_SLEEP_TYPE 0x1C00u
#define PM1_SLEEP_ENABLE 0x2000u
#define REDUCED_SLEEP_TYPE_SHIFT 2
#define REDUCED_SLEEP_ENABLE 0x20u
#define REDUCED_WAKE_STATUS 0x80u
#define POWER_OFF_WAIT_NS (5 * NS_PER_S)

#define FADT_HAS_RESET_REGISTER BIT(10)
#define KEYBOARD_PORT 0x64
#define KEYBOARD_BUSY 0x02
#define KEYBOARD_PULSE_RESET 0xFE
#define KEYBOARD_TRIES 10
#define KEYBOARD_WAIT_NS (10 * NS_PER_MS)
#define RESET_CONTROL_PORT 0xCF9
#define RESET_HARD 0x02
#define RESET_NOW 0x04
#define RESET_STEP_NS (50 * NS_PER_US)
#define RESET_WAIT_NS (50 * NS_PER_MS) /* some boards act on the FADT's register after 15 ms */

static void write_sleep_types(const struct firmware *firmware, uint32_t control)
{
    const uint8_t *s5 = firmware->power.s5;
    acpi_register_write(&firmware->fixed.pm1a_control, 2,
                        control | bits(s5[0], 2, 0) << PM1_SLEEP_TYPE_SHIFT);
    acpi_register_write(&firmware->fixed.pm1b_control, 2,
                        control | bits(s5[1], 2, 0) << PM1_SLEEP_TYPE_SHIFT);
}

static void fill_event_bytes(const struct event_block *block, unsigned offset, uint8_t value)
{
    struct firmware_register each = block->first;
    each.address += offset;
    for (unsigned i = 0; i < block->bytes; i++, each.address++)
        acpi_register_write(&each, 1, value);
}

/* An event that firmware left enabled would switch the machine on again. */
static void silence_events(const struct event_block *block)
{
    fill_event_bytes(block, block->bytes, 0);
    fill_event_bytes(block, 0, UINT8_MAX);
}

static void sleep_through_pm1(const struct firmware *firmware)
{
    const struct fixed_hardware *fixed = &firmware->fixed;
    for (size_t i = 0; i < COUNT_OF(fixed->gpe); i++)
        silence_events(&fixed->gpe[i]);
    acpi_register_write(&fixed->pm1a_event, 2, PM1_ALL_STATUS);
    acpi_register_write(&fixed->pm1b_event, 2, PM1_ALL_STATUS);
    uint32_t control =
        acpi_register_read(&fixed->pm1a_control, 2) | acpi_register_read(&fixed->pm1b_control, 2);
    control &= ~(PM1_SLEEP_TYPE | PM1_SLEEP_ENABLE | PM1_GLOBAL_RELEASE);
    /* Some chipsets need the type to be in place before the enable bit is set. */
    write_sleep_types(firmware, control);
    write_sleep_types(firmware, control | PM1_SLEEP_ENABLE);
}

static void sleep_through_control_register(const struct firmware *firmware)
{
    uint32_t type = bits(firmware->power.s5[0], 2, 0) << REDUCED_SLEEP_TYPE_SHIFT;
    acpi_register_write(&firmware->fixed.sleep_status, 1, REDUCED_WAKE_STATUS);
    acpi_register_write(&firmware->fixed.sleep_control, 1, type | REDUCED_SLEEP_ENABLE);
}

void acpi_power_off(const struct firmware *firmware)
{
    const struct fixed_hardware *fixed = &firmware->fixed;
    if (!(fixed->hardware_reduced ? fixed->sleep_control : fixed->pm1a_control).address) {
        log_warning("power-off", "Cannot power off: ACPI names no sleep control register.");
        return;
    }
    if (!firmware->power.has_s5) {
        log_warning("power-off", "Cannot power off: _S5 was not read from the AML.");
        return;
    }
    bool in_acpi_mode = acpi_mode_enter(firmware); /* most chipsets obey in either mode */
    power_states_prepare_off();
    if (fixed->hardware_reduced)
        sleep_through_control_register(firmware);
    else
        sleep_through_pm1(firmware);
    clock_delay(POWER_OFF_WAIT_NS);
    log_warning("power-off", "The machine ignored the request to power off%s.",
                in_acpi_mode ? "" : ", and the one to enter ACPI mode");
}

static void reset_through_fadt(const struct fixed_hardware *fixed)
{
    if (!(fixed->flags & FADT_HAS_RESET_REGISTER))
        return;
    /* One byte, whatever width the FADT claims. */
    acpi_register_write(&fixed->reset, 1, fixed->reset_value);
    clock_delay(RESET_WAIT_NS);
}

static void reset_through_keyboard(void)
{
    for (unsigned attempt = 0; attempt < KEYBOARD_TRIES; attempt++) {
        uint64_t deadline = clock_deadline(KEYBOARD_WAIT_NS);
        while ((hw_port_read(KEYBOARD_PORT, 1) & KEYBOARD_BUSY) && !clock_passed(deadline))
            hw_relax();
        hw_port_write(KEYBOARD_PORT, 1, KEYBOARD_PULSE_RESET);
        clock_delay(RESET_STEP_NS);
    }
    clock_delay(RESET_WAIT_NS);
}

static void reset_through_chipset(void)
{
    hw_port_write(RESET_CONTROL_PORT, 1, RESET_HARD);
    clock_delay(RESET_STEP_NS);
    hw_port_write(RESET_CONTROL_PORT, 1, RESET_HARD | RESET_NOW);
    clock_delay(RESET_WAIT_NS);
}

_Noreturn void machine_reset(const struct firmware *firmware)
{
    reset_through_fadt(&firmware->fixed);
    reset_through_keyboard();
    reset_through_chipset();
    hw_triple_fault();
}
