#include "kernel/time/clock.h"

#include "kernel/hw.h"

#define ASSUMED_HZ 5e9

static double rate_hz = UNKNOWN;
static double ticks_per_ns = ASSUMED_HZ / NS_PER_S;

void clock_set_rate(double hz)
{
    rate_hz = hz;
    ticks_per_ns = (is_known(hz) ? hz : ASSUMED_HZ) / NS_PER_S;
}

double clock_rate_hz(void)
{
    return rate_hz;
}

uint64_t clock_ticks_from_ns(uint64_t ns)
{
    return (uint64_t)(int64_t)((double)(int64_t)ns * ticks_per_ns);
}

uint64_t clock_deadline(uint64_t ns_from_now)
{
    return hw_ticks() + clock_ticks_from_ns(ns_from_now);
}

bool clock_passed(uint64_t deadline)
{
    return (int64_t)(hw_ticks() - deadline) >= 0;
}

void clock_delay(uint64_t ns)
{
    uint64_t deadline = clock_deadline(ns);
    while (!clock_passed(deadline))
        hw_relax();
}

const char *clock_unit(void)
{
    return is_known(rate_hz) ? "ns" : "ticks";
}

double clock_units_per_tick(void)
{
    return is_known(rate_hz) ? 1 / ticks_per_ns : 1;
}
