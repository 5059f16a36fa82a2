/* A stalled sleeper comes back by itself just as its rescue begins. The first NMI is lost. */
#include "apic/lapic.h"
#include "kernel/percpu.h"
#include "tests/emulator/plants/plant.h"

WRAP(idle_wait);
WRAP(lapic_send);

void __wrap_idle_wait(const struct idle_method *method, struct sleep_counts *counts)
{
    if (!method->poll_ns)
        __real_idle_wait(method, counts);
    else
        while (!percpu_self()->escape)
            idle_nap(NS_PER_MS);
}

void __wrap_lapic_send(uint32_t apic_id, uint32_t command)
{
    static unsigned nmis;
    if (command == SEND_NMI && nmis++ % 2 == 0)
        idle_nap(50 * NS_PER_MS);
    else
        __real_lapic_send(apic_id, command);
}
