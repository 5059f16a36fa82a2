/* What no dump shows: MSRs, live APIC IDs, CPUs that failed, and the text for people. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "kernel/console/console.h"
#include "kernel/cpu/dump.h"
#include "kernel/cpu/topology.h"
#include "kernel/log/summary.h"
#include "kernel/machine/describe.h"

#define LIMIT BIT(22)
#define PENTIUM_III 0x673
#define SERIAL_NUMBER 0x5E71A1

static struct machine machine;
static uint32_t signature;
static uint64_t misc_enable;
static unsigned msr_accesses, summary_lines;
static char screen[8192];

/* As on Intel's hardware, a leaf past the last repeats the last. */
struct cpuid_leaf hw_cpuid(uint32_t leaf, uint32_t subleaf)
{
    (void)subleaf;
    uint32_t last = misc_enable & LIMIT ? 2 : signature == PENTIUM_III ? 3 : 5;
    const struct cpuid_leaf leaves[] = {
        {last, 0x756E6547, 0x6C65746E, 0x49656E69},
        {signature, 0x00020800, BIT(3), BIT(28)},
        {0x03020101, 0xFFFFFFFF, 0xFFFFFFFF, 0x0C040841},
        {0, 0, SERIAL_NUMBER, SERIAL_NUMBER},
        {0x04000000 | 1, 0, 0, 0},
        {64, 64, 3, 0x20},
    };
    return leaves[MIN(leaf, last)];
}

bool hw_msr_read(uint32_t msr, uint64_t *value)
{
    msr_accesses++;
    *value = misc_enable;
    return msr == 0x1A0;
}

bool hw_msr_write(uint32_t msr, uint64_t value)
{
    msr_accesses++;
    misc_enable = value;
    return msr == 0x1A0;
}

uint64_t hw_ticks(void)
{
    return 0;
}

void hw_relax(void)
{
}

void console_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(screen + strlen(screen), sizeof screen - strlen(screen), format, arguments);
    va_end(arguments);
}

void console_write_data(const char *bytes, size_t length)
{
    (void)bytes;
    (void)length;
}

void summary_add(enum summary_section section, const char *format, ...)
{
    (void)format;
    summary_lines += section == SUMMARY_MACHINE;
}

static void lifting_the_limit_turns_threads_into_cores(void **state)
{
    (void)state;
    struct cpu_identity identity;
    signature = 0x6F6;
    misc_enable = LIMIT | 0x81;
    cpu_identify(&identity);
    assert_true(identity.leaves_hidden);
    assert_int_equal(identity.position.core_bits, 1);

    cpu_lift_cpuid_limit();
    assert_int_equal(misc_enable, 0x81);
    cpu_identify(&identity);
    assert_false(identity.leaves_hidden);
    assert_int_equal(identity.position.core_bits, 0);
    assert_int_equal(identity.mwait_substates, 0x20);

    msr_accesses = 0;
    cpu_lift_cpuid_limit();
    assert_int_equal(msr_accesses, 1);
}

static void a_p6_is_spared_the_msr_and_the_leaves_it_lacks(void **state)
{
    (void)state;
    struct cpu_identity identity;
    signature = 0x665;
    misc_enable = LIMIT;
    msr_accesses = 0;
    cpu_lift_cpuid_limit();
    assert_int_equal(msr_accesses, 0);
    cpu_identify(&identity);
    assert_string_equal(identity.brand, "");
    assert_false(identity.has.waitpkg || identity.has.invariant_tsc);
    assert_int_equal(identity.l1_bytes, 16 << 10);
    assert_int_equal(identity.llc_bytes, 128 << 10);
}

static void a_pentium_iii_s_serial_number_stays_out_of_the_dump(void **state)
{
    (void)state;
    struct cpuid_dump dump;
    signature = PENTIUM_III;
    misc_enable = 0;
    cpuid_dump_capture(&dump);
    assert_in_range(dump.count, 3, MAX_DUMPED_LEAVES);
    for (unsigned i = 0; i < dump.count; i++)
        assert_int_not_equal(dump.rows[i].value.edx, SERIAL_NUMBER);
}

