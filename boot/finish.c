#include "boot/finish.h"

#include <inttypes.h>

#include "acpi/mode.h"
#include "acpi/shutdown.h"
#include "apic/smp.h"
#include "apic/timer.h"
#include "boot/cpus.h"
#include "kernel/console/console.h"
#include "kernel/console/qr/codes.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/log/summary.h"
#include "kernel/time/clock.h"

/* In entry.asm. Whatever was on that stack is lost. */
_Noreturn void call_on_boot_stack(void (*function)(void));

static const struct machine *machine;
static const struct options *options;
static uint64_t start_tsc;

void finish_prepare(const struct machine *the_machine, const struct options *the_options)
{
    machine = the_machine;
    options = the_options;
    start_tsc = hw_ticks();
}

void finish_log(void)
{
    static bool is_closed;
    if (is_closed)
        return;
    is_closed = true;
    bool has_time = machine && percpu_self()->index == 0;
    summary_add(SUMMARY_MACHINE, log_has_errors() ? "The run FAILED." : "The run is complete.");
    summary_print();
    record_begin("end");
    record_text("status", log_has_errors() ? "failed" : "ok");
    record_number("elapsed_s",
                  has_time ? (double)(hw_ticks() - start_tsc) / clock_rate_hz() : UNKNOWN);
    record_end();
    record_seal();
    console_flush();
}

static _Noreturn void do_as_asked(void (*wait)(uint64_t ns))
{
    if (options && options->done == DONE_REBOOT)
        machine_reset(&machine->firmware);
    if (options && options->done == DONE_POWEROFF)
        acpi_power_off(&machine->firmware);
    if (machine) {
        acpi_mode_restore(&machine->firmware);
        console_show_codes(wait);
    }
    cpu_stop();
}

static void halt_for(uint64_t ns)
{
    timer_sleep_until(clock_deadline(ns));
}

void finish(void)
{
    finish_log();
    do_as_asked(halt_for);
}

static void do_as_asked_without_interrupts(void)
{
    do_as_asked(clock_delay);
}

void finish_after_exception(const struct trap_frame *frame)
{
    static const char *const names[FIRST_INTERRUPT_VECTOR] = {
        "#DE", "#DB", "NMI", "#BP", "#OF", "#BR", "#UD", "#NM", "#DF", NULL,
        "#TS", "#NP", "#SS", "#GP", "#PF", NULL,  "#MF", "#AC", "#MC", "#XM",
    };
    static bool already_faulted;
    if (__atomic_test_and_set(&already_faulted, __ATOMIC_SEQ_CST))
        cpu_stop();
    cpus_stop_after_exception();

    console_printf("\n");
    log_error(
        "CPU exception %" PRIu32 " (%s) on APIC ID %" PRIu32 ": eip=%08" PRIx32 " error=%" PRIx32
        " eax=%08" PRIx32 " ebx=%08" PRIx32 " ecx=%08" PRIx32 " edx=%08" PRIx32 " esi=%08" PRIx32
        " edi=%08" PRIx32 " ebp=%08" PRIx32 " esp=%08" PRIx32 " eflags=%08" PRIx32,
        frame->vector, names[frame->vector] ? names[frame->vector] : "reserved",
        percpu_self()->apic_id, frame->eip, frame->error_code, frame->eax, frame->ebx, frame->ecx,
        frame->edx, frame->esi, frame->edi, frame->ebp, frame->esp, frame->eflags);
    finish_log();
    /* Powering off runs AML, which needs more stack than the other CPUs have. */
    call_on_boot_stack(do_as_asked_without_interrupts);
}
