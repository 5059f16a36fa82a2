/* The delay loop runs at half speed during blocks, as when turbo or C1E moves the clock. */
#include "bench/meters/block.h"
#include "tests/emulator/plants/plant.h"

WRAP(block_run);
WRAP(stamp_time_delay);
WRAP(signal_send);

static unsigned slowness = 1;

bool __wrap_block_run(struct block *block, const struct task *tasks, unsigned count,
                      uint64_t expected_ns)
{
    slowness = 2;
    bool is_good = __real_block_run(block, tasks, count, expected_ns);
    slowness = 1;
    return is_good;
}

uint32_t __wrap_stamp_time_delay(uint32_t rounds)
{
    return __real_stamp_time_delay(rounds * slowness);
}

bool __wrap_signal_send(struct prepared_write write, struct signal *signal)
{
    signal->delay_rounds *= slowness;
    return __real_signal_send(write, signal);
}
