/* A thermometer that sinks towards 45 C beside HLT and climbs to 50 C, with minutes cut short. */
#include "bench/experiments/heat/heat.h"
#include "tests/emulator/plants/plant.h"

#define TIME_LAPSE 5000

WRAP(heat_stretch);
WRAP(sensors_read_slow);

static double celsius = 40;

struct stretch __wrap_heat_stretch(const struct cell *cell, struct block *block, uint64_t ns)
{
    celsius += ((idle_polls(cell->idle) ? 50 : 45) - celsius) / 3;
    return __real_heat_stretch(cell, block, ns / TIME_LAPSE);
}

struct slow_reading __wrap_sensors_read_slow(void)
{
    struct slow_reading reading = __real_sensors_read_slow();
    reading.board[0] = celsius;
    return reading;
}
