/* A machine that shows no sign of being virtual. */
#include "kernel/machine/virtual.h"
#include "tests/emulator/plants/plant.h"

WRAP(virtual_detect);

void __wrap_virtual_detect(struct machine *machine)
{
    machine->virtual_name = NULL;
}
