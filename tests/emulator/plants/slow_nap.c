/* A scheduler's CPU takes half a millisecond longer to come out of a nap. */
#include "bench/scheduler/scheduler.h"
#include "kernel/time/clock.h"
#include "tests/emulator/plants/plant.h"

WRAP(scheduler_nap);

uint64_t __wrap_scheduler_nap(uint64_t ns)
{
    uint64_t due = __real_scheduler_nap(ns);
    clock_delay(500 * NS_PER_US);
    return due;
}
