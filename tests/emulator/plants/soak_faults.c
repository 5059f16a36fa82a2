/* One fault of each kind that soak hunts, and an error if it takes memory as it goes. */
#include "apic/timer.h"
#include "bench/meters/wake.h"
#include "kernel/log/log.h"
#include "kernel/memory.h"
#include "kernel/time/offset.h"
#include "tests/emulator/plants/plant.h"

#define UNUSED_VECTOR 0x55

WRAP(wake_measure);
WRAP(backend_prepare_wake);
WRAP(timer_prepare_countdown);
WRAP(offset_lead);
WRAP(idle_wait);

/* Each comes in the visit of that number, by IPI or by timer. */
enum { LOST_IPI = 1, TSC_JUMP, STRAY, APIC_ERROR, NO_IPI_FAULT };
enum { LOST_TIMER = NO_IPI_FAULT + 1, TSC_BEHIND_TIMER, HUNG_SLEEPER };

static volatile unsigned pending, sleeper;
static uint32_t nowhere;

static bool strikes(unsigned fault)
{
    return __sync_bool_compare_and_swap(&pending, fault, 0);
}

struct wakes __wrap_wake_measure(const struct wake_setup *setup, struct block *block)
{
    static unsigned ipi_visits, timer_visits;
    static size_t mark;
    bool is_self_check = setup->delay_rounds;
    if (is_self_check)
        return __real_wake_measure(setup, block);
    if (mark && memory_mark() != mark)
        log_error("soak has taken more memory");
    mark = memory_mark();

    sleeper = setup->sleeper;
    if (setup->source == WAKE_TIMER)
        pending = NO_IPI_FAULT + ++timer_visits;
    else
        pending = ++ipi_visits < NO_IPI_FAULT ? ipi_visits : 0;
    return __real_wake_measure(setup, block);
}

struct prepared_write __wrap_backend_prepare_wake(enum wake_source source, unsigned cpu_index)
{
    if (strikes(STRAY))
        lapic_send(0, UNUSED_VECTOR | SEND_TO_ALL_OTHERS);
    if (strikes(APIC_ERROR))
        percpu_self()->counts.apic_errors++; /* QEMU's own error register never clears */
    if (strikes(LOST_IPI))
        return (struct prepared_write){.target = (uintptr_t)&nowhere};
    return __real_backend_prepare_wake(source, cpu_index);
}

struct prepared_write __wrap_timer_prepare_countdown(uint64_t *ticks)
{
    struct prepared_write write = __real_timer_prepare_countdown(ticks);
    if (strikes(LOST_TIMER))
        write.target = (uintptr_t)&nowhere;
    if (strikes(TSC_BEHIND_TIMER))
        write.value /= 10;
    return write;
}

struct tsc_offset __wrap_offset_lead(struct ping_pong *exchange)
{
    struct tsc_offset offset = __real_offset_lead(exchange);
    int64_t jump = strikes(TSC_JUMP) ? 1000000 : 0;
    return (struct tsc_offset){offset.known, offset.low + jump, offset.high + jump};
}

void __wrap_idle_wait(const struct idle_method *method, struct sleep_counts *counts)
{
    bool timer_is_armed = lapic_read(LAPIC_TIMER_CURRENT) != 0;
    if (percpu_self()->index == sleeper && timer_is_armed && strikes(HUNG_SLEEPER))
        cpu_stop();
    __real_idle_wait(method, counts);
}
