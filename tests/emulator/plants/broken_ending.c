/* The summary raises an exception every time. */

#include "kernel/log/summary.h"
#include "tests/emulator/plants/plant.h"

WRAP(summary_print);

void __wrap_summary_print(void)
{
    __builtin_trap();
}
