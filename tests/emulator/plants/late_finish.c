/* A stalled sleeper comes back by itself just as its rescue begins. The first NMI is lost. */
#include <string.h>

#include "apic/lapic.h"
#include "apic/timer.h"
#include "kernel/percpu.h"
#include "kernel/time/clock.h"
#include "tests/emulator/plants/plant.h"

WRAP(idle_wait);
WRAP(lapic_send);

void __wrap_idle_wait(const struct idle_method *method, struct idle_tally *tally)
{
    if (strcmp(method->name, "spin-hlt") != 0)
        __real_idle_wait(method, tally);
    else
        while (!percpu_self()->nmi_escape)
            timer_sleep_until(clock_deadline(NS_PER_MS));
}

void __wrap_lapic_send(uint32_t apic_id, uint32_t command)
{
    static unsigned nmis;
    if (command == SEND_NMI && nmis++ % 2 == 0)
        timer_sleep_until(clock_deadline(50 * NS_PER_MS));
    else
        __real_lapic_send(apic_id, command);
}
