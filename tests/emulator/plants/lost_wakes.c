/* Every tenth IPI and every tenth timer never arrives. */
#include "tests/emulator/plants/plant.h"

WRAP(signal_send);

bool __wrap_signal_send(struct prepared_write write, struct signal *signal)
{
    static uint32_t nowhere, counts[2];
    bool is_self_check = signal->delay_rounds;
    if (!is_self_check && ++counts[signal->reply != NULL] % 10 == 0)
        write = (struct prepared_write){.target = (uintptr_t)&nowhere};
    return __real_signal_send(write, signal);
}
