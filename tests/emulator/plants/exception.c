/* An invalid instruction, on a CPU other than the boot CPU, in the middle of a measurement. */
#include "tests/emulator/plants/plant.h"

WRAP(idle_wait);

void __wrap_idle_wait(const struct idle_method *method, struct sleep_counts *counts)
{
    if (idle_is(method, IDLE_PAUSE))
        __asm__ volatile("ud2" : : "a"(0x1234ABCD));
    __real_idle_wait(method, counts);
}
