/* The wake path runs half of each planted delay, as if its timestamps were wrong. */
#include "tests/emulator/plants/plant.h"

WRAP(signal_send);

bool __wrap_signal_send(struct prepared_write write, struct signal *signal)
{
    signal->delay_rounds -= signal->delay_rounds / 2;
    return __real_signal_send(write, signal);
}
