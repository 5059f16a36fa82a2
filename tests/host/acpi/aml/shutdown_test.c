/* Power-off, reset and the SMI command port, against a model that lists every write. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "acpi/mode.h"
#include "acpi/shutdown.h"
#include "acpi/tables.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"
#include "kernel/memory.h"
#include "kernel/time/clock.h"

#include <cmocka.h>

#define SMI_PORT 0xB2
#define ACPI_ENABLE 0xA0
#define PM1A_CONTROL 0x404
#define KEYBOARD_PULSES "64=fe 64=fe 64=fe 64=fe 64=fe 64=fe 64=fe 64=fe 64=fe 64=fe "
#define LEGACY_RESET KEYBOARD_PULSES "cf9=2 cf9=6 "

static struct firmware firmware;
static struct {
    char writes[512], warning[256];
    uint16_t pm1a_control;
    bool obeys_smi, has_dsdt;
    uint64_t now_ns;
} model;
static jmp_buf triple_fault;

/* OperationRegion (POST, SystemIO, 0x80, 1), a field CODE, and Method (_PTS, 1) {CODE = Arg0} */
#define PTS_CODE                                                                                   \
    "\x5B\x80POST\x01\x0A\x80\x01\x5B\x81\x0BPOST\x01"                                             \
    "CODE\x08\x14\x0C_PTS\x01\x70\x68"                                                             \
    "CODE"

const struct acpi_header *acpi_table(const char *signature, unsigned index)
{
    static const struct {
        struct acpi_header header;
        char code[sizeof PTS_CODE];
    } dsdt = {{.length = sizeof dsdt - 1}, PTS_CODE};
    return model.has_dsdt && !index && !strcmp(signature, "DSDT") ? &dsdt.header : NULL;
}

static void list_write(const char *space, uint64_t address, unsigned bytes, uint32_t value)
{
    size_t used = strlen(model.writes);
    snprintf(model.writes + used, sizeof model.writes - used, "%s%" PRIx64 "%s=%" PRIx32 " ", space,
             address,
             bytes == 1   ? ""
             : bytes == 2 ? "w"
                          : "d",
             value);
}

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    (void)bytes;
    return port == PM1A_CONTROL ? model.pm1a_control : port == 0x64 ? 0xFF /* absent */ : 0;
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    list_write("", port, bytes, value);
    model.pm1a_control |= port == SMI_PORT && value == ACPI_ENABLE && model.obeys_smi;
}

uint32_t hw_mmio_read(uint64_t address, unsigned bytes)
{
    fail_msg("read of %u bytes at %" PRIx64, bytes, address);
    return 0;
}

void hw_mmio_write(uint64_t address, unsigned bytes, uint32_t value)
{
    list_write("@", address, bytes, value);
}

uint64_t hw_ticks(void)
{
    return model.now_ns;
}

void hw_relax(void)
{
    model.now_ns += 50 * NS_PER_US;
}

_Noreturn void hw_triple_fault(void)
{
    longjmp(triple_fault, 1);
}

void log_note(const char *topic, const char *format, ...)
{
    fail_msg("%s: %s", topic, format);
}

void log_warning(const char *topic, const char *format, ...)
{
    (void)topic;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(model.warning, sizeof model.warning, format, arguments);
    va_end(arguments);
}

static struct firmware_register port(uint16_t address)
{
    return (struct firmware_register){.space = SPACE_PORT, .address = address};
}

static int set_up(void **state)
{
    (void)state;
    acpi_mode_restore(&firmware);
    memset(&model, 0, sizeof model);
    model.obeys_smi = true;
    firmware.fixed = (struct fixed_hardware){.present = true,
                                             .smi_command_port = SMI_PORT,
                                             .acpi_enable = ACPI_ENABLE,
                                             .acpi_disable = 0xA1,
                                             .pm1a_event = port(0x400),
                                             .pm1a_control = port(PM1A_CONTROL),
                                             .reset_value = 0x0E};
    firmware.power = (struct power_states){.has_s5 = true, .s5 = {7, 5}};
    return 0;
}

static void power_off_enters_acpi_mode_then_prepares_then_sleeps(void **state)
{
    (void)state;
    model.has_dsdt = true;
    acpi_power_off(&firmware);
    assert_string_equal(model.writes, "b2=a0 80=5 400w=c731 404w=1c01 404w=3c01 ");
    assert_string_equal(model.warning, "The machine ignored the request to power off.");
}

static void power_off_gives_each_block_its_type_and_keeps_other_bits(void **state)
{
    (void)state;
    model.pm1a_control = 0x0A03;
    firmware.fixed.pm1b_control = port(0x804);
    acpi_power_off(&firmware);
    assert_string_equal(model.writes, "400w=c731 404w=1e03 804w=1603 404w=3e03 804w=3603 ");
}

