/* Jobs that go wrong: a chain that drops a step, and a table with a flipped bit in one row. */
#include "bench/workloads/lookups.h"
#include "bench/workloads/sequence.h"
#include "tests/emulator/plants/plant.h"

#define INSIDE_A_ROW 1060

WRAP(sequence_walk);
WRAP(lookups_warm);

uint32_t __wrap_sequence_walk(uint32_t value, uint32_t steps)
{
    return __real_sequence_walk(value, steps - 1);
}

void __wrap_lookups_warm(void *state)
{
    ((uint8_t *)state)[INSIDE_A_ROW]++;
}
