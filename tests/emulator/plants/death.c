/* A machine that dies without a word as it starts to measure PAUSE. */
#include "tests/emulator/plants/plant.h"

#include "bench/meters/wake.h"

WRAP(wake_measure);

struct wakes __wrap_wake_measure(const struct wake_setup *setup, struct block *block)
{
    if (idle_is(setup->idle, IDLE_PAUSE))
        cpu_stop();
    return __real_wake_measure(setup, block);
}
