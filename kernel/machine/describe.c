/* The machine in words, within a screen however many CPUs it has. */
#include "kernel/machine/describe.h"

#include <inttypes.h>

#include "kernel/append.h"
#include "kernel/console/console.h"
#include "kernel/log/log.h"
#include "kernel/log/summary.h"
#include "kernel/time/clock.h"

#define MAX_ROWS 16
#define MAX_LISTED 8

struct line {
    char text[4 * CONSOLE_COLUMNS];
};

static void append_count(struct line *line, const char *before, unsigned count, const char *noun)
{
    APPEND(line->text, "%s%u %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void print_line(const char *label, const struct line *line)
{
    console_printf("%-10s%s\n", label, line->text);
}

static void print_and_keep(const char *label, const struct line *line)
{
    print_line(label, line);
    summary_add(SUMMARY_MACHINE, "%s", line->text);
}

static void describe_model(const struct cpu_identity *boot)
{
    struct line line = {""};
    APPEND(line.text, "%s (family %" PRIu32 " model %" PRIu32 " stepping %" PRIu32 ")",
           *boot->brand ? boot->brand : boot->vendor_name, boot->family, boot->model,
           boot->stepping);
    print_and_keep("CPU", &line);
}

static void describe_counts(const struct machine *machine)
{
    struct line line = {""};
    append_count(&line, "", machine->package_count, "package");
    append_count(&line, ", ", machine->core_count, "core");
    append_count(&line, ", ", machine->online_count, "CPU");
    if (machine->online_count < machine->cpu_count)
        APPEND(line.text, " (%u more failed)", machine->cpu_count - machine->online_count);
    if (machine->apic != APIC_NONE)
        APPEND(line.text, ", %s", machine->apic == APIC_X2APIC ? "x2APIC" : "xAPIC");
    if (is_known(clock_rate_hz()))
        APPEND(line.text, ", TSC %.2f MHz", clock_rate_hz() / 1e6);
    print_and_keep("Topology", &line);
}

static void describe_core_types(const struct machine *machine)
{
    struct line line = {""};
    for (enum core_type type = CORE_PERFORMANCE; type <= CORE_LOW_POWER; type++) {
        unsigned count = 0;
        for (unsigned i = 0; i < machine->cpu_count; i++)
            count += machine->cpus[i].online && machine->cpus[i].identity.core_type == type;
        if (count)
            APPEND(line.text, "%s%u on %s cores", *line.text ? ", " : "", count,
                   core_type_name(type));
    }
    if (*line.text)
        print_line("CPUs", &line);
}

static void describe_caches(const struct cpu_identity *boot)
{
    const char *const names[] = {"L1", "L2", "last level"};
    const uint32_t sizes[] = {boot->l1_bytes, boot->l2_bytes, boot->llc_bytes};
    struct line line = {""};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i])
            APPEND(line.text, "%s%s %" PRIu32 " KiB", *line.text ? ", " : "", names[i],
                   sizes[i] >> 10);
    if (*line.text)
        print_line("Caches", &line);
}

static void describe_firmware(const struct firmware *firmware)
{
    struct line line = {""};
    if (*firmware->oem)
        APPEND(line.text, "%s: ", firmware->oem);
    if (firmware->tables == TABLES_NONE) {
        APPEND(line.text, "no table lists CPUs");
    } else {
        APPEND(line.text, "%s lists", firmware->tables == TABLES_ACPI ? "ACPI" : "the MP table");
        append_count(&line, " ", firmware->cpu_count, "CPU");
        append_count(&line, " and ", firmware->ioapic_count, "I/O APIC");
    }
    if (firmware->fixed.pm_timer.address)
        APPEND(line.text, "; PM timer at 0x%" PRIx64, firmware->fixed.pm_timer.address);
    if (firmware->hpet_address)
        APPEND(line.text, "; HPET");
    if (firmware->console.base.address)
        APPEND(line.text, "; console at 0x%" PRIx64, firmware->console.base.address);
    print_line("Firmware", &line);
}

static void describe_cst(const struct power_states *power)
{
    for (unsigned i = 0; i < power->cst_count; i++) {
        const struct cst_entry *state = &power->cst[i];
        struct line line = {""};
        APPEND(line.text, "C%" PRIu32 ", claims %" PRIu32 " us, %s 0x%" PRIx64, state->type,
               state->latency_us, state->entry.space == SPACE_PORT ? "port" : "hint",
               state->entry.address);
        print_line(i ? "" : "_CST", &line);
    }
}

static void append_number(struct line *line, int width, uint32_t number, bool known)
{
    if (known)
        APPEND(line->text, "%*" PRIu32, width, number);
    else
        APPEND(line->text, "%*s", width, "-");
}

