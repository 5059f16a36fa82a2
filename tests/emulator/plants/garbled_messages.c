/* Now and then a wrong vector, or one that no APIC accepts, reaches the sleeper. */
#include "apic/lapic.h"
#include "kernel/time/clock.h"
#include "tests/emulator/plants/plant.h"

#define WRONG_VECTOR 0x55
#define ILLEGAL_VECTOR 0x05

WRAP(backend_prepare_wake);

struct prepared_write __wrap_backend_prepare_wake(enum wake_source source, unsigned cpu_index)
{
    static unsigned count;
    if (++count % 5 == 0) {
        lapic_send(backend_percpu(cpu_index)->apic_id, count % 10 ? WRONG_VECTOR : ILLEGAL_VECTOR);
        clock_delay(10 * NS_PER_US);
    }
    return __real_backend_prepare_wake(source, cpu_index);
}
