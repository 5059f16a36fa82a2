/* The first time that another CPU is to wake the sleeping boot CPU, it stops instead. */
#include "kernel/time/clock.h"
#include "tests/emulator/plants/plant.h"

WRAP(backend_prepare_wake);
WRAP(clock_deadline);

/* Half a minute of patience would take long to emulate. */
uint64_t __wrap_clock_deadline(uint64_t ns_from_now)
{
    return __real_clock_deadline(MIN(ns_from_now, 4 * NS_PER_S));
}

struct prepared_write __wrap_backend_prepare_wake(enum wake_source source, unsigned cpu_index)
{
    static bool has_died;
    if (cpu_index == 0 && !has_died) {
        has_died = true;
        cpu_stop();
    }
    return __real_backend_prepare_wake(source, cpu_index);
}
