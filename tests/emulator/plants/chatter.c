/* A run whose log is longer than an eighth of a small machine's memory. */
#include "kernel/log/record.h"
#include "kernel/machine/describe.h"
#include "tests/emulator/plants/plant.h"

WRAP(machine_describe);

void __wrap_machine_describe(const struct machine *machine)
{
    __real_machine_describe(machine);
    for (unsigned i = 0; i < 150000; i++) {
        record_begin("chatter");
        record_end();
    }
}
