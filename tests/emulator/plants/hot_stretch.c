/* The machine is near its temperature limit whenever a solution is under way, and minutes fly. */
#include "bench/workloads/inversion.h"
#include "kernel/sensors/sensors.h"
#include "kernel/time/clock.h"
#include "tests/emulator/plants/plant.h"

WRAP(clock_deadline);
WRAP(inversion_step);
WRAP(sensors_near_limit);

static bool has_worked;

uint64_t __wrap_clock_deadline(uint64_t ns_from_now)
{
    return __real_clock_deadline(ns_from_now == 30 * NS_PER_S ? 1 : ns_from_now);
}

bool __wrap_inversion_step(struct inversion *inversion)
{
    has_worked = true;
    return __real_inversion_step(inversion);
}

bool __wrap_sensors_near_limit(void)
{
    bool is_hot = has_worked;
    has_worked = false;
    return is_hot;
}