/* Two threads to a core, and `per_package` CPUs to a package and its cache. */
static void build_machine(unsigned count, unsigned per_package)
{
    memset(&machine, 0, sizeof machine);
    machine.cpu_count = count;
    unsigned width = __builtin_ctz(per_package);
    for (unsigned i = 0; i < count; i++)
        machine.cpus[i] = (struct cpu){
            .apic_id = i,
            .online = true,
            .failure = "it did not answer",
            .identity = {.vendor_name = "GenuineIntel",
                         .position = {.has_apic_id = true,
                                      .apic_id = i,
                                      .core_bits = 1,
                                      .package_bits = width,
                                      .llc_bits = width,
                                      .llc_level = 3}},
            .tsc_offset = {true, -10 - (int)i, 20},
        };
}

static void cpuid_ids_outrank_live_ones_unless_they_repeat(void **state)
{
    (void)state;
    build_machine(4, 4);
    for (unsigned i = 0; i < 4; i++)
        machine.cpus[i].apic_id = 3 + i;
    topology_group(&machine);
    assert_int_equal(machine.package_count, 1);
    assert_int_equal(machine.core_count, 2);

    machine.cpus[3].identity.position.apic_id = 0;
    topology_group(&machine);
    assert_int_equal(machine.package_count, 2);
    assert_int_equal(machine.core_count, 3);
}

static void a_failed_cpu_is_in_no_group_and_is_named(void **state)
{
    (void)state;
    build_machine(4, 2);
    machine.cpus[2] = (struct cpu){.apic_id = 2, .failure = "it did not answer"};
    machine.cpus[3].apic_id = 1000;
    topology_group(&machine);
    assert_int_equal(machine.online_count, 3);
    assert_int_equal(machine.cpus[2].core, NO_GROUP);
    assert_int_equal(machine.cpus[3].package, 1);

    screen[0] = '\0';
    machine_describe(&machine);
    assert_non_null(strstr(screen, "2 packages, 2 cores, 3 CPUs (1 more failed)"));
    assert_non_null(strstr(screen, "APIC ID 2 failed: it did not answer"));
    assert_non_null(strstr(screen, "-13 to 20"));
}

static void one_kind_of_hybrid_core_is_no_kind(void **state)
{
    (void)state;
    build_machine(3, 4);
    machine.cpus[0].identity.core_type = machine.cpus[1].identity.core_type = CORE_PERFORMANCE;
    machine.cpus[2].identity.core_type = CORE_EFFICIENCY;
    topology_group(&machine);
    assert_string_equal(core_type_name(machine.cpus[0].identity.core_type), "performance");
    machine.cpus[2].online = false;
    topology_group(&machine);
    assert_null(core_type_name(machine.cpus[0].identity.core_type));
}

static void the_largest_machine_is_described_briefly(void **state)
{
    (void)state;
    build_machine(MAX_CPUS, 64);
    machine.virtual_name = "QEMU";
    for (unsigned i = MAX_CPUS - 100; i < MAX_CPUS; i++)
        machine.cpus[i].online = false;
    topology_group(&machine);
    screen[0] = '\0';
    summary_lines = 0;
    machine_describe(&machine);
    assert_non_null(strstr(screen, " 1: 32 cores, 64 CPUs, 1 LLC, TSC offsets -137 to 20 ticks"));
    assert_non_null(strstr(screen, "and 92 more failed"));
    assert_int_equal(summary_lines, 3);

    unsigned lines = 0;
    for (const char *line = strtok(screen, "\n"); line; line = strtok(NULL, "\n"), lines++)
        assert_in_range(strlen(line), 1, CONSOLE_COLUMNS);
    assert_in_range(lines, 1, 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lifting_the_limit_turns_threads_into_cores),
        cmocka_unit_test(a_p6_is_spared_the_msr_and_the_leaves_it_lacks),
        cmocka_unit_test(a_pentium_iii_s_serial_number_stays_out_of_the_dump),
        cmocka_unit_test(cpuid_ids_outrank_live_ones_unless_they_repeat),
        cmocka_unit_test(a_failed_cpu_is_in_no_group_and_is_named),
        cmocka_unit_test(one_kind_of_hybrid_core_is_no_kind),
        cmocka_unit_test(the_largest_machine_is_described_briefly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
