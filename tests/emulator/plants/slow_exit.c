/* HLT takes 30 us longer to wake from. */
#include "tests/emulator/plants/plant.h"

#include "kernel/time/clock.h"

WRAP(idle_wait);

void __wrap_idle_wait(const struct idle_method *method, struct sleep_counts *counts)
{
    __real_idle_wait(method, counts);
    if (method->enter != idle_enter_hlt)
        return;
    struct percpu *self = percpu_self();
    self->woke_tsc += clock_ticks_from_ns(30 * NS_PER_US);
    while (!clock_passed(self->woke_tsc))
        continue;
}
