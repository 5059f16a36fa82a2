/* The whole boot, in order. */
#include "acpi/discover.h"
#include "acpi/dump.h"
#include "acpi/mode.h"
#include "acpi/power_states.h"
#include "apic/interrupts.h"
#include "apic/platform_timer.h"
#include "apic/timer.h"
#include "bench/run/experiment.h"
#include "bench/run/session.h"
#include "boot/cpus.h"
#include "boot/finish.h"
#include "boot/multiboot.h"
#include "boot/options/choices.h"
#include "boot/options/parse.h"
#include "idle/port.h"
#include "kernel/console/console.h"
#include "kernel/cpu/errata.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/machine/describe.h"
#include "kernel/machine/virtual.h"
#include "kernel/sensors/sensors.h"

extern const char image_start[], image_end[];
_Noreturn void boot_main(uint32_t magic, uint32_t information);

static struct percpu boot_cpu;
static struct boot_info loader;
static struct options options;
static struct machine machine;
static struct catalog catalog;

/* Reads the boot line and opens the log, on the consoles that the line may name. */
static void begin(bool is_multiboot)
{
    const char *names[MAX_EXPERIMENTS + 1] = {NULL};
    for (unsigned i = 0; experiments[i]; i++)
        names[i] = experiments[i]->name;
    struct console_choice consoles;
    struct firmware_console spcr = {0};
    char error[OPTIONS_ERROR_SIZE];
    bool is_understood =
        options_parse(loader.command_line, names, &options, &consoles, error, sizeof error);
    firmware_find_console(&spcr, loader.rsdp_length ? loader.rsdp : NULL, loader.rsdp_length);
    console_start(&consoles, &loader.display, &spcr);

    if (options.without_records)
        record_only_status();
    console_printf("\nidlebench " VERSION "\n");
    record_begin("begin");
    record_integer("format", RECORD_FORMAT);
    record_text("version", VERSION);
    record_text("options", loader.command_line);
    record_end();

    if (!is_multiboot)
        log_error("the loader did not start idlebench by Multiboot 1 or 2");
    else if (loader.command_line_too_long)
        log_error("the boot line is longer than %d characters", MAX_BOOT_LINE);
    else if (!is_understood)
        log_error("%s", error);
}

static void read_tables(void)
{
    if (!options.safe)
        cpu_lift_cpuid_limit();
    cpu_identify(&machine.cpus[0].identity);
    if (!machine.cpus[0].identity.has.tsc) {
        log_error("this CPU has no time-stamp counter (TSC), so nothing can be measured");
        finish();
    }
    finish_prepare(&machine, &options);
    firmware_discover(&machine.firmware, loader.rsdp_length ? loader.rsdp : NULL,
                      loader.rsdp_length, options.tables);
    machine.virtual_name = virtual_detect(&machine.firmware);
    if (options.dump)
        firmware_dump();
}

static void read_aml(void)
{
    if (options.safe || !machine.firmware.fixed.present)
        return;
    console_printf("Running firmware's AML (if this hangs: safe=on)\n");
    console_flush();
    power_states_discover(&machine.firmware, machine.cpus[0].identity.has.monitor,
                          options.dump ? firmware_dump_loaded : NULL);
}

/* Nothing follows a refusal in the log, but done= and the QR codes still need the machine. */
static _Noreturn void refuse(void)
{
    finish_log();
    read_tables();
    if (options.done == DONE_POWEROFF)
        read_aml();
    finish();
}

/* Port states belong to firmware until ACPI mode; deep states may need an outside timer. */
static void make_states_ready(void)
{
    bool has_port_state = false, needs_platform_timer = session_uses_platform_timer(&options);
    for (const struct idle_method *each = catalog.methods; each < catalog.methods + catalog.count;
         each++) {
        bool is_wanted = !idle_method_in(each, &options.skip);
        has_port_state |= is_wanted && each->ports;
        needs_platform_timer |= is_wanted && (each->stops_timer || each->stops_tsc);
    }
    if (has_port_state) {
        console_printf("Entering ACPI mode (if this hangs: safe=on)\n");
        console_flush();
        if (!acpi_mode_enter(&machine.firmware))
            log_warning("acpi", "firmware did not enter ACPI mode, so port states may not work");
        else if (machine.firmware.power.cst_count)
            acpi_mode_claim_cst(&machine.firmware);
        cpus_look_for_c1e(&machine);
    }
    if ((needs_platform_timer || timer_stops_in_halt()) && machine.apic != APIC_NONE)
        platform_timer_find(&machine.firmware);
}

static void measure(void)
{
    if (session_has_work(&options))
        make_states_ready();
    errata_report(&machine);
    cpus_report_settings(&machine);
    sensors_probe(&machine, options.safe);
    if (session_has_work(&options)) {
        session_run(&machine, &options, &catalog);
        interrupts_report();
    }
}

void boot_main(uint32_t magic, uint32_t information)
{
    traps_start((struct trap_handlers){interrupts_take_stray, finish_after_exception});
    percpu_enter(&boot_cpu);
    bool is_multiboot = multiboot_read(magic, information, &loader);
    uint32_t trampoline = boot_memory_claim(&loader, (uintptr_t)image_start, (uintptr_t)image_end);
    begin(is_multiboot);
    if (log_has_errors())
        refuse();
    read_tables();

    options.keep_pstate |= !session_has_work(&options);
    cpus_start_boot_cpu(&machine, &options);
    cpus_start_others(&machine, trampoline);
    if (options.dump)
        cpus_dump(&machine);
    read_aml();
    machine_describe(&machine);
    catalog_build(&catalog, &machine, options.safe);
    catalog_report(&catalog);

    if (choices_are_valid(&machine, &options, &catalog))
        measure();

    port_states_restore();
    cpus_restore_settings(&machine);
    finish();
}
