/* Now and then a wrong vector, or one that no APIC accepts, reaches the sleeper. */
#include "apic/smp.h"
#include "kernel/time/clock.h"
#include "tests/emulator/plants/plant.h"

#define WRONG_VECTOR 0x55
#define ILLEGAL_VECTOR 0x05

WRAP(wake_prepare);

struct prepared_write __wrap_wake_prepare(enum wake_source source, unsigned cpu_index)
{
    static unsigned count;
    if (++count % 5 == 0) {
        lapic_send(smp_percpu(cpu_index)->apic_id, count % 10 ? WRONG_VECTOR : ILLEGAL_VECTOR);
        clock_delay(10 * NS_PER_US);
    }
    return __real_wake_prepare(source, cpu_index);
}