static void print_cpu_row(const struct cpu *cpu, unsigned index, bool hybrid)
{
    struct line line = {""};
    append_number(&line, 5, index, true);
    append_number(&line, 9, cpu->apic_id, cpu->apic_id != NO_APIC_ID);
    append_number(&line, 9, cpu->package, cpu->package != NO_GROUP);
    append_number(&line, 6, cpu->core, cpu->core != NO_GROUP);
    append_number(&line, 5, cpu->llc, cpu->llc != NO_GROUP);
    const char *type = core_type_name(cpu->identity.core_type);
    if (hybrid)
        APPEND(line.text, "  %11s", cpu->online && type ? type : "-");
    if (!cpu->online)
        APPEND(line.text, "  failed");
    else if (index && cpu->tsc_offset.known)
        APPEND(line.text, "  %" PRId64 " to %" PRId64, cpu->tsc_offset.low, cpu->tsc_offset.high);
    console_printf("%s\n", line.text);
}

static void print_cpu_table(const struct machine *machine)
{
    bool hybrid = machine->cpus[0].identity.core_type != CORE_UNIFORM, has_offsets = false;
    for (unsigned i = 1; i < machine->cpu_count; i++)
        has_offsets |= machine->cpus[i].tsc_offset.known;
    console_printf("  CPU  APIC ID  package  core  LLC%s%s\n", hybrid ? "         type" : "",
                   has_offsets ? "  TSC offset (ticks)" : "");
    for (unsigned i = 0; i < machine->cpu_count; i++)
        print_cpu_row(&machine->cpus[i], i, hybrid);
}

static void print_package_row(const struct machine *machine, uint32_t package)
{
    unsigned cpus = 0, cores = 0, caches = 0;
    uint32_t next_core = 0, next_llc = 0;
    struct tsc_offset span = {false, INT64_MAX, INT64_MIN};
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        const struct cpu *cpu = &machine->cpus[i];
        if (cpu->package != package)
            continue;
        cpus++;
        /* Groups are numbered as they first appear, so a higher number is a new group. */
        if (cpu->core >= next_core) {
            cores++;
            next_core = cpu->core + 1;
        }
        if (cpu->llc != NO_GROUP && cpu->llc >= next_llc) {
            caches++;
            next_llc = cpu->llc + 1;
        }
        if (cpu->tsc_offset.known)
            span = (struct tsc_offset){true, MIN(span.low, cpu->tsc_offset.low),
                                       MAX(span.high, cpu->tsc_offset.high)};
    }
    struct line line = {""};
    APPEND(line.text, "  package %2" PRIu32, package);
    append_count(&line, ": ", cores, "core");
    append_count(&line, ", ", cpus, "CPU");
    if (caches)
        append_count(&line, ", ", caches, "LLC");
    if (span.known)
        APPEND(line.text, ", TSC offsets %" PRId64 " to %" PRId64 " ticks", span.low, span.high);
    console_printf("%s\n", line.text);
}

static void print_package_table(const struct machine *machine)
{
    for (uint32_t package = 0; package < MIN(machine->package_count, MAX_ROWS); package++)
        print_package_row(machine, package);
    if (machine->package_count > MAX_ROWS)
        console_printf("  and %u more: see the records\n", machine->package_count - MAX_ROWS);
}

static void print_failures(const struct machine *machine)
{
    unsigned failed = 0;
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        const struct cpu *cpu = &machine->cpus[i];
        if (!cpu->online && failed++ < MAX_LISTED)
            console_printf("  APIC ID %" PRIu32 " failed: %s\n", cpu->apic_id,
                           cpu->failure ? cpu->failure : "no reason is known");
    }
    if (failed > MAX_LISTED)
        console_printf("  and %u more failed: see the records\n", failed - MAX_LISTED);
}

void machine_describe(const struct machine *machine)
{
    const struct cpu_identity *boot = &machine->cpus[0].identity;
    if (machine->online_count) {
        describe_model(boot);
        describe_counts(machine);
        describe_core_types(machine);
        describe_caches(boot);
    }
    if (machine->firmware.searched) {
        describe_firmware(&machine->firmware);
        describe_cst(&machine->firmware.power);
    }
    if (machine->virtual_name) {
        struct line line = {""};
        APPEND(line.text, "%s: figures describe this %s, not hardware", machine->virtual_name,
               machine->is_guest ? "virtual machine" : "model");
        print_and_keep("Virtual", &line);
    }
    if (machine->is_hosted)
        print_and_keep(
            "Hosted",
            &(struct line){"Under Linux: figures include what it adds, as it is set up now"});
    if (machine->cpu_count > MAX_ROWS)
        print_package_table(machine);
    else if (machine->cpu_count)
        print_cpu_table(machine);
    print_failures(machine);
    machine_record(machine);
    if (boot->leaves_hidden)
        log_warning("cpuid", "The BIOS option \"Limit CPUID Maxval\" hides leaves, so cores may "
                             "pass for threads. Switch it off.");
}
