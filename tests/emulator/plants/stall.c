/* An idle method that no interrupt ends. */
#include "tests/emulator/plants/plant.h"

WRAP(idle_wait);

void __wrap_idle_wait(const struct idle_method *method, struct sleep_counts *counts)
{
    if (method->poll_ns)
        cpu_stop();
    __real_idle_wait(method, counts);
}