static void power_off_disables_events_and_then_clears_them(void **state)
{
    (void)state;
    firmware.fixed.gpe[0] = (struct event_block){port(0x420), 2};
    firmware.fixed.gpe[1] = (struct event_block){port(0x450), 1};
    acpi_power_off(&firmware);
    assert_string_equal(model.writes, "b2=a0 422=0 423=0 420=ff 421=ff 451=0 450=ff "
                                      "400w=c731 404w=1c01 404w=3c01 ");
}

static void power_off_is_tried_when_firmware_keeps_the_hardware(void **state)
{
    (void)state;
    model.obeys_smi = false;
    acpi_power_off(&firmware);
    assert_string_equal(model.writes, "b2=a0 400w=c731 404w=1c00 404w=3c00 ");
    assert_non_null(strstr(model.warning, "ACPI mode"));
    assert_int_equal(model.now_ns, 8 * NS_PER_S);
}

static void reduced_hardware_has_one_sleep_register(void **state)
{
    (void)state;
    firmware.fixed.hardware_reduced = true;
    firmware.fixed.sleep_control = (struct firmware_register){.address = 0xFEA00200};
    firmware.fixed.sleep_status = (struct firmware_register){.address = 0xFEA00201};
    acpi_power_off(&firmware);
    assert_string_equal(model.writes, "@fea00201=80 @fea00200=3c ");
}

static void power_off_says_what_it_lacks(void **state)
{
    (void)state;
    firmware.power.has_s5 = false;
    acpi_power_off(&firmware);
    assert_non_null(strstr(model.warning, "_S5"));
    firmware.fixed = (struct fixed_hardware){0};
    acpi_power_off(&firmware);
    assert_non_null(strstr(model.warning, "register"));
    assert_string_equal(model.writes, "");
}

static const char *reset_writes(uint8_t space, uint64_t address)
{
    model.writes[0] = '\0';
    firmware.fixed.reset = (struct firmware_register){space, 32, .address = address};
    if (!setjmp(triple_fault))
        machine_reset(&firmware);
    return model.writes;
}

static void reset_tries_every_way_in_turn(void **state)
{
    (void)state;
    assert_string_equal(reset_writes(SPACE_PORT, 0xCF9), LEGACY_RESET);
    firmware.fixed.flags = BIT(10);
    assert_string_equal(reset_writes(SPACE_PORT, 0xCF9), "cf9=e " LEGACY_RESET);
    assert_string_equal(reset_writes(SPACE_MEMORY, 0xFED00000), "@fed00000=e " LEGACY_RESET);
    assert_string_equal(reset_writes(SPACE_PCI, 0x1F00030045), "cf8d=8000fb44 cfd=e " LEGACY_RESET);
    assert_string_equal(reset_writes(SPACE_MEMORY, 0), LEGACY_RESET);
}

static void cst_is_claimed_only_if_the_fadt_asks(void **state)
{
    (void)state;
    assert_false(acpi_mode_claim_cst(&firmware));
    firmware.fixed.cst_control = 0x85;
    assert_true(acpi_mode_claim_cst(&firmware));
    assert_string_equal(model.writes, "b2=85 ");
}

static void acpi_mode_is_left_only_if_we_entered_it(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 2; round++) { /* the second finds the mode set */
        assert_true(acpi_mode_enter(&firmware));
        acpi_mode_restore(&firmware);
        assert_string_equal(model.writes, "b2=a0 b2=a1 ");
    }
}

int main(void)
{
    static uint8_t pool[1 << 18];
    memory_add((uintptr_t)pool, sizeof pool);
    clock_set_rate(NS_PER_S);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(power_off_enters_acpi_mode_then_prepares_then_sleeps, set_up),
        cmocka_unit_test_setup(power_off_gives_each_block_its_type_and_keeps_other_bits, set_up),
        cmocka_unit_test_setup(power_off_disables_events_and_then_clears_them, set_up),
        cmocka_unit_test_setup(acpi_mode_is_left_only_if_we_entered_it, set_up),
        cmocka_unit_test_setup(power_off_is_tried_when_firmware_keeps_the_hardware, set_up),
        cmocka_unit_test_setup(reduced_hardware_has_one_sleep_register, set_up),
        cmocka_unit_test_setup(power_off_says_what_it_lacks, set_up),
        cmocka_unit_test_setup(reset_tries_every_way_in_turn, set_up),
        cmocka_unit_test_setup(cst_is_claimed_only_if_the_fadt_asks, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
