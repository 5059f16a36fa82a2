/* Which idle methods and errata the kernel finds on CPUs that no emulator models. */
#include <stdio.h>
#include <string.h>

#include "idle/catalog.h"
#include "idle/cpu_methods.h"
#include "idle/port.h"
#include "kernel/cpu/errata.h"
#include "kernel/memory.h"
#include "tests/host/support/cmocka.h"
#include "tests/host/support/notes.h"
#include "tests/host/support/topology.h"

static struct machine machine;
static struct catalog catalog;

/* clang-format off */
#define FIXED_HARDWARE(hint) {SPACE_FIXED_HARDWARE, 1, 2, 1, (hint)}
#define PORT(port) {SPACE_PORT, 8, 0, 0, (port)}
/* clang-format on */

static struct cpu_identity *const cpu = &machine.cpus[0].identity;
static struct firmware *const firmware = &machine.firmware;
static uint32_t only_msr, pci_ids;
static uint64_t only_msr_value;

bool hw_msr_read(uint32_t msr, uint64_t *value)
{
    *value = only_msr_value;
    return msr == only_msr;
}

uint32_t hw_port_read(uint16_t port, unsigned bytes)
{
    (void)bytes;
    assert_int_equal(port, 0xCFC);
    return pci_ids;
}

void hw_port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    (void)bytes;
    (void)value;
    assert_int_equal(port, 0xCF8);
}

static void start(enum cpu_vendor vendor, uint32_t family, uint32_t model, uint32_t substates)
{
    static char pool[1 << 16];
    if (!memory_largest())
        memory_add((uintptr_t)pool, sizeof pool);
    machine_make_up(&machine, 1, 2, 1);
    notes[0] = '\0';
    only_msr = pci_ids = 0;
    cpu->vendor = vendor;
    cpu->has.msr = true;
    cpu->family = family;
    cpu->model = model;
    cpu->mwait_substates = substates;
    cpu->has.monitor = substates != 0;
    firmware->cpu_count = 2;
    firmware->apic_ids[1] = 1;
}

static void add_cst(struct cst_entry entry)
{
    firmware->power.cst[firmware->power.cst_count++] = entry;
}

/* The names after the two spins, in order. */
static const char *build(void)
{
    static char names[400];
    machine.cpus[1].identity = *cpu;
    catalog_build(&catalog, &machine, &(struct options){0});
    names[0] = '\0';
    for (unsigned i = 2; i < catalog.count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i > 2 ? " " : "",
                 catalog.methods[i].name);
    return names;
}

static const struct idle_method *method(const char *name)
{
    const struct idle_method *found = catalog_find(&catalog, name);
    assert_non_null(found);
    return found;
}

static void nehalem_merges_cst_and_stops_its_timer(void **state)
{
    (void)state;
    start(VENDOR_INTEL, 6, 0x1E, 0x1120);
    cpu->has.arat = false;
    add_cst((struct cst_entry){3, 205, 0, FIXED_HARDWARE(0x20)});
    add_cst((struct cst_entry){3, 245, 0, FIXED_HARDWARE(0x30)});
    assert_string_equal(build(), "spin-hlt hlt mwait-c1 mwait-c1e mwait-c3 mwait-c6");
    assert_ptr_equal(method("mwait-0x20"), method("mwait-c6"));
    assert_true(method("mwait-c6")->claimed_latency_us == 205);
    assert_true(method("mwait-c3")->stops_timer && !method("mwait-c3")->stops_tsc);
    assert_false(method("mwait-c1e")->stops_timer);
    assert_ptr_equal(method("mwait-c1")->enter, idle_enter_mwait);
    assert_non_null(strstr(notes, "0x30"));

    cpu->model = 0x2E;
    build();
    assert_ptr_equal(method("mwait-c1")->enter, idle_enter_mwait_clflush);
}

