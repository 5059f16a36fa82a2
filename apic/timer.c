#include "apic/timer.h"

#include "kernel/cpu/errata.h"
#include "kernel/hw.h"
#include "kernel/log/log.h"
#include "kernel/percpu.h"
#include "kernel/time/clock.h"
#include "kernel/time/ratio.h"
#include "kernel/time/stamp.h"

#define MSR_TSC_DEADLINE 0x6E0
#define DIVIDE_BY_ONE 0xB
#define LVT_PERIODIC (1U << 17)
#define LVT_TSC_DEADLINE (2U << 17)
#define COST_TRIES 4
#define WINDOW_NS (20 * NS_PER_MS)
/* Unlike processors differ by half a multiplier at least. */
#define ALIKE_WITHIN 0.01
#define PATIENCE_NS (1 * NS_PER_S)

struct backend_traits timer_traits = {.interrupt = WAKE_IPI, .no_timer = "there is no local APIC"};

static struct ratio boot_ratio; /* TSC ticks for each count */
static double excesses[MAX_CPUS];
static bool has_deadline;

static void set_mode(uint32_t lvt)
{
    lapic_write(LAPIC_LVT_TIMER, lvt);
    lapic_write(LAPIC_TIMER_DIVIDE, DIVIDE_BY_ONE);
}

static double ticks_per_count(void)
{
    return boot_ratio.value * (1 + excesses[percpu_self()->index]);
}

static uint32_t counts_in(uint64_t ticks)
{
    double counts = (double)(int64_t)ticks / ticks_per_count() + 0.5;
    return counts < 1 ? 1 : counts > UINT32_MAX ? UINT32_MAX : (uint32_t)counts;
}

static uint32_t read_elapsed(void)
{
    return ~lapic_read(LAPIC_TIMER_CURRENT);
}

bool timer_interrupt_arrives(uint64_t ns)
{
    uint64_t deadline = clock_deadline(ns);
    struct percpu *self = percpu_self();
    self->doorbell = RING_NONE;
    for (bool late = false; self->doorbell != RING_TIMER && !late;) {
        late = clock_passed(deadline);
        cpu_take_interrupts();
    }
    return self->doorbell == RING_TIMER;
}

/* The least time that an interrupt of the timer takes, once it is pending. */
static uint64_t time_interrupt(void)
{
    uint64_t least = UINT64_MAX;
    for (unsigned i = 0; i < COST_TRIES; i++) {
        percpu_self()->doorbell = RING_NONE;
        timer_arm(1);
        clock_delay(100 * NS_PER_US);
        uint64_t start = stamp();
        cpu_take_interrupts();
        uint64_t ticks = stamp() - start;
        if (percpu_self()->doorbell == RING_TIMER)
            least = MIN(least, ticks);
        else
            timer_interrupt_arrives(PATIENCE_NS);
    }
    return least == UINT64_MAX ? 0 : least;
}

static struct ratio measure_ratio(void)
{
    set_mode(LVT_MASKED | LVT_PERIODIC | VECTOR_TIMER);
    lapic_write(LAPIC_TIMER_INITIAL, UINT32_MAX);
    struct running_counter counter = {read_elapsed, 32};
    struct ratio ratio = ratio_measure(&counter, clock_ticks_from_ns(WINDOW_NS));
    timer_stop();
    return ratio;
}

double timer_calibrate_own(void)
{
    struct ratio own = measure_ratio();
    bool differs =
        is_known(own.value + boot_ratio.value) && !ratios_agree(own, boot_ratio, ALIKE_WITHIN);
    return excesses[percpu_self()->index] = differs ? own.value / boot_ratio.value - 1 : 0;
}

void timer_calibrate(const struct machine *machine)
{
    boot_ratio = measure_ratio();
    const char *missing = "the APIC timer does not count steadily";
    if (is_known(boot_ratio.value)) {
        timer_arm(clock_ticks_from_ns(100 * NS_PER_US));
        missing = timer_interrupt_arrives(PATIENCE_NS) ? NULL : "the APIC timer never interrupts";
    }
    if (missing)
        log_warning("timer", "%s", missing);
    else
        timer_traits.tick_cost = time_interrupt();
    timer_traits.no_timer = missing;

    const struct cpu_identity *identity = &machine->cpus[0].identity;
    has_deadline = identity->has.tsc_deadline && !erratum_applies(ERRATUM_TSC_DEADLINE, machine);
    timer_traits.timer_stops_in_halt = errata_c1e_is_possible(machine);
}

void timer_recheck(const struct machine *machine)
{
    timer_traits.timer_stops_in_halt = erratum_applies(ERRATUM_C1E_STOPS_TIMER, machine);
}

bool timer_has_deadline(void)
{
    return has_deadline;
}

struct prepared_write timer_prepare_countdown(uint64_t *ticks)
{
    uint32_t counts = counts_in(*ticks);
    double nearest = counts * ticks_per_count() + 0.5;
    *ticks = (int64_t)nearest;
    set_mode(VECTOR_TIMER);
    return lapic_prepare_write(LAPIC_TIMER_INITIAL, counts);
}

struct prepared_write timer_prepare_deadline(uint64_t deadline)
{
    lapic_write(LAPIC_LVT_TIMER, LVT_TSC_DEADLINE | VECTOR_TIMER);
    cpu_fence(); /* or the WRMSR can pass the change of mode, and be ignored */
    return (struct prepared_write){true, MSR_TSC_DEADLINE, deadline, NULL};
}

void timer_arm(uint64_t ticks)
{
    set_mode(VECTOR_TIMER);
    lapic_write(LAPIC_TIMER_INITIAL, counts_in(ticks));
}

/* Stopped first, or the last countdown, however short, could repeat until the new count is in. */
void timer_repeat(enum vector vector, uint64_t ticks)
{
    timer_stop();
    set_mode(LVT_PERIODIC | vector);
    lapic_write(LAPIC_TIMER_INITIAL, counts_in(ticks));
}

void timer_stop(void)
{
    /* Leaving TSC-deadline mode disarms that too. */
    lapic_write(LAPIC_LVT_TIMER, LVT_MASKED | VECTOR_TIMER);
    lapic_write(LAPIC_TIMER_INITIAL, 0);
}
