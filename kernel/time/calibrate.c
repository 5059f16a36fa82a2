#include "kernel/time/calibrate.h"

#include "kernel/log/log.h"
#include "kernel/log/record.h"
#include "kernel/time/clock.h"
#include "kernel/time/hpet.h"
#include "kernel/time/pit.h"
#include "kernel/time/stamp.h"

#define PM_TIMER_HZ (315e6 / 88)
#define WINDOWS_PER_SECOND 100
/* Separate crystals differ by far less; a broken reference by far more. */
#define REFERENCE_SLACK 0.002
/* Clock generators run up to this much below the nominal rate to spread their spectrum. */
#define NOMINAL_ERROR 0.005
#define UNMEASURED ((struct ratio){UNKNOWN, UNKNOWN})

static const char *const names[REFERENCES] = {"hpet", "pm-timer", "pit", "cpuid"};
static double ticks_per_count[REFERENCES];
static struct firmware_register pm_timer;

static uint32_t read_pm_timer_once(void)
{
    return bits(pm_timer.space == SPACE_PORT ? hw_port_read(pm_timer.address, 4)
                                             : hw_mmio_read(pm_timer.address, 4),
                23, 0);
}

/* The PIIX4 and ICH4 can return garbage while the count changes: take a read that is in order. */
static uint32_t read_pm_timer(void)
{
    uint32_t middle = 0;
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        uint32_t first = read_pm_timer_once();
        middle = read_pm_timer_once();
        uint32_t span = bits(read_pm_timer_once() - first, 23, 0);
        if (bits(middle - first, 23, 0) <= span && span < BIT(16))
            break;
    }
    return middle;
}

/* A rough TSC rate, to size the windows for a 200 MHz CPU as well as a 5 GHz one. */
static double rough_tsc_hz(const struct running_counter *counter, double counter_hz)
{
    double least = UNKNOWN;
    for (unsigned attempt = 0; attempt < 3; attempt++) {
        uint32_t first = counter->read();
        uint64_t ticks = stamp_time_delay(100000);
        uint32_t counts = bits(counter->read() - first, counter->width_bits - 1, 0);
        if (counts && !(least < counter_hz * ticks / counts))
            least = counter_hz * ticks / counts;
    }
    return least;
}

static struct ratio measure(enum reference reference, struct running_counter counter,
                            double counter_hz)
{
    double rough_hz = rough_tsc_hz(&counter, counter_hz);
    if (!is_known(rough_hz))
        return UNMEASURED;
    struct ratio ratio = ratio_measure(&counter, MIN(rough_hz, 1e10) / WINDOWS_PER_SECOND);
    ticks_per_count[reference] = ratio.value;
    return (struct ratio){ratio.value * counter_hz, ratio.error};
}

static struct ratio nominal_rate(const struct cpu_identity *identity)
{
    struct cpuid_leaf crystal = cpu_leaf(0x15, 0);
    uint32_t base_mhz = bits(cpu_leaf(0x16, 0).eax, 15, 0);
    if (identity->vendor != VENDOR_INTEL || !crystal.eax || !crystal.ebx)
        return UNMEASURED;
    if (crystal.ecx)
        return (struct ratio){(double)crystal.ecx * crystal.ebx / crystal.eax, NOMINAL_ERROR};
    /* Skylake gives no crystal, and the base frequency is rounded to 100 MHz. */
    return base_mhz ? (struct ratio){base_mhz * 1e6, 2 * NOMINAL_ERROR} : UNMEASURED;
}

static bool is_confirmed(const struct ratio tsc_hz[REFERENCES], enum reference candidate)
{
    for (enum reference other = 0; other < REFERENCES; other++)
        if (other != candidate && ratios_agree(tsc_hz[candidate], tsc_hz[other], REFERENCE_SLACK))
            return true;
    return false;
}

enum reference calibrate_choose(const struct ratio tsc_hz[REFERENCES])
{
    enum reference best = REFERENCES;
    double best_doubt = 0;
    for (enum reference each = 0; each < REFERENCE_CPUID; each++) {
        double doubt = tsc_hz[each].error + (is_confirmed(tsc_hz, each) ? 0 : 1);
        if (is_known(tsc_hz[each].value) && (best == REFERENCES || doubt < best_doubt)) {
            best = each;
            best_doubt = doubt;
        }
    }
    return best == REFERENCES && is_known(tsc_hz[REFERENCE_CPUID].value) ? REFERENCE_CPUID : best;
}

static void report(const struct ratio tsc_hz[REFERENCES], enum reference chosen)
{
    for (enum reference each = 0; each < REFERENCES; each++) {
        record_begin("clock");
        record_text("name", names[each]);
        record_number("tsc_hz", tsc_hz[each].value);
        record_number("error_ppm", tsc_hz[each].error * 1e6);
        record_bool("used", each == chosen);
        record_end();
    }
    if (chosen == REFERENCES) {
        log_warning("clock", "no reference clock runs, so durations are in TSC ticks");
        return;
    }
    if (chosen == REFERENCE_CPUID)
        log_note("clock", "no reference clock runs, so the TSC's rate is CPUID's nominal one");
    for (enum reference each = 0; each < REFERENCE_CPUID; each++)
        if (is_known(tsc_hz[each].value) &&
            !ratios_agree(tsc_hz[each], tsc_hz[chosen], REFERENCE_SLACK))
            log_warning("clock", "the TSC runs at %.2f MHz by %s but %.2f MHz by %s; using %s",
                        tsc_hz[chosen].value / 1e6, names[chosen], tsc_hz[each].value / 1e6,
                        names[each], names[chosen]);
}

void calibrate_tsc(const struct machine *machine)
{
    struct ratio tsc_hz[REFERENCES];
    for (enum reference each = 0; each < REFERENCES; each++) {
        tsc_hz[each] = UNMEASURED;
        ticks_per_count[each] = UNKNOWN;
    }

    double hpet_hz = hpet_start_counting(machine->firmware.hpet_address);
    if (is_known(hpet_hz))
        tsc_hz[REFERENCE_HPET] =
            measure(REFERENCE_HPET, (struct running_counter){hpet_read, 32}, hpet_hz);
    pm_timer = machine->firmware.fixed.pm_timer;
    if (pm_timer.address)
        tsc_hz[REFERENCE_PM_TIMER] =
            measure(REFERENCE_PM_TIMER, (struct running_counter){read_pm_timer, 24}, PM_TIMER_HZ);
    pit_start_counting();
    tsc_hz[REFERENCE_PIT] = measure(REFERENCE_PIT, (struct running_counter){pit_read, 16}, PIT_HZ);
    pit_stop();
    tsc_hz[REFERENCE_CPUID] = nominal_rate(&machine->cpus[0].identity);

    enum reference chosen = calibrate_choose(tsc_hz);
    clock_set_rate(chosen == REFERENCES ? UNKNOWN : tsc_hz[chosen].value);
    report(tsc_hz, chosen);
}

double calibrated_ticks_per_count(enum reference reference)
{
    return ticks_per_count[reference];
}