static void waitpkg_follows_its_control_register(void **state)
{
    (void)state;
    start(VENDOR_INTEL, 6, 0x97, 0);
    cpu->has.waitpkg = true;
    assert_string_equal(build(), "tpause-c0.1 umwait-c0.1 tpause-c0.2 umwait-c0.2 spin-hlt hlt");
    assert_true(method("tpause-c0.1")->hint == 1 && method("umwait-c0.2")->hint == 0);
    assert_true(method("umwait-c0.1")->wakes_on_store && !method("tpause-c0.1")->wakes_on_store);
    only_msr = 0xE1;
    only_msr_value = 1;
    assert_string_equal(build(), "tpause-c0.1 umwait-c0.1 spin-hlt hlt");
}

static void zen_finds_its_ports_with_or_without_cst(void **state)
{
    (void)state;
    start(VENDOR_AMD, 0x17, 0x71, 0x11);
    only_msr = 0xC0010073;
    only_msr_value = 0x413;
    build();
    assert_int_equal(method("port-c2")->ports[1], 0x414);
    assert_int_equal(method("port-c2")->source, SOURCE_MSR);

    add_cst((struct cst_entry){2, 400, 0, PORT(0x414)});
    build();
    assert_ptr_equal(method("port-0x414"), method("port-c2"));
    assert_true(method("port-c2")->claimed_latency_us == 400 && method("port-c2")->can_park);
}

static void each_cpu_reads_its_own_port(void **state)
{
    (void)state;
    start(VENDOR_INTEL, 6, 0x0E, 0);
    add_cst((struct cst_entry){2, 1, 0, PORT(0x1014)});
    firmware->power.other_csts[0] = (struct cst_list){1, {{2, 1, 0, PORT(0x1024)}}};
    firmware->power.cpus[1].cst = CST_OTHER;
    build();
    assert_true(method("port-c2")->ports[0] == 0x1014 && method("port-c2")->ports[1] == 0x1024);
}

static void c3_needs_a_way_to_keep_caches_right(void **state)
{
    (void)state;
    start(VENDOR_INTEL, 6, 0x08, 0);
    add_cst((struct cst_entry){3, 85, 0, PORT(0x1015)});
    assert_string_equal(build(), "spin-hlt hlt");
    firmware->fixed.flags = 1; /* WBINVD */
    build();
    assert_int_equal(method("port-c3")->cache_rule, CACHE_FLUSH);
    firmware->fixed.pm1a_event = firmware->fixed.pm1a_control = firmware->fixed.pm2_control =
        (struct firmware_register)PORT(0x1000);
    build();
    assert_int_equal(method("port-c3")->cache_rule, CACHE_STOP_BUS_MASTERS);
    pci_ids = 0x71138086;
    assert_string_equal(build(), "spin-hlt hlt");
    assert_non_null(strstr(notes, "PIIX4"));
}

static void errata_follow_microcode_and_c1e(void **state)
{
    (void)state;
    start(VENDOR_INTEL, 6, 0x5E, 0);
    cpu->has.tsc_deadline = true;
    only_msr = 0x8B;
    only_msr_value = UINT64_C(0xB1) << 32;
    assert_true(erratum_applies(ERRATUM_TSC_DEADLINE, &machine));
    only_msr_value = UINT64_C(0xB2) << 32;
    assert_false(erratum_applies(ERRATUM_TSC_DEADLINE, &machine));

    start(VENDOR_AMD, 0x10, 4, 0);
    cpu->has.arat = false;
    only_msr = 0xC0010055;
    only_msr_value = 0;
    assert_false(erratum_applies(ERRATUM_C1E_STOPS_TIMER, &machine));
    only_msr_value = BIT(28);
    assert_true(erratum_applies(ERRATUM_C1E_STOPS_TIMER, &machine));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nehalem_merges_cst_and_stops_its_timer),
        cmocka_unit_test(waitpkg_follows_its_control_register),
        cmocka_unit_test(zen_finds_its_ports_with_or_without_cst),
        cmocka_unit_test(each_cpu_reads_its_own_port),
        cmocka_unit_test(c3_needs_a_way_to_keep_caches_right),
        cmocka_unit_test(errata_follow_microcode_and_c1e),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
