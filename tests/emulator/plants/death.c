/* A machine that dies without a word as it starts to measure PAUSE. */
#include "tests/emulator/plants/plant.h"

#include "bench/meters/wake_block.h"

WRAP(wake_by_cpu);

void __wrap_wake_by_cpu(struct wake_block *run)
{
    if (idle_is(run->setup->idle, IDLE_PAUSE))
        cpu_stop();
    __real_wake_by_cpu(run);
}
